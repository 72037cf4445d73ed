//! What a field holds: nothing, a number in either decimal convention, or a word.

use std::fmt::Display;

use crate::error::{Error, Result};
use crate::read::input::{as_str, shown};
use crate::read::number;
use crate::read::options::Decimal;
use crate::remedy::OptionName;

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
    if is_missing(field) {
        Kind::Missing
    } else if any_value(field).is_some() {
        Kind::Number
    } else {
        Kind::Word
    }
}

pub(super) fn any_value(field: &[u8]) -> Option<f64> {
    value(field, Decimal::Point).or_else(|| value(field, Decimal::Comma))
}

/// The number that a field spells with this decimal mark. The other mark, a space or an apostrophe may group thousands.
fn value(field: &[u8], decimal: Decimal) -> Option<f64> {
    if let Some(value) = number::parse(field)
        && (decimal == Decimal::Point || !field.contains(&b'.'))
    {
        return Some(value);
    }
    if field.len() > 400 || !field.iter().any(u8::is_ascii_digit) {
        return None;
    }
    let [mark, other] = if decimal == Decimal::Point {
        ['.', ',']
    } else {
        [',', '.']
    };
    let text = as_str(field).trim().replace('\u{2212}', "-");
    let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
    let separators = [
        other, ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}', '\u{2009}',
    ];
    let groups: Vec<&str> = whole.split(separators).collect();
    let has_digits = |group: &str, least| {
        (least..=3).contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    let first = groups[0].strip_prefix(['-', '+']).unwrap_or(groups[0]);
    let is_grouped = has_digits(first, 1)
        && !first.starts_with('0')
        && groups[1..].iter().all(|group| has_digits(group, 3));
    if groups.len() > 1 && !is_grouped {
        return None;
    }
    (groups.concat() + &fraction.replacen(mark, ".", 1))
        .parse()
        .ok()
}

fn in_doubt(cause: impl Display) -> Error {
    Error::new(cause)
        .with_remedy(OptionName::Decimal.set("point"))
        .with_remedy(OptionName::Decimal.set("comma"))
}

/// Reads a file's numbers, and holds them to one decimal mark.
///
/// A field such as `1,234` has two readings. It is read with its mark as the decimal one, and the file is refused
/// if another field contradicts that, or if nothing in it makes that the likely reading.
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
        let point = value(field, Decimal::Point);
        let comma = value(field, Decimal::Comma);
        let decimal = match (point, comma) {
            (None, None) => return Ok(None),
            (Some(_), Some(_)) if !field.iter().any(|byte| b".,".contains(byte)) => {
                return Ok(point);
            }
            (Some(_), None) => Decimal::Point,
            (Some(_), Some(_)) if field.contains(&b'.') => Decimal::Point,
            _ => Decimal::Comma,
        };
        if let Some((other_line, other)) = &self.seen[1 - decimal as usize] {
            return Err(in_doubt(format_args!(
                "`{}` and `{other}` on line {other_line} have different decimal marks, unless one groups thousands",
                shown(field)
            )));
        }
        self.seen[decimal as usize].get_or_insert_with(|| (line, shown(field)));
        self.is_settled |= point.is_none() || comma.is_none();
        Ok([point, comma][decimal as usize])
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
        match &self.seen[unlikely as usize] {
            Some((line, field)) if !self.is_settled => Err(in_doubt(format_args!(
                "{file}, line {line}: the mark in `{field}` may be decimal or group thousands"
            ))),
            _ => Ok(()),
        }
    }
}
