//! Predictions as CSV and as JSON, written batch by batch.

use std::fmt::Write as _;
use std::io::{self, Seek, Write};

use dualgap_core::internal::inside::InsidePart;
use dualgap_core::internal::model::{Batches, Model, Predictions};
use serde::Serialize;
use serde_json::{Value, json};
use tempfile::SpooledTempFile;

use crate::report::inert;

/// A JSON field that grows past this waits in a temporary file.
const FIELD_BYTES_IN_MEMORY: usize = 16 << 20;

fn part_names(model: &Model) -> impl Iterator<Item = String> {
    model
        .parts()
        .iter()
        .map(|part| part.sides().describe(model.classes()))
}

fn csv_header(model: &Model, with_parts: bool) -> Vec<String> {
    let classes = model.classes();
    let of_classes =
        |what: &'static str| classes.iter().map(move |class| format!("{what} {class}"));
    let mut header = vec!["prediction".to_owned()];
    match classes.len() {
        2 => header.push("decision".into()),
        _ => header.extend(of_classes("score")),
    }
    if model.has_probabilities() {
        header.extend(of_classes("probability"));
    }
    if with_parts {
        header.extend(part_names(model).map(|name| format!("decision {name}")));
    }
    header
}

/// The numbers of row `i`, in the order of the header.
fn numbers_of_row(batch: &Predictions, i: usize, with_parts: bool, numbers: &mut Vec<f64>) {
    let count = batch.classes.len();
    numbers.clear();
    if count > 2 {
        numbers.extend(&batch.scores[i * count..][..count]);
    } else {
        numbers.push(batch.values[0][i]);
    }
    if let Some(probabilities) = &batch.probabilities {
        numbers.extend(&probabilities[i * count..][..count]);
    }
    if with_parts {
        numbers.extend(batch.values.iter().map(|values| values[i]));
    }
}

/// `with_parts` is for more than two classes, since fewer always have their one decision value.
pub(super) fn write_csv(
    model: &Model,
    with_parts: bool,
    batches: impl Iterator<Item = io::Result<Predictions>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let with_parts = with_parts && model.classes().len() > 2;
    let labels = Vec::from_iter(model.classes().iter().map(|class| inert(class)));
    let mut table = csv::Writer::from_writer(out);
    let mut numbers = Vec::new();
    let mut text = String::new();
    for (k, batch) in batches.enumerate() {
        let batch = batch?;
        // A failure of the first batch leaves no output at all.
        if k == 0 {
            table
                .write_record(csv_header(model, with_parts))
                .map_err(io_error)?;
        }
        for i in 0..batch.len() {
            if let Some(&class) = batch.winners.get(i) {
                table.write_field(&labels[class]).map_err(io_error)?;
            }
            numbers_of_row(&batch, i, with_parts, &mut numbers);
            for number in &numbers {
                text.clear();
                let _ = write!(text, "{number}");
                table.write_field(&text).map_err(io_error)?;
            }
            table.write_record(None::<&str>).map_err(io_error)?;
        }
    }
    table.flush()
}

/// Keeps the kind of the error, by which a closed pipe is known.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// The fields that have an entry for each row. All grow with each batch, but must be printed one after another.
#[derive(Default)]
pub(super) struct RowFields(Vec<(&'static str, SpooledTempFile)>);

impl RowFields {
    pub fn add(&mut self, batch: &Predictions) -> io::Result<()> {
        let count = batch.classes.len();
        match count {
            0 => return self.extend("predictions", &batch.values[0]),
            _ => self.extend("predictions", &batch.labels())?,
        }
        match count {
            2 => self.extend("decision", &batch.values[0])?,
            _ => self.extend("scores", &Vec::from_iter(batch.scores.chunks(count)))?,
        }
        if let Some(all) = &batch.probabilities {
            self.extend("probabilities", &Vec::from_iter(all.chunks(count)))?;
        }
        Ok(())
    }

    fn extend(&mut self, key: &'static str, entries: &[impl Serialize]) -> io::Result<()> {
        let list = serde_json::to_vec(entries)?;
        let open = &list[..list.len() - 1];
        if let Some((_, field)) = self.0.iter_mut().find(|(own, _)| *own == key) {
            return field
                .write_all(b",")
                .and_then(|()| field.write_all(&open[1..]));
        }
        let mut field = SpooledTempFile::new(FIELD_BYTES_IN_MEMORY);
        field.write_all(open)?;
        self.0.push((key, field));
        Ok(())
    }

    /// Prints one object of the `others`, these fields, and if there are `parts` their decision values.
    pub fn print(
        self,
        model: &Model,
        others: &Value,
        parts: Option<&Batches>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        write!(out, "{{\"schema\":1")?;
        for (key, mut field) in self.0 {
            write!(out, ",\"{key}\":")?;
            field.rewind().and_then(|()| io::copy(&mut field, out))?;
            write!(out, "]")?;
        }
        if let Some(batches) = parts {
            let mut names = part_names(model);
            let mut opening = ",\"parts\":[";
            for some in batches.by_part() {
                for (values, name) in some.map_err(io::Error::other)?.into_iter().zip(&mut names) {
                    write!(
                        out,
                        "{}{{\"name\":{},\"decision\":",
                        std::mem::replace(&mut opening, ","),
                        json!(name)
                    )?;
                    serde_json::to_writer(&mut *out, &values)?;
                    write!(out, "}}")?;
                }
            }
            write!(out, "]")?;
        }
        for (key, value) in others.as_object().into_iter().flatten() {
            write!(out, ",\"{key}\":{value}")?;
        }
        writeln!(out, "}}")
    }
}
