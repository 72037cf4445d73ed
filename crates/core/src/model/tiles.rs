//! Evaluates a model that has many more pairs of classes than support vectors, or than features.
//!
//! For a tile of rows, all their kernel values or features are computed first: the basis. Each pair is then a short sum
//! over the basis, which stays in registers until it has voted.

use rayon::prelude::*;

use super::{Contents, Multiclass, Part, Sides};
use crate::gram::{Features, Gram, PANEL_COLUMNS, Panel, Scratch};
use crate::numeric::{Aligned, Isa, Lanes, Routine, prefetch};
use crate::parallel::share_out;
use crate::problem::Expansion;

/// Rows in a tile: enough registers to hide the latency of a sum.
pub(super) const TILE: usize = 32;
/// With a longer basis than this for each part, the parts' sums are the smaller thing to keep.
const MOST_BASIS_PER_PART: usize = 4;
const PARTS_AHEAD: usize = 6;

pub(super) struct Tiles<'a> {
    basis: Basis<'a>,
    width: usize,
}

enum Basis<'a> {
    Kernel(Vec<Panel<'a, f64>>),
    Features(Features<'a>),
}

impl<'a> Tiles<'a> {
    /// For a model that this way suits. `joint` starts with its support vectors.
    pub fn of(model: &Contents, joint: &'a dyn Gram) -> Option<Self> {
        let width_of = |part: &Part| match (&part.function, joint.features()) {
            (Expansion::Support { .. }, None) => Some(model.support.len()),
            (Expansion::Features { columns, .. }, Some(_)) => Some(columns.last().map_or(0, |j| j.saturating_add(1))),
            _ => None,
        };
        let width = model.parts.iter().try_fold(0, |most, part| Some(width_of(part)?.max(most)))?;
        let has_many_pairs = model.multiclass == Multiclass::OneVsOne && model.parts.len() > 1;
        let panels = || {
            let support: Vec<usize> = (0..width).collect();
            Basis::Kernel(support.par_chunks(PANEL_COLUMNS).map(|columns| Panel::new(joint, columns)).collect())
        };
        (has_many_pairs && width <= MOST_BASIS_PER_PART * model.parts.len())
            .then(|| Self { basis: joint.features().map_or_else(panels, Basis::Features), width })
    }

    /// Each part's decision values at these rows.
    pub fn values(&self, parts: &[Part], rows: &[usize]) -> Vec<Vec<f64>> {
        let mut values = Vec::from_iter(parts.iter().map(|_| Vec::with_capacity(rows.len())));
        for rows in rows.chunks(TILE * rayon::current_num_threads()) {
            let tiles = self.sweep::<false>(parts, rows, parts.len());
            values.par_iter_mut().enumerate().with_min_len(1024).for_each(|(p, values)| {
                for (tile, rows) in tiles.iter().zip(rows.chunks(TILE)) {
                    values.extend_from_slice(&tile[p * TILE..][..rows.len()]);
                }
            });
        }
        values
    }

    /// Each class's votes, row after row. A row has a NaN if one of its values is not finite.
    pub fn votes(&self, parts: &[Part], rows: &[usize], classes: usize) -> Vec<f64> {
        let mut votes = Vec::with_capacity(rows.len() * classes);
        for (tile, rows) in self.sweep::<true>(parts, rows, classes).iter().zip(rows.chunks(TILE)) {
            (0..rows.len()).for_each(|r| votes.extend(tile.chunks_exact(TILE).map(|of_class| of_class[r])));
        }
        votes
    }

    /// For each tile, `lines` times [`TILE`] numbers.
    fn sweep<const VOTES: bool>(&self, parts: &[Part], rows: &[usize], lines: usize) -> Vec<Aligned<f64>> {
        let mut tiles: Vec<_> = rows.chunks(TILE).map(|_| Aligned::zeros(lines * TILE)).collect();
        let buffers = || (Scratch::default(), Aligned::zeros(self.width * TILE));
        share_out(tiles.iter_mut().zip(rows.chunks(TILE)).collect(), buffers, |(scratch, basis), (out, rows)| {
            self.load(rows, scratch, basis);
            Isa::current().run(Sums::<VOTES> { parts, basis, out });
        });
        tiles
    }

    fn load(&self, rows: &[usize], scratch: &mut Scratch<f64>, basis: &mut [f64]) {
        match &self.basis {
            Basis::Kernel(panels) => {
                for (panel, basis) in panels.iter().zip(basis.chunks_mut(PANEL_COLUMNS * TILE)) {
                    panel.sweep(rows, scratch, |first, block| {
                        let (stride, count) = (panel.stride(), block.len() / panel.stride());
                        for (j, line) in basis.chunks_exact_mut(TILE).enumerate() {
                            line[first..first + count]
                                .iter_mut()
                                .zip(0..)
                                .for_each(|(k, r)| *k = block[r * stride + j]);
                        }
                    });
                }
            }
            Basis::Features(Features { vectors, columns, .. }) => {
                basis.fill(0.0);
                for (r, &i) in rows.iter().enumerate() {
                    let entries =
                        vectors.row(i).entries().map(|(j, x)| (columns.map_or(j, |kept| kept[j] as usize), x));
                    entries.filter(|&(j, _)| j < self.width).for_each(|(j, x)| basis[j * TILE + r] = x);
                }
            }
        }
    }
}

/// A part's places in the basis, and its factors on them.
#[inline(always)]
fn terms(part: &Part) -> (&[usize], &[f64]) {
    match &part.function {
        Expansion::Support { rows, coefficients } => (rows, coefficients),
        Expansion::Features { columns, weights } => (columns, weights),
    }
}

/// Puts each part's values in its own line of `out`, or adds its votes to the lines of its classes.
struct Sums<'a, const VOTES: bool> {
    parts: &'a [Part],
    basis: &'a [f64],
    out: &'a mut [f64],
}

impl<const VOTES: bool> Routine<f64> for Sums<'_, VOTES> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<f64>>(self) {
        let (zero, one, basis) = (V::splat(0.0), V::splat(1.0), self.basis.as_chunks::<TILE>().0);
        let out = self.out.as_chunks_mut::<TILE>().0;
        for (p, part) in self.parts.iter().enumerate() {
            // A large model is far from the processor, with each part's terms in a place of their own.
            if let Some(later) = self.parts.get(p + PARTS_AHEAD..=p + 2 * PARTS_AHEAD) {
                prefetch(terms(&later[0]).0);
                prefetch(terms(&later[0]).1);
                prefetch(&later[PARTS_AHEAD..]);
            }
            let (places, factors) = terms(part);
            // No register has fewer than two lanes.
            let mut sums = [zero; TILE / 2];
            let sums = &mut sums[..TILE / V::COUNT];
            for (&place, &factor) in places.iter().zip(factors) {
                let (line, factor) = (&basis[place], V::splat(factor));
                for (v, sum) in sums.iter_mut().enumerate() {
                    *sum = V::load(&line[v * V::COUNT..]).mul_add(factor, *sum);
                }
            }
            for (v, sum) in sums.iter().enumerate() {
                let (at, value) = (v * V::COUNT, sum.add(V::splat(part.bias)));
                match part.sides {
                    Sides::Pair { negative, positive } if VOTES => {
                        let against = value.mul_add(zero, zero.if_above(value, one, zero));
                        V::load(&out[negative][at..]).add(against).store(&mut out[negative][at..]);
                        V::load(&out[positive][at..]).add(one.sub(against)).store(&mut out[positive][at..]);
                    }
                    _ => value.div(V::splat(part.reading.divisor())).store(&mut out[p][at..]),
                }
            }
        }
    }
}
