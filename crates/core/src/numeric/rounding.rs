//! A priori bounds on rounding in f64.

/// The unit roundoff, u.
pub const UNIT: f64 = f64::EPSILON / 2.0;
/// An underflow loses at most 2^-1075, so this covers 2^53 of them.
pub const TINY: f64 = f64::MIN_POSITIVE;
/// From this size up, neither a product nor its rounding error has underflowed.
pub const FAR_FROM_UNDERFLOW: f64 = 1e-290;

/// At least gamma_k = k u / (1 - k u), the relative error of `k` roundings (Higham 2002, lemma 3.1), for k up to 10^13.
pub fn roundings(k: usize) -> f64 {
    1.01 * k as f64 * UNIT
}

/// A bound on the error of several steps whose relative errors sum to `first_order`, and on that sum's own rounding.
pub fn compounded(first_order: f64) -> f64 {
    if first_order < 1e-3 {
        1.01 * first_order
    } else {
        f64::INFINITY
    }
}
