//! From the values of some rows to those of all.

/// A vector of `len` zeros, but for `values` at `places`.
pub(super) fn spread(
    len: usize,
    places: &[usize],
    values: impl IntoIterator<Item = f64>,
) -> Vec<f64> {
    let mut spread = vec![0.0; len];
    for (&place, value) in places.iter().zip(values) {
        spread[place] = value;
    }
    spread
}
