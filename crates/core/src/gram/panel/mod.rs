//! A few hundred columns of K, prepared once so that any rows can be evaluated against them quickly.
//!
//! Every choice here (dense or sparse, the centre, products or differences) follows from the
//! panel's own columns. So a row's values never depend on which other rows are evaluated with it.
//!
//! Whether features can be counted in integers depends on all rows. So in f64 only proofs count, and no prediction does.

mod common;
mod dense;
mod error;
mod indicator;
mod levels;
#[cfg(test)]
mod proof_tests;
mod rough;
mod singles;
mod sparse;
#[cfg(test)]
mod tests;

use super::{Gram, Shape, Table, VectorGram};
use crate::numeric::{Aligned, Gaussian, Isa, Polynomial, ROW_GROUP, Real, WIDEST};
use common::{RowBuffers, SPARSE_BELOW};
use dense::DensePanel;
pub(super) use error::RowError;
use indicator::IndicatorPanel;
pub(super) use indicator::Indicators;
use levels::LevelPanel;
pub(super) use levels::Levels;
pub(super) use rough::{Rough, RoughPanel, SINGLE_UNIT};
pub(super) use singles::Singles;
use sparse::SparsePanel;

/// The most columns in a panel: with a few rows' values, they stay in the nearest caches.
pub const PANEL_COLUMNS: usize = 512;
pub struct Panel<'a, T> {
    isa: Isa,
    engine: Engine<'a, T>,
    /// The most entries that one of its columns stores.
    longest: usize,
}

enum Engine<'a, T> {
    Dense(DensePanel<'a, T>, Shape),
    Sparse(SparsePanel<'a, T>, Shape),
    Indicator(IndicatorPanel<'a, T>, Shape),
    Levels(LevelPanel<'a>, Shape),
    /// With the columns' places in the stored matrix.
    Table(&'a Table, Vec<usize>),
    /// Any other kernel, through its own blocks.
    Blocks(&'a dyn Gram, Vec<usize>),
}

/// Buffers that one thread reuses from panel to panel.
#[derive(Default)]
pub struct Scratch<T> {
    block: Aligned<T>,
    rows: RowBuffers<T>,
}

impl<'a, T: Real> Panel<'a, T> {
    pub fn new(gram: &'a dyn Gram, columns: &[usize]) -> Self {
        Self::with_isa(gram, columns, Isa::current())
    }

    fn with_isa(gram: &'a dyn Gram, columns: &[usize], isa: Isa) -> Self {
        let Some(gram) = gram.as_vector_gram() else {
            return Self {
                isa,
                engine: match gram.as_table() {
                    Some(table) => Engine::Table(table, table.in_whole(columns)),
                    None => Engine::Blocks(gram, columns.to_vec()),
                },
                longest: 0,
            };
        };
        let (vectors, shape) = gram.parts();
        let gamma = shape.gaussian_gamma();
        if T::EPSILON > f64::EPSILON {
            if let Some(panel) = Self::counted(gram, columns, isa) {
                return panel;
            }
            if let Some(panel) = gram
                .singles()
                .and_then(|singles| DensePanel::of_singles(singles, columns, gamma, isa))
            {
                return Self {
                    isa,
                    engine: Engine::Dense(panel, shape),
                    longest: 0,
                };
            }
        }
        let mut nonzeros = 0;
        let mut span = 1;
        for row in columns.iter().map(|&j| vectors.row(j)) {
            nonzeros += row
                .columns
                .map_or_else(|| row.nonzeros().count(), <[u32]>::len);
            let last = row.values.iter().rposition(|&value| value != 0.0);
            span = span
                .max(last.map_or(0, |k| row.columns.map_or(k, |columns| columns[k] as usize)) + 1);
        }
        let engine = if (nonzeros as f64) < SPARSE_BELOW * (columns.len() * span) as f64 {
            Engine::Sparse(
                SparsePanel::new(vectors, columns, (nonzeros, span), gamma, isa),
                shape,
            )
        } else {
            Engine::Dense(DensePanel::new(vectors, columns, span, gamma, isa), shape)
        };
        Self {
            isa,
            engine,
            longest: columns
                .iter()
                .map(|&j| vectors.row(j).values.len())
                .max()
                .unwrap_or(0),
        }
    }

    /// One that sums in integers, if the features allow that in this precision.
    fn counted(gram: &'a VectorGram, columns: &[usize], isa: Isa) -> Option<Self> {
        let (shape, gamma) = (gram.shape, gram.shape.gaussian_gamma());
        let engine = match gram.indicators() {
            Some(indicators) => {
                Engine::Indicator(IndicatorPanel::new(indicators, columns, gamma, isa), shape)
            }
            None => Engine::Levels(
                LevelPanel::new(gram.levels::<T>(isa)?, columns, gamma.is_some(), isa),
                shape,
            ),
        };
        Some(Self {
            isa,
            engine,
            longest: 0,
        })
    }

    /// The length of a row of values: the columns, and then padding up to whole pairs of registers.
    pub fn stride(&self) -> usize {
        match &self.engine {
            Engine::Dense(panel, _) => panel.stride(),
            Engine::Sparse(panel, _) => panel.stride(),
            Engine::Indicator(panel, _) => panel.stride(),
            Engine::Levels(panel, _) => panel.stride(),
            Engine::Table(_, columns) | Engine::Blocks(_, columns) => {
                columns.len().next_multiple_of(2 * WIDEST)
            }
        }
    }

    /// Evaluates `rows` a few at a time. `visit` gets the place of the first among them, and their values.
    pub fn sweep(
        &self,
        rows: &[usize],
        scratch: &mut Scratch<T>,
        mut visit: impl FnMut(usize, &[T]),
    ) {
        self.sweep_with_norms(rows, scratch, |first, block, _| visit(first, block));
    }

    /// Where distances come from norms, `visit` also gets each row's squared norm about the panel's centre.
    fn sweep_with_norms(
        &self,
        rows: &[usize],
        scratch: &mut Scratch<T>,
        mut visit: impl FnMut(usize, &[T], &[T]),
    ) {
        let at_once = match &self.engine {
            Engine::Dense(panel, _) => panel.rows_at_once(),
            Engine::Sparse(panel, _) => panel.rows_at_once(),
            Engine::Indicator(..) => ROW_GROUP,
            Engine::Table(..) => 4 * ROW_GROUP,
            Engine::Levels(..) => 8 * ROW_GROUP,
            Engine::Blocks(..) => 96,
        };
        let stride = self.stride();
        if scratch.block.len() < at_once.min(rows.len()) * stride {
            scratch.block = Aligned::zeros(at_once.min(rows.len()) * stride);
        }
        for (chunk, rows) in rows.chunks(at_once).enumerate() {
            let block = &mut scratch.block[..rows.len() * stride];
            self.fill(rows, &mut scratch.rows, block);
            visit(chunk * at_once, block, &scratch.rows.offsets);
        }
    }

    fn fill(&self, rows: &[usize], buffers: &mut RowBuffers<T>, values: &mut [T]) {
        let shape = match &self.engine {
            Engine::Dense(panel, shape) => {
                panel.fill(rows, buffers, values);
                shape
            }
            Engine::Sparse(panel, shape) => {
                panel.fill(rows, buffers, values);
                shape
            }
            Engine::Indicator(panel, Shape::Gaussian { .. }) => return panel.fill(rows, values),
            Engine::Indicator(panel, shape) => {
                panel.fill(rows, values);
                shape
            }
            Engine::Levels(panel, shape) => {
                panel.fill(rows, buffers, values);
                shape
            }
            Engine::Table(table, columns) => return table.fill(rows, columns, values),
            Engine::Blocks(gram, columns) => {
                buffers.wide.resize(rows.len() * columns.len(), 0.0);
                gram.block(rows, columns, &mut buffers.wide);
                for (out, row) in values
                    .chunks_mut(self.stride())
                    .zip(buffers.wide.chunks(columns.len()))
                {
                    for (out, &value) in out.iter_mut().zip(row) {
                        *out = T::of(value);
                    }
                    out[row.len()..].fill(T::ZERO);
                }
                return;
            }
        };
        match *shape {
            Shape::Linear => {}
            Shape::Polynomial {
                degree,
                gamma,
                coef0,
            } => self.isa.run(Polynomial {
                degree,
                gamma,
                coef0,
                values,
            }),
            Shape::Gaussian { gamma } => self.isa.run(Gaussian { gamma, values }),
        }
    }
}
