//! Takes a table's rows one at a time, and keeps one number for each feature column: its value, or its level.

use std::sync::Arc;

use super::cell::{NumberParser, is_missing};
use super::column::ColumnReader;
use super::encode::{self, Cells};
use super::layout::Layout;
use super::record::{Record, Records};
use super::roles::{self, Roles};
use crate::data::labels::LabelsBuilder;
use crate::data::schema::{Role, TableSchema};
use crate::data::{Dataset, Labels, Missing, Note, Schema, Texts, Warning, excerpt, limits};
use crate::error::{Error, Result, refuse};
use crate::read::input::{as_str, shown};
use crate::read::number;
use crate::read::options::Context;

/// How many records, and about how many bytes, the layout is judged by.
const HEAD_RECORDS: usize = 1000;
const HEAD_BYTES: usize = 1 << 20;

pub(super) fn read_records(name: &str, records: &mut dyn Records, context: Context) -> Result<Dataset> {
    let (mut head, mut bytes, mut record) = (Vec::new(), 0, Record::default());
    while head.len() < HEAD_RECORDS && (bytes < HEAD_BYTES || head.len() < 8) && records.next_filled(&mut record)? {
        bytes += record.size();
        head.push(record.clone());
    }
    if head.is_empty() {
        refuse!("{name}: the file has no rows");
    }
    if records.is_ragged() {
        let width = head.iter().map(Record::len).max().unwrap_or(0);
        head.iter_mut().for_each(|record| record.pad(width));
    }
    let layout = Layout::of(name, &head, context)?;
    let body = &head[layout.first_row..];
    let mut roles = roles::assign(&layout, body, context).map_err(|error| error.at(name))?;
    for (j, column) in roles.columns.iter_mut().filter(|_| context.training.is_none()) {
        if matches!(column.role, Role::Number { .. }) && records.declares_category(*j) {
            column.role = Role::Category { levels: Vec::new() };
        }
    }
    let mut builder = Builder::new(name, &layout, roles, context, records.prefers_decimal_comma());
    body.iter().try_for_each(|record| builder.push(record))?;
    while records.next_filled(&mut record)? {
        if records.is_ragged() {
            record.pad(layout.width);
        }
        builder.push(&record)?;
    }
    builder.finish()
}

struct Builder<'a> {
    name: Arc<str>,
    layout: &'a Layout,
    training: Option<&'a Schema>,
    missing: Missing,
    readers: Vec<ColumnReader>,
    numbers: NumberParser,
    rows: usize,
    dropped: Vec<usize>,
    cells: Vec<f64>,
    texts: Texts,
    labels: LabelsBuilder,
    /// In a later file, the first line with no label. Its rows can be predicted all the same.
    unlabelled_at: Option<usize>,
    /// The line and text of the first label that is no number.
    first_word_label: Option<(usize, String)>,
    weights: Vec<f64>,
    notes: Vec<Note>,
}

const MISSING_REMEDY: &str = "pass --missing drop to leave such rows out, or --missing impute";

impl<'a> Builder<'a> {
    fn new(name: &str, layout: &'a Layout, roles: Roles, context: Context<'a>, prefers_comma: bool) -> Self {
        let reader = |(place, column)| ColumnReader::new(place, column, context.training.is_none());
        // Rows that training dropped are not dropped unasked from a later file, whose predictions go by row.
        let imputes = matches!(context.training, Some(Schema::Table(TableSchema { missing: Missing::Impute, .. })));
        Self {
            name: name.into(),
            layout,
            training: context.training,
            missing: context.options.missing.unwrap_or(if imputes { Missing::Impute } else { Missing::Refuse }),
            readers: roles.columns.into_iter().map(reader).collect(),
            numbers: NumberParser::new(context.options.decimal, prefers_comma),
            rows: 0,
            dropped: Vec::new(),
            cells: Vec::new(),
            texts: Texts::default(),
            labels: LabelsBuilder::default(),
            unlabelled_at: None,
            first_word_label: None,
            weights: Vec::new(),
            notes: [layout.notes.clone(), roles.notes].concat(),
        }
    }

    fn push(&mut self, record: &Record) -> Result<()> {
        self.check_shape(record).map_err(|error| Error::at_line(self.name.as_ref().as_ref(), record.line, error))?;
        if self.missing != Missing::Refuse && self.readers.iter().any(|reader| self.drops(reader, record)) {
            self.dropped.push(record.line);
            return Ok(());
        }
        for k in 0..self.readers.len() {
            if let Err(error) = self.take(k, record) {
                let column = excerpt(&self.readers[k].column.name);
                return Err(error.at(format_args!(
                    "{}, line {}, column `{column}`",
                    self.name,
                    self.readers[k].stray_at.unwrap_or(record.line)
                )));
            }
        }
        self.rows += 1;
        Ok(())
    }

    fn check_shape(&mut self, record: &Record) -> Result<()> {
        let (count, width) = (record.len(), self.layout.width);
        if count < width || (count > width && record.filled_len() > width) {
            let remedy = if count > width { "; a field that holds the delimiter needs quotes" } else { "" };
            let source = if self.layout.named { "the header has" } else { "most rows have" };
            refuse!("the row has {count} field{}, but {source} {width}{remedy}", if count == 1 { "" } else { "s" });
        }
        if let Some(j) = self.layout.blanks.iter().find(|&&j| !record.field(j).is_empty()) {
            refuse!("column {} has a value here, but no name and none above", j + 1);
        }
        limits::admit_row(self.rows)?;
        limits::reserve(&mut self.cells, self.readers.len())
    }

    fn drops(&self, reader: &ColumnReader, record: &Record) -> bool {
        let cannot_be_kept = match reader.column.role {
            Role::Number { .. } | Role::Category { .. } => self.missing == Missing::Drop,
            Role::Label | Role::Weight => self.training.is_none(),
            Role::Text | Role::Ignored => false,
        };
        cannot_be_kept && is_missing(record.field(reader.place))
    }

    #[inline]
    fn take(&mut self, k: usize, record: &Record) -> Result<()> {
        let reader = &mut self.readers[k];
        let (field, line) = (record.field(reader.place), record.line);
        match reader.column.role {
            Role::Number { .. } | Role::Category { .. } => {
                let cell = reader.cell(field, line, &mut self.numbers, self.training.is_none())?;
                let has_no_fill = || self.training.is_some() && reader.column.role == Role::Number { fill: None };
                match self.missing {
                    _ if !cell.is_nan() => {}
                    Missing::Impute if !has_no_fill() => {}
                    _ if self.training.is_some() => refuse!("the value is missing; {MISSING_REMEDY} in training"),
                    _ => refuse!("the value is missing; {MISSING_REMEDY}"),
                }
                self.cells.push(cell);
            }
            Role::Text => self.texts.push(as_str(field).into(), Some((self.name.clone(), line))),
            Role::Label if is_missing(field) && self.training.is_some() => _ = self.unlabelled_at.get_or_insert(line),
            Role::Label | Role::Weight if is_missing(field) && self.training.is_none() => {
                refuse!("the value is missing; pass --missing drop to leave such rows out")
            }
            Role::Label => match self.numbers.read(field, line)? {
                Some(value) if !value.is_finite() => refuse!("`{}` is not a finite number", shown(field)),
                // A number in another convention is respelt, so that it is one wherever the label goes.
                Some(value) if number::parse(field) != Some(value) => self.labels.push(&value.to_string())?,
                Some(_) => self.labels.push(as_str(field))?,
                None => {
                    self.first_word_label.get_or_insert_with(|| (line, shown(field)));
                    self.labels.push(as_str(record.untrimmed(reader.place)))?;
                }
            },
            Role::Weight => match self.numbers.read(field, line)? {
                Some(weight) if weight.is_finite() && weight >= 0.0 => self.weights.push(weight),
                _ if is_missing(field) => {}
                _ => refuse!("a weight must be a finite number, 0 or above, but is `{}`", shown(field)),
            },
            Role::Ignored => {}
        }
        Ok(())
    }

    fn note_what_was_seen(&mut self) -> Result<()> {
        if let Some((line, field)) = self.numbers.ambiguity() {
            let cause = format!(
                "the mark in `{field}` may be decimal or group thousands; pass --decimal point or --decimal comma"
            );
            return Err(Error::at_line(self.name.as_ref().as_ref(), *line, cause));
        }
        if self.rows == 0 {
            refuse!("{}: every row has a missing value; --ignore leaves out a column that is the cause", self.name);
        }
        self.notes.extend(self.numbers.has_decimal_commas().then(|| "numbers have decimal commas".into()));
        if let [first, ..] = self.dropped[..] {
            let count = self.dropped.len();
            self.notes.push(
                Warning::DroppedRows
                    .note(format!("rows left out for a missing value: {count}, the first on line {first}")),
            );
        }
        for ColumnReader { column, unseen, .. } in &self.readers {
            self.notes.extend(unseen.iter().map(|(line, level)| {
                let name = excerpt(&column.name);
                let text =
                    format!("line {line}, column `{name}`: training had no `{level}`, so it counts as no category");
                Warning::UnseenInTraining.note(text)
            }));
        }
        self.notes
            .extend(self.unlabelled_at.map(|line| format!("line {line} has no label, so labels are not used").into()));
        Ok(())
    }

    fn finish(mut self) -> Result<Dataset> {
        self.note_what_was_seen()?;
        let has = |role: Role| self.readers.iter().any(|reader| reader.column.role == role);
        let (has_texts, has_labels) = (has(Role::Text), has(Role::Label) && self.unlabelled_at.is_none());
        let in_file = |error: Error| error.at(&self.name);
        let mut cells = Cells { rows: self.rows, values: self.cells };
        let mut columns = Vec::new();
        for ColumnReader { column, is_declared, .. } in self.readers {
            if !is_declared {
                encode::check_is_category(&column, self.rows).map_err(in_file)?;
            }
            columns.push(column);
        }
        if self.training.is_none() {
            cells.learn(&mut columns, self.missing, &mut self.notes).map_err(in_file)?;
        }
        let (samples, imputed) = if has_texts {
            (self.texts.into(), Vec::new())
        } else {
            cells.into_vectors(&columns).map(|(vectors, imputed)| (vectors.into(), imputed)).map_err(in_file)?
        };
        if !imputed.is_empty() {
            self.notes.push(format!("missing numbers filled in with the training mean: {}", imputed.len()).into());
        }
        let labels = has_labels.then(|| self.labels.finish(&mut self.notes));
        if let (Some(Labels::Classes(classes)), Some((line, word))) = (&labels, &self.first_word_label)
            && classes.have_stray_words()
        {
            refuse!("{}, line {line}: the label `{word}` is not a number, but nearly all others are", self.name);
        }
        let own_schema = || Schema::Table(TableSchema { named: self.layout.named, columns, missing: self.missing });
        Ok(Dataset {
            name: self.name.to_string(),
            samples,
            labels,
            weights: Some(self.weights).filter(|weights| weights.len() == self.rows),
            schema: self.training.cloned().unwrap_or_else(own_schema),
            notes: self.notes,
            imputed,
        })
    }
}
