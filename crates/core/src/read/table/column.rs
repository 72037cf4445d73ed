//! One column while it is read. Its first value makes it numbers or categories, and it must stay that.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::cell::{Kind, NumberParser, is_missing, kind};
use super::encode::{MISSING, NO_LEVEL};
use super::record::Values;
use crate::data::schema::{Column, Role};
use crate::data::spelling::likeness;
use crate::data::{Missing, Note, Warning, excerpt, limits};
use crate::error::{Error, Result, refuse};
use crate::read::input::{as_str, shown};
use crate::remedy::OptionName;

/// A column, with what has been seen in it.
pub(super) struct ColumnReader {
    pub place: usize,
    pub column: Column,
    is_training: bool,
    /// Whether it holds numbers or levels is settled by an option or by a file, not by its first value.
    pub is_declared: bool,
    is_text: bool,
    /// `NA` and the like are words here. Only `?` and an empty field are missing.
    is_literal: bool,
    /// The line and text of its first value.
    first: Option<(usize, String)>,
    level_of: FxHashMap<String, usize>,
    /// In a later file, the training levels that another spelling is refused for.
    level_like: FxHashMap<String, usize>,
    /// The warning for the first level that training did not have.
    pub unseen: Option<Note>,
    /// The line of a word that a later number showed to be a stray one.
    pub stray_at: Option<usize>,
}

impl ColumnReader {
    pub fn new(
        place: usize,
        mut column: Column,
        values: Values,
        missing: Missing,
        is_training: bool,
    ) -> Self {
        let is_category = matches!(column.role, Role::Category { .. });
        let is_literal = values != Values::Any
            || missing == Missing::Keep
            || (is_training && is_category && missing == Missing::Refuse);
        if is_training && values != Values::Any && matches!(column.role, Role::Number { .. }) {
            column.role = Role::Category { levels: Vec::new() };
        }
        let mut level_of = FxHashMap::default();
        let mut level_like = FxHashMap::default();
        for (k, level) in column.role.levels().iter().enumerate() {
            level_of.insert(level.clone(), k);
            if missing != Missing::Impute {
                level_like.insert(likeness(level), k);
            }
        }
        Self {
            place,
            column,
            is_training,
            is_declared: !is_training || is_category || values == Values::Nominal,
            is_text: values == Values::Text,
            is_literal,
            first: None,
            level_of,
            level_like,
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
    pub fn cell(&mut self, field: &[u8], line: usize, numbers: &mut NumberParser) -> Result<f64> {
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
                    Some(number) => return Err(self.stray_word(&shown(field), number)),
                    None => self.column.role = Role::Category { levels: Vec::new() },
                },
            }
        }
        let text = if field.is_ascii() {
            Cow::from(as_str(field))
        } else {
            as_str(field).nfc().collect()
        };
        match self.level_of.get(text.trim()) {
            Some(&level) => Ok(level as f64),
            None if self.is_missing(field) => Ok(MISSING),
            None if self.is_training => self.new_level(text.trim(), line),
            None => self.unseen_level(text.trim(), line),
        }
    }

    fn new_level(&mut self, text: &str, line: usize) -> Result<f64> {
        let (word_line, word) = self
            .first
            .get_or_insert_with(|| (line, excerpt(text)))
            .clone();
        if !self.is_declared && !self.is_text && kind(text.as_bytes()) == Kind::Number {
            self.stray_at = Some(word_line);
            return Err(self.stray_word(&word, &(line, excerpt(text))));
        }
        let level = self.level_of.len();
        if level == limits::LEVELS {
            refuse!(TooLarge: [OptionName::Ignore.set(&self.column.name)]
                "over the limit of {} different words", limits::LEVELS);
        }
        self.level_of.insert(text.into(), level);
        if let Role::Category { levels } = &mut self.column.role {
            levels.push(text.into());
        }
        Ok(level as f64)
    }

    fn unseen_level(&mut self, text: &str, line: usize) -> Result<f64> {
        let level = excerpt(text);
        if let Some(&known) = self.level_like.get(&likeness(text)) {
            let known = excerpt(&self.column.role.levels()[known]);
            refuse!([OptionName::Missing.set("impute").saying("to take it as no category")]
                "training had no `{level}`, but had `{known}`");
        }
        let name = excerpt(&self.column.name);
        self.unseen.get_or_insert_with(|| {
            Warning::UnseenInTraining.note(format_args!(
                "line {line}, column `{name}`: training had no `{level}`, so it counts as no category"
            ))
        });
        Ok(NO_LEVEL)
    }

    fn stray_word(&self, word: &str, (line, number): &(usize, String)) -> Error {
        Error::new(format_args!(
            "`{word}` is not a number, but line {line} has the number {number}"
        ))
        .with_remedy(
            OptionName::Categories
                .set(&self.column.name)
                .saying("if both are categories"),
        )
        .with_remedy(OptionName::Ignore.set(&self.column.name))
    }
}
