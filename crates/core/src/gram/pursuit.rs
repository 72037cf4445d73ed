//! Pivoted Cholesky for one vector: the few rows whose span comes nearest to w = sum c_i phi(x_i).
//!
//! With R = K - L L', what the pivots so far leave of w has the products R c with the rows. Taking row j as a pivot
//! shortens its squared length by (R c)_j^2 / R_jj. Each step takes the best row, as orthogonal least squares does (Chen,
//! Billings and Luo 1989), but with the mean of R's diagonal added to R_jj. Else it would favour rows that nearly
//! repeat a pivot, whose coefficients are huge.

use rayon::prelude::*;

use super::{Gram, PANEL_COLUMNS, Panel, Scratch};
use crate::numeric::{Aligned, Combine, Isa};

/// A row with less than this share of its K_jj unexplained is in the span, as far as rounding can tell.
const IN_THE_SPAN: f64 = 1e-12;

/// A row that joins the span.
pub struct Pivot {
    pub row: usize,
    /// Its row of L, left of the diagonal.
    pub features: Vec<f64>,
    /// Its distance from the span, which is its diagonal entry of L.
    pub distance: f64,
    /// w's coordinate along the new direction.
    pub weight: f64,
}

pub struct Pursuit<'a> {
    tiles: Vec<Tile<'a>>,
}

/// A panel's worth of the rows.
struct Tile<'a> {
    rows: &'a [usize],
    panel: Panel<'a, f64>,
    scratch: Scratch<f64>,
    /// Of L.
    columns: Vec<Aligned<f64>>,
    /// R_jj, and the value up to which it is rounding.
    unexplained: Vec<(f64, f64)>,
    /// (R c)_j
    pull: Vec<f64>,
}

impl<'a> Pursuit<'a> {
    /// Among `rows`, whose products with w are `products`. `diagonal` is that of all of K.
    pub fn new(gram: &'a dyn Gram, diagonal: &[f64], rows: &'a [usize], products: &[f64]) -> Self {
        let tile = |(rows, products): (&'a [usize], &[f64])| Tile {
            rows,
            panel: Panel::new(gram, rows),
            scratch: Scratch::default(),
            columns: Vec::new(),
            unexplained: Vec::from_iter(
                rows.iter()
                    .map(|&i| (diagonal[i], IN_THE_SPAN * diagonal[i].abs())),
            ),
            pull: products.to_vec(),
        };
        let parts = rows.chunks(PANEL_COLUMNS);
        Self {
            tiles: parts
                .zip(products.chunks(PANEL_COLUMNS))
                .map(tile)
                .collect(),
        }
    }

    /// Goes on from earlier pivots, on which the rows have these `features` and w has these `weights`.
    pub fn after(mut self, features: &[Vec<f64>], weights: &[f64]) -> Self {
        let parts = features.par_chunks(PANEL_COLUMNS);
        (self.tiles.par_iter_mut().zip(parts)).for_each(|(tile, features)| {
            for (k, &weight) in weights.iter().enumerate() {
                let mut column = Aligned::zeros(tile.panel.stride());
                for (entry, row) in column.iter_mut().zip(features) {
                    *entry = row[k];
                }
                tile.push(column, weight);
            }
        });
        self
    }

    /// Takes the next pivot, unless no row would bring the span nearer to w.
    pub fn step(&mut self) -> Option<Pivot> {
        let (total, count) = self.tiles.iter().fold((0.0, 0), |(total, count), tile| {
            let left = tile.unexplained.iter().map(|&(left, _)| left.max(0.0));
            (total + left.sum::<f64>(), count + tile.rows.len())
        });
        let mean = total / count as f64;
        let mut best = (0.0, None);
        for tile in &self.tiles {
            for (j, (&(left, noise), pull)) in tile.unexplained.iter().zip(&tile.pull).enumerate() {
                let gain = pull * pull / (left + mean);
                if gain > best.0 && left > noise {
                    best = (gain, Some((tile, j)));
                }
            }
        }
        let (tile, j) = best.1?;
        let distance = tile.unexplained[j].0.sqrt();
        let pivot = Pivot {
            row: tile.rows[j],
            features: tile.columns.iter().map(|column| column[j]).collect(),
            distance,
            weight: tile.pull[j] / distance,
        };
        let factors: Vec<f64> = pivot.features.iter().map(|l| -l).collect();
        // Few columns are not worth another thread.
        let tiles_per_task = if factors.len() < 512 { usize::MAX } else { 1 };
        (self.tiles.par_iter_mut().with_min_len(tiles_per_task))
            .for_each(|tile| tile.eliminate(&pivot, &factors));
        Some(pivot)
    }
}

impl Tile<'_> {
    fn eliminate(&mut self, pivot: &Pivot, factors: &[f64]) {
        let mut column = Aligned::zeros(self.panel.stride());
        self.panel
            .sweep(&[pivot.row], &mut self.scratch, |_, values| {
                column.copy_from_slice(values)
            });
        let earlier: Vec<&[f64]> = self.columns.iter().map(|column| &column[..]).collect();
        Isa::current().run(Combine {
            rows: &earlier,
            factors,
            sums: &mut column,
        });
        let scale = 1.0 / pivot.distance;
        column.iter_mut().for_each(|entry| *entry *= scale);
        self.push(column, pivot.weight);
    }

    fn push(&mut self, column: Aligned<f64>, weight: f64) {
        for ((l, (left, _)), pull) in column.iter().zip(&mut self.unexplained).zip(&mut self.pull) {
            *left -= l * l;
            *pull -= l * weight;
        }
        self.columns.push(column);
    }
}
