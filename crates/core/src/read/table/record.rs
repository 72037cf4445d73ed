//! One row of a table, as fields of bytes.

use super::cell::{Kind, kind};
use crate::data::limits;
use crate::error::{Result, refuse};
use crate::read::options::Delimiter;

#[derive(Debug, Clone, Default)]
pub(super) struct Record {
    /// Where the row starts in its file, from 1.
    pub line: usize,
    /// The fields, one after another. What follows the last of `ends` is the field being written.
    pub bytes: Vec<u8>,
    ends: Vec<usize>,
    pub weight: Option<f64>,
    pub has_quotes: bool,
    /// What stood between it and the last record that held something.
    pub gap: Gap,
}

/// Records that hold nothing.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Gap {
    /// Those with delimiters or quotes.
    pub empty_rows: usize,
    pub blank_lines: usize,
    pub last_line: usize,
}

impl Record {
    pub fn restart(&mut self, line: usize) {
        self.line = line;
        self.weight = None;
        self.has_quotes = false;
        self.bytes.clear();
        self.ends.clear();
    }

    /// Ends the field being written, with these bytes.
    #[inline]
    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        if self.ends.len() >= limits::COLUMNS {
            refuse!(TooLarge: "the row is over the limit of {} columns", limits::COLUMNS);
        }
        self.bytes.extend_from_slice(bytes);
        self.ends.push(self.bytes.len());
        Ok(())
    }

    pub fn pad(&mut self, width: usize) {
        self.ends
            .resize(self.ends.len().max(width), self.bytes.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn drop_empty_fields(&mut self) {
        self.ends.dedup();
        self.ends.retain(|&end| end > 0);
    }

    /// Field `j` with the spaces around it, or nothing if the row is shorter.
    #[inline]
    pub fn untrimmed(&self, j: usize) -> &[u8] {
        self.ends.get(j).map_or(&[], |&end| {
            &self.bytes[if j == 0 { 0 } else { self.ends[j - 1] }..end]
        })
    }

    #[inline]
    pub fn field(&self, j: usize) -> &[u8] {
        self.untrimmed(j).trim_ascii()
    }

    pub fn fields(&self) -> impl Iterator<Item = &[u8]> + Clone {
        (0..self.len()).map(|j| self.field(j))
    }

    /// The number of fields up to the last that is not empty.
    pub fn filled_len(&self) -> usize {
        (0..self.len())
            .rfind(|&j| !self.field(j).is_empty())
            .map_or(0, |last| last + 1)
    }

    pub fn filled_count(&self) -> usize {
        self.fields().filter(|field| !field.is_empty()).count()
    }

    pub fn has_word(&self) -> bool {
        self.fields().any(|field| kind(field) == Kind::Word)
    }

    pub fn is_comment(&self) -> bool {
        self.field(0).starts_with(b"#")
    }

    pub fn follows_gap(&self) -> bool {
        self.gap.empty_rows + self.gap.blank_lines > 0
    }
}

/// Reads a table's next row into the record, and says whether there was one.
pub(super) type NextRecord<'a> = &'a mut dyn FnMut(&mut Record) -> Result<bool>;

/// Where records come from, as far as that bears on their meaning.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source<'a> {
    Text(Delimiter),
    /// A row leaves off its last fields when they are empty.
    Sheet,
    Arff(&'a [Declared]),
}

impl Source<'_> {
    pub fn declared(self, place: usize) -> Declared {
        match self {
            Self::Arff(columns) => columns[place],
            _ => Declared::default(),
        }
    }
}

/// What a file says of a column.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Declared {
    pub values: Values,
    pub usage: Use,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Values {
    #[default]
    Any,
    Nominal,
    /// A string or a date, which is no number even if it is all digits.
    Text,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Use {
    #[default]
    Any,
    Output,
    Unused,
}
