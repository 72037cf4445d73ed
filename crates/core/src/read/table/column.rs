//! One column while it is read. Its first value makes it numbers or categories, and it must stay that.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::cell::{Kind, NumberParser, is_missing, kind};
use super::encode::{self, MISSING};
use super::record::Declared;
use crate::data::schema::{Column, Role};
use crate::data::{Missing, Note, Warning, excerpt, limits};
use crate::error::{Error, Result, refuse};
use crate::read::input::{as_str, shown};

/// A column, with what has been seen in it.
pub(super) struct ColumnReader {
    pub place: usize,
    pub column: Column,
    /// Whether it holds numbers or levels is settled by an option or by the training file, not by its first value.
    pub is_declared: bool,
    is_text: bool,
    /// `NA` and the like are words here. Only `?` and an empty field are missing.
    is_literal: bool,
    /// The line and text of its first value.
    first: Option<(usize, String)>,
    level_of: FxHashMap<String, usize>,
    /// The warning for the first level that training did not have.
    pub unseen: Option<Note>,
    /// The line of a word that a later number showed to be a stray one.
    pub stray_at: Option<usize>,
}

impl ColumnReader {
    pub fn new(
        place: usize,
        mut column: Column,
        declared: Declared,
        missing: Missing,
        is_training: bool,
    ) -> Self {
        let is_category = matches!(column.role, Role::Category { .. });
        let is_asked =
            missing == Missing::Keep || (is_training && is_category && missing == Missing::Refuse);
        let (is_literal, is_text) = (
            is_asked || declared != Declared::Nothing,
            declared == Declared::Text,
        );
        if is_training
            && declared != Declared::Nothing
            && matches!(column.role, Role::Number { .. })
        {
            column.role = Role::Category { levels: Vec::new() };
        }
        let levels = if let Role::Category { levels } = &column.role {
            &levels[..]
        } else {
            &[]
        };
        let level_of = levels.iter().cloned().zip(0..).collect();
        let is_declared = !is_training || is_category || declared == Declared::Nominal;
        Self {
            place,
            column,
            is_declared,
            is_text,
            is_literal,
            first: None,
            level_of,
            unseen: None,
            stray_at: None,
        }
    }

    pub fn is_missing(&self, field: &[u8]) -> bool {
        let is_marker = if self.is_literal {
            matches!(field, b"" | b"?")
        } else {
            is_missing(field)
        };
        is_marker && !self.level_of.contains_key(as_str(field))
    }

    /// The number to keep for a feature's field.
    #[inline]
    pub fn cell(
        &mut self,
        field: &[u8],
        line: usize,
        numbers: &mut NumberParser,
        is_training: bool,
    ) -> Result<f64> {
        if matches!(self.column.role, Role::Number { .. }) {
            match numbers.read(field, line)? {
                Some(value) if value.is_finite() => {
                    self.first.get_or_insert_with(|| (line, shown(field)));
                    return Ok(value);
                }
                _ if self.is_missing(field) => return Ok(MISSING),
                Some(_) if !is_missing(field) => {
                    refuse!("`{}` is not a finite number", shown(field))
                }
                _ if self.is_declared => refuse!(
                    "`{}` is not a number, as in the training data",
                    shown(field)
                ),
                _ => match &self.first {
                    Some(number) => return Err(stray_word(&shown(field), number)),
                    None => self.column.role = Role::Category { levels: Vec::new() },
                },
            }
        }
        self.level(field, line, is_training)
    }

    fn level(&mut self, field: &[u8], line: usize, is_training: bool) -> Result<f64> {
        let text = if field.is_ascii() {
            Cow::from(as_str(field))
        } else {
            as_str(field).nfc().collect()
        };
        if let Some(&level) = self.level_of.get(text.trim()) {
            return Ok(level as f64);
        }
        let is_missing = self.is_missing(field);
        let (false, Role::Category { levels }) = (is_missing, &mut self.column.role) else {
            return Ok(MISSING);
        };
        if !is_training {
            let (name, level) = (excerpt(&self.column.name), shown(field));
            let text = || {
                format!(
                    "line {line}, column `{name}`: training had no `{level}`, so it counts as no category"
                )
            };
            self.unseen
                .get_or_insert_with(|| Warning::UnseenInTraining.note(text()));
            return Ok(encode::NO_LEVEL);
        }
        let word = self.first.get_or_insert_with(|| (line, shown(field)));
        if !self.is_declared && !self.is_text && kind(field) == Kind::Number {
            self.stray_at = Some(word.0);
            return Err(stray_word(&word.1, &(line, shown(field))));
        }
        if levels.len() == limits::LEVELS {
            refuse!(TooLarge: "over the limit of {} different words; leave the column out with --ignore", limits::LEVELS);
        }
        self.level_of.insert(text.trim().into(), levels.len());
        levels.push(text.trim().into());
        Ok((levels.len() - 1) as f64)
    }
}

fn stray_word(word: &str, (line, number): &(usize, String)) -> Error {
    let remedy = "mend it, or name the column in --categories or --ignore";
    Error::new(format_args!(
        "`{word}` is not a number, but line {line} has the number {number}; {remedy}"
    ))
}
