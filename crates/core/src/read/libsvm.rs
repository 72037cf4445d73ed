//! LIBSVM's sparse format: a label and then `index:value` pairs on each line.

use super::input::{Input, as_str, shown};
use super::number;
use super::options::Context;
use crate::data::labels::LabelsBuilder;
use crate::data::{Dataset, Schema, Warning, limits};
use crate::error::{Result, refuse};
use crate::vectors::Vectors;

/// The words of a line, up to its comment.
#[inline]
fn tokens(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let line = memchr::memchr(b'#', line).map_or(line, |comment| &line[..comment]);
    line.split(u8::is_ascii_whitespace)
        .filter(|token| !token.is_empty())
}

#[inline]
fn split_pair(token: &[u8]) -> Option<(&[u8], &[u8])> {
    token
        .iter()
        .position(|&byte| byte == b':')
        .map(|colon| (&token[..colon], &token[colon + 1..]))
}

/// Whether most of a file's first lines look like this format. A damaged line must not make it a table.
pub(super) fn is_libsvm(head: &[u8], has_table_extension: bool, training: Option<&Schema>) -> bool {
    let is_pair = |token: &[u8]| {
        let is_index = |index: &[u8]| index == b"qid" || number::parse(index).is_some();
        split_pair(token).is_some_and(|(index, value)| {
            is_index(index)
                && !value.contains(&b':')
                && (!has_table_extension || number::parse(value).is_some())
        })
    };
    let (mut for_it, mut against, mut bare) = (0, 0, 0);
    for line in head.split(|&byte| byte == b'\n') {
        let words: Vec<&[u8]> = tokens(line).take(4).collect();
        match words[..] {
            [] => {}
            [label] if number::parse(label).is_some() => bare += 1,
            _ if 2 * words.iter().filter(|word| is_pair(word)).count() >= words.len() => {
                for_it += 1
            }
            _ => against += 1,
        }
    }
    // Lines of one number each are rows of zeros, unless a table of one column is the likelier.
    let expects_a_column =
        has_table_extension || training.is_some_and(|schema| schema.width() == 1);
    if for_it + against == 0 {
        bare == 0 || !expects_a_column
    } else {
        for_it >= against
    }
}

/// The rows so far, with the indices as written.
#[derive(Default)]
struct Rows {
    starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
    labels: LabelsBuilder,
    /// Whether the first row has a label, which holds for the others too.
    labelled: Option<bool>,
    /// The first line with the index 0.
    zero_at: Option<usize>,
    /// One more than the greatest index.
    end: usize,
    entries: Vec<(u32, f64)>,
}

impl Rows {
    fn push(&mut self, line: &[u8], line_number: usize) -> Result<()> {
        let mut tokens = tokens(line).peekable();
        if tokens.peek().is_none() {
            return Ok(());
        }
        let label = tokens.next_if(|first| !first.contains(&b':'));
        match (label, *self.labelled.get_or_insert(label.is_some())) {
            (Some(label), true) if number::parse(label).is_some_and(f64::is_finite) => {
                self.labels.push(as_str(label))?
            }
            (Some(label), true) if label.contains(&b',') => {
                refuse!(
                    "the label `{}` has a comma: multi-label data and decimal commas are not read",
                    shown(label)
                )
            }
            (Some(label), true) => refuse!("the label `{}` is not a finite number", shown(label)),
            (None, false) => {}
            (None, true) => refuse!("the label is missing"),
            (Some(_), false) => refuse!("this row has a label, but the first has none"),
        }
        tokens.next_if(|token| {
            token
                .strip_prefix(b"qid:")
                .and_then(number::parse_whole)
                .is_some()
        });
        self.entries.clear();
        for token in tokens {
            self.entries.push(entry(token)?);
        }
        if !self.entries.is_sorted_by(|a, b| a.0 < b.0) {
            self.entries.sort_unstable_by_key(|entry| entry.0);
            if let Some(twice) = self.entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                refuse!("the index {} is repeated", twice[0].0);
            }
        }
        if let (Some(first), Some(last)) = (self.entries.first(), self.entries.last()) {
            self.zero_at = self.zero_at.or((first.0 == 0).then_some(line_number));
            self.end = self.end.max(last.0 as usize + 1);
        }
        limits::admit_row(self.starts.len())?;
        limits::reserve(&mut self.starts, 2)?;
        limits::reserve(&mut self.indices, self.entries.len())?;
        limits::reserve(&mut self.values, self.entries.len())?;
        self.starts.push(self.values.len());
        for &(index, value) in self.entries.iter().filter(|entry| entry.1 != 0.0) {
            self.indices.push(index);
            self.values.push(value);
        }
        Ok(())
    }
}

#[inline]
fn entry(token: &[u8]) -> Result<(u32, f64)> {
    let Some((index, value)) = split_pair(token) else {
        refuse!(
            "expected index:value, but found `{}`; is the file cut off?",
            shown(token)
        )
    };
    match (number::parse_whole(index), number::parse(value)) {
        (Some(index @ ..=limits::INDEX), Some(value)) if value.is_finite() => {
            Ok((index as u32, value))
        }
        (None, _) => refuse!(
            "the index in `{}` is not a whole number, 0 or above",
            shown(token)
        ),
        (Some(..=limits::INDEX), _) if value.is_empty() => {
            refuse!("`{}` has no value; is the file cut off?", shown(token))
        }
        (Some(..=limits::INDEX), _) => {
            refuse!("the value in `{}` is not a finite number", shown(token))
        }
        _ => {
            refuse!(TooLarge: "the index in `{}` is over the limit of {}", shown(token), limits::INDEX)
        }
    }
}

pub(super) fn read(mut input: Input, context: Context) -> Result<Dataset> {
    let name = input.name().to_owned();
    let (mut lines, mut rows) = (input.lines()?, Rows::default());
    loop {
        let line_number = lines.number() + 1;
        let Some(line) = lines.next()? else { break };
        rows.push(line, line_number)
            .map_err(|error| lines.locate(error))?;
    }
    if rows.starts.is_empty() {
        refuse!("{name}: the file has no rows");
    }
    let trained_from = match context.training {
        Some(Schema::Indexed { first_index, .. }) => Some(*first_index),
        _ => None,
    };
    let first_index = context
        .options
        .first_index
        .or(trained_from)
        .unwrap_or(u8::from(rows.zero_at.is_none()));
    match (first_index, rows.zero_at) {
        (2.., _) => refuse!("{name}: the first index must be 0 or 1, but is {first_index}"),
        (1, Some(line)) => refuse!(
            "{name}, line {line}: there is an index 0, but indices were taken to start at 1; \
             if they start at 0, pass --first-index 0, in training too"
        ),
        (1, None) => rows.indices.iter_mut().for_each(|index| *index -= 1),
        (0, _) => {}
    }
    let own_width = rows.end.saturating_sub(first_index.into());
    let trained_width = context.training.map(Schema::width);
    let mut notes = Vec::from_iter((first_index == 0).then(|| "feature indices start at 0".into()));
    match (context.training, trained_width) {
        (Some(Schema::Table(_)), Some(width @ 1..)) if own_width > width => {
            refuse!("{name}: there are {own_width} features, but the training table had {width}")
        }
        (_, Some(width)) if own_width > 2 * width => {
            notes.push(Warning::UnseenInTraining.note(format!(
                "there are {own_width} features, but training had only {width}"
            )));
        }
        _ => {}
    }
    let width = own_width.max(trained_width.unwrap_or(0)).max(1);
    rows.starts.push(rows.values.len());
    let labels = (rows.labelled == Some(true) && !context.options.no_label)
        .then(|| rows.labels.finish(&mut notes));
    let vectors = Vectors::compressed(width, rows.starts, rows.indices, rows.values);
    let schema = context
        .training
        .cloned()
        .unwrap_or(Schema::Indexed { first_index, width });
    Ok(Dataset {
        schema,
        notes,
        ..Dataset::new(name, vectors.into(), labels)
    })
}
