//! A Gram matrix that is held whole, with its errors.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::{Definiteness, Gram, PANEL_COLUMNS};
use crate::data::memory;
use crate::error::Result;
use crate::numeric::{Ball, TINY, WideBall, roundings};
use crate::parallel::try_share_out;
use crate::stop::Stop;

/// The side of a tile that stays in the nearest caches together with its mirror image.
pub(super) const SMALL_TILE: usize = 120;
/// Up to this many rows, close enclosures are kept too, since a path asks for them at every breakpoint.
const MOST_CLOSE_ROWS: usize = 2000;

pub struct StoredGram {
    len: usize,
    pub(super) values: Vec<f64>,
    /// The leading 16 bits of each radius, rounded up. There are none if the values are exact.
    radii: Vec<u16>,
    definiteness: Definiteness,
    /// The kernel itself, which may enclose a value more closely, and the rows that it has so enclosed.
    source: Option<Arc<dyn Gram>>,
    close_rows: Vec<OnceLock<Vec<WideBall>>>,
}

/// What was seen of a matrix's entries as they were stored.
#[derive(Clone, Copy, Default)]
pub(super) struct Seen {
    /// The greatest difference of mirrored entries, over their size or the lengths of their two samples.
    pub skew: f64,
    /// Whether an entry is inexact, or is no number of f32.
    pub has_doubles: bool,
    pub has_non_finite: bool,
}

/// The rows of a square of the matrix, with their radii.
type Tile<'a> = Vec<(&'a mut [f64], &'a mut [u16])>;

fn shortened(radius: f64) -> u16 {
    radius.min(f64::INFINITY).abs().to_bits().div_ceil(1 << 48) as u16
}

impl StoredGram {
    /// `values` holds `len` rows of `len` entries, which are the kernel's true ones.
    pub fn new(len: usize, values: Vec<f64>, definiteness: Definiteness) -> Self {
        assert_eq!(values.len(), len * len);
        Self {
            len,
            values,
            radii: Vec::new(),
            definiteness,
            source: None,
            close_rows: Vec::new(),
        }
    }

    /// The same symmetric matrix, computed once.
    pub fn of(gram: &Arc<dyn Gram>) -> Result<Self> {
        let (mut stored, _) = Self::symmetric_part(&**gram, PANEL_COLUMNS)?;
        stored.source = Some(gram.clone());
        let close_bytes = (size_of::<WideBall>() * stored.values.len() / 2) as f64;
        if gram.len() <= MOST_CLOSE_ROWS && memory::has_room(close_bytes) {
            stored.close_rows.resize_with(gram.len(), OnceLock::new);
        }
        Ok(stored)
    }

    /// (K + K') / 2, computed in square tiles with this `side`.
    pub(super) fn symmetric_part(gram: &dyn Gram, side: usize) -> Result<(Self, Seen)> {
        let len = gram.len();
        let stop = Stop::current();
        let all: Vec<usize> = (0..len).collect();
        let own: Vec<Ball> = all
            .par_iter()
            .with_min_len(64)
            .map(|&i| gram.enclose_closely(i, i).narrow())
            .collect();
        let mut values = memory::zeros(len * len, "the kernel matrix")?;
        let mut radii = memory::zeros(len * len, "the kernel matrix")?;
        let count = len.div_ceil(side);
        let mut tiles: Vec<Tile> = Vec::new();
        tiles.resize_with(count * count, Vec::new);
        for (i, (values, radii)) in values
            .chunks_mut(len.max(1))
            .zip(radii.chunks_mut(len.max(1)))
            .enumerate()
        {
            let pieces = values.chunks_mut(side).zip(radii.chunks_mut(side));
            for (tile, piece) in tiles[i / side * count..].iter_mut().zip(pieces) {
                tile.push(piece);
            }
        }
        let mut seen = vec![Seen::default(); count * (count + 1) / 2];
        let mut pairs = Vec::new();
        for (a, rows) in all.chunks(side).enumerate() {
            for (b, columns) in all.chunks(side).enumerate().skip(a) {
                // On the diagonal the second is empty.
                let pair = [a * count + b, b * count + a].map(|k| std::mem::take(&mut tiles[k]));
                pairs.push((rows, columns, pair));
            }
        }
        let tasks = pairs.into_iter().zip(&mut seen).collect();
        try_share_out(
            tasks,
            Default::default,
            |blocks, ((rows, columns, tiles), seen)| {
                stop.check()?;
                *seen = store_pair(gram, &own, [rows, columns], tiles, blocks);
                Ok(())
            },
        )?;
        let seen = seen.into_iter().fold(Seen::default(), |a, b| Seen {
            skew: a.skew.max(b.skew),
            has_doubles: a.has_doubles || b.has_doubles,
            has_non_finite: a.has_non_finite || b.has_non_finite,
        });
        let stored = Self {
            radii,
            ..Self::new(len, values, gram.definiteness())
        };
        Ok((stored, seen))
    }

    /// The matrix after its check. From then on, its enclosures also hold the shifted matrix that is proved.
    pub(crate) fn with_definiteness(mut self, definiteness: Definiteness) -> Self {
        if let Definiteness::Checked {
            shift,
            is_raised: true,
            ..
        } = definiteness
        {
            for i in 0..self.len {
                let own = self.entry(i, i);
                let raised = own + own * shift;
                self.values[i * self.len + i] = raised.mid;
                self.radii[i * self.len + i] = shortened(raised.radius);
            }
        }
        Self {
            definiteness,
            ..self
        }
    }

    /// A row of a matrix that was computed here, before any shift.
    #[inline]
    pub(super) fn entries(&self, i: usize) -> impl Iterator<Item = Ball> {
        let places = i * self.len..(i + 1) * self.len;
        let ball =
            |(&mid, &bits): (&f64, &u16)| Ball::new(mid, f64::from_bits(u64::from(bits) << 48));
        self.values[places.clone()]
            .iter()
            .zip(&self.radii[places])
            .map(ball)
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// A row's values and their shortened radii, of a matrix that was computed here. The diagonal's shift is not in them.
    pub(super) fn row(&self, i: usize) -> (&[f64], &[u16]) {
        let places = i * self.len..(i + 1) * self.len;
        (&self.values[places.clone()], &self.radii[places])
    }

    #[inline(always)]
    pub(super) fn radius(shortened: u16) -> f64 {
        f64::from_bits(u64::from(shortened) << 48)
    }

    #[inline]
    pub(super) fn entry(&self, i: usize, j: usize) -> Ball {
        let radius = self
            .radii
            .get(i * self.len + j)
            .map_or(0.0, |&bits| Self::radius(bits));
        match (
            Ball::new(self.values[i * self.len + j], radius),
            self.definiteness,
        ) {
            (
                entry,
                Definiteness::Checked {
                    shift,
                    is_raised: false,
                    ..
                },
            ) if i == j => entry * Ball::new(1.0, shift),
            (entry, _) => entry,
        }
    }
}

/// Fills a tile and its mirror image with the means of their entries. `own` is the diagonal.
fn store_pair(
    gram: &dyn Gram,
    own: &[Ball],
    [rows, columns]: [&[usize]; 2],
    [mut tile, mut mirrored]: [Tile; 2],
    [block, turned]: &mut [Vec<Ball>; 2],
) -> Seen {
    block.resize(rows.len() * columns.len(), Ball::default());
    gram.enclose(rows, columns, block);
    if mirrored.is_empty() {
        for (entry, &i) in block.iter_mut().step_by(rows.len() + 1).zip(rows) {
            *entry = own[i];
        }
        turned.clone_from(block);
    } else {
        turned.resize(block.len(), Ball::default());
        gram.enclose(columns, rows, turned);
    }
    let length = |&i: &usize| own[i].mid.abs().sqrt();
    let lengths: Vec<f64> = columns.iter().map(length).collect();
    let mut seen = Seen::default();
    for (r, ((values, radii), row)) in tile.iter_mut().zip(block.chunks(columns.len())).enumerate()
    {
        let own_length = length(&rows[r]);
        let pairs = row
            .iter()
            .zip(turned[r..].iter().step_by(rows.len()))
            .zip(&lengths);
        for ((value, bits), ((a, b), length)) in values.iter_mut().zip(radii.iter_mut()).zip(pairs)
        {
            let mid = a.mid.midpoint(b.mid);
            let radius = a.radius.max(b.radius);
            let difference = (a.mid - b.mid).abs();
            let widened = radius * (1.0 + roundings(4)) + (roundings(2) * mid.abs() + TINY);
            (*value, *bits) = (
                mid,
                shortened(if difference == 0.0 { radius } else { widened }),
            );
            if difference > seen.skew * own_length * length {
                seen.skew = seen
                    .skew
                    .max(difference / mid.abs().max(own_length * length));
            }
            let is_single = |x: f64| f64::from(x as f32) == x;
            seen.has_doubles |= !(is_single(a.mid) & is_single(b.mid) & (radius == 0.0));
            seen.has_non_finite |= !mid.is_finite();
        }
    }
    for (c, (values, radii)) in mirrored.iter_mut().enumerate() {
        for ((value, bits), row) in values.iter_mut().zip(radii.iter_mut()).zip(&tile) {
            (*value, *bits) = (row.0[c], row.1[c]);
        }
    }
    seen
}

impl Gram for StoredGram {
    fn len(&self) -> usize {
        self.len
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
            let row = &self.values[i * self.len..][..self.len];
            for (entry, &j) in out.iter_mut().zip(columns) {
                *entry = row[j];
            }
        }
    }

    fn enclose(&self, rows: &[usize], columns: &[usize], out: &mut [Ball]) {
        for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
            for (entry, &j) in out.iter_mut().zip(columns) {
                *entry = self.entry(i, j);
            }
        }
    }

    fn enclose_closely(&self, i: usize, j: usize) -> WideBall {
        let Some(source) = &self.source else {
            return self.entry(i, j).cast();
        };
        let (i, j) = (i.max(j), i.min(j));
        match self.close_rows.get(i) {
            Some(row) => {
                row.get_or_init(|| (0..=i).map(|j| source.enclose_closely(i, j)).collect())[j]
            }
            None => source.enclose_closely(i, j),
        }
    }

    fn definiteness(&self) -> Definiteness {
        self.definiteness
    }

    fn as_copy(&self) -> Option<&Self> {
        self.source.is_some().then_some(self)
    }
}
