//! Numbers and lists as a sentence wants them.

use crate::record::exhibit::{Cell, significant};

/// Such as `1 problem` and `2,000 problems`.
pub(crate) fn count(count: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

pub(super) fn grouped(count: usize) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", grouped(count / 1000), count % 1000)
    }
}

/// Such as `a, b and c`; a long list ends in how many more there are.
pub(crate) fn list(items: impl IntoIterator<Item = impl Into<String>>) -> String {
    const MOST: usize = 8;
    let mut items: Vec<String> = items.into_iter().map(Into::into).collect();
    if items.len() > MOST {
        let more = items.split_off(MOST - 1).len();
        items.push(format!("{more} more"));
    }
    let separator = if items.iter().any(|item| item.contains(", ")) {
        "; "
    } else {
        ", "
    };
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) if separator == "; " => format!("{}; and {last}", rest.join(separator)),
        Some((last, rest)) => format!("{} and {last}", rest.join(separator)),
        None => String::new(),
    }
}

pub(super) fn duration(seconds: f64) -> String {
    if seconds < 0.9995 {
        format!("{} ms", significant(seconds * 1e3, 3))
    } else {
        format!("{} s", significant(seconds, 3))
    }
}

pub(super) fn gap(gap: f64) -> String {
    if gap == 0.0 {
        "0".into()
    } else {
        format!("{gap:.1e}")
    }
}

/// A gap that was asked for, as its author would write it.
pub(super) fn asked(gap: f64) -> String {
    format!("{gap:e}")
}

/// Never rounded to all or nothing unless it is that.
pub(super) fn percent(share: f64) -> String {
    let inside = if 0.0 < share && share < 1.0 {
        share.clamp(0.001, 0.999)
    } else {
        share
    };
    format!("{}%", (inside * 1000.0).round() / 10.0)
}

pub(super) fn factor(ratio: f64) -> String {
    significant(ratio, if ratio < 10.0 { 2 } else { 3 })
}

/// An identifier such as `test_error` as words.
pub(super) fn spoken(name: impl ToString) -> String {
    name.to_string().replace('_', " ")
}

/// A number as `show` writes it, or a dash.
pub(super) fn cell(value: Option<f64>, show: impl Fn(f64) -> String) -> Cell {
    value.map_or_else(
        || Cell::text(ABSENT),
        |value| Cell::shown(value, show(value)),
    )
}

pub(super) fn digits(digits: usize) -> impl Fn(f64) -> String {
    move |value| significant(value, digits)
}

pub(super) const ABSENT: &str = "–";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_short_of_all_is_never_shown_as_all() {
        assert_eq!(
            [1.0, 0.99999, 0.5, 1e-9, 0.0].map(percent),
            ["100%", "99.9%", "50%", "0.1%", "0%"]
        );
    }

    #[test]
    fn counts_and_lists_read_as_english() {
        assert_eq!(
            [count(1, "job"), count(2005, "job")],
            ["1 job", "2,005 jobs"]
        );
        assert_eq!(
            [list(["a"]), list(["a", "b", "c"]), list(["a, b", "c"])],
            ["a", "a, b and c", "a, b; and c"]
        );
    }
}
