//! A table of term affinities, in one of two layouts:
//!
//! - pairs: `term, term, affinity` on each line, which holds in both directions unless the reverse is listed too;
//! - a matrix: a header of terms, and then each of those terms with its row of P.
//!
//! A term's affinity to itself is 1 unless the file gives another.

use std::collections::BTreeMap;
use std::path::Path;

use super::cooccurrence::Related;
use crate::data::excerpt;
use crate::error::{Error, Result, refuse};
use crate::read::{Fields, read_fields};

const MOST_BYTES: usize = 1 << 28;

/// The rows of P, by the number that `number` gives each term.
pub(super) fn read(path: &Path, number: &mut dyn FnMut(&str) -> u32) -> Result<Vec<Related>> {
    let mut lines = read_fields(path, MOST_BYTES)?;
    if matrix_terms(&lines).is_none() {
        let titles = lines.iter().position(|line| line.fields.len() > 1);
        lines.drain(..titles.unwrap_or(0));
    }
    if lines.is_empty() {
        return Err(Error::in_file(path, "there are no affinities"));
    }
    let mut given = BTreeMap::new();
    let mut add = |from: &str, to: &str, value: &str| {
        let Some(value) = affinity(value) else {
            refuse!("`{}` is not a finite number", excerpt(value))
        };
        if from.is_empty() || to.is_empty() {
            refuse!("a term is missing");
        }
        match given.insert((number(from), number(to)), value) {
            Some(earlier) if earlier != value => {
                refuse!(
                    "`{}` and `{}` already have the affinity {earlier}",
                    excerpt(from),
                    excerpt(to)
                )
            }
            _ => Ok(()),
        }
    };
    let terms = matrix_terms(&lines);
    let mut take = |fields: &[String]| match (terms, fields) {
        (None, [from, to, value]) => add(from, to, value),
        (None, _) => refuse!(
            "expected term, term, affinity, but found {} fields",
            fields.len()
        ),
        (Some(terms), [from, values @ ..]) if values.len() == terms.len() => terms
            .iter()
            .zip(values)
            .try_for_each(|(to, value)| add(from, to, value)),
        (Some(terms), _) => {
            refuse!(
                "expected a term and its {} affinities, but found {} fields",
                terms.len(),
                fields.len()
            )
        }
    };
    let has_header = terms.is_some() || (lines.len() > 1 && is_header_of_pairs(&lines[0].fields));
    for Fields { line, fields } in &lines[usize::from(has_header)..] {
        take(fields).map_err(|cause| Error::at_line(path, *line, cause))?;
    }
    Ok(rows(given))
}

/// A missing or mistyped number in the first pair must not pass for a column's name.
fn is_header_of_pairs(fields: &[String]) -> bool {
    let [_, _, name] = fields else { return false };
    name.starts_with(char::is_alphabetic)
        && !["na", "n/a", "null", "none", "nan", "inf"].contains(&&*name.to_lowercase())
        && name.split_whitespace().all(|word| affinity(word).is_none())
}

fn affinity(field: &str) -> Option<f64> {
    field
        .replace(',', ".")
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
}

/// The header's terms, if they are also the names of the rows. The corner cell may be left out, as R does.
fn matrix_terms(lines: &[Fields]) -> Option<&[String]> {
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
