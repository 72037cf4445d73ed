//! Takes a table's rows one at a time, and keeps one number for each feature column: its value, or its level.

use std::sync::Arc;

use super::cell::{Numbers, is_missing};
use super::encode::{self, Cells};
use super::layout::Layout;
use super::plan::Plan;
use super::record::Record;
use super::slot::Slot;
use crate::data::input::{decode, shown};
use crate::data::labels::LabelsBuilder;
use crate::data::read::Request;
use crate::data::schema::{Role, TableSchema};
use crate::data::{Dataset, Labels, Missing, Schema, Texts, WARNING, excerpt, limits, number};
use crate::error::{Error, Result, refuse};

pub(super) struct Builder<'a> {
    name: Arc<str>,
    layout: &'a Layout,
    like: Option<&'a Schema>,
    missing: Missing,
    slots: Vec<Slot>,
    numbers: Numbers,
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
    notes: Vec<String>,
}

const MISSING_REMEDY: &str = "pass --missing drop to leave such rows out, or --missing impute";

impl<'a> Builder<'a> {
    pub fn new(name: &str, layout: &'a Layout, plan: Plan, request: Request<'a>, prefers_comma: bool) -> Self {
        let slot = |(place, column)| Slot::new(place, column, request.like.is_none());
        // Rows that training dropped are not dropped unasked from a later file, whose predictions go by row.
        let imputes = matches!(request.like, Some(Schema::Table(TableSchema { missing: Missing::Impute, .. })));
        Self {
            name: name.into(),
            layout,
            like: request.like,
            missing: request.options.missing.unwrap_or(if imputes { Missing::Impute } else { Missing::Refuse }),
            slots: plan.columns.into_iter().map(slot).collect(),
            numbers: Numbers::new(request.options.decimal, prefers_comma),
            rows: 0,
            dropped: Vec::new(),
            cells: Vec::new(),
            texts: Texts::default(),
            labels: LabelsBuilder::default(),
            unlabelled_at: None,
            first_word_label: None,
            weights: Vec::new(),
            notes: [layout.notes.clone(), plan.notes].concat(),
        }
    }

    pub fn push(&mut self, record: &Record) -> Result<()> {
        self.check_shape(record).map_err(|error| Error::at_line(self.name.as_ref().as_ref(), record.line, error))?;
        if self.missing != Missing::Refuse && self.slots.iter().any(|slot| self.drops(slot, record)) {
            self.dropped.push(record.line);
            return Ok(());
        }
        for k in 0..self.slots.len() {
            if let Err(error) = self.take(k, record) {
                let column = excerpt(&self.slots[k].column.name);
                return Err(error.at(format_args!(
                    "{}, line {}, column `{column}`",
                    self.name,
                    self.slots[k].stray_at.unwrap_or(record.line)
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
        limits::reserve(&mut self.cells, self.slots.len())
    }

    fn drops(&self, slot: &Slot, record: &Record) -> bool {
        let cannot_be_kept = match slot.column.role {
            Role::Number { .. } | Role::Category { .. } => self.missing == Missing::Drop,
            Role::Label | Role::Weight => self.like.is_none(),
            Role::Text | Role::Ignored => false,
        };
        cannot_be_kept && is_missing(record.field(slot.place))
    }

    #[inline]
    fn take(&mut self, k: usize, record: &Record) -> Result<()> {
        let slot = &mut self.slots[k];
        let (field, line) = (record.field(slot.place), record.line);
        match slot.column.role {
            Role::Number { .. } | Role::Category { .. } => {
                let cell = slot.cell(field, line, &mut self.numbers, self.like.is_none())?;
                let has_no_fill = || self.like.is_some() && slot.column.role == Role::Number { fill: None };
                match self.missing {
                    _ if !cell.is_nan() => {}
                    Missing::Impute if !has_no_fill() => {}
                    _ if self.like.is_some() => refuse!("the value is missing; {MISSING_REMEDY} in training"),
                    _ => refuse!("the value is missing; {MISSING_REMEDY}"),
                }
                self.cells.push(cell);
            }
            Role::Text => self.texts.push(decode(field).into_owned(), Some((self.name.clone(), line))),
            Role::Label if is_missing(field) && self.like.is_some() => _ = self.unlabelled_at.get_or_insert(line),
            Role::Label | Role::Weight if is_missing(field) && self.like.is_none() => {
                refuse!("the value is missing; pass --missing drop to leave such rows out")
            }
            Role::Label => match self.numbers.read(field, line)? {
                Some(value) if !value.is_finite() => refuse!("`{}` is not a finite number", shown(field)),
                // A number in another convention is respelt, so that it is one wherever the label goes.
                Some(value) if number::parse(field) != Some(value) => self.labels.push(&value.to_string())?,
                Some(_) => self.labels.push(&decode(field))?,
                None => {
                    self.first_word_label.get_or_insert_with(|| (line, shown(field)));
                    self.labels.push(&decode(record.untrimmed(slot.place)))?;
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
        if let Some((line, field)) = self.numbers.doubt() {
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
            self.notes.push(format!("{WARNING}rows left out for a missing value: {count}, the first on line {first}"));
        }
        for Slot { column, unseen, .. } in &self.slots {
            self.notes.extend(unseen.iter().map(|(line, level)| {
                let name = excerpt(&column.name);
                format!("{WARNING}line {line}, column `{name}`: training had no `{level}`, so it counts as no category")
            }));
        }
        self.notes.extend(self.unlabelled_at.map(|line| format!("line {line} has no label, so labels are not used")));
        Ok(())
    }

    pub fn finish(mut self) -> Result<Dataset> {
        self.note_what_was_seen()?;
        let has = |role: Role| self.slots.iter().any(|slot| slot.column.role == role);
        let (has_texts, has_labels) = (has(Role::Text), has(Role::Label) && self.unlabelled_at.is_none());
        let in_file = |error: Error| error.at(&self.name);
        let mut cells = Cells { rows: self.rows, values: self.cells };
        let mut columns = Vec::new();
        for Slot { column, is_declared, .. } in self.slots {
            if !is_declared {
                encode::check_is_category(&column, self.rows).map_err(in_file)?;
            }
            columns.push(column);
        }
        if self.like.is_none() {
            cells.learn(&mut columns, self.missing, &mut self.notes).map_err(in_file)?;
        }
        let (samples, imputed) = if has_texts {
            (self.texts.into(), Vec::new())
        } else {
            cells.into_vectors(&columns).map(|(vectors, imputed)| (vectors.into(), imputed)).map_err(in_file)?
        };
        if !imputed.is_empty() {
            self.notes.push(format!("missing numbers filled in with the training mean: {}", imputed.len()));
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
            schema: self.like.cloned().unwrap_or_else(own_schema),
            notes: self.notes,
            imputed,
        })
    }
}
