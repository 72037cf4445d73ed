//! LIBSVM's sparse format: a label and then `index:value` pairs on each line.

use rustc_hash::FxHashMap;

use super::input::{Input, as_str, shown};
use super::number;
use super::options::Context;
use crate::data::labels::LabelsBuilder;
use crate::data::schema::Landmark;
use crate::data::{Dataset, Schema, Warning, limits};
use crate::error::{Result, refuse};
use crate::remedy::OptionName;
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
    // A pair counts for two words if a space follows its colon.
    let words_of_pair = |token: &&[u8]| match split_pair(token) {
        Some((index, _)) if index != b"qid" && number::parse(index).is_none() => 0,
        Some((_, value)) if has_table_extension => usize::from(number::parse(value).is_some()),
        Some((_, b"")) => 2,
        Some((_, value)) => usize::from(!value.contains(&b':')),
        None => 0,
    };
    let mut for_it = 0;
    let mut against = 0;
    let mut bare = 0;
    for line in head.split(|&byte| byte == b'\n') {
        let words: Vec<&[u8]> = tokens(line).take(4).collect();
        match words[..] {
            [] => {}
            [label] if number::parse(label).is_some() => bare += 1,
            _ if 2 * words.iter().map(words_of_pair).sum::<usize>() >= words.len() => for_it += 1,
            _ => against += 1,
        }
    }
    // Lines of one number each are rows of zeros, unless a table of one column is the likelier.
    let expects_a_column =
        has_table_extension || training.is_some_and(|schema| schema.inputs() == 1);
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
        while let Some(token) = tokens.next() {
            let Some((index, mut value)) = split_pair(token) else {
                refuse!(
                    "expected index:value, but found `{}`; is the file cut off?",
                    shown(token)
                )
            };
            if value.is_empty() {
                value = tokens
                    .next_if(|next| !next.contains(&b':'))
                    .unwrap_or_default();
            }
            self.entries.push(entry(index, value)?);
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

    /// The index that tells best, by how many rows have it, whether a later file counts as this one does.
    fn landmark(&self) -> Option<Landmark> {
        let sample = self
            .starts
            .windows(2)
            .step_by(self.starts.len().div_ceil(1000));
        let rows = sample.len() as f64;
        let mut counts = FxHashMap::<u32, i32>::default();
        for span in sample {
            for &index in &self.indices[span[0]..span[1]] {
                *counts.entry(index).or_default() += 1;
            }
        }
        let before = |index: u32| counts.get(&index.wrapping_sub(1)).copied().unwrap_or(0);
        let step = |index: &u32| (counts[index] - before(*index), std::cmp::Reverse(*index));
        let index = counts.keys().copied().max_by_key(step)?;
        let share = f64::from(counts[&index]) / rows;
        Some(Landmark { index, share })
    }

    /// Whether these rows, which have no index 0, seem to be one off from a training file that counted from 0.
    fn seem_shifted(&self, width: usize, landmark: Option<Landmark>) -> bool {
        let Landmark { index, share } = landmark.unwrap_or(Landmark {
            index: 0,
            share: 0.5,
        });
        let rows = (self.starts.len() - 1) as f64;
        let found = self.indices.iter().filter(|&&own| own == index).count() as f64;
        let is_lacking = found < rows * share / 2.0 && (1.0 - share).powf(rows) < 0.05;
        is_lacking || self.end - 1 == width
    }

    fn first_index(&self, context: Context) -> Result<u8> {
        let trained = match context.training {
            Some(&Schema::Indexed {
                first_index,
                width,
                landmark,
            }) => Some((first_index, width, landmark)),
            _ => None,
        };
        Ok(match (context.options.first_index, trained, self.zero_at) {
            (Some(given @ 2..), ..) => refuse!("the first index must be 0 or 1, but is {given}"),
            (None | Some(1), Some((1, ..)), Some(line)) => {
                refuse!([OptionName::FirstIndex.set(0).saying("if this file counts from 0, and in training too if that did")]
                    "line {line} has an index 0, but the training file's indices were taken to start at 1")
            }
            (_, _, Some(_)) => 0,
            (Some(given), ..) => given,
            (None, Some((0, width, landmark)), _)
                if self.end > 0 && self.seem_shifted(width, landmark) =>
            {
                refuse!([OptionName::FirstIndex.set(1).saying("if they do"), OptionName::FirstIndex.set(0)]
                    "the training file's indices start at 0, but these seem to start at 1")
            }
            (None, Some((first_index, ..)), _) => first_index.min(1),
            (None, None, _) => 1,
        })
    }
}

#[inline]
fn entry(index: &[u8], value: &[u8]) -> Result<(u32, f64)> {
    let pair = || format!("{}:{}", shown(index), shown(value));
    match (number::parse_whole(index), number::parse(value)) {
        (Some(index @ ..=limits::INDEX), Some(value)) if value.is_finite() => {
            Ok((index as u32, value))
        }
        (None, _) => refuse!(
            "the index in `{}` is not a whole number, 0 or above",
            pair()
        ),
        (Some(..=limits::INDEX), _) if value.is_empty() => {
            refuse!("`{}` has no value; is the file cut off?", pair())
        }
        (Some(..=limits::INDEX), _) => refuse!("the value in `{}` is not a finite number", pair()),
        _ => refuse!(TooLarge: "the index in `{}` is over the limit of {}", pair(), limits::INDEX),
    }
}

pub(super) fn read(mut input: Input, context: Context) -> Result<Dataset> {
    let name = input.name().to_owned();
    let mut lines = input.lines()?;
    let mut rows = Rows::default();
    loop {
        let line_number = lines.number() + 1;
        let Some(line) = lines.next()? else { break };
        rows.push(line, line_number)
            .map_err(|error| lines.locate(error))?;
    }
    if rows.starts.is_empty() {
        refuse!("{name}: the file has no rows");
    }
    rows.starts.push(rows.values.len());
    let first_index = rows.first_index(context).map_err(|error| error.at(&name))?;
    let mut notes = Vec::new();
    let mut landmark = None;
    if first_index == 0 {
        notes.push("feature indices start at 0".into());
        landmark = rows.landmark();
    } else {
        for index in &mut rows.indices {
            *index -= 1;
        }
    }
    let own = rows.end.saturating_sub(first_index.into());
    let trained = context.training.map_or(0, Schema::width);
    if context.trained_table().is_some() && (1..own).contains(&trained) {
        refuse!("{name}: there are {own} features, but the training table had {trained}");
    }
    if context.training.is_some() && own > 2 * trained {
        let text = format!("there are {own} features, but training had only {trained}");
        notes.push(Warning::UnseenInTraining.note(text));
    }
    let width = own.max(trained).max(1);
    let has_labels = rows.labelled == Some(true) && !context.options.no_label;
    let labels = has_labels.then(|| rows.labels.finish());
    let vectors = Vectors::compressed(width, rows.starts, rows.indices, rows.values);
    let mut data = Dataset::new(name, vectors.into(), labels);
    data.notes = notes;
    match context.training {
        Some(schema) => data.schema = schema.clone(),
        None => {
            data.schema = Schema::Indexed {
                first_index,
                width,
                landmark,
            };
            data.weigh_labels(None);
        }
    }
    Ok(data)
}
