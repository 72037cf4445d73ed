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

/// `with_parts` is for more than two classes, since fewer always have their one decision value.
pub(super) fn write_csv(
    model: &Model,
    with_parts: bool,
    batches: impl Iterator<Item = io::Result<Predictions>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (classes, count) = (model.classes(), model.classes().len());
    let of_classes =
        |what: &'static str| classes.iter().map(move |class| format!("{what} {class}"));
    let mut header = vec!["prediction".to_owned()];
    header.extend((count == 2).then(|| "decision".into()));
    header.extend(of_classes("score").filter(|_| count > 2));
    header.extend(of_classes("probability").filter(|_| model.has_probabilities()));
    header.extend(
        part_names(model)
            .take_while(|_| count > 2 && with_parts)
            .map(|name| format!("decision {name}")),
    );
    let (mut table, mut header, mut text) =
        (csv::Writer::from_writer(out), Some(header), String::new());
    let labels = Vec::from_iter(classes.iter().map(|class| inert(class)));
    for batch in batches {
        let batch = batch?;
        header
            .take()
            .map(|header| table.write_record(header))
            .transpose()
            .map_err(io_error)?;
        for i in 0..batch.len() {
            let values = || batch.values.iter().map(|values| &values[i]);
            let own = if count > 2 {
                &batch.scores[i * count..][..count]
            } else {
                &batch.values[0][i..=i]
            };
            let probabilities = batch
                .probabilities
                .iter()
                .flat_map(|all| &all[i * count..][..count]);
            batch
                .winners
                .get(i)
                .map(|&class| table.write_field(&labels[class]))
                .transpose()
                .map_err(io_error)?;
            for number in own
                .iter()
                .chain(probabilities)
                .chain(values().take_while(|_| count > 2 && with_parts))
            {
                text.clear();
                let _ = write!(text, "{number}");
                table.write_field(&text).map_err(io_error)?;
            }
            table.write_record(None::<&str>).map_err(io_error)?;
        }
    }
    header
        .map(|header| table.write_record(header))
        .transpose()
        .map_err(io_error)?;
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
        batch
            .probabilities
            .iter()
            .try_for_each(|all| self.extend("probabilities", &Vec::from_iter(all.chunks(count))))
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
        field.write_all(open).map(|()| self.0.push((key, field)))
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
            let (mut names, mut opening) = (part_names(model), ",\"parts\":[");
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
        others
            .as_object()
            .into_iter()
            .flatten()
            .try_for_each(|(key, value)| write!(out, ",\"{key}\":{value}"))?;
        writeln!(out, "}}")
    }
}
