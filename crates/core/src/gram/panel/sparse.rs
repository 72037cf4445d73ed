//! Products and squared distances against sparse columns.
//!
//! A feature that many of the columns have is stored dense, and costs a row a few vector
//! instructions. A rare one keeps a list of its columns, and costs only as much as the list is long.

use std::hint::select_unpredictable;

use super::common::{Home, NEAR, RowBuffers};
use crate::numeric::{Aligned, Isa, Lanes, Offsets, Real, Routine, SPARSE_VECTORS, SparseProducts};
use crate::vectors::Vectors;

/// A list's entry costs about as much as this many registers of a dense feature.
const REGISTERS_PER_LIST_ENTRY: usize = 2;
/// A list's entries are multiplied this many at a time, whether it has them or not.
const BATCH: usize = 16;

pub(super) struct SparsePanel<'a, T> {
    vectors: &'a Vectors,
    columns: Vec<usize>,
    isa: Isa,
    used: UsedFeatures,
    /// For each used feature, and last for all others.
    homes: Vec<Home>,
    strips: Aligned<T>,
    /// The lists' columns and values, and a [`BATCH`] to spare.
    places: Vec<u32>,
    values: Vec<T>,
    /// The columns' squared norms for distances, and zeros for products.
    offsets: Aligned<T>,
    /// For distances: gamma |z|^2 at its largest.
    pub spread: Option<f64>,
}

const UNUSED: Home = Home {
    start: u32::MAX,
    len: 0,
};

/// A set of features that also ranks its members, in a bit and a half for each possible one.
struct UsedFeatures {
    bits: Vec<u64>,
    before: Vec<u32>,
    len: usize,
}

impl UsedFeatures {
    fn new(features: impl Iterator<Item = usize>, span: usize) -> Self {
        let mut bits = vec![0_u64; span.div_ceil(64)];
        features.for_each(|feature| bits[feature / 64] |= 1 << (feature % 64));
        let mut count = 0;
        let counted = |word: &u64| {
            count += word.count_ones();
            count - word.count_ones()
        };
        let before = bits.iter().map(counted).collect();
        Self {
            bits,
            before,
            len: count as usize,
        }
    }

    /// The set's size stands for any feature that is not in it.
    #[inline(always)]
    fn rank(&self, feature: usize) -> usize {
        let Some(&word) = self.bits.get(feature / 64) else {
            return self.len;
        };
        let bit = 1 << (feature % 64);
        let rank = (self.before[feature / 64] + (word & (bit - 1)).count_ones()) as usize;
        select_unpredictable(word & bit == 0, self.len, rank)
    }
}

impl<'a, T: Real> SparsePanel<'a, T> {
    pub fn new(
        vectors: &'a Vectors,
        columns: &[usize],
        (nonzeros, span): (usize, usize),
        gamma: Option<f64>,
        isa: Isa,
    ) -> Self {
        let mut entries = Vec::with_capacity(nonzeros);
        for (place, &j) in columns.iter().enumerate() {
            for (feature, value) in vectors.row(j).nonzeros() {
                entries.push((place as u32, feature as u32, value));
            }
        }
        let used = UsedFeatures::new(entries.iter().map(|entry| entry.1 as usize), span);
        let mut uses = vec![0_u32; used.len];
        for (_, feature, _) in &mut entries {
            *feature = used.rank(*feature as usize) as u32;
            uses[*feature as usize] += 1;
        }

        let lanes = isa.lanes::<T>();
        let width = SPARSE_VECTORS * isa.lanes::<T>();
        let stride = columns.len().next_multiple_of(width);
        let mut depth = 0;
        let mut listed = 0;
        let house = |&uses: &u32| {
            let is_dense = uses as usize * REGISTERS_PER_LIST_ENTRY * lanes >= stride;
            let (next, taken, len) = if is_dense {
                (&mut depth, 1, 0)
            } else {
                (&mut listed, uses, uses)
            };
            *next += taken;
            Home {
                start: *next - taken,
                len,
            }
        };
        let homes: Vec<Home> = uses.iter().map(house).chain([UNUSED]).collect();

        let factor = if gamma.is_some() { -2.0 } else { 1.0 };
        let mut strips = Aligned::zeros(depth as usize * stride);
        let mut places = vec![0; listed as usize + BATCH];
        let mut values = vec![T::ZERO; listed as usize + BATCH];
        for (place, feature, value) in entries {
            let home = homes[feature as usize];
            let value = T::of(factor * value);
            let left = &mut uses[feature as usize];
            *left -= 1;
            if home.len == 0 {
                let lane = place as usize & (width - 1);
                strips[(place as usize - lane) * depth as usize
                    + home.start as usize * width
                    + lane] = value;
            } else {
                let k = (home.start + *left) as usize;
                (places[k], values[k]) = (place, value);
            }
        }

        let mut offsets = Aligned::zeros(stride);
        let spread = gamma.map(|gamma| {
            for (norm, &j) in offsets.iter_mut().zip(columns) {
                *norm = T::of(vectors.row(j).squared_norm());
            }
            gamma * offsets.iter().map(|norm| norm.get()).fold(0.0, f64::max)
        });
        Self {
            vectors,
            columns: columns.to_vec(),
            isa,
            used,
            homes,
            strips,
            places,
            values,
            offsets,
            spread,
        }
    }

    pub fn stride(&self) -> usize {
        self.offsets.len()
    }

    /// A strip is read from afar once, and then shared by these rows.
    pub fn rows_at_once(&self) -> usize {
        if size_of_val(&*self.strips) <= 256 << 10 {
            24
        } else {
            48
        }
    }

    pub fn fill(&self, rows: &[usize], buffers: &mut RowBuffers<T>, out: &mut [T]) {
        self.isa.run(Split {
            panel: self,
            rows,
            buffers,
        });
        let offsets = Offsets {
            rows: &buffers.offsets,
            columns: &self.offsets,
        };
        let entries = &buffers.entries;
        let ends = &buffers.ends;
        let depth = self.strips.len() / self.stride();
        self.isa.run(SparseProducts {
            entries,
            ends,
            depth,
            strips: &self.strips,
            offsets,
            out,
        });
        if self.places.len() > BATCH {
            self.isa.run(AddLists {
                panel: self,
                buffers,
                out,
            });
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
        let RowBuffers {
            entries,
            ends,
            rare,
            rare_ends,
            offsets,
            ..
        } = self.buffers;
        let SparsePanel {
            vectors,
            used,
            homes,
            spread,
            ..
        } = self.panel;
        ends.clear();
        rare_ends.clear();
        offsets.clear();
        let mut dense_len = 0;
        let mut rare_len = 0;
        for row in self.rows.iter().map(|&i| vectors.row(i)) {
            let entries = at_least(entries, dense_len + row.values.len());
            let rare = at_least(rare, rare_len + row.values.len());
            let mut norm = 0.0;
            // No branch could predict an entry's kind. So it is written to both, and counted where it belongs.
            for (feature, value) in row.nonzeros() {
                norm += value * value;
                let home = homes[used.rank(feature)];
                (entries[dense_len], rare[rare_len]) =
                    ((home.start, T::of(value)), (home, T::of(value)));
                dense_len += usize::from((home.len == 0) & (home.start != UNUSED.start));
                rare_len += usize::from(home.len > 0);
            }
            ends.push(dense_len);
            rare_ends.push(rare_len);
            offsets.push(if spread.is_some() {
                T::of(norm)
            } else {
                T::ZERO
            });
        }
    }
}

/// Adds the rare features' terms. A row's terms are first laid end to end, since a loop over each short list would
/// spend its time on mispredicted exits.
struct AddLists<'a, T> {
    panel: &'a SparsePanel<'a, T>,
    buffers: &'a mut RowBuffers<T>,
    out: &'a mut [T],
}

impl<T: Real> Routine<T> for AddLists<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let panel = self.panel;
        let RowBuffers {
            rare,
            rare_ends,
            places,
            terms,
            ..
        } = self.buffers;
        let mut first = 0;
        for (&end, out) in rare_ends.iter().zip(self.out.chunks_mut(panel.stride())) {
            let room = rare[first..end]
                .iter()
                .map(|(home, _)| home.len as usize)
                .sum::<usize>()
                + BATCH;
            let places = at_least(places, room);
            let terms = at_least(terms, room);
            let mut len = 0;
            for &(home, x) in &rare[first..end] {
                let mut done = 0;
                while done < home.len as usize {
                    let from = home.start as usize + done;
                    let to = len + done;
                    places[to..][..BATCH].copy_from_slice(&panel.places[from..][..BATCH]);
                    let values = &panel.values[from..][..BATCH];
                    let terms = &mut terms[to..][..BATCH];
                    for k in 0..BATCH / V::COUNT {
                        V::load(&values[k * V::COUNT..])
                            .mul(V::splat(x))
                            .store(&mut terms[k * V::COUNT..]);
                    }
                    done += BATCH;
                }
                len += home.len as usize;
            }
            for (&place, &term) in places[..len].iter().zip(&*terms) {
                out[place as usize] += term;
            }
            first = end;
        }
    }
}

#[inline(always)]
fn at_least<E: Clone + Default>(buffer: &mut Vec<E>, len: usize) -> &mut [E] {
    if buffer.len() < len {
        buffer.resize(len, E::default());
    }
    buffer
}
