//! A Gram matrix that is held whole, with its errors.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::{Definiteness, Gram};
use crate::data::memory;
use crate::error::Result;
use crate::numeric::{Ball, TINY, WideBall, roundings};
use crate::stop::Stop;

const BAND: usize = 96;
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
        let mut stored = Self::enclosing(&**gram)?.symmetric_part()?;
        stored.source = Some(gram.clone());
        let close_bytes = (size_of::<WideBall>() * stored.values.len() / 2) as f64;
        if gram.len() <= MOST_CLOSE_ROWS && memory::has_room(close_bytes) {
            stored.close_rows.resize_with(gram.len(), OnceLock::new);
        }
        Ok(stored)
    }

    pub(super) fn enclosing(gram: &dyn Gram) -> Result<Self> {
        let len = gram.len();
        let stop = Stop::current();
        let all: Vec<usize> = (0..len).collect();
        let mut values = memory::filled(0.0, len * len, "the kernel matrix")?;
        let mut radii = memory::filled(0, len * len, "the kernel matrix")?;
        let band = (BAND * len).max(1);
        let bands = values
            .par_chunks_mut(band)
            .zip(radii.par_chunks_mut(band))
            .zip(all.par_chunks(BAND));
        bands.try_for_each(|((values, radii), rows)| {
            let mut block = memory::filled(Ball::default(), values.len(), "the kernel matrix")?;
            gram.enclose(rows, &all, &mut block);
            for (k, &i) in rows.iter().enumerate() {
                block[k * len + i] = gram.enclose_closely(i, i).narrow();
            }
            for (k, ball) in block.iter().enumerate() {
                values[k] = ball.mid;
                radii[k] = shortened(ball.radius);
            }
            stop.check()
        })?;
        Ok(Self {
            radii,
            ..Self::new(len, values, gram.definiteness())
        })
    }

    /// (K + K') / 2
    pub(super) fn symmetric_part(mut self) -> Result<Self> {
        let stop = Stop::current();
        for i in 0..self.len {
            stop.check()?;
            for j in 0..i {
                let [a, b] = [self.entry(i, j), self.entry(j, i)];
                let mid = a.mid.midpoint(b.mid);
                let mut radius = a.radius.max(b.radius);
                if a.mid != b.mid {
                    radius = (radius + (roundings(2) * mid.abs() + TINY)).next_up();
                }
                for place in [i * self.len + j, j * self.len + i] {
                    self.values[place] = mid;
                    self.radii[place] = shortened(radius);
                }
            }
        }
        Ok(self)
    }

    /// The matrix after its check. From then on, its enclosures also hold the shifted matrix that is proved.
    pub(crate) fn with_definiteness(self, definiteness: Definiteness) -> Self {
        Self {
            definiteness,
            ..self
        }
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    #[inline]
    pub(super) fn entry(&self, i: usize, j: usize) -> Ball {
        let radius = self
            .radii
            .get(i * self.len + j)
            .map_or(0.0, |&bits| f64::from_bits(u64::from(bits) << 48));
        match (
            Ball::new(self.values[i * self.len + j], radius),
            self.definiteness,
        ) {
            (entry, Definiteness::Checked { shift, .. }) if i == j => entry * Ball::new(1.0, shift),
            (entry, _) => entry,
        }
    }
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
}
