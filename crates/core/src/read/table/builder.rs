//! Takes a table's rows one at a time, and keeps one number for each feature column: its value, or its level.

use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::cell::{NumberParser, is_missing};
use super::column::ColumnReader;
use super::encode::{self, Cells};
use super::layout::Layout;
use super::record::{Gap, Record, Source};
use super::roles::Roles;
use crate::data::labels::LabelsBuilder;
use crate::data::schema::{Column, Role, TableSchema};
use crate::data::{
    Dataset, Grouping, Labels, Missing, Note, Schema, Texts, Warning, excerpt, limits,
};
use crate::error::{Error, Result, refuse};
use crate::read::input::{as_str, shown};
use crate::read::number;
use crate::read::options::{Context, Delimiter};
use crate::remedy::OptionName;

pub(super) struct Builder<'a> {
    name: Arc<str>,
    layout: &'a Layout,
    source: Source<'a>,
    training: Option<&'a Schema>,
    missing: Missing,
    is_label_guessed: bool,
    readers: Vec<ColumnReader>,
    numbers: NumberParser,
    notes: Vec<Note>,
    seen: Seen,
}

/// What the rows so far held.
#[derive(Default)]
struct Seen {
    rows: usize,
    dropped_lines: Vec<usize>,
    cells: Vec<f64>,
    texts: Texts,
    labels: LabelsBuilder,
    /// In a later file, the first line with no label. Its rows can be predicted all the same.
    unlabelled_at: Option<usize>,
    /// The line and text of the first label that is no number.
    first_word_label: Option<(usize, String)>,
    weights: Vec<f64>,
    lacks_a_weight: bool,
    /// The first line that opens with `Total`, and the number of rows up to it.
    total_at: Option<(usize, usize)>,
    /// Each row's group or fold.
    sets: Vec<String>,
}

impl<'a> Builder<'a> {
    pub fn new(
        name: &str,
        layout: &'a Layout,
        roles: Roles,
        source: Source<'a>,
        context: Context<'a>,
        notes: Vec<Note>,
    ) -> Self {
        let Context { options, training } = context;
        // Rows that training dropped are not dropped unasked from a later file, whose predictions go by row.
        let missing = options.missing.unwrap_or(match context.trained_table() {
            Some(trained) if trained.missing != Missing::Drop => trained.missing,
            _ => Missing::Refuse,
        });
        let reader = |(place, column)| {
            ColumnReader::new(
                place,
                column,
                source.declared(place).values,
                missing,
                training.is_none(),
            )
        };
        Self {
            name: name.into(),
            layout,
            source,
            training,
            missing,
            is_label_guessed: roles.is_label_guessed,
            readers: roles.columns.into_iter().map(reader).collect(),
            numbers: NumberParser::new(
                options.decimal,
                source == Source::Text(Delimiter::Semicolon),
            ),
            notes,
            seen: Seen::default(),
        }
    }

    fn reader_of(&self, role: Role) -> Option<&ColumnReader> {
        self.readers
            .iter()
            .find(|reader| reader.column.role == role)
    }

    fn has_labels(&self) -> bool {
        self.reader_of(Role::Label).is_some() && self.seen.unlabelled_at.is_none()
    }

    /// Whether a row with nothing in it is likelier to be a sample than a spreadsheet's padding.
    fn expects_empty_rows(&self) -> bool {
        let can_predict = self.missing == Missing::Impute || self.reader_of(Role::Text).is_some();
        self.training.is_some() && can_predict && !self.has_labels()
    }

    /// Takes a record, after the empty rows above it. In a later file those count, since predictions go by row.
    pub fn push(&mut self, record: &Record) -> Result<()> {
        if self.training.is_some() && record.follows_gap() {
            let gap = record.gap;
            let lines_are_rows = self.layout.width == 1
                || (self.source == Source::Sheet && self.expects_empty_rows());
            let count = gap.empty_rows + if lines_are_rows { gap.blank_lines } else { 0 };
            self.push_empty(count, gap.last_line)?;
        }
        self.push_row(record)
    }

    fn push_empty(&mut self, count: usize, last_line: usize) -> Result<()> {
        let mut empty = Record::default();
        empty.pad(self.layout.width);
        for line in last_line + 1 - count..=last_line {
            empty.line = line;
            self.push_row(&empty)?;
        }
        Ok(())
    }

    fn push_row(&mut self, record: &Record) -> Result<()> {
        self.layout
            .check(record)
            .and_then(|()| limits::admit_row(self.seen.rows))
            .and_then(|()| limits::reserve(&mut self.seen.cells, self.readers.len()))
            .map_err(|error| error.at(format_args!("{}, line {}", self.name, record.line)))?;
        if self.drops(record) {
            self.seen.dropped_lines.push(record.line);
            return Ok(());
        }
        for k in 0..self.readers.len() {
            if let Err(error) = self.take(k, record) {
                let reader = &self.readers[k];
                let line = reader.stray_at.unwrap_or(record.line);
                let column = excerpt(&reader.column.name);
                return Err(error.at(format_args!(
                    "{}, line {line}, column `{column}`",
                    self.name
                )));
            }
        }
        if let Some(weight) = record.weight {
            self.seen.weights.resize(self.seen.rows + 1, 1.0);
            self.seen.weights[self.seen.rows] *= weight;
        }
        self.seen.rows += 1;
        if matches!(
            record.field(0),
            b"Total" | b"TOTAL" | b"Totals" | b"Grand Total"
        ) {
            self.seen
                .total_at
                .get_or_insert((record.line, self.seen.rows));
        }
        Ok(())
    }

    fn drops(&self, record: &Record) -> bool {
        let lacks_what_it_needs = |reader: &ColumnReader| {
            let is_needed = match reader.column.role {
                Role::Number { .. } | Role::Category { .. } => self.missing == Missing::Drop,
                Role::Label | Role::Weight | Role::Group | Role::Fold => self.training.is_none(),
                Role::Text => self.missing == Missing::Drop && record.bytes.is_empty(),
                Role::Ignored => false,
            };
            is_needed && reader.is_missing(record.field(reader.place))
        };
        matches!(self.missing, Missing::Drop | Missing::Impute)
            && self.readers.iter().any(lacks_what_it_needs)
    }

    #[inline]
    fn take(&mut self, k: usize, record: &Record) -> Result<()> {
        let reader = &mut self.readers[k];
        let seen = &mut self.seen;
        let field = record.field(reader.place);
        let line = record.line;
        let is_later = self.training.is_some();
        match reader.column.role {
            Role::Number { .. } | Role::Category { .. } => {
                let cell = reader.cell(field, line, &mut self.numbers)?;
                let can_impute = !is_later || reader.column.role != Role::Number { fill: None };
                if cell.is_nan() && !(can_impute && self.missing == Missing::Impute) {
                    let mut impute = OptionName::Missing.set("impute");
                    if !can_impute {
                        impute = impute.saying("in training");
                    }
                    return Err(missing_value(field).with_remedy(impute));
                }
                seen.cells.push(cell);
            }
            Role::Text => {
                let text = as_str(field);
                let text = if text.is_ascii() {
                    text.into()
                } else {
                    text.nfc().collect()
                };
                seen.texts.push(text, Some((self.name.clone(), line)));
            }
            Role::Ignored => {}
            _ if reader.is_missing(field) => match reader.column.role {
                Role::Label if is_later => _ = seen.unlabelled_at.get_or_insert(line),
                Role::Weight if is_later => seen.lacks_a_weight = true,
                _ => return Err(missing_value(field)),
            },
            Role::Label => match self.numbers.read(field, line)? {
                Some(value) if value.is_finite() => seen.labels.push(&respelt(field, value))?,
                Some(_) if !is_missing(field) => {
                    refuse!("`{}` is not a finite number", shown(field))
                }
                _ => {
                    seen.first_word_label
                        .get_or_insert_with(|| (line, shown(field)));
                    seen.labels.push(as_str(field))?;
                }
            },
            Role::Weight => match self.numbers.read(field, line)? {
                Some(weight) if weight.is_finite() && weight >= 0.0 => seen.weights.push(weight),
                _ => refuse!(
                    "a weight must be a finite number, 0 or above, but is `{}`",
                    shown(field)
                ),
            },
            Role::Group | Role::Fold => seen.sets.push(as_str(field).into()),
        }
        Ok(())
    }

    /// `gap` is what follows the last row.
    pub fn finish(mut self, gap: Gap) -> Result<Dataset> {
        if self.expects_empty_rows() {
            self.push_empty(gap.empty_rows, gap.last_line)?;
        } else if self.training.is_some() && gap.empty_rows > 0 {
            let note = format!(
                "rows of empty fields at the end are left out: {}",
                gap.empty_rows
            );
            self.notes.push(note.into());
        }
        if let Some((line, rows)) = self.seen.total_at
            && rows == self.seen.rows
            && self.training.is_none()
            && !self.readers[0].is_declared
            && self.reader_of(Role::Text).is_none()
        {
            let keep = OptionName::Categories.set(1).saying("if it is a sample");
            refuse!([keep] "{}, line {line}: the last row seems to hold totals; remove it", self.name);
        }
        self.numbers.check_settled(&self.name)?;
        self.note_what_was_seen();
        let labels = self.labels()?;
        let name = self.name.clone();
        self.into_dataset(labels).map_err(|error| error.at(name))
    }

    fn note_what_was_seen(&mut self) {
        if self.numbers.has_decimal_commas() {
            self.notes.push("numbers have decimal commas".into());
        }
        if let [first, ..] = self.seen.dropped_lines[..] {
            let count = self.seen.dropped_lines.len();
            let text =
                format!("rows left out for a missing value: {count}, the first on line {first}");
            self.notes.push(Warning::DroppedRows.note(text));
        }
        for reader in &mut self.readers {
            self.notes.extend(reader.unseen.take());
        }
        if let Some(line) = self
            .seen
            .unlabelled_at
            .filter(|_| !self.seen.labels.is_empty())
        {
            let text = format!("line {line} has no label, so labels are not used");
            self.notes.push(Warning::Layout.note(text));
        }
    }

    fn labels(&mut self) -> Result<Option<Labels>> {
        if !self.has_labels() {
            return Ok(None);
        }
        let labels = std::mem::take(&mut self.seen.labels).finish();
        if let (Labels::Classes(classes), Some((line, word))) =
            (&labels, &self.seen.first_word_label)
            && classes.have_stray_words()
        {
            refuse!(
                "{}, line {line}: the label `{word}` is not a number, but nearly all others are",
                self.name
            );
        }
        Ok(Some(labels))
    }

    fn grouping(&self) -> Result<Option<Grouping>> {
        if self.reader_of(Role::Fold).is_some() {
            return Grouping::folds(&self.seen.sets).map(Some);
        }
        Ok(self
            .reader_of(Role::Group)
            .map(|_| Grouping::groups(&self.seen.sets)))
    }

    fn into_dataset(mut self, labels: Option<Labels>) -> Result<Dataset> {
        let rows = self.seen.rows;
        if rows == 0 {
            refuse!([OptionName::Ignore.give().saying("to leave out a column that is the cause")]
                "every row has a missing value");
        }
        let grouping = self.grouping()?;
        let has_texts = self.reader_of(Role::Text).is_some();
        // A label that the file declares, or that training had, is beyond doubt.
        let label = self
            .reader_of(Role::Label)
            .filter(|reader| !reader.is_declared);
        let label = label.map(|reader| reader.column.name.clone());
        let mut columns: Vec<Column> = Vec::new();
        for ColumnReader {
            mut column,
            is_declared,
            ..
        } in self.readers
        {
            if !is_declared {
                encode::check_is_category(&column, rows)?;
            }
            if matches!(column.role, Role::Group | Role::Fold) {
                column.role = Role::Ignored;
            }
            columns.push(column);
        }
        let mut cells = Cells {
            rows,
            values: self.seen.cells,
        };
        if self.training.is_none() {
            cells.learn(&mut columns, self.missing, &mut self.notes)?;
        }
        let imputed = cells.impute(&columns);
        if !imputed.is_empty() {
            let note = format!(
                "missing numbers filled in with the training mean: {}",
                imputed.len()
            );
            self.notes.push(note.into());
        }
        let samples = if has_texts {
            self.seen.texts.into()
        } else {
            cells.into_vectors(&columns)?.into()
        };
        let mut data = Dataset::new(&*self.name, samples, labels);
        if !self.seen.weights.is_empty() && !self.seen.lacks_a_weight {
            self.seen.weights.resize(rows, 1.0);
            data.weights = Some(self.seen.weights);
        }
        data.schema = self.training.cloned().unwrap_or(Schema::Table(TableSchema {
            named: self.layout.is_named(),
            columns,
            missing: self.missing,
        }));
        data.notes = self.notes;
        data.imputed = imputed;
        data.grouping = grouping;
        if let Some(name) = label {
            data.weigh_labels(self.is_label_guessed.then_some(&name));
        }
        Ok(data)
    }
}

/// A number in another convention is respelt, so that it is one wherever the label goes. Its digits stay if they can.
fn respelt(field: &[u8], value: f64) -> std::borrow::Cow<'_, str> {
    if number::parse(field) == Some(value) {
        return as_str(field).into();
    }
    let pointed = as_str(field).replace(',', ".");
    if pointed.parse() == Ok(value) {
        pointed.into()
    } else {
        value.to_string().into()
    }
}

fn missing_value(field: &[u8]) -> Error {
    let error = Error::new("the value is missing").with_remedy(
        OptionName::Missing
            .set("drop")
            .saying("to leave such rows out"),
    );
    if !field.iter().any(u8::is_ascii_alphabetic) {
        return error;
    }
    let keep = OptionName::Missing.set("keep");
    error.with_remedy(keep.saying(format_args!("if `{}` is a category", shown(field))))
}
