//! K among the members of one active set: computed by the tuned path, and kept where that pays.
//!
//! The columns are cut into stripes. Each has its packed panel and its own part of the kept rows,
//! so that threads share nothing, and a row that is not kept never leaves the nearest cache.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::arena::Arena;
use super::cache::{Cache, Place};
use crate::error::Result;
use crate::gram::{Gram, PANEL_COLUMNS, Panel, Scratch, VectorGram};
use crate::numeric::{Aligned, Combine, Isa, Real, padded};
use crate::parallel::{share_out, try_share_out};
use crate::stop::Stop;

/// Sums in `T` are moved to f64 after this many rows, to keep their rounding near that of one value.
const ROWS_PER_SUM: usize = 240;
const COSTLY_FEATURES: usize = 40;
const FEW_ROWS: usize = 100;

/// Whether a kernel value costs more to compute again than to fetch from memory.
pub(in crate::solver) fn is_costly<T: Real>(gram: &dyn Gram) -> bool {
    if gram.as_table().is_some() {
        return false;
    }
    let is_wide = |gram: &VectorGram| gram.parts().0.values().len() >= COSTLY_FEATURES * gram.len();
    gram.as_vector_gram().is_none_or(is_wide) && !is_counted::<T>(gram)
}

/// Whether a kernel value comes from counts of shared features, which even a row that serves often cannot beat.
fn is_counted<T: Real>(gram: &dyn Gram) -> bool {
    gram.as_vector_gram()
        .is_some_and(VectorGram::is_counted::<T>)
}

pub(in crate::solver) struct Matrix<'a, T> {
    gram: &'a dyn Gram,
    /// Each member's row of `gram`.
    rows: Vec<usize>,
    /// Of a stripe.
    width: usize,
    panels: Vec<OnceLock<Panel<'a, T>>>,
    cache: Cache,
    /// Stripe after stripe, each with `width` values for every slot of the cache.
    kept: Arena,
    /// For the kept rows of this active set and the active sets below it.
    bytes: usize,
    pub evaluations: u64,
}

/// One thread's share of a pass.
struct Stripe<'s, 'a, T> {
    gram: &'a dyn Gram,
    rows: &'s [usize],
    panel: &'s OnceLock<Panel<'a, T>>,
    kept: &'s mut [T],
}

impl<'s, 'a, T: Real> Stripe<'s, 'a, T> {
    fn panel(&self) -> &'s Panel<'a, T> {
        self.panel.get_or_init(|| Panel::new(self.gram, self.rows))
    }
}

/// Stripes of nearly one width, so that threads finish together. A short active set has narrower ones, so that there are
/// some for many threads. Their number changes digits, so it cannot follow the thread count.
fn stripe_width(len: usize) -> usize {
    let fewest = (len / 256).min(8);
    len.div_ceil(
        len.div_ceil(PANEL_COLUMNS)
            .max(fewest)
            .next_multiple_of(2)
            .max(1),
    )
    .next_multiple_of(64)
}

impl<'a, T: Real> Matrix<'a, T> {
    pub fn new(gram: &'a dyn Gram, rows: Vec<usize>, bytes: usize, keeps_rows: bool) -> Self {
        gram.as_vector_gram().inspect(|gram| gram.prepare::<T>());
        let width = stripe_width(rows.len());
        let row_len = rows.len().next_multiple_of(width);
        // A quarter is left for the active sets below.
        let wanted = if keeps_rows {
            rows.len().min(bytes / 4 * 3 / (row_len * size_of::<T>()))
        } else {
            0
        };
        let kept = Arena::reserve(wanted * row_len * size_of::<T>());
        let cache = Cache::new(rows.len(), kept.values::<T>().len() / row_len);
        let panels = rows.chunks(width).map(|_| OnceLock::new()).collect();
        Self {
            gram,
            rows,
            width,
            panels,
            cache,
            kept,
            bytes,
            evaluations: 0,
        }
    }

    /// Whether rows that serve again and again are worth keeping.
    pub fn may_keep_rows(&self) -> bool {
        !is_counted::<T>(self.gram)
    }

    pub fn keeps_rows(&self) -> bool {
        self.cache.capacity() > 0
    }

    fn stripes(&mut self) -> Vec<Stripe<'_, 'a, T>> {
        let mut kept = self
            .kept
            .values_mut()
            .chunks_mut((self.cache.capacity() * self.width).max(1));
        let stripe = |(rows, panel)| Stripe {
            gram: self.gram,
            rows,
            panel,
            kept: kept.next().unwrap_or_default(),
        };
        self.rows
            .chunks(self.width)
            .zip(&self.panels)
            .map(stripe)
            .collect()
    }

    /// K among some of the members, which starts with the rows that are kept here.
    pub fn subset(&self, members: &[usize], keeps_rows: bool) -> Self {
        let rows = members.iter().map(|&m| self.rows[m]).collect();

        let mut subset = Self::new(self.gram, rows, self.bytes_below(), keeps_rows);
        let mut known: Vec<_> = members
            .iter()
            .enumerate()
            .filter_map(|(k, &m)| Some((self.cache.slot(m)?, k)))
            .collect();
        // In the order of their slots, the rows are read as they lie in memory.
        known.sort_unstable();
        let (slots, places): (Vec<usize>, Vec<usize>) =
            known.into_iter().take(subset.cache.capacity()).unzip();
        subset.cache.request(&places);
        let width = subset.width;
        let stripes = subset
            .stripes()
            .into_iter()
            .zip(members.chunks(width))
            .collect();
        share_out(
            stripes,
            || (),
            |(), (stripe, members)| {
                let places = self.places(members);
                for (&slot, out) in slots.iter().zip(stripe.kept.chunks_mut(width)) {
                    self.gather(slot, &places, out);
                }
            },
        );
        subset
    }

    /// Whether a subset's rows are worth holding on to, and fit beside all that this matrix may yet keep.
    pub fn can_hold(&self, subset: &Self) -> bool {
        let most = |matrix: &Self| matrix.bytes_of(matrix.cache.capacity());
        subset.keeps_rows() && most(self) + most(subset) <= self.bytes
    }

    /// A subset that was held, with the memory that is left for it now.
    pub fn resume(&self, subset: Self) -> Self {
        Self {
            bytes: self.bytes_below(),
            evaluations: 0,
            ..subset
        }
    }

    fn bytes_below(&self) -> usize {
        self.bytes - self.bytes_of(self.cache.used())
    }

    fn bytes_of(&self, kept_rows: usize) -> usize {
        kept_rows * self.panels.len() * self.width * size_of::<T>()
    }

    /// Where the row in the first slot has these members' entries.
    fn places(&self, members: &[usize]) -> Vec<usize> {
        members
            .iter()
            .map(|m| m / self.width * self.cache.capacity() * self.width + m % self.width)
            .collect()
    }

    fn gather(&self, slot: usize, places: &[usize], out: &mut [T]) {
        let kept = &self.kept.values::<T>()[slot * self.width..];
        for (out, &place) in out.iter_mut().zip(places) {
            *out = kept[place];
        }
    }

    /// Fills the start of each row, which comes with its member, with K(member, columns).
    pub fn block(&mut self, rows: Vec<(usize, &mut [T])>, columns: &[usize]) -> Result<()> {
        const BAND: usize = 48;
        // Picking a few entries from a kept row reads nearly all of it.
        let fetches = is_costly::<T>(self.gram) || self.gram.as_table().is_some();
        if fetches {
            self.keep_if_few(rows.iter().map(|row| row.0))?;
        }
        let width = stripe_width(columns.len());
        let mut known = Vec::new();
        let mut missing = Vec::with_capacity(rows.len());
        let mut parts: Vec<Vec<&mut [T]>> = columns
            .chunks(width)
            .map(|_| Vec::with_capacity(rows.len()))
            .collect();
        for (member, row) in rows {
            if fetches && let Some(slot) = self.cache.slot(member) {
                known.push((slot, row));
            } else {
                missing.push(self.rows[member]);
                for (part, piece) in parts.iter_mut().zip(row[..columns.len()].chunks_mut(width)) {
                    part.push(piece);
                }
            }
        }
        self.evaluations += (missing.len() * columns.len()) as u64;

        if !known.is_empty() {
            let places = self.places(columns);
            known
                .par_iter_mut()
                .with_min_len(8)
                .for_each(|(slot, row)| self.gather(*slot, &places, row));
        }
        // Tiles go part by part, so that a thread mostly uses a panel that it has packed itself.
        let columns: Vec<usize> = columns.iter().map(|&m| self.rows[m]).collect();
        let panels: Vec<OnceLock<Panel<T>>> = parts.iter().map(|_| OnceLock::new()).collect();
        let tiles = parts
            .iter_mut()
            .zip(columns.chunks(width).zip(&panels))
            .flat_map(|(pieces, part)| {
                pieces
                    .chunks_mut(BAND)
                    .zip(missing.chunks(BAND))
                    .map(move |(pieces, wanted)| (part, wanted, pieces))
            });
        let stop = Stop::current();
        try_share_out(
            tiles.collect(),
            Scratch::default,
            |scratch, ((columns, panel), wanted, pieces)| {
                stop.check()?;
                let panel = panel.get_or_init(|| Panel::new(self.gram, columns));
                panel.sweep(wanted, scratch, |first, block| {
                    for (piece, values) in
                        pieces[first..].iter_mut().zip(block.chunks(panel.stride()))
                    {
                        piece.copy_from_slice(&values[..columns.len()]);
                    }
                });
                Ok(())
            },
        )
    }

    /// Most members of a working set will move, and need their whole rows. Where only a few lack theirs, computing
    /// those now costs less than packing the set's columns for them.
    fn keep_if_few(&mut self, members: impl Iterator<Item = usize>) -> Result<()> {
        let absent: Vec<usize> = members.filter(|&m| self.cache.slot(m).is_none()).collect();
        let room = FEW_ROWS.min(self.cache.capacity() - self.cache.used());
        if absent.is_empty() || absent.len() > room {
            return Ok(());
        }
        let mut unused = vec![0.0; self.rows.len()];
        self.subtract_product(&absent, &vec![0.0; absent.len()], &mut unused)
    }

    /// gradient -= K(:, members) changes. After a stop, neither the gradient nor the kept rows are of any use.
    pub fn subtract_product(
        &mut self,
        members: &[usize],
        changes: &[f64],
        gradient: &mut [f64],
    ) -> Result<()> {
        if members.is_empty() {
            return Ok(());
        }
        let stop = Stop::current();
        if let Some(table) = self
            .gram
            .as_table()
            .filter(|_| T::EPSILON > f64::EPSILON && !self.keeps_rows())
        {
            let columns = Vec::from_iter(members.iter().map(|&m| self.rows[m]));
            let factors = Vec::from_iter(changes.iter().map(|&change| change as f32));
            if table.subtract_roughly(&self.rows, &columns, &factors, gradient) {
                self.evaluations += (members.len() * self.rows.len()) as u64;
                return Ok(());
            }
        }
        let mut stored = Vec::new();
        let mut missing = Vec::new();
        let mut missing_factors = Vec::new();
        let mut homes = Vec::new();
        for ((place, &member), &change) in self
            .cache
            .request(members)
            .into_iter()
            .zip(members)
            .zip(changes)
        {
            match place {
                Place::Stored(slot) => stored.push((slot, T::of(change))),
                Place::Missing(home) => {
                    missing.push(self.rows[member]);
                    missing_factors.push(T::of(change));
                    homes.push(home);
                }
            }
        }
        stored.sort_unstable_by_key(|entry| entry.0);
        let (stored, stored_factors): (Vec<usize>, Vec<T>) = stored.into_iter().unzip();
        self.evaluations += (missing.len() * self.rows.len()) as u64;

        let width = self.width;
        let isa = Isa::current();
        let buffers = || (Scratch::default(), Aligned::zeros(2 * PANEL_COLUMNS));
        let stripes = self
            .stripes()
            .into_iter()
            .zip(gradient.chunks_mut(width))
            .collect();
        try_share_out(stripes, buffers, |(scratch, sums), (stripe, gradient)| {
            let len = gradient.len();
            let mut flush = |sums: &mut [T]| {
                for (gradient, sum) in gradient.iter_mut().zip(&*sums) {
                    *gradient -= sum.get();
                }
                sums.fill(T::ZERO);
            };
            for (slots, factors) in stored
                .chunks(ROWS_PER_SUM)
                .zip(stored_factors.chunks(ROWS_PER_SUM))
            {
                let rows: Vec<&[T]> = slots
                    .iter()
                    .map(|slot| &stripe.kept[slot * width..])
                    .collect();
                isa.run(Combine {
                    rows: &rows,
                    factors,
                    sums: &mut sums[..padded(len)],
                });
                flush(&mut sums[..padded(len)]);
            }
            for (wanted, start) in missing
                .chunks(ROWS_PER_SUM)
                .zip((0..).step_by(ROWS_PER_SUM))
            {
                // A problem so small that one sum does it always gets its first gradient, and so an answer.
                if members.len() > ROWS_PER_SUM {
                    stop.check()?;
                }
                let panel = stripe.panel();
                let sums = &mut sums[..panel.stride()];
                panel.sweep(wanted, scratch, |first, block| {
                    let rows: Vec<&[T]> = block.chunks(panel.stride()).collect();
                    isa.run(Combine {
                        rows: &rows,
                        factors: &missing_factors[start + first..][..rows.len()],
                        sums,
                    });
                    for (values, home) in rows.iter().zip(&homes[start + first..]) {
                        if let Some(slot) = home {
                            stripe.kept[slot * width..][..len].copy_from_slice(&values[..len]);
                        }
                    }
                });
                flush(sums);
            }
            Ok(())
        })
    }

    /// One whole row, for SMO without blocks.
    pub fn row(&mut self, member: usize, out: &mut [T]) {
        let width = self.width;
        let row = self.rows[member];
        let out = &mut out[..self.rows.len()];
        match self.cache.request(&[member])[0] {
            Place::Stored(slot) => {
                for (stripe, out) in self.stripes().into_iter().zip(out.chunks_mut(width)) {
                    out.copy_from_slice(&stripe.kept[slot * width..][..out.len()]);
                }
            }
            Place::Missing(home) => {
                self.evaluations += out.len() as u64;
                let stripes = self
                    .stripes()
                    .into_par_iter()
                    .zip(out.par_chunks_mut(width))
                    .with_min_len(4);
                stripes.for_each_init(Scratch::default, |scratch, (stripe, out)| {
                    stripe.panel().sweep(&[row], scratch, |_, values| {
                        out.copy_from_slice(&values[..out.len()])
                    });
                    if let Some(slot) = home {
                        stripe.kept[slot * width..][..out.len()].copy_from_slice(out);
                    }
                });
            }
        }
    }
}
