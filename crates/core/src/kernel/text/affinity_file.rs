//! A table of term affinities, in one of two layouts:
//!
//! - pairs: `term, term, affinity` on each line, which holds in both directions unless the reverse is listed too;
//! - a matrix: a header of terms, and then each of those terms with its row of P.
//!
//! A term's affinity to itself is 1 unless the file gives another.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::cooccurrence::Related;
use crate::data::excerpt;
use crate::error::{Error, Result};
use crate::read::decode;

const MAX_BYTES: u64 = 1 << 28;

struct Line {
    number: usize,
    fields: Vec<String>,
}

/// The rows of P, by the number that `number` gives each term.
pub(super) fn read(path: &Path, number: &mut dyn FnMut(&str) -> u32) -> Result<Vec<Related>> {
    let lines = lines(path)?;
    let mut given = BTreeMap::new();
    let mut add = |line: &Line, from: &str, to: &str, value: &str| {
        let refusal = |cause: String| Err(Error::at_line(path, line.number, cause));
        let Some(value) = affinity(value) else {
            return refusal(format!("`{}` is not a finite number", excerpt(value)));
        };
        if from.is_empty() || to.is_empty() {
            return refusal("a term is missing".into());
        }
        match given.insert((number(from), number(to)), value) {
            Some(earlier) if earlier != value => refusal(format!(
                "`{}` and `{}` already have the affinity {earlier}",
                excerpt(from),
                excerpt(to)
            )),
            _ => Ok(()),
        }
    };
    let misshapen = |line: &Line, expected: &str| {
        Error::at_line(
            path,
            line.number,
            format_args!(
                "expected {expected}, but found {} fields",
                line.fields.len()
            ),
        )
    };
    if let Some(terms) = matrix_terms(&lines) {
        for line in &lines[1..] {
            if line.fields.len() != terms.len() + 1 {
                return Err(misshapen(
                    line,
                    &format!("a term and its {} affinities", terms.len()),
                ));
            }
            terms
                .iter()
                .zip(&line.fields[1..])
                .try_for_each(|(to, value)| add(line, &line.fields[0], to, value))?;
        }
    } else {
        // A missing or mistyped number in the first pair must not pass for a column's name.
        let is_missing = |field: &str| {
            ["na", "n/a", "null", "none", "nan", "inf"].contains(&&*field.to_lowercase())
        };
        let has_number = |field: &str| {
            field
                .split_whitespace()
                .any(|word| affinity(word).is_some())
        };
        let is_name = |field: &str| {
            field.starts_with(char::is_alphabetic) && !is_missing(field) && !has_number(field)
        };
        let has_header =
            lines.len() > 1 && lines[0].fields.len() == 3 && is_name(&lines[0].fields[2]);
        for line in &lines[usize::from(has_header)..] {
            let [from, to, value] = &line.fields[..] else {
                return Err(misshapen(line, "term, term, affinity"));
            };
            add(line, from, to, value)?;
        }
    }
    Ok(rows(given))
}

fn affinity(field: &str) -> Option<f64> {
    field
        .replace(',', ".")
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
}

/// The header's terms, if they are also the names of the rows. The corner cell may be left out, as R does.
fn matrix_terms(lines: &[Line]) -> Option<&[String]> {
    let (header, rows) = lines.split_first()?;
    let terms = header
        .fields
        .get(header.fields.len().checked_sub(rows.len())?..)?;
    let is_matrix = header.fields.len() - terms.len() <= 1 && !terms.is_empty();
    (is_matrix
        && terms
            .iter()
            .zip(rows)
            .all(|(term, row)| *term == row.fields[0]))
    .then_some(terms)
}

fn rows(given: BTreeMap<(u32, u32), f64>) -> Vec<Related> {
    let mut all = given.clone();
    for (&(from, to), &value) in &given {
        all.entry((to, from)).or_insert(value);
        all.entry((from, from)).or_insert(1.0);
        all.entry((to, to)).or_insert(1.0);
    }
    let mut rows = vec![
        Related::new();
        all.last_key_value()
            .map_or(0, |(pair, _)| pair.0 as usize + 1)
    ];
    for ((from, to), value) in all
        .into_iter()
        .filter(|&((from, to), value)| value != 0.0 || from == to)
    {
        rows[from as usize].push((to, value));
    }
    rows
}

/// The lines that hold something, of which there is at least one.
fn lines(path: &Path) -> Result<Vec<Line>> {
    let unreadable = |cause| Error::io(path, "read the affinities", cause);
    let text = File::open(path)
        .and_then(|file| io::read_to_string(decode(file).take(MAX_BYTES + 1)))
        .map_err(unreadable)?;
    if text.len() as u64 > MAX_BYTES {
        return Err(Error::in_file(
            path,
            format_args!("the file is over the limit of {} MB", MAX_BYTES >> 20),
        ));
    }
    // The last line, since the first may be a title.
    let last = text
        .split(['\n', '\r'])
        .rfind(|line| !line.trim().is_empty())
        .unwrap_or("");
    let delimiter = [b'\t', b';', b',']
        .into_iter()
        .find(|byte| last.as_bytes().contains(byte))
        .unwrap_or(b' ');
    let mut builder = csv::ReaderBuilder::new();
    builder
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All);
    let (text, mut lines) = (
        text.replace("\r\n", "\n").replace('\r', "\n") + "\n",
        Vec::new(),
    );
    let (mut reader, mut record) = (
        builder.from_reader(text.as_bytes()),
        csv::StringRecord::new(),
    );
    while reader
        .read_record(&mut record)
        .map_err(|cause| Error::in_file(path, cause))?
    {
        let filled = record.len()
            - record
                .iter()
                .rev()
                .take_while(|field| field.is_empty())
                .count();
        if filled > 0 {
            let number = reader.position().line() as usize - 1;
            lines.push(Line {
                number,
                fields: record.iter().take(filled).map(String::from).collect(),
            });
        }
    }
    let titles = lines
        .iter()
        .position(|line| line.fields.len() > 1)
        .filter(|_| matrix_terms(&lines).is_none());
    lines.drain(..titles.unwrap_or(0));
    if lines.is_empty() {
        Err(Error::in_file(path, "there are no affinities"))
    } else {
        Ok(lines)
    }
}
