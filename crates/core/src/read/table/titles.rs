//! Finds where a table starts, below its titles and comments.

use rustc_hash::FxHashMap;

use super::cell::{Kind, kind};
use super::header::{self, FirstRow};
use super::names::KnownNames;
use super::profile::Profile;
use super::record::Record;
use crate::read::options::Context;

const MOST_TITLES: usize = 50;

/// The value that occurs most often, and of several the greatest.
pub(super) fn commonest(values: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts = FxHashMap::<usize, usize>::default();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    counts
        .keys()
        .copied()
        .max_by_key(|value| (counts[value], *value))
}

/// The usual number of a row's fields, in all and up to the last that is filled.
#[derive(Clone, Copy)]
pub(super) struct Widths {
    pub all: usize,
    pub filled: usize,
}

impl Widths {
    pub fn of(rows: &[Record]) -> Self {
        // Later rows count twice, and earlier ones only if they are not plainly titles.
        let (early, late) = rows.split_at(rows.len().min(2 * MOST_TITLES) / 2);
        let early = early.iter().filter(|row| row.filled_count() > 1);
        let counted = early.chain(late).chain(late);
        Self {
            all: commonest(counted.clone().map(Record::len)).unwrap_or(0),
            filled: commonest(counted.map(Record::filled_len)).unwrap_or(0),
        }
    }

    /// 1 if `first` has no field above the first of the `rows`, as R writes none above its row names.
    pub fn shift(self, first: &Record, rows: &[Record]) -> usize {
        let names = Profile::of(rows, 0);
        let is_short = first.len() > 1 && first.len() + 1 == self.filled && !rows.is_empty();
        let are_row_names = || first.has_quotes || names.is_words() || names.counts_rows();
        usize::from(is_short && names.is_unique() && are_row_names())
    }

    fn could_be_title(self, record: &Record) -> bool {
        if record.is_comment() && record.filled_len() != self.filled {
            return true;
        }
        let start = record.fields().find(|field| !field.is_empty());
        start.map(kind) != Some(Kind::Number)
            && !(self.filled..=self.all).contains(&record.filled_len())
    }

    fn starts_with_header(self, records: &[Record], context: Context) -> bool {
        let [first, rows @ ..] = records else {
            return false;
        };
        let shift = self.shift(first, rows);
        !rows.is_empty()
            && (shift == 1 || !self.could_be_title(first))
            && context.options.header != Some(false)
            && header::judge(first, rows, shift, context) == FirstRow::Header
    }

    fn is_title(self, record: &Record, below: &[Record], context: Context) -> bool {
        let next = &below[0];
        let is_misshapen = self.could_be_title(record);
        let is_among_comments = record.field(0) == b"#" && next.field(0) == b"#";
        if is_among_comments || (is_misshapen && self.shift(record, below) == 0) {
            return true;
        }
        // A title can have as many fields as a row by chance. Then what follows it tells.
        let known = KnownNames::all(context);
        let stands_apart = next.follows_gap() && !record.fields().any(|field| known.has(field));
        record.has_word()
            && (is_misshapen || stands_apart)
            && (self.starts_with_header(below, context)
                || (is_misshapen && self.could_be_title(next)))
    }

    /// The number of records above the table.
    pub fn titles(self, head: &[Record], context: Context) -> usize {
        let count = (0..(head.len() - 1).min(MOST_TITLES))
            .take_while(|&k| self.is_title(&head[k], &head[k + 1..], context))
            .count();
        let (titles, table) = head.split_at(count);
        if count == 0 || self.starts_with_header(table, context) {
            return count;
        }
        // With no header below them they may be damaged rows, which must not be lost.
        let is_no_row = table[0].follows_gap() || Profile::of(table, 0).is_numbers();
        let is_plainly_text =
            |title: &&Record| title.is_comment() || (title.filled_len() == 1 && is_no_row);
        titles.iter().take_while(is_plainly_text).count()
    }
}
