//! Finds where a table starts, whether it has a header, and which columns are only row numbers or empty.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cell::{Kind, kind};
use super::header::{
    distinct, folded, has_fractions, is_header, is_known_name, is_usual_name, recurs,
};
use super::record::Record;
use crate::data::schema::Role;
use crate::data::{Note, Schema, Warning};
use crate::error::{Error, Result, refuse};
use crate::read::input::{as_str, shown};
use crate::read::options::Context;

/// The most lines of title above a table.
const TITLE_RECORDS: usize = 50;

pub(super) struct Layout {
    /// The first record that is data.
    pub first_row: usize,
    /// The number of fields that a row must have.
    pub width: usize,
    pub named: bool,
    /// The place in a record and the name of each column that holds data.
    pub columns: Vec<(usize, String)>,
    /// The places of columns that have neither a name nor, so far, a value.
    blanks: Vec<usize>,
    pub notes: Vec<Note>,
}

/// The value that occurs most often, and of several the greatest.
pub(super) fn commonest(values: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts = FxHashMap::<usize, usize>::default();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts
        .into_iter()
        .max_by_key(|&(value, count)| (count, value))
        .map(|(value, _)| value)
}

/// The usual number of a row's fields, in all and up to the last that is filled.
#[derive(Clone, Copy)]
struct Widths {
    all: usize,
    filled: usize,
}

impl Widths {
    fn of(rows: &[Record]) -> Self {
        // Later rows count twice, and earlier ones only if they are not plainly titles.
        let (early, late) = rows.split_at(rows.len().min(2 * TITLE_RECORDS) / 2);
        let counted = || {
            early
                .iter()
                .filter(|row| row.filled_count() > 1)
                .chain(late)
                .chain(late)
        };
        let commonest = |width: fn(&Record) -> usize| commonest(counted().map(width)).unwrap_or(0);
        Self {
            all: commonest(Record::len),
            filled: commonest(Record::filled_len),
        }
    }

    /// R writes no name above its row names.
    fn lacks_first_name(self, first: &Record, rows: &[Record]) -> bool {
        first.len() + 1 == self.filled
            && first.len() > 1
            && distinct(rows, 0) == rows.len()
            && !has_fractions(rows, 0)
    }

    fn could_be_title(self, record: &Record) -> bool {
        let starts_as_data = record
            .fields()
            .find(|field| !field.is_empty())
            .is_some_and(|f| kind(f) == Kind::Number);
        let is_comment = record.field(0).starts_with(b"#") && record.filled_len() != self.filled;
        is_comment || (!starts_as_data && !(self.filled..=self.all).contains(&record.filled_len()))
    }
}

/// The number of records above the table.
fn titles(head: &[Record], widths: Widths, context: Context) -> usize {
    let is_header_at = |k: usize| {
        let (first, rows) = (&head[k], &head[k + 1..]);
        let shift = usize::from(widths.lacks_first_name(first, rows));
        !rows.is_empty()
            && (shift == 1 || !widths.could_be_title(first))
            && context.options.header != Some(false)
            && is_header(first, rows, shift, context) == Some(true)
    };
    let is_title = |k: usize| {
        // A title can have as many fields as a row by chance. Then what follows it tells.
        let stands_apart = head[k + 1].line > head[k].line + 1
            && !head[k].fields().any(|f| is_known_name(f, context));
        let is_short = widths.could_be_title(&head[k]);
        let is_among_comments = head[k..=k + 1].iter().all(|record| record.field(0) == b"#");
        if is_among_comments || is_short && !widths.lacks_first_name(&head[k], &head[k + 1..]) {
            return true;
        }
        let has_numbers = head[k].fields().all(|field| kind(field) != Kind::Word);
        !has_numbers
            && (is_short || stands_apart)
            && (is_header_at(k + 1) || widths.could_be_title(&head[k + 1]) && is_short)
    };
    let count = (0..(head.len() - 1).min(TITLE_RECORDS))
        .take_while(|&k| is_title(k))
        .count();
    if count == 0 || is_header_at(count) {
        return count;
    }
    // With no header below them, lines of several fields may be damaged rows, which must not be lost.
    let recurs =
        |record: &Record| (0..record.len()).any(|j| recurs(record.field(j), &head[count..], j));
    let is_plainly_text = |record: &&Record| {
        record.field(0).starts_with(b"#") || (record.filled_count() == 1 && !recurs(record))
    };
    head[..count].iter().take_while(is_plainly_text).count()
}

/// NumPy writes its header as a comment, and not always with the rows' delimiter.
fn commented_header(
    comment: &Record,
    rows: &[Record],
    width: usize,
    context: Context,
) -> Option<Record> {
    let text = comment.fields().collect::<Vec<_>>().join(&b' ');
    let marks: &[u8] = if text.iter().any(|byte| b",;|".contains(byte)) {
        b",;|"
    } else {
        b" \t"
    };
    let mut header = Record::default();
    let names = text
        .strip_prefix(b"#")?
        .split(|byte| marks.contains(byte))
        .filter(|name| !name.is_empty());
    names
        .into_iter()
        .try_for_each(|name| header.push(name))
        .ok()?;
    let is_expected =
        context.training.is_none() || header.fields().any(|name| is_known_name(name, context));
    let fits = header.len() == width && header.fields().collect::<FxHashSet<_>>().len() == width;
    (is_expected && fits && is_header(&header, rows, 0, context) == Some(true)).then_some(header)
}

/// Under a header that is one name short, the end of the rows that holds the label.
fn unnamed_label(rows: &[Record], width: usize, context: Context) -> Option<usize> {
    let is_label = |&j: &usize| match (context.training, &context.options.label) {
        (Some(Schema::Table(trained)), _) => trained
            .columns
            .get(j)
            .is_some_and(|column| column.role == Role::Label),
        (_, Some(given)) => given.parse() == Ok(j + 1),
        _ => 2 * distinct(rows, j) <= rows.len(),
    };
    let mut ends = [0, width - 1].into_iter().filter(is_label);
    ends.next().filter(|_| ends.next().is_none())
}

impl Layout {
    pub fn check(&self, record: &Record) -> Result<()> {
        let (count, width) = (record.len(), self.width);
        if count < width || (count > width && record.filled_len() > width) {
            let remedy = if count > width {
                "; a field that holds the delimiter needs quotes"
            } else {
                ""
            };
            let source = if self.named {
                "the header has"
            } else {
                "most rows have"
            };
            refuse!(
                "the row has {count} field{}, but {source} {width}{remedy}",
                if count == 1 { "" } else { "s" }
            );
        }
        if let Some(j) = self.blanks.iter().find(|&&j| !record.field(j).is_empty()) {
            refuse!(
                "column {} has a value here, but no name and none above",
                j + 1
            );
        }
        Ok(())
    }

    pub fn of(name: &str, head: &[Record], context: Context) -> Result<Self> {
        let widths = Widths::of(head);
        let start = titles(head, widths, context);
        let (first, below) = (&head[start], &head[start + 1..]);
        let refusal = |cause: String| Err(Error::at_line(name.as_ref(), first.line, cause));
        let shift = usize::from(widths.lacks_first_name(first, below) && !below.is_empty());
        let looks_named = is_header(first, below, shift, context);
        let mut above = head[..start]
            .iter()
            .rev()
            .filter(|_| looks_named != Some(true) && context.options.header != Some(false));
        let comment = above
            .find_map(|comment| commented_header(comment, &head[start..], widths.filled, context));
        let Some(named) = comment
            .as_ref()
            .map(|_| true)
            .or(context.options.header)
            .or(looks_named)
        else {
            let start = first
                .fields()
                .take(6)
                .map(shown)
                .collect::<Vec<_>>()
                .join(", ");
            return refusal(format!(
                "cannot tell if `{start}` is a header or a row; pass --header yes or --header no"
            ));
        };
        let first_row = start + usize::from(named && comment.is_none());
        let (rows, header) = (&head[first_row..], comment.as_ref().unwrap_or(first));
        if rows.is_empty() {
            return refusal("this is a header, and there are no rows below it".into());
        }
        let mut notes = Vec::from_iter(
            (start > 0).then(|| format!("the table starts at line {}", first.line).into()),
        );
        let mut names: Vec<String> = Vec::new();
        if named {
            names.resize(shift, String::new());
            names.extend(
                header
                    .fields()
                    .take(header.filled_len())
                    .map(|field| as_str(field).trim().to_owned()),
            );
            names[0] = names[0].strip_prefix("# ").unwrap_or(&names[0]).to_owned();
            let width = widths.filled;
            if shift == 0
                && names.len() + 1 == width
                && header.len() < width
                && !header.fields().any(is_usual_name)
            {
                let cause = format!("the header has {} names for {width} columns", width - 1);
                let Some(j) = unnamed_label(rows, width, context) else {
                    return refusal(format!(
                        "{cause}; if the label has no name, pass --label 1 or --label {width}"
                    ));
                };
                names.insert(j, "label".into());
                notes.push(Warning::Layout.note(format!(
                    "{cause}, so column {} is taken as the label",
                    j + 1
                )));
            }
            // An unnamed last column is one only if the header has a field for it.
            names.resize(
                names.len().max(width.min(header.len() + shift)),
                String::new(),
            );
        } else {
            notes.push("there is no header, so columns go by their numbers".into());
            let regular = rows.iter().filter(|row| row.len() == widths.all);
            names.resize(
                regular.map(Record::filled_len).max().unwrap_or(1),
                String::new(),
            );
        }
        let (mut columns, mut blanks) = (Vec::new(), Vec::new());
        for (j, name) in names.iter().enumerate() {
            let is_unnamed = name.is_empty() || name.starts_with("Unnamed: ") || name == "...1";
            if is_unnamed && rows.iter().all(|row| row.field(j).is_empty()) {
                blanks.push(j);
            } else if named
                && columns.is_empty()
                && j + 1 < names.len()
                && is_index(name, is_unnamed, rows, j, context)
            {
                notes.push(
                    format!(
                        "column {} only numbers or names the rows, and is left out",
                        j + 1
                    )
                    .into(),
                );
            } else {
                columns.push((
                    j,
                    if name.is_empty() {
                        (j + 1).to_string()
                    } else {
                        name.clone()
                    },
                ));
            }
        }
        let mut seen = FxHashSet::default();
        if let Some((_, twice)) = columns.iter().find(|(_, name)| !seen.insert(name)) {
            return refusal(format!(
                "two columns are named `{}`",
                shown(twice.as_bytes())
            ));
        }
        Ok(Self {
            first_row,
            width: names.len(),
            named,
            columns,
            blanks,
            notes,
        })
    }
}

/// Whether a column holds 0, 1, 2, ... or 1, 2, 3, ...
pub(super) fn counts_rows(rows: &[Record], j: usize) -> bool {
    let counts_from = |from: usize| {
        rows.iter()
            .zip(from..)
            .all(|(row, k)| row.field(j) == k.to_string().as_bytes())
    };
    counts_from(0) || counts_from(1)
}

/// An unnamed index need not count the rows: tables that were joined repeat their numbers.
fn is_index(name: &str, is_unnamed: bool, rows: &[Record], j: usize, context: Context) -> bool {
    let has_usual_name = name == "#"
        || ["index", "id", "row", "rownames", "no", "no.", "nr"].contains(&&*folded(name));
    let counts =
        || has_usual_name && counts_rows(rows, j) && !is_known_name(name.as_bytes(), context);
    if is_unnamed {
        !has_fractions(rows, j)
    } else {
        counts()
    }
}
