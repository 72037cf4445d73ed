//! The normalised affinity D^(-1/2) A D^(-1/2), as an operator.

use rayon::prelude::*;

use crate::data::memory;
use crate::error::{Result, refuse};
use crate::gram::{Definiteness, Gram, fits_dense, psd};
use crate::stop::Stop;
use crate::vectors::dot;

const TILE: usize = 96;
/// Against entries that reach 1, these change nothing, and subnormal numbers are many times slower.
const NEGLIGIBLE: f64 = 1e-18;

pub(super) struct Affinity<'a> {
    gram: &'a dyn Gram,
    all: Vec<usize>,
    /// 1 / sqrt(D_ii), and 0 for a sample with no affinity to any other.
    factors: Vec<f64>,
    negative_entries: usize,
    /// The rows of D^(-1) A, tile by tile, where they fit. Single precision halves the memory traffic, which is
    /// what a product costs; each row sums to 1, so none of them underflows.
    kept: Vec<Vec<f32>>,
}

/// Some rows of D^(-1) A, with their entries of D and their count of negative values in K.
struct Tile {
    rows: Vec<f32>,
    degrees: Vec<f64>,
    negative_entries: usize,
}

fn tile(gram: &dyn Gram, rows: &[usize], all: &[usize], block: &mut Vec<f64>) -> Tile {
    block.resize(rows.len() * all.len(), 0.0);
    gram.block(rows, all, block);
    let mut tile = Tile {
        rows: Vec::with_capacity(block.len()),
        degrees: Vec::new(),
        negative_entries: 0,
    };
    for (&i, row) in rows.iter().zip(block.chunks_mut(all.len())) {
        row[i] = 0.0;
        tile.negative_entries += row.iter().filter(|&&value| value < 0.0).count();
        let (chunks, rest) = row.as_chunks::<8>();
        let add =
            |sums: [f64; 8], chunk: &[f64; 8]| std::array::from_fn(|k| sums[k] + chunk[k].max(0.0));
        let degree: f64 = chunks
            .iter()
            .fold([0.0; 8], add)
            .iter()
            .chain(rest)
            .map(|value| value.max(0.0))
            .sum();
        let inverse = if degree >= f64::MIN_POSITIVE {
            degree.recip()
        } else {
            0.0
        };
        let least = NEGLIGIBLE * degree;
        tile.rows.extend(
            row.iter()
                .map(|&value| (if value > least { value } else { 0.0 } * inverse) as f32),
        );
        tile.degrees.push(degree);
    }
    tile
}

impl<'a> Affinity<'a> {
    /// Memory is left for `basis_size` vectors and their images.
    pub fn of(gram: &'a dyn Gram, basis_size: usize) -> Result<Self> {
        if gram.definiteness() == Definiteness::Unproven {
            psd::refuse_asymmetry(gram)?;
        }
        let all: Vec<usize> = (0..gram.len()).collect();
        // Each thread holds a tile in f64 and in f32.
        let row_bytes = 12 * TILE * rayon::current_num_threads() + 24 * basis_size;
        let working_bytes = row_bytes as f64 * all.len() as f64;
        memory::require(working_bytes, "spectral clustering")?;
        let entries = (all.len() as f64).powi(2);
        let fits = fits_dense(entries / 2.0) && memory::has_room(4.0 * entries + working_bytes);
        let stop = Stop::current();
        let tiles = all.par_chunks(TILE).map_init(Vec::new, |block, rows| {
            stop.check()?;
            let mut tile = tile(gram, rows, &all, block);
            if !fits {
                tile.rows = Vec::new();
            }
            Ok(tile)
        });
        let tiles: Vec<Tile> = tiles.collect::<Result<_>>()?;
        let degrees = || tiles.iter().flat_map(|tile| &tile.degrees);
        if degrees().any(|degree| !degree.is_finite()) {
            refuse!("a sample's affinities overflow in their sum; normalize the kernel");
        }
        let factor = |&degree: &f64| {
            if degree >= f64::MIN_POSITIVE {
                degree.sqrt().recip()
            } else {
                0.0
            }
        };
        let factors: Vec<f64> = degrees().map(factor).collect();
        if factors.len() > 1 && factors.iter().all(|&factor| factor == 0.0) {
            refuse!(
                "no two samples have a kernel value above 0; choose a wider kernel, or scale the data"
            );
        }
        let negative_entries = tiles.iter().map(|tile| tile.negative_entries).sum();
        let mut kept = Vec::new();
        if fits {
            kept.extend(tiles.into_iter().map(|tile| tile.rows));
        }
        Ok(Self {
            gram,
            all,
            factors,
            negative_entries,
            kept,
        })
    }

    pub fn is_isolated(&self, i: usize) -> bool {
        self.factors[i] == 0.0
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let isolated = self.all.iter().filter(|&&i| self.is_isolated(i)).count();
        if self.negative_entries > 0 {
            let share = 100.0 * self.negative_entries as f64 / (self.all.len() as f64).powi(2);
            notes.push(format!(
                "Negative kernel values ({share:.1}% of all) count as no affinity."
            ));
        }
        if isolated > 0 {
            notes.push(format!(
                "Samples with no affinity to any other, whose cluster is arbitrary: {isolated}."
            ));
        }
        notes
    }

    /// The product with each vector of `block`, as D^(1/2) (D^(-1) A) D^(-1/2).
    pub fn times(&self, block: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let scaled = |vector: &Vec<f64>| {
            vector
                .iter()
                .zip(&self.factors)
                .map(|(v, factor)| v * factor)
                .collect()
        };
        let scaled: Vec<Vec<f64>> = block.iter().map(scaled).collect();
        let products = |rows: &[f32]| -> Vec<f64> {
            let mut wide = vec![0.0; self.all.len()];
            let mut products = Vec::new();
            for row in rows.chunks(self.all.len()) {
                for (wide, &entry) in wide.iter_mut().zip(row) {
                    *wide = entry.into();
                }
                products.extend(scaled.iter().map(|vector| dot(&wide, vector)));
            }
            products
        };
        let stop = Stop::current();
        let tiles = self.all.par_chunks(TILE).enumerate();
        let tiles = tiles.map_init(Vec::new, |scratch, (k, rows)| {
            stop.check()?;
            Ok(match self.kept.get(k) {
                Some(kept) => products(kept),
                None => products(&tile(self.gram, rows, &self.all, scratch).rows),
            })
        });
        let by_row = tiles.collect::<Result<Vec<_>>>()?.concat();
        let entry = |i: usize, k: usize| {
            if self.is_isolated(i) {
                0.0
            } else {
                by_row[i * block.len() + k] / self.factors[i]
            }
        };
        let product = |k: usize| self.all.iter().map(|&i| entry(i, k)).collect();
        Ok((0..block.len()).map(product).collect())
    }
}
