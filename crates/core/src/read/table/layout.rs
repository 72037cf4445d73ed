//! A table's shape: where its rows start, how wide they are, and what its columns are called.

use rustc_hash::{FxHashMap, FxHashSet};

use super::header::{self, FirstRow};
use super::names::{KnownNames, folded};
use super::profile::Profile;
use super::record::{Record, Source};
use super::titles::Widths;
use crate::data::schema::Role;
use crate::data::{Note, excerpt};
use crate::error::{Error, Result, refuse};
use crate::read::input::{as_str, shown};
use crate::read::options::Context;
use crate::remedy::OptionName;

pub(super) struct Layout {
    /// The first record that is data.
    pub first_row: usize,
    /// The number of fields that a row must have.
    pub width: usize,
    pub header: Option<Record>,
    pub columns: Vec<Heading>,
    /// The places of columns that have neither a name nor, so far, a value.
    blanks: Vec<usize>,
}

pub(super) struct Heading {
    /// Among a record's fields.
    pub place: usize,
    /// Its number from 1 if it has no other. It is empty for the row names that pandas and R write.
    pub name: String,
}

impl Layout {
    pub fn of(
        file: &str,
        head: &[Record],
        source: Source,
        context: Context,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let widths = Widths::of(head);
        let start = match source {
            Source::Arff(_) => 0,
            _ => widths.titles(head, context),
        };
        let line = head[start].line;
        if start > 0 {
            notes.push(format!("the table starts at line {line}").into());
        }
        Self::from_record(start, head, widths, context, notes)
            .map_err(|error| error.at(format_args!("{file}, line {line}")))
    }

    fn from_record(
        start: usize,
        head: &[Record],
        widths: Widths,
        context: Context,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let (titles, table) = head.split_at(start);
        let first = &table[0];
        let shift = widths.shift(first, &table[1..]);
        let verdict = header::judge(first, &table[1..], shift, context);
        let mut header = None;
        if verdict != FirstRow::Header && context.options.header != Some(false) {
            let as_header = |title| commented_header(title, table, widths.filled, context);
            header = titles.iter().rev().find_map(as_header);
        }
        let mut first_row = start;
        match context.options.header {
            _ if header.is_some() => {}
            None if verdict == FirstRow::Unclear => {
                let fields: Vec<String> = first.fields().take(6).map(shown).collect();
                refuse!([OptionName::Header.set("yes"), OptionName::Header.set("no")]
                    "cannot tell if `{}` is a header or a row", fields.join(", "))
            }
            given if given.unwrap_or(verdict == FirstRow::Header) => {
                header = Some(first.clone());
                first_row += 1;
            }
            _ => notes.push("there is no header, so columns go by their numbers".into()),
        }
        let rows = &head[first_row..];
        if rows.is_empty() {
            refuse!("this is a header, and there are no rows below it");
        }
        // In a later file, a column that training had may lack all its values.
        let trained = context
            .trained_table()
            .map_or(0, |table| table.columns.len());
        let keeps_blanks = header.is_none() && widths.all <= trained;
        let names = match &header {
            Some(header) => names_in(header, rows, shift, widths.filled, context, notes)?,
            None if keeps_blanks => vec![String::new(); widths.all],
            None => {
                let regular = rows.iter().filter(|row| row.len() == widths.all);
                vec![String::new(); regular.map(Record::filled_len).max().unwrap_or(1)]
            }
        };
        let mut layout = Self {
            first_row,
            width: names.len(),
            header,
            columns: Vec::new(),
            blanks: Vec::new(),
        };
        let mut seen = FxHashSet::default();
        for (place, mut name) in names.into_iter().enumerate() {
            let below = Profile::of(rows, place);
            let is_unnamed = name.is_empty() || name.starts_with("Unnamed: ") || name == "...1";
            if is_unnamed && !keeps_blanks && below.fields().all(<[u8]>::is_empty) {
                layout.blanks.push(place);
                continue;
            }
            // Row names need not differ: tables that were joined repeat their numbers.
            let is_leading = layout.is_named() && seen.is_empty() && place + 1 < layout.width;
            if is_unnamed && is_leading && below.fractions() == 0 {
                name.clear();
            } else if name.is_empty() {
                name = (place + 1).to_string();
            }
            if !name.is_empty() && !seen.insert(name.clone()) {
                refuse!("two columns are named `{}`", excerpt(&name));
            }
            layout.columns.push(Heading { place, name });
        }
        Ok(layout)
    }

    pub fn is_named(&self) -> bool {
        self.header.is_some()
    }

    /// Refuses a record that is no row of this table.
    pub fn check(&self, record: &Record) -> Result<()> {
        let count = record.len();
        let width = self.width;
        let usual = if self.is_named() {
            "the header has"
        } else {
            "most rows have"
        };
        if count < width {
            let plural = if count == 1 { "" } else { "s" };
            refuse!("the row has {count} field{plural}, but {usual} {width}");
        }
        if count > width && record.filled_len() > width {
            refuse!(
                "the row has {count} fields, but {usual} {width}; a field that holds the delimiter needs quotes"
            );
        }
        if let Some(j) = self.blanks.iter().find(|&&j| !record.field(j).is_empty()) {
            refuse!(
                "column {} has a value here, but no name and none above",
                j + 1
            );
        }
        let is_header = |header: &Record| header.bytes == record.bytes && header.has_word();
        if width > 1 && self.header.as_ref().is_some_and(is_header) {
            refuse!("the header comes again here; were two files joined?");
        }
        Ok(())
    }
}

/// A name for each field of a row, which is empty where the header gives none.
fn names_in(
    header: &Record,
    rows: &[Record],
    shift: usize,
    width: usize,
    context: Context,
    notes: &mut Vec<Note>,
) -> Result<Vec<String>> {
    let mut names = vec![String::new(); shift];
    for field in header.fields().take(header.filled_len()) {
        names.push(as_str(field).trim().to_owned());
    }
    if let Some(uncommented) = names[0].strip_prefix("# ") {
        names[0] = uncommented.to_owned();
    }
    let has_label = names
        .iter()
        .any(|name| ["label", "class", "target"].contains(&&*folded(name)));
    if names.len() + 1 == width && header.len() < width && !has_label {
        let cause = format!("the header has {} names for {width} columns", width - 1);
        let Some(place) = unnamed_label(rows, width, context) else {
            let last = OptionName::Label
                .set(width)
                .saying("if that column is the label, and has no name");
            refuse!([OptionName::Label.set(1), last] "{cause}");
        };
        names.insert(place, "label".into());
        notes.push(format!("{cause}, so column {} is taken as the label", place + 1).into());
    }
    // An unnamed last column is one only if the header has a field for it.
    let width = names.len().max(width.min(header.len() + shift));
    names.resize(width, String::new());
    Ok(names)
}

/// Under a header that is one name short, the end of the rows that holds the label.
fn unnamed_label(rows: &[Record], width: usize, context: Context) -> Option<usize> {
    let is_label = |&j: &usize| match (context.trained_table(), &context.options.label) {
        (Some(trained), _) => trained
            .columns
            .get(j)
            .is_some_and(|own| own.role == Role::Label),
        (_, Some(given)) => given.parse() == Ok(j + 1),
        _ => {
            let is_beside_numbers =
                (0..width).all(|k| Profile::of(rows, k).is_numbers() == (k != j));
            is_beside_numbers && Profile::of(rows, j).repeats()
        }
    };
    [0, width - 1].into_iter().find(is_label)
}

/// NumPy writes its header as a comment, and not always with the rows' delimiter.
fn commented_header(
    comment: &Record,
    rows: &[Record],
    width: usize,
    context: Context,
) -> Option<Record> {
    let text = Vec::from_iter(comment.fields()).join(&b' ');
    let has_marks = text.iter().any(|byte| b",;|".contains(byte));
    let marks: &[u8] = if has_marks { b",;|" } else { b" \t" };
    let mut header = Record::default();
    for name in text.strip_prefix(b"#")?.split(|byte| marks.contains(byte)) {
        if !name.is_empty() {
            header.push(name).ok()?;
        }
    }
    let known = KnownNames::all(context);
    let is_expected = context.training.is_none() || header.fields().any(|name| known.has(name));
    let fits = header.len() == width && FxHashSet::from_iter(header.fields()).len() == width;
    let is_header =
        is_expected && fits && header::judge(&header, rows, 0, context) == FirstRow::Header;
    is_header.then_some(header)
}

/// Looks up a layout's columns by name: as spelt, or else folded, where that leaves only one.
pub(super) struct Lookup<'a> {
    columns: &'a [Heading],
    exact: FxHashMap<&'a str, usize>,
    folded: FxHashMap<String, Option<usize>>,
}

impl<'a> Lookup<'a> {
    pub fn of(layout: &'a Layout) -> Self {
        let mut lookup = Self {
            columns: &layout.columns,
            exact: FxHashMap::default(),
            folded: FxHashMap::default(),
        };
        for (k, column) in layout.columns.iter().enumerate() {
            lookup.exact.insert(&column.name, k);
            let entry = lookup.folded.entry(folded(&column.name));
            entry.and_modify(|only| *only = None).or_insert(Some(k));
        }
        lookup
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let exact = self.exact.get(name).copied();
        exact.or_else(|| *self.folded.get(&folded(name))?)
    }

    /// The column that an option gives by name, or by its number in the file.
    pub fn given(&self, name: &str) -> Result<usize> {
        let has_number = |column: &Heading| Ok(column.place + 1) == name.trim().parse();
        let found = self
            .find(name)
            .or_else(|| self.columns.iter().position(has_number));
        found.ok_or_else(|| {
            let known: Vec<String> = self.columns.iter().map(|own| excerpt(&own.name)).collect();
            Error::unknown("column", name, &known)
        })
    }
}
