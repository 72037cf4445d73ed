//! Numbers as files spell them.

/// A decimal number with a point, correctly rounded. As in the standard library, `nan` and `inf` are among them.
#[inline]
pub(super) fn parse(bytes: &[u8]) -> Option<f64> {
    short_decimal(bytes).or_else(|| str::from_utf8(bytes).ok()?.parse().ok())
}

/// Up to 15 digits and a power of ten are both exact in f64, so their quotient is correctly rounded
/// (Clinger, How to read floating point numbers accurately, 1990). Most numbers in data files are that short.
#[inline]
fn short_decimal(bytes: &[u8]) -> Option<f64> {
    const POWERS: [f64; 15] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14,
    ];
    let (sign, digits) = match bytes {
        [b'-', digits @ ..] => (-1.0, digits),
        digits => (1.0, digits),
    };
    if digits.is_empty() || digits.len() > POWERS.len() || digits == b"." {
        return None;
    }
    let (mut whole, mut decimals) = (0_u64, None);
    for (k, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => whole = whole * 10 + u64::from(byte - b'0'),
            b'.' if decimals.is_none() => decimals = Some(digits.len() - k - 1),
            _ => return None,
        }
    }
    Some(sign * whole as f64 / POWERS[decimals.unwrap_or(0)])
}

/// Digits alone. One that is too large for the type becomes its greatest value.
#[inline]
pub(super) fn parse_whole(bytes: &[u8]) -> Option<usize> {
    let step = |whole: usize, byte: &u8| {
        byte.is_ascii_digit().then(|| {
            whole
                .saturating_mul(10)
                .saturating_add(usize::from(byte - b'0'))
        })
    };
    bytes.iter().try_fold(0, step).filter(|_| !bytes.is_empty())
}
