//! Finds a table's delimiter: the one that gives rows of one length, and the most fields that are numbers.

use super::cell::{Kind, kind};
use super::delimited::Splitter;
use super::header::{distinct, is_known_name};
use super::layout::commonest;
use super::record::Record;
use crate::data::limits::COLUMNS;
use crate::data::{Note, Warning};
use crate::read::input::Input;
use crate::read::options::{Context, Delimiter};

/// The rows that `delimiter` would give. One that it cannot split has no fields.
fn rows(head: &[u8], delimiter: Delimiter, quoted: bool) -> Vec<Record> {
    let (mut splitter, mut record, mut rows) = (
        Splitter::new(delimiter, quoted),
        Record::default(),
        Vec::new(),
    );
    for line in head
        .split(|&byte| byte == b'\n')
        .filter(|line| !line.trim_ascii().is_empty())
    {
        match splitter.split(line, &mut record) {
            Ok(true) => rows.push(std::mem::take(&mut record)),
            Ok(false) => {}
            // A row that is too wide still speaks for its delimiter, and is refused when it is read.
            Err(_) => rows.push(
                Some(std::mem::take(&mut record))
                    .filter(|row| row.len() == COLUMNS)
                    .unwrap_or_default(),
            ),
        }
    }
    rows
}

#[derive(Clone, Copy)]
struct Dialect {
    delimiter: Delimiter,
    /// A row near the top has a field that is known to be a column's name.
    has_names: bool,
    /// The share of rows with the usual length, plus the share of their fields that are numbers.
    score: f64,
}

/// None if most rows would have a single field.
fn fit(head: &[u8], delimiter: Delimiter, quoted: bool, context: Context) -> Option<Dialect> {
    let rows = rows(head, delimiter, quoted);
    let split: Vec<&Record> = rows.iter().filter(|row| row.len() > 1).collect();
    let width = commonest(split.iter().map(|row| row.len()))?;
    let is_header = |row: &&Record| {
        row.len() + 1 >= width
            && row.fields().all(|field| field.len() < 60)
            && row.fields().any(|field| is_known_name(field, context))
    };
    // Prose has spaces, and any word may be in it.
    let has_names = split
        .iter()
        .take(if delimiter == Delimiter::Spaces { 1 } else { 8 })
        .any(is_header);
    // Titles stand at the top, so they do not count against a delimiter that the last rows have.
    let titles = rows.iter().take(8).take_while(|row| row.len() == 1).count();
    if 2 * split.len() < rows.len() - titles || (split.len() < 2 && rows.len() > 2) {
        return None;
    }
    let regular = || split.iter().filter(|row| row.len() == width);
    let numbers = regular()
        .flat_map(|row| row.fields())
        .filter(|field| kind(field) != Kind::Word)
        .count();
    let score = regular().count() as f64 / rows.len() as f64
        + numbers as f64 / (regular().count() * width) as f64;
    Some(Dialect {
        delimiter,
        has_names,
        score,
    })
}

/// The delimiter, and a warning if it is in doubt.
///
/// A table of one column counts as tab-separated, which leaves its commas, spaces and stray quotes alone.
pub(super) fn delimiter(head: &[u8], input: &Input, context: Context) -> (Delimiter, Option<Note>) {
    let wants_text = context
        .training
        .map_or(context.options.wants_text, |schema| {
            schema.kind() == "texts"
        });
    let beats = |new: Dialect, old: Dialect| match (new.delimiter, old.delimiter) {
        (Delimiter::Spaces, old)
            if old == Delimiter::Tab || wants_text || input.has_table_extension() =>
        {
            false
        }
        _ if new.has_names != old.has_names => new.has_names,
        (_, Delimiter::Tab) if wants_text || input.has_extension("tsv") => false,
        _ => new.score > old.score,
    };
    let tabs = [false, true].map(|quoted| (Delimiter::Tab, quoted));
    let others = [
        Delimiter::Semicolon,
        Delimiter::Comma,
        Delimiter::Bar,
        Delimiter::Spaces,
    ]
    .map(|other| (other, true));
    let fits = tabs
        .into_iter()
        .chain(others)
        .filter_map(|(delimiter, quoted)| fit(head, delimiter, quoted, context));
    let Some(best) = fits.reduce(|old, new| if beats(new, old) { new } else { old }) else {
        return (Delimiter::Tab, None);
    };
    let is_one_column = match best.delimiter {
        _ if best.has_names => false,
        Delimiter::Spaces if wants_text => true,
        Delimiter::Comma | Delimiter::Semicolon | Delimiter::Bar
            if wants_text && context.training.is_some() && !input.has_extension("csv") =>
        {
            return of_texts_to_predict(head, best.delimiter);
        }
        // A name alone, above numbers with decimal commas.
        Delimiter::Comma if context.training.is_some_and(|schema| schema.width() == 1) => head
            .split(|&byte| byte == b'\n')
            .next()
            .is_some_and(|line| is_known_name(line, context)),
        _ => false,
    };
    (
        if is_one_column {
            Delimiter::Tab
        } else {
            best.delimiter
        },
        None,
    )
}

/// Lines to predict are bare texts with their punctuation, unless `mark` plainly parts each from a label.
fn of_texts_to_predict(head: &[u8], mark: Delimiter) -> (Delimiter, Option<Note>) {
    let rows = rows(head, mark, true);
    let width = rows.first().map_or(0, Record::len);
    if rows.len() < 2 || width < 2 || rows.iter().any(|row| row.len() != width) {
        return (Delimiter::Tab, None);
    }
    let [stop, _] = Splitter::new(mark, true).stops();
    let punctuates =
        |line: &&[u8]| line.windows(2).any(|pair| pair == [stop, b' ']) && !line.contains(&b'"');
    let is_prose = 2 * head.split(|&byte| byte == b'\n').filter(punctuates).count() > rows.len();
    if !is_prose
        && [0, width - 1]
            .into_iter()
            .any(|j| 2 * distinct(&rows, j) <= rows.len())
    {
        return (mark, None);
    }
    let mark = char::from(stop);
    let warning = format!(
        "each line is taken as one text; if `{mark}` parts columns, pass --delimiter '{mark}'"
    );
    (Delimiter::Tab, Some(Warning::Layout.note(warning)))
}
