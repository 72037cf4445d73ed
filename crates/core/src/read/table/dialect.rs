//! Finds a table's delimiter: the one that gives rows of one length, and the most fields that are numbers.

use super::cell::{Kind, kind};
use super::delimited::Splitter;
use super::names::KnownNames;
use super::profile::Profile;
use super::record::Record;
use super::titles::commonest;
use crate::data::limits::COLUMNS;
use crate::error::{Result, refuse};
use crate::read::input::Input;
use crate::read::options::{Context, Delimiter};
use crate::remedy::OptionName;

/// Each with whether quotes have a meaning. Of two that fit alike, the earlier is taken.
const CANDIDATES: [(Delimiter, bool); 6] = [
    (Delimiter::Tab, false),
    (Delimiter::Tab, true),
    (Delimiter::Semicolon, true),
    (Delimiter::Comma, true),
    (Delimiter::Bar, true),
    (Delimiter::Spaces, true),
];
/// A table of one column counts as tab-separated, which leaves its commas, spaces and stray quotes alone.
const ONE_COLUMN: Delimiter = Delimiter::Tab;

/// How a file's first lines come out with one delimiter.
struct Fit {
    delimiter: Delimiter,
    rows: Vec<Record>,
    /// A row near the top has a field that is known to be a column's name.
    has_names: bool,
    /// The share of rows with the usual length, plus the share of their fields that are numbers.
    score: f64,
}

pub(super) fn delimiter(head: &[u8], input: &Input, context: Context) -> Result<Delimiter> {
    if let Some(given) = context.options.delimiter.or_else(|| announced(head)) {
        return Ok(given);
    }
    let known = KnownNames::all(context);
    let has_one_input = context.training.is_some_and(|schema| schema.inputs() == 1);
    if has_one_input && lines(head).next().is_some_and(|line| known.has(line)) {
        return Ok(ONE_COLUMN);
    }
    let wants_text = context.wants_text();
    let beats = |new: &Fit, old: &Fit| match (new.delimiter, old.delimiter) {
        (Delimiter::Spaces, _) if wants_text || input.has_table_extension() => false,
        (Delimiter::Spaces, Delimiter::Tab) => new.score > old.score && old.has_spaced_numbers(),
        _ if new.has_names != old.has_names => new.has_names,
        (Delimiter::Spaces, _) if new.has_words_with(old.delimiter.byte()) => false,
        (_, Delimiter::Tab) if wants_text || input.has_extension("tsv") => false,
        // Cutting at decimal commas makes more numbers, but leaves the true delimiter in the words.
        _ if new.has_words_with(old.delimiter.byte())
            && !old.has_words_with(new.delimiter.byte()) =>
        {
            false
        }
        _ => new.score > old.score,
    };
    let best = CANDIDATES
        .into_iter()
        .filter_map(|(delimiter, quoted)| Fit::of(head, delimiter, quoted, &known, context))
        .reduce(|old, new| if beats(&new, &old) { new } else { old });
    match best {
        None => Ok(ONE_COLUMN),
        Some(best) if !wants_text || best.has_names => Ok(best.delimiter),
        Some(best) => {
            let is_table = context.training.is_none() || input.has_extension("csv");
            best.among_texts(is_table)
                .map_err(|error| error.at(input.name()))
        }
    }
}

fn lines(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = head.split(|&byte| byte == b'\n');
    lines.filter(|line| !line.trim_ascii().is_empty())
}

/// Excel's line `sep=;`.
fn announced(head: &[u8]) -> Option<Delimiter> {
    let mark = lines(head)
        .take(8)
        .find_map(|line| line.strip_prefix(b"sep="))?;
    let mut delimiters = CANDIDATES.into_iter().map(|candidate| candidate.0);
    delimiters.find(|delimiter| mark == [delimiter.byte()])
}

/// The rows that `splitter` gives. One that it cannot split has no fields.
fn split(head: &[u8], mut splitter: Splitter) -> Vec<Record> {
    let mut rows = Vec::new();
    let mut record = Record::default();
    for line in lines(head) {
        match splitter.split(line, &mut record) {
            Ok(false) => continue,
            // A row that is too wide still speaks for its delimiter, and is refused when it is read.
            Err(_) if record.len() < COLUMNS => record.restart(0),
            _ => {}
        }
        rows.push(std::mem::take(&mut record));
    }
    rows
}

impl Fit {
    /// None if most rows would have a single field.
    fn of(
        head: &[u8],
        delimiter: Delimiter,
        quoted: bool,
        known: &KnownNames,
        context: Context,
    ) -> Option<Self> {
        let rows = split(head, Splitter::new(delimiter, quoted));
        let parted: Vec<&Record> = rows.iter().filter(|row| row.len() > 1).collect();
        let width = commonest(parted.iter().map(|row| row.len()))?;
        // Titles stand at the top, so they do not count against a delimiter that the last rows have.
        let titles = rows.iter().take(8).take_while(|row| row.len() == 1).count();
        if 2 * parted.len() < rows.len() - titles || (parted.len() < 2 && rows.len() > 2) {
            return None;
        }
        let regular: Vec<&Record> = rows.iter().filter(|row| row.len() == width).collect();
        let is_spaced = delimiter == Delimiter::Spaces;
        let is_header = |row: &&Record| {
            // Any word may be in prose, but there it has a space beside it.
            let could_be_prose = match context.wants_text() {
                true if is_spaced => context.training.is_some() || regular.len() < rows.len(),
                true => is_punctuated(row),
                false => false,
            };
            let names = row.fields().filter(|field| known.has(field)).count();
            row.len() + 1 >= width
                && row.fields().all(|field| field.len() < 60)
                && names >= if could_be_prose { row.len() } else { 1 }
        };
        let has_names = parted
            .iter()
            .take(if is_spaced { 1 } else { 8 })
            .any(is_header);
        let fields = regular.iter().flat_map(|row| row.fields());
        let numbers = fields.filter(|field| kind(field) != Kind::Word).count();
        let score = regular.len() as f64 / rows.len() as f64
            + numbers as f64 / (regular.len() * width) as f64;
        Some(Self {
            delimiter,
            rows,
            has_names,
            score,
        })
    }

    /// Whether most rows have `mark` in a field that is no number.
    fn has_words_with(&self, mark: u8) -> bool {
        let has_mark = |field: &[u8]| field.contains(&mark) && kind(field) == Kind::Word;
        let marked = self.rows.iter().filter(|row| row.fields().any(has_mark));
        2 * marked.count() > self.rows.len()
    }

    /// Whether some field is itself columns that spaces line up.
    fn has_spaced_numbers(&self) -> bool {
        let is_columns = |field: &[u8]| {
            let pieces = field.split(|&byte| byte == b' ');
            let numbers = pieces.filter(|piece| kind(piece) == Kind::Number).count();
            let has_run = field.windows(2).any(|pair| pair == b"  ");
            kind(field) == Kind::Word && numbers + usize::from(has_run) >= 2
        };
        self.rows.iter().flat_map(Record::fields).any(is_columns)
    }

    /// With no header to tell, a mark may part texts from their labels, or be the texts' own punctuation.
    fn among_texts(&self, is_table: bool) -> Result<Delimiter> {
        let rows = &self.rows;
        if matches!(self.delimiter, Delimiter::Tab | Delimiter::Spaces) {
            return Ok(ONE_COLUMN);
        }
        let is_prose = 2 * rows.iter().filter(|row| is_punctuated(row)).count() > rows.len();
        let is_in_all = rows.len() > 1 && rows.iter().all(|row| row.len() > 1);
        let is_even = is_in_all && rows.iter().all(|row| row.len() == rows[0].len());
        let ends = [0, rows[0].len().saturating_sub(1)];
        let has_labels = ends.iter().any(|&j| Profile::of(rows, j).repeats());
        if !is_prose && (is_table || (is_even && has_labels)) {
            return Ok(self.delimiter);
        }
        if is_in_all && (!is_prose || has_labels || (is_table && is_even)) {
            let mark = char::from(self.delimiter.byte());
            let parts = OptionName::Delimiter.set(mark).saying("if it does");
            let whole = OptionName::Delimiter
                .set("tab")
                .saying("to take each line as one text");
            refuse!([parts, whole] "cannot tell if `{mark}` parts columns");
        }
        Ok(ONE_COLUMN)
    }
}

/// Whether a space follows the row's first delimiter, as in prose.
fn is_punctuated(row: &Record) -> bool {
    row.untrimmed(1).starts_with(b" ")
}
