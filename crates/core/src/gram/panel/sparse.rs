//! Products and squared distances against sparse columns.
//!
//! A feature that many of the columns have is stored dense, and costs a row a few vector
//! instructions. A rare one keeps a list of its columns, and costs only as much as the list is long.

use super::{NEAR, RowBuffers};
use crate::numeric::{Aligned, Isa, Lanes, Offsets, Real, Routine, SPARSE_VECTORS, SparseProducts};
use crate::vectors::Vectors;

/// A list's entry costs about as much as this many registers of a dense feature.
const REGISTERS_PER_LIST_ENTRY: usize = 3;

pub(super) struct SparsePanel<'a, T> {
    vectors: &'a Vectors,
    columns: Vec<usize>,
    isa: Isa,
    used: UsedFeatures,
    /// For each used feature.
    homes: Vec<Home>,
    strips: Aligned<T>,
    lists: Vec<(u32, T)>,
    /// The columns' squared norms for distances, and zeros for products.
    offsets: Aligned<T>,
    /// For distances: gamma |z|^2 at its largest.
    pub spread: Option<f64>,
}

/// A range of `lists`. An empty one marks a dense feature, and `start` is then its place in the strips.
#[derive(Clone, Copy)]
struct Home {
    start: u32,
    len: u32,
}

/// A set of features that also ranks its members, in a bit and a half for each possible one.
struct UsedFeatures {
    bits: Vec<u64>,
    before: Vec<u32>,
}

impl UsedFeatures {
    /// The set, and its size.
    fn new(features: impl Iterator<Item = usize>, span: usize) -> (Self, usize) {
        let mut bits = vec![0_u64; span.div_ceil(64)];
        features.for_each(|feature| bits[feature / 64] |= 1 << (feature % 64));
        let mut count = 0;
        let counted = |word: &u64| {
            count += word.count_ones();
            count - word.count_ones()
        };
        let before = bits.iter().map(counted).collect();
        (Self { bits, before }, count as usize)
    }

    #[inline(always)]
    fn rank(&self, feature: usize) -> Option<usize> {
        let (word, bit) = (*self.bits.get(feature / 64)?, 1 << (feature % 64));
        if word & bit == 0 {
            None
        } else {
            Some((self.before[feature / 64] + (word & (bit - 1)).count_ones()) as usize)
        }
    }
}

impl<'a, T: Real> SparsePanel<'a, T> {
    pub fn new(vectors: &'a Vectors, columns: &[usize], span: usize, gamma: Option<f64>, isa: Isa) -> Self {
        let mut entries = Vec::new();
        for (place, &j) in columns.iter().enumerate() {
            vectors.row(j).nonzeros().for_each(|(feature, value)| entries.push((place as u32, feature as u32, value)));
        }
        let (used, count) = UsedFeatures::new(entries.iter().map(|entry| entry.1 as usize), span);
        let mut uses = vec![0_u32; count];
        for (_, feature, _) in &mut entries {
            *feature = used.rank(*feature as usize).expect("the set was made of these features") as u32;
            uses[*feature as usize] += 1;
        }

        let (lanes, width) = (isa.lanes::<T>(), SPARSE_VECTORS * isa.lanes::<T>());
        let stride = columns.len().next_multiple_of(width);
        let (mut depth, mut listed) = (0, 0);
        let house = |&uses: &u32| {
            let is_dense = uses as usize * REGISTERS_PER_LIST_ENTRY * lanes >= stride;
            let (next, taken, len) = if is_dense { (&mut depth, 1, 0) } else { (&mut listed, uses, uses) };
            *next += taken;
            Home { start: *next - taken, len }
        };
        let homes: Vec<Home> = uses.iter().map(house).collect();

        let factor = if gamma.is_some() { -2.0 } else { 1.0 };
        let mut strips = Aligned::zeros(depth as usize * stride);
        let mut lists = vec![(0, T::ZERO); listed as usize];
        for (place, feature, value) in entries {
            let (home, value, left) = (homes[feature as usize], T::of(factor * value), &mut uses[feature as usize]);
            *left -= 1;
            if home.len == 0 {
                let lane = place as usize & (width - 1);
                strips[(place as usize - lane) * depth as usize + home.start as usize * width + lane] = value;
            } else {
                lists[(home.start + *left) as usize] = (place, value);
            }
        }

        let mut offsets = Aligned::zeros(stride);
        let spread = gamma.map(|gamma| {
            offsets.iter_mut().zip(columns).for_each(|(norm, &j)| *norm = T::of(vectors.row(j).squared_norm()));
            gamma * offsets.iter().map(|norm| norm.get()).fold(0.0, f64::max)
        });
        Self { vectors, columns: columns.to_vec(), isa, used, homes, strips, lists, offsets, spread }
    }

    pub fn stride(&self) -> usize {
        self.offsets.len()
    }

    /// A strip is read from afar once, and then shared by these rows.
    pub fn rows_at_once(&self) -> usize {
        if size_of_val(&*self.strips) <= 256 << 10 { 24 } else { 48 }
    }

    pub fn fill(&self, rows: &[usize], buffers: &mut RowBuffers<T>, out: &mut [T]) {
        self.isa.run(Split { panel: self, rows, buffers });
        let offsets = Offsets { rows: &buffers.offsets, columns: &self.offsets };
        let (entries, ends, depth) = (&buffers.entries, &buffers.ends, self.strips.len() / self.stride());
        self.isa.run(SparseProducts { entries, ends, depth, strips: &self.strips, offsets, out });
        for &(row, feature, x) in &buffers.rare {
            let (home, out) = (self.homes[feature as usize], &mut out[row as usize * self.stride()..]);
            for &(place, z) in &self.lists[home.start as usize..][..home.len as usize] {
                out[place as usize] += x * z;
            }
        }
        if self.spread.is_some_and(|spread| spread > NEAR) {
            self.mend_cancelled(rows, &buffers.offsets, out);
        }
    }

    /// Sparse rows cannot be centred, so distances that are small beside the norms are computed again.
    fn mend_cancelled(&self, rows: &[usize], norms: &[T], out: &mut [T]) {
        for ((&i, &norm), out) in rows.iter().zip(norms).zip(out.chunks_mut(self.stride())) {
            for ((distance, &other), &j) in out.iter_mut().zip(&*self.offsets).zip(&self.columns) {
                let is_sound = *distance > (norm + other) * T::of(1.0 / NEAR);
                if !is_sound {
                    *distance = T::of(self.vectors.row(i).squared_distance(self.vectors.row(j)));
                }
            }
        }
    }
}

/// Sorts the rows' entries into those of dense features and those of rare ones, and drops the rest.
struct Split<'a, T> {
    panel: &'a SparsePanel<'a, T>,
    rows: &'a [usize],
    buffers: &'a mut RowBuffers<T>,
}

/// It is a routine for the sake of the bit count instruction.
impl<T: Real> Routine<T> for Split<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let RowBuffers { entries, ends, rare, offsets, .. } = self.buffers;
        entries.clear();
        ends.clear();
        rare.clear();
        offsets.clear();
        for (place, &i) in self.rows.iter().enumerate() {
            let mut norm = 0.0;
            for (feature, value) in self.panel.vectors.row(i).nonzeros() {
                norm += value * value;
                let Some(rank) = self.panel.used.rank(feature) else { continue };
                match self.panel.homes[rank] {
                    Home { start, len: 0 } => entries.push((start, T::of(value))),
                    _ => rare.push((place as u32, rank as u32, T::of(value))),
                }
            }
            ends.push(entries.len());
            offsets.push(if self.panel.spread.is_some() { T::of(norm) } else { T::ZERO });
        }
    }
}
