//! Finds where a table starts, whether it has a header, and which columns are only row numbers or empty.

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::cell::{Kind, kind, value};
use super::record::Record;
use crate::data::{Note, Schema};
use crate::error::{Error, Result};
use crate::read::input::{as_str, shown};
use crate::read::options::Context;
use crate::read::options::Decimal;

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
    pub blanks: Vec<usize>,
    pub notes: Vec<Note>,
}

/// The value that occurs most often, and of several the greatest.
pub(super) fn commonest(values: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts = FxHashMap::<usize, usize>::default();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().max_by_key(|&(value, count)| (count, value)).map(|(value, _)| value)
}

/// A name without what people vary: letter case, Unicode form, and spaces, underscores or hyphens between words.
pub(super) fn folded(name: &str) -> String {
    let is_gap = |c: char| c.is_whitespace() || matches!(c, '_' | '-');
    let name: String = name.nfkc().collect();
    name.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Whether a field is a word that the user, the training file or custom gives as a column's name.
pub(super) fn is_known_name(field: &[u8], context: Context) -> bool {
    let (name, options) = (folded(as_str(field)), context.options);
    let trained = match context.training {
        Some(Schema::Table(table)) if table.named => &table.columns[..table.columns.len().min(20)],
        _ => &[],
    };
    let given = [&options.label, &options.weights, &options.column].into_iter().flatten();
    let mut known = given.chain(&options.ignore).chain(&options.categories).chain(trained.iter().map(|c| &c.name));
    kind(field) == Kind::Word && (name == "label" || known.any(|known| folded(known) == name))
}

/// Whether more of a column's fields are numbers than words.
pub(super) fn is_numeric(rows: &[Record], j: usize) -> bool {
    let count = |wanted| rows.iter().take(100).filter(|row| kind(row.field(j)) == wanted).count();
    count(Kind::Number) > count(Kind::Word)
}

pub(super) fn distinct(rows: &[Record], j: usize) -> usize {
    rows.iter().map(|row| row.field(j)).collect::<FxHashSet<_>>().len()
}

/// Whether `first` names the columns of `rows`; None if that cannot be told. Its field 0 stands over field `shift`.
fn is_header(first: &Record, rows: &[Record], shift: usize, context: Context) -> Option<bool> {
    if first.fields().any(|field| is_known_name(field, context)) {
        return Some(true);
    }
    let kinds: Vec<Kind> = first.fields().map(kind).collect();
    if rows.is_empty() {
        return Some(!kinds.contains(&Kind::Number) && context.training.is_none());
    }
    let numeric: Vec<usize> = (0..first.len()).filter(|&j| is_numeric(rows, j + shift)).collect();
    let over_numbers = |wanted| numeric.iter().filter(|&&j| kinds[j] == wanted).count();
    // pandas names columns 0, 1, 2, ... when it has no names, and leaves the name of its index empty.
    let has_index = first.field(0).is_empty() && rows[0].field(0) == b"0" && distinct(rows, 0) == rows.len();
    let numbered =
        first.fields().skip(has_index.into()).enumerate().take_while(|(k, f)| **f == *k.to_string().as_bytes());
    let numbered = numbered.count() + usize::from(has_index);
    if numbered >= first.filled_len().saturating_sub(1).max(3) {
        let is_fraction = |field: &[u8]| value(field, Decimal::Point).is_none_or(|value| value.fract() != 0.0);
        let differs = rows.iter().any(|row| row.fields().take(numbered).any(is_fraction));
        return (has_index || differs || numbered > 5).then_some(true);
    }
    match (over_numbers(Kind::Word), over_numbers(Kind::Number)) {
        (1.., 0) => Some(true),
        (0, 1..) => Some(false),
        (words @ 1.., numbers) => (words > numbers).then_some(true),
        (0, 0) => {
            let recurs =
                |j: usize| !first.field(j).is_empty() && rows.iter().any(|row| row.field(j + shift) == first.field(j));
            let is_prose = |field: &[u8]| field.len() > 40 || field.split(|&byte| byte == b' ').count() > 4;
            if (0..first.len()).any(recurs) || first.fields().any(is_prose) {
                return Some(false);
            }
            let has_repeats = (0..first.len()).any(|j| distinct(rows, j + shift) < rows.len());
            let is_usual = |field: &[u8]| ["text", "class", "sequence", "target"].contains(&&*folded(as_str(field)));
            let is_header = first.fields().any(is_usual) || (has_repeats && first.filled_len() > 1);
            if is_header {
                Some(true)
            } else {
                (context.training.is_some() || first.filled_len() == 1).then_some(false)
            }
        }
    }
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
        let counted = || early.iter().filter(|row| row.filled_count() > 1).chain(late).chain(late);
        let commonest = |width: fn(&Record) -> usize| commonest(counted().map(width)).unwrap_or(0);
        Self { all: commonest(Record::len), filled: commonest(Record::filled_len) }
    }

    /// R writes no name above its row names.
    fn lacks_first_name(self, first: &Record, rows: &[Record]) -> bool {
        let is_row_name = |row: &Record| value(row.field(0), Decimal::Point).is_none_or(|value| value.fract() == 0.0);
        first.len() + 1 == self.filled
            && first.len() > 1
            && distinct(rows, 0) == rows.len()
            && rows.iter().all(is_row_name)
    }

    fn could_be_title(self, record: &Record) -> bool {
        let starts_as_data = record.fields().find(|field| !field.is_empty()).is_some_and(|f| kind(f) == Kind::Number);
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
        let stands_apart = head[k + 1].line > head[k].line + 1 && !head[k].fields().any(|f| is_known_name(f, context));
        let is_short = widths.could_be_title(&head[k]);
        if is_short && !widths.lacks_first_name(&head[k], &head[k + 1..]) {
            return true;
        }
        let has_numbers = head[k].fields().all(|field| kind(field) != Kind::Word);
        !has_numbers
            && (is_short || stands_apart)
            && (is_header_at(k + 1) || widths.could_be_title(&head[k + 1]) && is_short)
    };
    let count = (0..(head.len() - 1).min(TITLE_RECORDS)).take_while(|&k| is_title(k)).count();
    if count == 0 || is_header_at(count) {
        return count;
    }
    // With no header below them, lines of several fields may be damaged rows, which must not be lost.
    let recurs = |record: &Record| {
        (0..record.len())
            .any(|j| !record.field(j).is_empty() && head[count..].iter().any(|row| row.field(j) == record.field(j)))
    };
    let is_plainly_text =
        |record: &&Record| record.field(0).starts_with(b"#") || (record.filled_count() == 1 && !recurs(record));
    head[..count].iter().take_while(is_plainly_text).count()
}

impl Layout {
    pub fn of(name: &str, head: &[Record], context: Context) -> Result<Self> {
        let widths = Widths::of(head);
        let start = titles(head, widths, context);
        let (first, below) = (&head[start], &head[start + 1..]);
        let shift = usize::from(widths.lacks_first_name(first, below) && !below.is_empty());
        let Some(named) = context.options.header.or_else(|| is_header(first, below, shift, context)) else {
            let start: Vec<String> = first.fields().take(6).map(shown).collect();
            let cause =
                format!("cannot tell if `{}` is a header or a row; pass --header yes or --header no", start.join(", "));
            return Err(Error::at_line(name.as_ref(), first.line, cause));
        };
        let rows = if named { below } else { &head[start..] };
        if rows.is_empty() {
            return Err(Error::at_line(name.as_ref(), first.line, "this is a header, and there are no rows below it"));
        }
        let mut notes = Vec::from_iter((start > 0).then(|| format!("the table starts at line {}", first.line).into()));
        let mut names: Vec<String> = Vec::new();
        if named {
            names.resize(shift, String::new());
            names.extend(first.fields().take(first.filled_len()).map(|field| as_str(field).trim().to_owned()));
            // NumPy writes its header as a comment.
            names[0] = names[0].strip_prefix("# ").unwrap_or(&names[0]).to_owned();
            // An unnamed last column is one only if the header has a field for it.
            names.resize(names.len().max(widths.filled.min(first.len() + shift)), String::new());
        } else {
            notes.push("there is no header, so columns go by their numbers".into());
            let regular = rows.iter().filter(|row| row.len() == widths.all);
            names.resize(regular.map(Record::filled_len).max().unwrap_or(1), String::new());
        }
        let (mut columns, mut blanks) = (Vec::new(), Vec::new());
        for (j, name) in names.iter().enumerate() {
            let is_unnamed = name.is_empty() || name.starts_with("Unnamed: ") || name == "...1";
            if is_unnamed && rows.iter().all(|row| row.field(j).is_empty()) {
                blanks.push(j);
            } else if named
                && columns.is_empty()
                && j + 1 < names.len()
                && is_row_numbers(name, is_unnamed, rows, j, context)
            {
                notes.push(format!("column {} only numbers or names the rows, and is left out", j + 1).into());
            } else {
                columns.push((j, if name.is_empty() { (j + 1).to_string() } else { name.clone() }));
            }
        }
        let mut seen = FxHashSet::default();
        if let Some((_, twice)) = columns.iter().find(|(_, name)| !seen.insert(name)) {
            let cause = format!("two columns are named `{}`", shown(twice.as_bytes()));
            return Err(Error::at_line(name.as_ref(), first.line, cause));
        }
        Ok(Self { first_row: start + usize::from(named), width: names.len(), named, columns, blanks, notes })
    }
}

/// Whether a column holds 0, 1, 2, ... or 1, 2, 3, ...
pub(super) fn counts_rows(rows: &[Record], j: usize) -> bool {
    let counts_from = |from: usize| rows.iter().zip(from..).all(|(row, k)| row.field(j) == k.to_string().as_bytes());
    counts_from(0) || counts_from(1)
}

fn is_row_numbers(name: &str, is_unnamed: bool, rows: &[Record], j: usize, context: Context) -> bool {
    let is_row_name = |row: &Record| value(row.field(j), Decimal::Point).is_none_or(|value| value.fract() == 0.0);
    let has_usual_name = ["index", "id", "row", "rownames", "#", "no", "no.", "nr"].contains(&&*folded(name));
    if is_unnamed {
        // Tables that were joined repeat their row numbers.
        return rows.iter().all(is_row_name);
    }
    has_usual_name && counts_rows(rows, j) && !is_known_name(name.as_bytes(), context)
}
