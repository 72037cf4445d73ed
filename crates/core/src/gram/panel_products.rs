//! K times some vectors through panels, with the bounds on their errors.
//!
//! Where a sample is among both the rows and the columns, a value above the diagonal serves for its mirror image too
//! (Lemma 20 of docs/proofs.md).

use std::ops::Range;

use rayon::prelude::*;

use super::panel::{PANEL_COLUMNS, Panel, RowError, Scratch};
use super::{Gram, Shape, VectorGram};
use crate::error::Result;
use crate::numeric::{Aligned, Ball, BallSum, ColumnDots, Isa, RowDots, Sum, TINY, roundings};
use crate::parallel::try_share_out;
use crate::stop::Stop;

const ROWS_PER_TASK: usize = 192;
/// Up to this many samples in common, panels are half as wide. The squares on the diagonal are computed whole.
const FEW_IN_COMMON: usize = 4 * PANEL_COLUMNS;

/// One entry of a product on its way.
#[derive(Clone, Copy, Default)]
pub(super) struct Total {
    pub value: Sum,
    pub magnitude: f64,
    pub error: f64,
}

/// Each row's totals side by side, without their errors. A row's digits do not depend on the other rows.
pub(super) fn plain(
    stop: &Stop,
    gram: &dyn Gram,
    rows: &[usize],
    columns: &[usize],
    vectors: &[&[f64]],
) -> Result<Vec<Total>> {
    let pass = Pass {
        gram,
        tuned: None,
        rows,
        columns,
        vectors,
        common: 0,
    };
    pass.totals(stop)
}

/// Each row's totals side by side.
pub(super) fn with_errors(
    stop: &Stop,
    gram: &VectorGram,
    rows: &[usize],
    columns: &[usize],
    vectors: &[&[f64]],
) -> Result<Vec<Total>> {
    let pass = Pass {
        gram,
        tuned: Some(gram),
        rows,
        columns,
        vectors,
        common: 0,
    };
    if rows.len().min(columns.len()) <= PANEL_COLUMNS / 2 {
        return pass.totals(stop);
    }
    // A sample may be named twice on either side, and then only one of its places has a partner.
    let mut as_row = vec![None; gram.len()];
    for (place, &i) in rows.iter().enumerate() {
        as_row[i] = Some(place as u32);
    }
    let (mut row_order, mut column_order, mut lone_columns) = (Vec::new(), Vec::new(), Vec::new());
    let mut has_partner = vec![false; rows.len()];
    for (place, &j) in columns.iter().enumerate() {
        match as_row[j].take() {
            Some(row) => {
                has_partner[row as usize] = true;
                row_order.push(row as usize);
                column_order.push(place);
            }
            None => lone_columns.push(place),
        }
    }
    let common = row_order.len();
    row_order.extend((0..rows.len()).filter(|&place| !has_partner[place]));
    column_order.extend(lone_columns);
    let ordered: Vec<Vec<f64>> = vectors
        .iter()
        .map(|vector| picked(vector, &column_order))
        .collect();
    let found = Pass {
        rows: &picked(rows, &row_order),
        columns: &picked(columns, &column_order),
        vectors: &ordered.iter().map(Vec::as_slice).collect::<Vec<_>>(),
        common,
        ..pass
    }
    .totals(stop)?;
    let mut totals = vec![Total::default(); found.len()];
    for (place, found) in row_order.into_iter().zip(found.chunks(vectors.len())) {
        totals[place * vectors.len()..][..vectors.len()].copy_from_slice(found);
    }
    Ok(totals)
}

fn picked<T: Copy>(items: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| items[place]).collect()
}

struct Pass<'a> {
    gram: &'a dyn Gram,
    /// `gram` itself, where its errors are wanted.
    tuned: Option<&'a VectorGram>,
    rows: &'a [usize],
    columns: &'a [usize],
    vectors: &'a [&'a [f64]],
    /// So many rows and columns, from the first, are the same samples.
    common: usize,
}

/// A panel with its part of each vector.
struct Part<'a> {
    places: Range<usize>,
    panel: Panel<'a, f64>,
    /// c and |c|, and sum_j s_j |c_j|.
    vectors: Vec<([Aligned<f64>; 2], f64)>,
}

/// What some rows add to the totals of a panel's columns, for one vector.
struct Mirrored {
    sums: Vec<f64>,
    magnitudes: Vec<f64>,
    /// Column j's error is at most `relative` times its magnitude, and `absolute` s_j.
    error: RowError,
}

impl<'a> Pass<'a> {
    fn totals(&self, stop: &Stop) -> Result<Vec<Total>> {
        let width = match self.common {
            1..=FEW_IN_COMMON => PANEL_COLUMNS / 2,
            _ => PANEL_COLUMNS,
        };
        self.tuned.inspect(|gram| gram.prepare_for_proofs());
        let mut totals = vec![Total::default(); self.rows.len() * self.vectors.len()];
        let starts: Vec<usize> = (0..self.columns.len()).step_by(width).collect();
        // A panel for each thread at a time, so that they share the packing too.
        for starts in starts.chunks(rayon::current_num_threads()) {
            let part = |&start: &usize| self.part(start..self.columns.len().min(start + width));
            for part in starts.par_iter().map(part).collect::<Vec<_>>() {
                self.add_part(stop, &part, &mut totals)?;
            }
        }
        Ok(totals)
    }

    fn part(&self, places: Range<usize>) -> Part<'a> {
        let columns = &self.columns[places.clone()];
        let panel = match self.tuned {
            Some(gram) => Panel::for_proofs(gram, columns, Isa::current()),
            None => Panel::new(self.gram, columns),
        };
        let pad = |vector: &&[f64]| {
            let vector = &vector[places.clone()];
            let mut padded = [(); 2].map(|()| Aligned::zeros(panel.stride()));
            for (k, &c) in vector.iter().enumerate() {
                (padded[0][k], padded[1][k]) = (c, c.abs());
            }
            let size = self.tuned.map_or(0.0, |gram| {
                let sizes = gram.sizes();
                let terms = columns
                    .iter()
                    .zip(vector)
                    .map(|(&j, c)| Ball::exact(sizes[j]) * c.abs());
                BallSum::of(terms).upper()
            });
            (padded, size)
        };
        let vectors = self.vectors.iter().map(pad).collect();
        Part {
            places,
            panel,
            vectors,
        }
    }

    /// The common rows after the panel's own are left out. They give their values when they are columns themselves.
    fn add_part(&self, stop: &Stop, part: &Part, totals: &mut [Total]) -> Result<()> {
        let count = self.vectors.len();
        let own = part.places.start.min(self.common)..part.places.end.min(self.common);
        let above = if own.is_empty() { 0 } else { own.start };
        let mut mirrored: Vec<Vec<Mirrored>> = Vec::new();
        mirrored.resize_with(above.div_ceil(ROWS_PER_TASK), Vec::new);
        let (leading, trailing) = totals.split_at_mut(self.common * count);
        let (of_above, of_own) = leading[..own.end * count].split_at_mut(above * count);
        let mut homes = mirrored.iter_mut();
        let mut tasks = Vec::new();
        for (first, totals) in [(0, of_above), (above, of_own), (self.common, trailing)] {
            let chunks = totals.chunks_mut(ROWS_PER_TASK * count);
            for (first, totals) in (first..).step_by(ROWS_PER_TASK).zip(chunks) {
                tasks.push((first, totals, homes.next()));
            }
        }
        try_share_out(tasks, Scratch::default, |scratch, (first, totals, home)| {
            let found = self.add_rows(part, first, totals, home.is_some(), scratch);
            if let Some(home) = home {
                *home = found;
            }
            stop.check()
        })?;
        let Some(sizes) = self.tuned.filter(|_| above > 0).map(VectorGram::sizes) else {
            return Ok(());
        };
        let columns = totals[own.start * count..own.end * count].par_chunks_mut(count);
        columns
            .enumerate()
            .with_min_len(64)
            .for_each(|(k, totals)| {
                let size = sizes[self.columns[own.start + k]];
                for of_task in &mirrored {
                    for (total, found) in totals.iter_mut().zip(of_task) {
                        total.value.add(found.sums[k]);
                        total.magnitude += found.magnitudes[k];
                        total.error += found.error.relative * found.magnitudes[k]
                            + found.error.absolute * size;
                    }
                }
            });
        Ok(())
    }

    /// Adds the panel to the totals of some rows from `first` on. With `mirrors`, returns what they add to its columns'.
    fn add_rows(
        &self,
        part: &Part,
        first: usize,
        totals: &mut [Total],
        mirrors: bool,
        scratch: &mut Scratch<f64>,
    ) -> Vec<Mirrored> {
        let (isa, count, stride) = (Isa::current(), self.vectors.len(), part.panel.stride());
        let rows = &self.rows[first..][..totals.len() / count];
        let shape = self.gram.as_vector_gram().map(|gram| gram.shape);
        let is_signed = !matches!(shape, Some(Shape::Gaussian { .. }));
        let of_sum = roundings(RowDots::<f64>::rounding_count(isa, stride));
        let mut dots = [[0.0; 2]; ROWS_PER_TASK];
        let mut mirrored = Vec::new();
        mirrored.resize_with(if mirrors { count } else { 0 }, || Mirrored {
            sums: vec![0.0; stride],
            magnitudes: vec![0.0; stride],
            error: RowError::default(),
        });
        let mut additions = 0;
        let mut add = |start: usize, block: &[f64], errors: &[RowError]| {
            let out = &mut dots[..block.len() / stride];
            for (v, ([vector, sizes], size)) in part.vectors.iter().enumerate() {
                isa.run(RowDots {
                    block,
                    is_signed,
                    vector: [vector, sizes],
                    out,
                });
                for (row, &[value, magnitude]) in out.iter().enumerate() {
                    let total = &mut totals[(start + row) * count + v];
                    total.value.add(value);
                    total.magnitude += magnitude;
                    total.error += errors.get(row).map_or(0.0, |error| {
                        (error.relative + of_sum) * magnitude + error.absolute * size
                    });
                }
            }
            for (
                Mirrored {
                    sums,
                    magnitudes,
                    error,
                },
                vector,
            ) in mirrored.iter_mut().zip(self.vectors)
            {
                let factors = &vector[first + start..][..out.len()];
                isa.run(ColumnDots {
                    block,
                    is_signed,
                    factors,
                    sums,
                    magnitudes,
                });
                for (of_row, c) in errors.iter().zip(factors) {
                    error.relative = error.relative.max(of_row.relative);
                    // The floor keeps this product from losing anything to underflow, before a size magnifies it.
                    error.absolute += of_row.absolute * c.abs() + TINY;
                }
            }
            additions += ColumnDots::additions(out.len());
        };
        match self.tuned {
            Some(gram) => part.panel.sweep_with_errors(gram, rows, scratch, add),
            None => part
                .panel
                .sweep(rows, scratch, |start, block| add(start, block, &[])),
        }
        for found in &mut mirrored {
            found.error.relative += roundings(ColumnDots::GROUP + 1 + additions);
        }
        mirrored
    }
}
