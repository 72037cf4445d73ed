//! Memory for kept rows. It is reserved at once, but the system supplies only the part that is written.

use memmap2::MmapMut;

use crate::data::memory;
use crate::numeric::Real;

pub(super) struct Arena(Option<MmapMut>);

impl Arena {
    /// As much of `bytes` as the system can spare.
    pub fn reserve(bytes: usize) -> Self {
        let bytes = memory::affordable(bytes) / 8 * 8;
        let halvings = std::iter::successors(Some(bytes), |bytes| Some(bytes / 16 * 8));
        let map = halvings
            .take_while(|&bytes| bytes > 0)
            .find_map(|bytes| MmapMut::map_anon(bytes).ok());
        // Huge pages spare most of the page faults. The advice may be refused.
        #[cfg(target_os = "linux")]
        if let Some(map) = map.as_ref().filter(|map| map.len() >= 4 << 20) {
            let _ = map.advise(memmap2::Advice::HugePage);
        }
        Self(map)
    }

    pub fn values<T: Real>(&self) -> &[T] {
        self.0.as_deref().map_or(&[], bytemuck::cast_slice)
    }

    pub fn values_mut<T: Real>(&mut self) -> &mut [T] {
        self.0
            .as_deref_mut()
            .map_or(&mut [], bytemuck::cast_slice_mut)
    }
}
