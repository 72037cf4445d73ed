//! Applies a model to rows: to all at once, or batch after batch.

use std::ops::Range;
use std::sync::Arc;

use super::tiles::{TILE, Tiles};
use super::{Contents, Model, Part, Predictions, Sides};
use crate::data::{Dataset, Schema};
use crate::error::{Result, refuse};
use crate::gram::{Gram, check_dense_size, rough_product};
use crate::problem::{Expansion, Kind};
use crate::stop::Stop;

/// About as many decision values as a batch holds.
const BATCH_VALUES: usize = 1 << 21;
/// With fewer rows or support vectors, rounding them to f32 and a second pass cost more than they save.
const ROUGH_ROWS: usize = 512;
/// With coefficients that sum to more, the radius of f32 would leave most signs open.
const MOST_ROUGH_MASS: f64 = 1e5;

/// The rows in a batch, where each has this many values. Every thread gets a few tiles of them.
fn batch_rows(values_per_row: usize) -> usize {
    (BATCH_VALUES / values_per_row)
        .next_multiple_of(TILE)
        .max(2 * TILE * rayon::current_num_threads())
}

/// The [`Predictions`] for one run of rows after another. It ends at the first error.
pub struct Batches<'a> {
    model: &'a Contents,
    data: &'a Dataset,
    /// The Gram matrix over the support vectors, and then the data.
    joint: Arc<dyn Gram>,
    done: usize,
    keeps_values: bool,
}

impl Model {
    /// Predicts each row from that row alone. Labels in `data` are not looked at.
    ///
    /// The result holds every part's value at every row. For many classes, see [`predict_batches`](Self::predict_batches).
    pub fn predict(&self, data: &Dataset) -> Result<Predictions> {
        let values = data.len() as f64 * self.parts().len() as f64;
        check_dense_size(values, "the decision values", "use `predict_batches`")
            .map_err(|error| error.at(&data.name))?;
        self.predict_batches(data)?
            .with_values()
            .predict(0..data.len())
    }

    /// What [`predict`](Self::predict) gives, in memory that does not grow with the rows times the parts.
    ///
    /// With more than two classes one against one, the pairs' values are left out, unless [`Batches::with_values`] asks.
    pub fn predict_batches<'a>(&'a self, data: &'a Dataset) -> Result<Batches<'a>> {
        self.check_usable()?;
        let Contents {
            support,
            transform,
            columns,
            ..
        } = &self.contents;
        check_columns(columns, data).map_err(|error| error.at(&data.name))?;
        let keeps_values =
            self.classes().len() <= 2 || self.contents.multiclass != super::Multiclass::OneVsOne;
        Ok(Batches {
            model: &self.contents,
            data,
            joint: transform.joint(support, data)?,
            done: 0,
            keeps_values,
        })
    }

    /// The [`class_indices`](Predictions::class_indices) that [`predict`](Self::predict) gives. For two classes it can be twice as fast.
    pub fn predict_classes(&self, data: &Dataset) -> Result<Vec<usize>> {
        let batches = self.predict_batches(data)?;
        if let Some(classes) = batches.by_rough_signs()? {
            return Ok(classes);
        }
        let mut classes = Vec::with_capacity(data.len());
        for batch in batches {
            classes.extend(batch?.class_indices());
        }
        Ok(classes)
    }
}

impl Batches<'_> {
    /// Has each batch keep the decision value of every pair.
    pub fn with_values(self) -> Self {
        Self {
            keeps_values: true,
            ..self
        }
    }

    /// Each part's values at all rows, worked out for a few parts at a time.
    pub fn by_part(&self) -> impl Iterator<Item = Result<Vec<Vec<f64>>>> {
        let (tiles, rows) = (
            Tiles::of(self.model, &*self.joint),
            self.in_joint(0..self.data.len()),
        );
        let parts = self
            .model
            .parts
            .chunks((4 * BATCH_VALUES).div_ceil(rows.len().max(1)));
        parts.map(move |parts| self.values(tiles.as_ref(), parts, &rows))
    }

    fn in_joint(&self, rows: Range<usize>) -> Vec<usize> {
        rows.map(|i| self.model.support.len() + i).collect()
    }

    fn values(
        &self,
        tiles: Option<&Tiles>,
        parts: &[Part],
        rows: &[usize],
    ) -> Result<Vec<Vec<f64>>> {
        match tiles {
            Some(tiles) => Ok(tiles.values(parts, rows)),
            None => Part::decision_values(&Vec::from_iter(parts), &*self.joint, rows),
        }
    }

    /// For two classes, where f32 has a bound: it decides the rows that are clear of the boundary, and f64 the others.
    fn by_rough_signs(&self) -> Result<Option<Vec<usize>>> {
        let ([part], Some(gram)) = (&self.model.parts[..], self.joint.as_vector_gram()) else {
            return Ok(None);
        };
        let Expansion::Support {
            rows: support,
            coefficients,
        } = &part.function
        else {
            return Ok(None);
        };
        let has_signs =
            matches!(part.rule.kind(), Kind::C | Kind::NuSvc) && part.sides == Sides::TWO_CLASSES;
        let mass = coefficients.iter().map(|c| c.abs()).sum::<f64>() / part.rule.divisor();
        if !has_signs || self.data.len().min(support.len()) < ROUGH_ROWS || mass > MOST_ROUGH_MASS {
            return Ok(None);
        }
        let rows = self.in_joint(0..self.data.len());
        let Some(rough) = rough_product(&Stop::current(), gram, &rows, support, coefficients)?
        else {
            return Ok(None);
        };
        let mut values = Vec::from_iter(
            rough
                .values
                .iter()
                .map(|value| (value + part.bias) / part.rule.divisor()),
        );
        // The second radius is far more than f64 is off by.
        let is_clear = |k: usize| (rough.values[k] + part.bias).abs() > 2.0 * rough.errors[k];
        let open = Vec::from_iter((0..rows.len()).filter(|&k| !is_clear(k)));
        if !open.is_empty() {
            let found = Part::decision_values(
                &[part],
                &*self.joint,
                &Vec::from_iter(open.iter().map(|&k| rows[k])),
            )?;
            for (&k, &value) in open.iter().zip(&found[0]) {
                values[k] = value;
            }
        }
        let found = Predictions::of_values(&self.model.classes, 0, &[part.sides], vec![values]);
        Ok(Some(
            found.map_err(|error| error.at(&self.data.name))?.winners,
        ))
    }

    /// The tiles, if votes are all that is wanted of them.
    fn voting<'t>(&self, tiles: Option<&'t Tiles<'t>>) -> Option<&'t Tiles<'t>> {
        tiles.filter(|_| !self.keeps_values && self.model.probabilities.is_none())
    }

    fn predict(&self, rows: Range<usize>) -> Result<Predictions> {
        self.predict_by(Tiles::of(self.model, &*self.joint).as_ref(), rows)
    }

    fn predict_by<'t>(
        &self,
        tiles: Option<&'t Tiles<'t>>,
        rows: Range<usize>,
    ) -> Result<Predictions> {
        let (
            Contents {
                classes,
                parts,
                probabilities,
                ..
            },
            first,
        ) = (self.model, rows.start);
        let rows = self.in_joint(rows);
        let predictions = || {
            if let Some(tiles) = self.voting(tiles) {
                return Predictions::of_votes(
                    classes,
                    first,
                    tiles.votes(parts, &rows, classes.len()),
                );
            }
            let sides = Vec::from_iter(parts.iter().map(|part| part.sides));
            let mut found =
                Predictions::of_values(classes, first, &sides, self.values(tiles, parts, &rows)?)?;
            found.probabilities = probabilities
                .as_ref()
                .map(|fitted| fitted.apply(classes.len(), &sides, &found.values));
            if !self.keeps_values {
                found.values = Vec::new();
            }
            Ok(found)
        };
        predictions().map_err(|error| error.at(&self.data.name))
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<Predictions>;

    fn next(&mut self) -> Option<Self::Item> {
        let tiles = (self.done < self.data.len()).then(|| Tiles::of(self.model, &*self.joint))?;
        let Contents { classes, parts, .. } = self.model;
        // Votes are copied a few times on their way out.
        let held = if self.voting(tiles.as_ref()).is_some() {
            4 * classes.len()
        } else {
            parts.len() + classes.len()
        };
        let end = self.data.len().min(self.done + batch_rows(held));
        let batch = self.predict_by(tiles.as_ref(), self.done..end);
        self.done = if batch.is_ok() { end } else { self.data.len() };
        Some(batch)
    }
}

/// Sparse rows may be narrower or wider than in training. Dense ones of another width, or under other names, are a slip.
fn check_columns(trained: &Schema, data: &Dataset) -> Result<()> {
    let Some(vectors) = data.samples.as_vectors() else {
        return Ok(());
    };
    let width = trained.width();
    match (trained, &data.schema) {
        (Schema::Table(a), Schema::Table(b))
            if !a.feature_names().eq(b.feature_names().take(width)) =>
        {
            refuse!(
                "its columns are not those of the training table; `Model::read` matches them by name"
            )
        }
        (_, Schema::Indexed { .. }) if !vectors.is_sparse() && vectors.width() != width => {
            refuse!(
                "the rows have {} features, but the model was trained on {width}",
                vectors.width()
            )
        }
        _ => Ok(()),
    }
}
