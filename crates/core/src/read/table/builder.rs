//! Takes a table's rows one at a time, and keeps one number for each feature column: its value, or its level.

use std::sync::Arc;

use super::cell::{NumberParser, is_missing};
use super::column::ColumnReader;
use super::encode::{self, Cells};
use super::layout::Layout;
use super::record::{Declared, NextRecord, Record, Source};
use super::roles::{self, Roles};
use crate::data::labels::LabelsBuilder;
use crate::data::schema::{Role, TableSchema};
use crate::data::{
    Dataset, Grouping, Labels, Missing, Note, Schema, Texts, Warning, excerpt, limits,
};
use crate::error::{Error, Result, refuse};
use crate::read::input::{as_str, shown};
use crate::read::number;
use crate::read::options::{Context, Delimiter};

/// How many records, and about how many bytes, the layout is judged by.
const HEAD_RECORDS: usize = 1000;
const HEAD_BYTES: usize = 1 << 20;

pub(super) fn read_records(
    name: &str,
    next: NextRecord,
    source: Source,
    context: Context,
) -> Result<Dataset> {
    let mut next_filled = |record: &mut Record| loop {
        match next(record) {
            Ok(true) if record.bytes.trim_ascii().is_empty() => {}
            other => return other,
        }
    };
    let (mut head, mut bytes, mut record) = (Vec::new(), 0, Record::default());
    while head.len() < HEAD_RECORDS
        && (bytes < HEAD_BYTES || head.len() < 8)
        && next_filled(&mut record)?
    {
        bytes += record.bytes.len() + record.len();
        head.push(record.clone());
    }
    let Some(widest) = head.iter().map(Record::len).max() else {
        refuse!("{name}: the file has no rows")
    };
    let lined_up = (source == Source::Text(Delimiter::Tab))
        .then(|| lined_up_width(&head))
        .flatten();
    let even_out = |record: &mut Record, width: usize| match lined_up {
        Some(width) if record.len() > width => record.drop_empty_fields(),
        None if source == Source::Sheet => record.pad(width),
        _ => {}
    };
    head.iter_mut().for_each(|record| even_out(record, widest));
    let layout = Layout::of(name, &head, context)?;
    let body = &head[layout.first_row..];
    let mut notes = layout.notes.clone();
    let roles =
        roles::assign(&layout, body, context, &mut notes).map_err(|error| error.at(name))?;
    let mut builder = Builder {
        name: name.into(),
        notes,
        ..Builder::new(roles, source, context)
    };
    body.iter()
        .try_for_each(|record| builder.push(record, &layout))?;
    while next_filled(&mut record)? {
        even_out(&mut record, layout.width);
        builder.push(&record, &layout)?;
    }
    builder.finish(layout.named)
}

/// Where all rows have as many values, but not as many tabs, a run of tabs only lines the columns up.
fn lined_up_width(head: &[Record]) -> Option<usize> {
    let rows = &head[head
        .iter()
        .position(|row| row.filled_count() > 1 && !row.field(0).starts_with(b"#"))?..];
    let (width, is_even) = (
        rows[0].filled_count(),
        rows.iter().all(|row| row.len() == rows[0].len()),
    );
    (rows.iter().all(|row| row.filled_count() == width) && (!is_even || rows[0].len() == width))
        .then_some(width)
}

#[derive(Default)]
struct Builder<'a> {
    name: Arc<str>,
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
    lacks_a_weight: bool,
    /// Each row's group or fold.
    sets: Vec<String>,
    notes: Vec<Note>,
}

/// The refusal of a missing value, with its remedies.
fn missing_value(field: &[u8], remedy: &str) -> Error {
    let is_word = field.iter().any(u8::is_ascii_alphabetic);
    let keep = if is_word {
        format!("; if `{}` is a category, pass --missing keep", shown(field))
    } else {
        "".into()
    };
    Error::new(format_args!(
        "the value is missing; pass --missing drop to leave such rows out{remedy}{keep}"
    ))
}

impl<'a> Builder<'a> {
    fn new(roles: Roles, source: Source, context: Context<'a>) -> Self {
        let Context { options, training } = context;
        // Rows that training dropped are not dropped unasked from a later file, whose predictions go by row.
        let missing = options.missing.unwrap_or(match training {
            Some(Schema::Table(trained)) if trained.missing != Missing::Drop => trained.missing,
            _ => Missing::Refuse,
        });
        let declared = |j: usize| {
            if let Source::Arff(types) = source {
                types[j]
            } else {
                Declared::Nothing
            }
        };
        let reader =
            |(j, column)| ColumnReader::new(j, column, declared(j), missing, training.is_none());
        let readers = roles.into_iter().map(reader).collect();
        let numbers = NumberParser::new(
            options.decimal,
            source == Source::Text(Delimiter::Semicolon),
        );
        Self {
            training,
            missing,
            readers,
            numbers,
            ..Self::default()
        }
    }

    fn push(&mut self, record: &Record, layout: &Layout) -> Result<()> {
        let has_room = limits::admit_row(self.rows)
            .and_then(|()| limits::reserve(&mut self.cells, self.readers.len()));
        layout
            .check(record)
            .and(has_room)
            .map_err(|error| error.at(format_args!("{}, line {}", self.name, record.line)))?;
        let may_drop = matches!(self.missing, Missing::Drop | Missing::Impute);
        if may_drop && self.readers.iter().any(|reader| self.drops(reader, record)) {
            self.dropped.push(record.line);
            return Ok(());
        }
        for k in 0..self.readers.len() {
            if let Err(error) = self.take(k, record) {
                let ColumnReader {
                    column, stray_at, ..
                } = &self.readers[k];
                let (line, column) = (stray_at.unwrap_or(record.line), excerpt(&column.name));
                return Err(error.at(format_args!(
                    "{}, line {line}, column `{column}`",
                    self.name
                )));
            }
        }
        if let Some(weight) = record.weight {
            self.weights.resize(self.rows + 1, 1.0);
            self.weights[self.rows] *= weight;
        }
        self.rows += 1;
        Ok(())
    }

    fn drops(&self, reader: &ColumnReader, record: &Record) -> bool {
        let cannot_be_kept = match reader.column.role {
            Role::Number { .. } | Role::Category { .. } => self.missing == Missing::Drop,
            Role::Label | Role::Weight | Role::Group | Role::Fold => self.training.is_none(),
            Role::Text | Role::Ignored => false,
        };
        cannot_be_kept && reader.is_missing(record.field(reader.place))
    }

    #[inline]
    fn take(&mut self, k: usize, record: &Record) -> Result<()> {
        let reader = &mut self.readers[k];
        let (field, line) = (record.field(reader.place), record.line);
        match reader.column.role {
            Role::Number { .. } | Role::Category { .. } => {
                let cell = reader.cell(field, line, &mut self.numbers, self.training.is_none())?;
                let has_no_fill =
                    || self.training.is_some() && reader.column.role == Role::Number { fill: None };
                if cell.is_nan() && (self.missing != Missing::Impute || has_no_fill()) {
                    let when = if self.training.is_some() {
                        " in training"
                    } else {
                        ""
                    };
                    return Err(missing_value(
                        field,
                        &format!(", or --missing impute{when}"),
                    ));
                }
                self.cells.push(cell);
            }
            Role::Text => self
                .texts
                .push(as_str(field).into(), Some((self.name.clone(), line))),
            Role::Label | Role::Weight if reader.is_missing(field) => {
                match (self.training, &reader.column.role) {
                    (None, _) => return Err(missing_value(field, "")),
                    (_, Role::Label) => _ = self.unlabelled_at.get_or_insert(line),
                    _ => self.lacks_a_weight = true,
                }
            }
            Role::Label => match self
                .numbers
                .read(field, line)?
                .filter(|_| !is_missing(field))
            {
                Some(value) if !value.is_finite() => {
                    refuse!("`{}` is not a finite number", shown(field))
                }
                // A number in another convention is respelt, so that it is one wherever the label goes.
                Some(value) if number::parse(field) != Some(value) => {
                    self.labels.push(&value.to_string())?
                }
                Some(_) => self.labels.push(as_str(field))?,
                None => {
                    self.first_word_label
                        .get_or_insert_with(|| (line, shown(field)));
                    self.labels.push(as_str(record.untrimmed(reader.place)))?;
                }
            },
            Role::Weight => match self.numbers.read(field, line)? {
                Some(weight) if weight.is_finite() && weight >= 0.0 => self.weights.push(weight),
                _ => refuse!(
                    "a weight must be a finite number, 0 or above, but is `{}`",
                    shown(field)
                ),
            },
            Role::Group | Role::Fold if reader.is_missing(field) => {
                return Err(missing_value(field, ""));
            }
            Role::Group | Role::Fold => self.sets.push(as_str(field).into()),
            Role::Ignored => {}
        }
        Ok(())
    }

    fn note_what_was_seen(&mut self) -> Result<()> {
        self.numbers.check_settled(&self.name)?;
        if self.rows == 0 {
            refuse!(
                "{}: every row has a missing value; --ignore leaves out a column that is the cause",
                self.name
            );
        }
        self.notes.extend(
            self.numbers
                .has_decimal_commas()
                .then(|| "numbers have decimal commas".into()),
        );
        if let [first, ..] = self.dropped[..] {
            let text = format!(
                "rows left out for a missing value: {}, the first on line {first}",
                self.dropped.len()
            );
            self.notes.push(Warning::DroppedRows.note(text));
        }
        self.notes.extend(
            self.readers
                .iter()
                .filter_map(|reader| reader.unseen.clone()),
        );
        let unlabelled = |line| format!("line {line} has no label, so labels are not used").into();
        self.notes.extend(self.unlabelled_at.map(unlabelled));
        Ok(())
    }

    fn finish(mut self, named: bool) -> Result<Dataset> {
        self.note_what_was_seen()?;
        let has = |role: Role| self.readers.iter().any(|reader| reader.column.role == role);
        let (has_texts, has_labels) = (
            has(Role::Text),
            has(Role::Label) && self.unlabelled_at.is_none(),
        );
        let in_file = |error: Error| error.at(&self.name);
        let folds = has(Role::Fold)
            .then(|| Grouping::folds(&self.sets))
            .transpose()
            .map_err(in_file)?;
        let grouping = folds.or_else(|| has(Role::Group).then(|| Grouping::groups(&self.sets)));
        let mut cells = Cells {
            rows: self.rows,
            values: self.cells,
        };
        let mut undeclared = self.readers.iter().filter(|reader| !reader.is_declared);
        undeclared
            .try_for_each(|reader| encode::check_is_category(&reader.column, self.rows))
            .map_err(in_file)?;
        let mut columns: Vec<_> = self
            .readers
            .into_iter()
            .map(|reader| reader.column)
            .collect();
        let sets = columns
            .iter_mut()
            .filter(|column| matches!(column.role, Role::Group | Role::Fold));
        sets.for_each(|column| column.role = Role::Ignored);
        if self.training.is_none() {
            cells
                .learn(&mut columns, self.missing, &mut self.notes)
                .map_err(in_file)?;
        }
        let (samples, imputed) = if has_texts {
            (self.texts.into(), Vec::new())
        } else {
            cells
                .into_vectors(&columns)
                .map(|(vectors, imputed)| (vectors.into(), imputed))
                .map_err(in_file)?
        };
        if !imputed.is_empty() {
            self.notes.push(
                format!(
                    "missing numbers filled in with the training mean: {}",
                    imputed.len()
                )
                .into(),
            );
        }
        let labels = has_labels.then(|| self.labels.finish(&mut self.notes));
        if let (Some(Labels::Classes(classes)), Some((line, word))) =
            (&labels, &self.first_word_label)
            && classes.have_stray_words()
        {
            refuse!(
                "{}, line {line}: the label `{word}` is not a number, but nearly all others are",
                self.name
            );
        }
        let has_weights = !self.weights.is_empty() && !self.lacks_a_weight;
        self.weights
            .resize(if has_weights { self.rows } else { 0 }, 1.0);
        let own_schema = || {
            Schema::Table(TableSchema {
                named,
                columns,
                missing: self.missing,
            })
        };
        let (schema, weights) = (
            self.training.cloned().unwrap_or_else(own_schema),
            has_weights.then_some(self.weights),
        );
        Ok(Dataset {
            name: self.name.to_string(),
            samples,
            labels,
            weights,
            schema,
            notes: self.notes,
            imputed,
            grouping,
        })
    }
}
