//! What a field holds: nothing, a number in either decimal convention, or a word.

use crate::error::{Result, refuse};
use crate::read::input::{as_str, shown};
use crate::read::number;
use crate::read::options::Decimal;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Missing,
    Number,
    Word,
}

pub(super) fn is_missing(field: &[u8]) -> bool {
    const SPELLINGS: [&str; 10] = [
        "", "?", ".", "NA", "N/A", "#N/A", "<NA>", "NaN", "null", "\\N",
    ];
    SPELLINGS
        .iter()
        .any(|spelling| field.eq_ignore_ascii_case(spelling.as_bytes()))
}

pub(super) fn kind(field: &[u8]) -> Kind {
    match () {
        () if is_missing(field) => Kind::Missing,
        () if any_value(field).is_some() => Kind::Number,
        () => Kind::Word,
    }
}

pub(super) fn any_value(field: &[u8]) -> Option<f64> {
    value(field, Decimal::Point).or_else(|| value(field, Decimal::Comma))
}

/// The number that a field spells with this decimal mark. The other mark, a space or an apostrophe may group thousands.
fn value(field: &[u8], decimal: Decimal) -> Option<f64> {
    let (mark, other) = if decimal == Decimal::Point {
        ('.', ',')
    } else {
        (',', '.')
    };
    if let Some(value) =
        number::parse(field).filter(|_| decimal == Decimal::Point || !field.contains(&b'.'))
    {
        return Some(value);
    }
    if field.len() > 400 || !field.iter().any(u8::is_ascii_digit) {
        return None;
    }
    let text = as_str(field).trim().replace('\u{2212}', "-");
    let (whole, fraction) = text
        .split_once(mark)
        .map_or((&text[..], None), |(whole, fraction)| {
            (whole, Some(fraction))
        });
    let groups: Vec<&str> = whole
        .split([
            other, ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}', '\u{2009}',
        ])
        .collect();
    let has_digits = |group: &str, least| {
        (least..=3).contains(&group.len()) && group.bytes().all(|b| b.is_ascii_digit())
    };
    let first = groups[0].strip_prefix(['-', '+']).unwrap_or(groups[0]);
    let is_grouped = has_digits(first, 1)
        && !first.starts_with('0')
        && groups[1..].iter().all(|g| has_digits(g, 3));
    let text = fraction.map_or_else(
        || groups.concat(),
        |fraction| format!("{}.{fraction}", groups.concat()),
    );
    text.parse()
        .ok()
        .filter(|_| groups.len() == 1 || is_grouped)
}

const REMEDY: &str = "pass --decimal point or --decimal comma";

/// Reads a file's numbers, and holds them to one decimal mark.
///
/// A field such as `1,234` has two readings. It is read with its mark as the decimal one, and the file is refused
/// if another field contradicts that, or if nothing in it makes that the likely reading.
#[derive(Default)]
pub(super) struct NumberParser {
    given: Option<Decimal>,
    prefers_comma: bool,
    /// The line and text of the first field read with a decimal point, and the first with a decimal comma.
    seen: [Option<(usize, String)>; 2],
    /// Some field had only one reading.
    is_settled: bool,
}

impl NumberParser {
    pub fn new(given: Option<Decimal>, prefers_comma: bool) -> Self {
        Self {
            given,
            prefers_comma,
            seen: [None, None],
            is_settled: false,
        }
    }

    /// The field's value, which may be NaN or infinite, or None if it is no number.
    #[inline]
    pub fn read(&mut self, field: &[u8], line: usize) -> Result<Option<f64>> {
        let has_points =
            self.given == Some(Decimal::Point) || (self.is_settled && self.seen[0].is_some());
        match number::parse(field) {
            Some(value) if has_points || !field.contains(&b'.') => Ok(Some(value)),
            _ => self.read_with_care(field, line),
        }
    }

    fn read_with_care(&mut self, field: &[u8], line: usize) -> Result<Option<f64>> {
        if let Some(decimal) = self.given {
            return Ok(value(field, decimal));
        }
        let (decimal, number, is_sure) =
            match (value(field, Decimal::Point), value(field, Decimal::Comma)) {
                (None, None) => return Ok(None),
                (Some(point), Some(comma))
                    if point == comma && !field.iter().any(|byte| b".,".contains(byte)) =>
                {
                    return Ok(Some(point));
                }
                (Some(point), None) => (Decimal::Point, point, true),
                (None, Some(comma)) => (Decimal::Comma, comma, true),
                (Some(point), Some(_)) if field.contains(&b'.') => (Decimal::Point, point, false),
                (Some(_), Some(comma)) => (Decimal::Comma, comma, false),
            };
        if let Some((other_line, other)) = &self.seen[1 - decimal as usize] {
            let cause = format!(
                "`{}` and `{other}` on line {other_line} seem to have different decimal marks",
                shown(field)
            );
            refuse!("{cause}; if one of them groups thousands, {REMEDY}");
        }
        self.seen[decimal as usize].get_or_insert_with(|| (line, shown(field)));
        self.is_settled |= is_sure;
        Ok(Some(number))
    }

    pub fn has_decimal_commas(&self) -> bool {
        self.seen[Decimal::Comma as usize].is_some()
    }

    /// Refuses a reading that is still a guess, once all fields have been read.
    pub fn check_settled(&self, file: &str) -> Result<()> {
        let unlikely = if self.prefers_comma {
            Decimal::Point
        } else {
            Decimal::Comma
        };
        let (Some((line, field)), false) = (&self.seen[unlikely as usize], self.is_settled) else {
            return Ok(());
        };
        refuse!(
            "{file}, line {line}: the mark in `{field}` may be decimal or group thousands; {REMEDY}"
        )
    }
}
