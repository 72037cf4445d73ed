//! When two spellings are one label, and when they only look alike.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::excerpt;

/// The finite number that a label spells, if any.
pub(super) fn value_of(label: &str) -> Option<f64> {
    let value: f64 = label.parse().ok()?;
    // Adding zero turns -0 into 0.
    value.is_finite().then_some(value + 0.0)
}

/// Whether a number has digits that its value forgets, as the codes `007` and `1.10` have.
fn is_code(label: &str, value: f64) -> bool {
    let digits = label.trim_start_matches(['+', '-']).as_bytes();
    let has_leading_zero = matches!(digits, [b'0', b'0'..=b'9', ..]);
    let has_trailing_zero =
        value.fract() != 0.0 && label.ends_with('0') && !label.contains(['e', 'E']);
    let is_too_long = digits.len() > 15 && digits.iter().all(u8::is_ascii_digit);
    has_leading_zero || has_trailing_zero || is_too_long
}

/// What all spellings of one label share.
pub(super) fn identity(label: &str) -> Cow<'_, str> {
    match value_of(label) {
        Some(value) if !is_code(label, value) => format!("{value:e}").into(),
        _ if label.is_ascii() => label.into(),
        _ => label.nfc().collect(),
    }
}

/// Whether two spellings are one label, as `+1` and `1.0` are, or an accent as one character and as two.
pub fn same_label(a: &str, b: &str) -> bool {
    a == b || identity(a) == identity(b)
}

/// What spellings share that differ only in letter case, spaces, a closing full stop, typography or idle zeros.
pub(crate) fn likeness(name: &str) -> String {
    if let Some(value) = value_of(name).filter(|value| value.abs() < 1e15) {
        return value.to_string();
    }
    let letters = name
        .trim_end_matches('.')
        .nfkc()
        .filter(|c| !c.is_whitespace());
    let bare = String::from_iter(letters).to_lowercase();
    bare.replace(['‘', '’'], "'").replace(['–', '—', '−'], "-")
}

/// Names the first two of `names` that look alike.
pub(crate) fn lookalikes(names: &[String]) -> Option<String> {
    let mut seen = FxHashMap::default();
    for name in names {
        if let Some(earlier) = seen.insert(likeness(name), name) {
            return Some(format!(
                "`{}` and `{}` may be two spellings of one thing",
                excerpt(earlier),
                excerpt(name)
            ));
        }
    }
    None
}
