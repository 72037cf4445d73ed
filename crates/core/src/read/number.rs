//! Numbers as files spell them.

/// A decimal number with a point, correctly rounded. `nan` and `inf` are among them.
#[inline]
pub(super) fn parse(bytes: &[u8]) -> Option<f64> {
    fast_float2::parse(bytes).ok()
}

/// Digits alone. One that is too large for the type becomes its greatest value.
#[inline]
pub(super) fn parse_whole(bytes: &[u8]) -> Option<usize> {
    let mut whole: usize = 0;
    for byte in bytes {
        let digit = char::from(*byte).to_digit(10)?;
        whole = whole.saturating_mul(10).saturating_add(digit as usize);
    }
    (!bytes.is_empty()).then_some(whole)
}
