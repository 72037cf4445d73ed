//! Products and squared distances against dense columns.
//!
//! Distances come from |x|^2 + |z|^2 - 2 x.z, taken about the columns' mean. Where the columns are
//! spread so widely that this would still cancel, they come from the differences themselves.

use super::{NEAR, RowBuffers};
use crate::numeric::{self, Aligned, DENSE_VECTORS, DenseProducts, Isa, Lanes, Offsets, ROW_GROUP, Real, Routine};
use crate::vectors::Vectors;

/// Whoever asks for f32 corrects its errors anyway, and prefers the speed of products.
const NEAR_IN_SINGLE: f64 = 8.0 * NEAR;

pub(super) struct DensePanel<'a, T> {
    vectors: &'a Vectors,
    isa: Isa,
    mode: Mode,
    /// As long as the last feature that a column uses.
    centre: Vec<f64>,
    strips: Aligned<T>,
    offsets: Aligned<T>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Products,
    /// With gamma |z - centre|^2 at its largest.
    Distances(f64),
    Differences,
}

impl<'a, T: Real> DensePanel<'a, T> {
    pub fn new(vectors: &'a Vectors, columns: &[usize], span: usize, gamma: Option<f64>, isa: Isa) -> Self {
        let mut centre = vec![0.0; span];
        if gamma.is_some() {
            let share = 1.0 / columns.len() as f64;
            columns.iter().for_each(|&j| vectors.row(j).leading(span).0.add_to(share, &mut centre));
        }
        let mode = if gamma.is_some() { Mode::Distances(0.0) } else { Mode::Products };
        let mut panel = Self { vectors, isa, mode, centre, strips: Aligned::default(), offsets: Aligned::default() };
        panel.pack(columns);
        if let Some(gamma) = gamma {
            let spread = gamma * panel.offsets.iter().map(|norm| norm.get()).fold(0.0, f64::max);
            panel.mode = if spread <= if T::EPSILON == f64::EPSILON { NEAR } else { NEAR_IN_SINGLE } {
                Mode::Distances(spread)
            } else {
                Mode::Differences
            };
        }
        if panel.mode == Mode::Differences {
            // Centring rounds. It only pays where it keeps digits that the narrower type would drop.
            if T::EPSILON == f64::EPSILON {
                panel.centre.fill(0.0);
            }
            panel.pack(columns);
        }
        panel
    }

    fn pack(&mut self, columns: &[usize]) {
        let (depth, width) = (self.centre.len(), DENSE_VECTORS * self.isa.lanes::<T>());
        let stride = columns.len().next_multiple_of(width);
        let (mut strips, mut offsets) = (Aligned::zeros(stride * depth), Aligned::zeros(stride));
        let factor = T::of(if let Mode::Distances(_) = self.mode { -2.0 } else { 1.0 });
        let mut buffers = RowBuffers::default();
        for ((columns, strip), offsets) in
            columns.chunks(width).zip(strips.chunks_mut(width * depth)).zip(offsets.chunks_mut(width))
        {
            self.isa.run(Load { panel: self, rows: columns, buffers: &mut buffers });
            offsets[..columns.len()].copy_from_slice(&buffers.offsets);
            for (lane, column) in buffers.dense.chunks(numeric::padded(depth)).enumerate() {
                strip.chunks_exact_mut(width).zip(column).for_each(|(feature, &value)| feature[lane] = factor * value);
            }
        }
        (self.strips, self.offsets) = (strips, offsets);
    }

    pub fn stride(&self) -> usize {
        self.offsets.len()
    }

    /// Where distances come from norms: gamma |z - centre|^2 at its largest.
    pub fn spread(&self) -> Option<f64> {
        if let Mode::Distances(spread) = self.mode { Some(spread) } else { None }
    }

    /// The features that a product runs over.
    pub fn depth(&self) -> usize {
        self.centre.len()
    }

    /// Strips that overflow the nearest caches are shared by more rows.
    pub fn rows_at_once(&self) -> usize {
        if size_of_val(&*self.strips) <= 128 << 10 { ROW_GROUP } else { 4 * ROW_GROUP }
    }

    pub fn fill(&self, rows: &[usize], buffers: &mut RowBuffers<T>, out: &mut [T]) {
        self.isa.run(Load { panel: self, rows, buffers });
        self.isa.run(DenseProducts {
            rows: &buffers.dense,
            row_stride: numeric::padded(self.centre.len()),
            depth: self.centre.len(),
            strips: &self.strips,
            differences: self.mode == Mode::Differences,
            offsets: Offsets { rows: &buffers.offsets, columns: &self.offsets },
            out,
        });
    }
}

/// Centres rows and rounds them to `T`, and finds what each adds to a distance beside the products.
struct Load<'a, T> {
    panel: &'a DensePanel<'a, T>,
    rows: &'a [usize],
    buffers: &'a mut RowBuffers<T>,
}

impl<T: Real> Routine<T> for Load<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let Self { panel, rows, buffers } = self;
        let (centre, stride) = (&panel.centre[..], numeric::padded(panel.centre.len()));
        buffers.dense.resize(rows.len() * stride, T::ZERO);
        buffers.offsets.clear();
        for (&i, out) in rows.iter().zip(buffers.dense.chunks_exact_mut(stride)) {
            let (row, beyond) = panel.vectors.row(i).leading(centre.len());
            out[stride - numeric::WIDEST..].fill(T::ZERO);
            if row.values.len() == centre.len() {
                for ((out, x), c) in out.iter_mut().zip(row.values).zip(centre) {
                    *out = T::of(x - c);
                }
            } else {
                for (out, c) in out.iter_mut().zip(centre) {
                    *out = T::of(0.0 - c);
                }
                for (j, x) in row.entries() {
                    out[j] = T::of(x - centre[j]);
                }
            }
            let outside = T::of(beyond.iter().fold(0.0, |sum, x| sum + x * x));
            buffers.offsets.push(match panel.mode {
                Mode::Products => T::ZERO,
                Mode::Distances(_) => numeric::dot::<T, V>(out, out) + outside,
                Mode::Differences => outside,
            });
        }
    }
}
