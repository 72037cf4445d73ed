//! Evaluates a model that has many more pairs of classes than support vectors, or than features.
//!
//! For a tile of rows, all their kernel values or features are computed first: the basis. Each pair is then a short sum
//! over the basis, which stays in registers until it has voted.

use rayon::prelude::*;

use super::{Contents, Multiclass, Part, Sides};
use crate::gram::{Features, Gram, PANEL_COLUMNS, Panel, Scratch};
use crate::numeric::{Aligned, Isa, Lanes, Routine};
use crate::parallel::share_out;
use crate::problem::Expansion;

/// Rows in a tile: enough registers to hide the latency of a sum.
pub(super) const TILE: usize = 32;
/// With a longer basis than this for each part, the parts' sums are the smaller thing to keep.
const MOST_BASIS_PER_PART: usize = 4;
/// Pairs are taken for so many classes against so many others at a time, whose basis then stays in the nearest caches.
const CLASSES_AT_ONCE: usize = 4;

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
            (Expansion::Features { columns, .. }, Some(_)) => {
                Some(columns.last().map_or(0, |j| j.saturating_add(1)))
            }
            _ => None,
        };
        let width = model
            .parts
            .iter()
            .try_fold(0, |most, part| Some(width_of(part)?.max(most)))?;
        let has_many_pairs = model.multiclass == Multiclass::OneVsOne && model.parts.len() > 1;
        let panels = || {
            let support: Vec<usize> = (0..width).collect();
            Basis::Kernel(
                support
                    .par_chunks(PANEL_COLUMNS)
                    .map(|columns| Panel::new(joint, columns))
                    .collect(),
            )
        };
        (has_many_pairs && width <= MOST_BASIS_PER_PART * model.parts.len()).then(|| Self {
            basis: joint.features().map_or_else(panels, Basis::Features),
            width,
        })
    }

    /// Each part's decision values at these rows.
    pub fn values(&self, parts: &[Part], rows: &[usize]) -> Vec<Vec<f64>> {
        let mut values = Vec::from_iter(parts.iter().map(|_| Vec::with_capacity(rows.len())));
        let schedule = Schedule::of(parts);
        for rows in rows.chunks(TILE * rayon::current_num_threads()) {
            let tiles = self.sweep::<false>(&schedule, rows, parts.len());
            values
                .par_iter_mut()
                .enumerate()
                .with_min_len(1024)
                .for_each(|(p, values)| {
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
        for (tile, rows) in self
            .sweep::<true>(&Schedule::of(parts), rows, classes)
            .iter()
            .zip(rows.chunks(TILE))
        {
            (0..rows.len())
                .for_each(|r| votes.extend(tile.chunks_exact(TILE).map(|of_class| of_class[r])));
        }
        votes
    }

    /// For each tile, `lines` times [`TILE`] numbers.
    fn sweep<const VOTES: bool>(
        &self,
        schedule: &[Schedule],
        rows: &[usize],
        lines: usize,
    ) -> Vec<Aligned<f64>> {
        let mut tiles: Vec<_> = rows
            .chunks(TILE)
            .map(|_| Aligned::zeros(lines * TILE))
            .collect();
        let buffers = || (Scratch::default(), Aligned::zeros(self.width * TILE));
        share_out(
            tiles.iter_mut().zip(rows.chunks(TILE)).collect(),
            buffers,
            |(scratch, basis), (out, rows)| {
                self.load(rows, scratch, basis);
                schedule.iter().for_each(|schedule| {
                    Isa::current().run(Sums::<VOTES> {
                        schedule,
                        basis,
                        out,
                    })
                });
            },
        );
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
            Basis::Features(Features {
                vectors, columns, ..
            }) => {
                basis.fill(0.0);
                for (r, &i) in rows.iter().enumerate() {
                    let entries = vectors
                        .row(i)
                        .entries()
                        .map(|(j, x)| (columns.map_or(j, |kept| kept[j] as usize), x));
                    entries
                        .filter(|&(j, _)| j < self.width)
                        .for_each(|(j, x)| basis[j * TILE + r] = x);
                }
            }
        }
    }
}

/// Some parts in the order in which they are summed, and their terms one after another. A large model is far from the
/// processor, and is read once for each tile.
#[derive(Default)]
struct Schedule {
    parts: Vec<Scheduled>,
    /// In the basis.
    places: Vec<u32>,
    factors: Vec<f64>,
}

struct Scheduled {
    number: usize,
    sides: [usize; 2],
    terms: usize,
    bias: f64,
    divisor: f64,
}

impl Schedule {
    fn of(parts: &[Part]) -> Vec<Self> {
        let sides = |part: &Part| match part.sides {
            Sides::Pair { negative, positive } => [negative, positive],
            _ => unreachable!("tiles are for pairs of classes"),
        };
        let mut order: Vec<([usize; 2], usize)> = parts.iter().map(sides).zip(0..).collect();
        order.par_sort_by_key(|(sides, _)| sides.map(|class| class / CLASSES_AT_ONCE));
        let of_some = |some: &[([usize; 2], usize)]| {
            let mut schedule = Self::default();
            for &(sides, number) in some {
                let Part {
                    function,
                    bias,
                    rule,
                    ..
                } = &parts[number];
                let (Expansion::Support {
                    rows: places,
                    coefficients: factors,
                }
                | Expansion::Features {
                    columns: places,
                    weights: factors,
                }) = function;
                let (terms, divisor) = (places.len(), rule.divisor());
                schedule.parts.push(Scheduled {
                    number,
                    sides,
                    terms,
                    bias: *bias,
                    divisor,
                });
                schedule
                    .places
                    .extend(places.iter().map(|&place| place as u32));
                schedule.factors.extend(factors);
            }
            schedule
        };
        order.par_chunks(4096).map(of_some).collect()
    }
}

/// Puts each part's values in its own line of `out`, or adds its votes to the lines of its classes.
struct Sums<'a, const VOTES: bool> {
    schedule: &'a Schedule,
    basis: &'a [f64],
    out: &'a mut [f64],
}

impl<const VOTES: bool> Routine<f64> for Sums<'_, VOTES> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<f64>>(self) {
        let (zero, one, basis) = (
            V::splat(0.0),
            V::splat(1.0),
            self.basis.as_chunks::<TILE>().0,
        );
        let (
            Schedule {
                parts,
                places,
                factors,
            },
            out,
        ) = (self.schedule, self.out.as_chunks_mut::<TILE>().0);
        let mut first = 0;
        for part in parts {
            // No register has fewer than two lanes.
            let mut sums = [zero; TILE / 2];
            let sums = &mut sums[..TILE / V::COUNT];
            for (&place, &factor) in places[first..][..part.terms].iter().zip(&factors[first..]) {
                let (line, factor) = (&basis[place as usize], V::splat(factor));
                for (v, sum) in sums.iter_mut().enumerate() {
                    *sum = V::load(&line[v * V::COUNT..]).mul_add(factor, *sum);
                }
            }
            first += part.terms;
            for (v, sum) in sums.iter().enumerate() {
                let (at, value, [negative, positive]) =
                    (v * V::COUNT, sum.add(V::splat(part.bias)), part.sides);
                if VOTES {
                    let against = value.mul_add(zero, zero.if_above(value, one, zero));
                    V::load(&out[negative][at..])
                        .add(against)
                        .store(&mut out[negative][at..]);
                    V::load(&out[positive][at..])
                        .add(one.sub(against))
                        .store(&mut out[positive][at..]);
                } else {
                    value
                        .div(V::splat(part.divisor))
                        .store(&mut out[part.number][at..]);
                }
            }
        }
    }
}
