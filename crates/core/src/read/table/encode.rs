//! From one number for each column to features: categories become 0/1 columns, and gaps are filled.

use crate::data::labels::lookalikes;
use crate::data::schema::{Column, Role};
use crate::data::{Missing, Note, Warning, excerpt, limits};
use crate::error::{Result, refuse};
use crate::vectors::Vectors;

pub(super) const MISSING: f64 = f64::NAN;
/// A category that training did not have.
pub(super) const NO_LEVEL: f64 = -1.0;

/// Row after row, a value or a level's number for each feature column.
pub(super) struct Cells {
    pub rows: usize,
    pub values: Vec<f64>,
}

/// Refuses a column of words that is likelier to be something else than a category.
pub(super) fn check_is_category(column: &Column, rows: usize) -> Result<()> {
    let Role::Category { levels } = &column.role else {
        return Ok(());
    };
    let Some(example) = levels.first().map(|level| excerpt(level)) else {
        return Ok(());
    };
    let name = excerpt(&column.name);
    let unit = |level: &str| level.replace(|c: char| !c.is_alphabetic(), "");
    let is_quantity = |level: &String| {
        let figure = level.trim_start_matches(['-', '+', '(', '$', '€', '£', '¥', ' ']);
        figure.starts_with(|c: char| c.is_ascii_digit())
            && (unit(level).is_empty() || unit(level) == unit(&levels[0]))
    };
    if levels.iter().all(is_quantity) {
        refuse!(
            "column `{name}` holds dates, or numbers with units, such as `{example}`; \
             make them plain numbers, or name the column in --categories or --ignore"
        );
    }
    if levels.len() > 20 && 2 * levels.len() > rows {
        refuse!(
            "column `{name}` has {} different texts in {rows} rows, such as `{example}`; use a kernel on texts \
             (--kernel bow, or spectrum), or name the column in --label, --ignore or --categories",
            levels.len()
        );
    }
    Ok(())
}

impl Cells {
    /// Puts each category's levels in order, so that row order does not matter, and finds the means to impute.
    pub fn learn(
        &mut self,
        columns: &mut [Column],
        missing: Missing,
        notes: &mut Vec<Note>,
    ) -> Result<()> {
        let (width, mut encoded) = (self.values.len() / self.rows, Vec::new());
        let features = columns
            .iter_mut()
            .filter(|column| column.role.is_input() && column.role != Role::Text);
        for (j, Column { name, role }) in features.enumerate() {
            let cells = self.values[j..]
                .iter_mut()
                .step_by(width)
                .filter(|cell| !cell.is_nan());
            match role {
                Role::Number { fill } if missing == Missing::Impute => {
                    let known: Vec<f64> = cells.map(|cell| *cell).collect();
                    if known.is_empty() {
                        refuse!(
                            "column `{}` has no values to impute from; leave it out with --ignore",
                            excerpt(name)
                        );
                    }
                    *fill = Some(known.iter().map(|value| value / known.len() as f64).sum());
                }
                Role::Category { levels } => {
                    let as_met = levels.clone();
                    levels.sort();
                    let rank: Vec<usize> = as_met
                        .iter()
                        .map(|level| levels.partition_point(|l| l < level))
                        .collect();
                    cells.for_each(|cell| *cell = rank[*cell as usize] as f64);
                    let name = excerpt(name);
                    notes.extend(
                        lookalikes(levels).map(|pair| {
                            Warning::Spelling.note(format!("in column `{name}`, {pair}"))
                        }),
                    );
                    encoded.push(format!("`{name}` ({})", levels.len()));
                }
                _ => {}
            }
        }
        if !encoded.is_empty() {
            let more = if encoded.len() > 10 {
                format!(" and {} more", encoded.len() - 10)
            } else {
                String::new()
            };
            encoded.truncate(10);
            notes.push(
                format!(
                    "one-hot encoded, with their numbers of categories: {}{more}",
                    encoded.join(", ")
                )
                .into(),
            );
        }
        Ok(())
    }

    /// The features, and the (row, feature) of each imputed number.
    pub fn into_vectors(mut self, columns: &[Column]) -> Result<(Vectors, Vec<(usize, usize)>)> {
        // Each feature column's role, and its first feature.
        let (mut roles, mut width) = (Vec::new(), 0);
        for role in columns
            .iter()
            .map(|column| &column.role)
            .filter(|role| role.is_input())
        {
            roles.push((role, width));
            width += role.width();
        }
        if !(1..=limits::COLUMNS).contains(&width) {
            refuse!(
                "the columns make {width} features, but there must be from 1 to {}",
                limits::COLUMNS
            );
        }
        let mut imputed = Vec::new();
        for (i, row) in self.values.chunks_mut(roles.len()).enumerate() {
            for (cell, &(role, first)) in
                row.iter_mut().zip(&roles).filter(|(cell, _)| cell.is_nan())
            {
                *cell = NO_LEVEL;
                if let Role::Number { fill: Some(fill) } = role {
                    *cell = *fill;
                    imputed.push((i, first));
                }
            }
        }
        if roles
            .iter()
            .all(|(role, _)| matches!(role, Role::Number { .. }))
        {
            self.values.shrink_to_fit();
            return Ok((Vectors::dense(self.rows, width, self.values), imputed));
        }
        let mut vectors = Vectors::sparse(width);
        for row in self.values.chunks(roles.len()) {
            vectors.push(
                row.iter()
                    .zip(&roles)
                    .filter_map(|(&cell, &(role, first))| match role {
                        Role::Number { .. } => Some((first, cell)),
                        _ => (cell != NO_LEVEL).then(|| (first + cell as usize, 1.0)),
                    }),
            );
        }
        Ok((
            if width <= 2 * roles.len() {
                vectors.to_dense()
            } else {
                vectors
            },
            imputed,
        ))
    }
}
