//! From one number for each column to features: categories become 0/1 columns, and gaps are filled.

use crate::data::schema::{Column, Role};
use crate::data::spelling::lookalikes;
use crate::data::{Missing, Note, excerpt, limits};
use crate::error::{Result, refuse};
use crate::remedy::OptionName;
use crate::vectors::Vectors;

pub(super) const MISSING: f64 = f64::NAN;
/// A category that training did not have.
pub(super) const NO_LEVEL: f64 = -1.0;
const MOST_LISTED: usize = 10;

/// Row after row, a value or a level's number for each feature column.
pub(super) struct Cells {
    pub rows: usize,
    pub values: Vec<f64>,
}

/// Refuses a column of words that may be something else than these categories.
pub(super) fn check_is_category(column: &Column, rows: usize) -> Result<()> {
    let levels = column.role.levels();
    let Some(first) = levels.first() else {
        return Ok(());
    };
    let name = excerpt(&column.name);
    let example = excerpt(first);
    let keep = OptionName::Categories
        .set(&column.name)
        .saying("to take its values as they are");
    let leave = OptionName::Ignore.set(&column.name);
    let unit = |level: &str| level.replace(|c: char| !c.is_alphabetic(), "");
    let is_quantity = |level: &String| {
        let figure = level.trim_start_matches(['-', '+', '(', '$', '€', '£', '¥', ' ']);
        figure.starts_with(|c: char| c.is_ascii_digit())
            && (unit(level).is_empty() || unit(level) == unit(first))
    };
    if levels.iter().all(is_quantity) {
        refuse!([keep, leave]
            "column `{name}` holds dates, or numbers with units, such as `{example}`, and not plain numbers");
    }
    if levels.len() > 20 && 2 * levels.len() > rows {
        let kernel = OptionName::Kernel
            .set("bow")
            .saying("or another kernel on texts");
        refuse!([kernel, OptionName::Texts.give(), keep, leave]
            "column `{name}` has {} different texts in {rows} rows, such as `{example}`", levels.len());
    }
    if let Some(pair) = lookalikes(levels) {
        refuse!([keep] "in column `{name}`, {pair}");
    }
    Ok(())
}

/// The role of each column that has cells, and its first feature.
fn features(columns: &[Column]) -> Vec<(&Role, usize)> {
    let mut features = Vec::new();
    let mut first = 0;
    for Column { role, .. } in columns.iter().filter(|column| column.role.is_feature()) {
        features.push((role, first));
        first += role.width();
    }
    features
}

impl Cells {
    /// Puts each category's levels in order, so that row order does not matter, and finds the means to impute.
    pub fn learn(
        &mut self,
        columns: &mut [Column],
        missing: Missing,
        notes: &mut Vec<Note>,
    ) -> Result<()> {
        let width = self.values.len() / self.rows;
        let mut encoded = Vec::new();
        let features = columns.iter_mut().filter(|column| column.role.is_feature());
        for (j, Column { name, role }) in features.enumerate() {
            let cells = self.values[j..].iter_mut().step_by(width);
            let known = cells.filter(|cell| !cell.is_nan());
            match role {
                Role::Number { fill } if missing == Missing::Impute => {
                    let known: Vec<f64> = known.map(|cell| *cell).collect();
                    if known.is_empty() {
                        refuse!([OptionName::Ignore.set(&*name)]
                            "column `{}` has no values to impute from", excerpt(name));
                    }
                    *fill = Some(known.iter().map(|value| value / known.len() as f64).sum());
                }
                Role::Category { levels } => {
                    let as_met = levels.clone();
                    levels.sort();
                    let rank = |level| levels.partition_point(|other| other < level) as f64;
                    let ranks: Vec<f64> = as_met.iter().map(rank).collect();
                    for cell in known {
                        *cell = ranks[*cell as usize];
                    }
                    encoded.push(format!("`{}` ({})", excerpt(name), levels.len()));
                }
                _ => {}
            }
        }
        if !encoded.is_empty() {
            let mut list = encoded[..encoded.len().min(MOST_LISTED)].join(", ");
            if encoded.len() > MOST_LISTED {
                list += &format!(" and {} more", encoded.len() - MOST_LISTED);
            }
            notes.push(format!("one-hot encoded, with their numbers of categories: {list}").into());
        }
        Ok(())
    }

    /// Fills the gaps, and gives the (row, feature) of each number that it filled in.
    pub fn impute(&mut self, columns: &[Column]) -> Vec<(usize, usize)> {
        let features = features(columns);
        let mut imputed = Vec::new();
        for (k, cell) in self.values.iter_mut().enumerate() {
            if !cell.is_nan() {
                continue;
            }
            *cell = NO_LEVEL;
            if let (Role::Number { fill: Some(fill) }, feature) = features[k % features.len()] {
                *cell = *fill;
                imputed.push((k / features.len(), feature));
            }
        }
        imputed
    }

    pub fn into_vectors(mut self, columns: &[Column]) -> Result<Vectors> {
        let features = features(columns);
        let width = features.iter().map(|(role, _)| role.width()).sum();
        if !(1..=limits::COLUMNS).contains(&width) {
            refuse!(
                "the columns make {width} features, but there must be from 1 to {}",
                limits::COLUMNS
            );
        }
        if features
            .iter()
            .all(|(role, _)| matches!(role, Role::Number { .. }))
        {
            self.values.shrink_to_fit();
            return Ok(Vectors::dense(self.rows, width, self.values));
        }
        let entry = |(&cell, &(role, first)): (&f64, &(&Role, usize))| match role {
            Role::Number { .. } => Some((first, cell)),
            _ => (cell != NO_LEVEL).then(|| (first + cell as usize, 1.0)),
        };
        let mut vectors = Vectors::sparse(width);
        for row in self.values.chunks(features.len()) {
            vectors.push(row.iter().zip(&features).filter_map(entry));
        }
        Ok(if width <= 2 * features.len() {
            vectors.to_dense()
        } else {
            vectors
        })
    }
}
