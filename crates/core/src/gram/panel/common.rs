//! What the kinds of panel share.

/// Below this share of nonzeros, skipping the zeros beats sharing loads between rows.
pub(super) const SPARSE_BELOW: f64 = 0.35;
/// |x|^2 + |z|^2 - 2 x.z is used while gamma |z|^2 is below this, which loses at most five bits.
pub(super) const NEAR: f64 = 16.0;

/// A range of the lists. An empty one marks a dense feature, and `start` is then its place in the strips.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Home {
    pub start: u32,
    pub len: u32,
}

#[derive(Default)]
pub(super) struct RowBuffers<T> {
    pub dense: Vec<T>,
    pub starts: Vec<usize>,
    pub offsets: Vec<T>,
    pub whole_offsets: Vec<i32>,
    pub entries: Vec<(u32, T)>,
    pub ends: Vec<usize>,
    pub rare: Vec<(Home, T)>,
    pub rare_ends: Vec<usize>,
    pub places: Vec<u32>,
    pub terms: Vec<T>,
    pub wide: Vec<f64>,
}
