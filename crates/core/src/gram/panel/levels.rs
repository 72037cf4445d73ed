//! Products and squared distances of rows whose features are whole multiples of one step, up to 255, as pixels are.
//!
//! A feature then takes one byte or two, so an instruction serves eight or four times as many as in f64, and every sum is exact.

use rayon::prelude::*;

use super::common::RowBuffers;
use crate::data::memory;
use crate::numeric::{Aligned, Isa, Offsets, Packing, Real, UNIT, WIDEST, WholeProducts};
use crate::vectors::Vectors;

/// Narrower rows gain little, and with wider ones a squared distance could pass 2^31.
const WIDTHS: std::ops::RangeInclusive<usize> = 32..=1 << 15;
/// Below this share of nonzeros, skipping the zeros is faster still.
const LEAST_DENSITY: f64 = 0.05;
/// Adding this rounds to a whole number, and leaves that in the lowest bits.
const ROUNDER: f64 = 1.5 / f64::EPSILON;

pub(in crate::gram) struct Levels {
    step: f64,
    /// Whether each feature is within [`DEVIATION`](Self::DEVIATION) of its multiple. Otherwise it is within a few
    /// roundings of f32, in which it was perhaps computed.
    pub is_close: bool,
    packing: Packing,
    /// The groups of features in a row.
    depth: usize,
    groups: Vec<u32>,
    /// The sum of each row's multiples, and that of their squares.
    sums: Vec<[i32; 2]>,
}

impl Levels {
    /// Relative to the multiple. It leaves room for the roundings in k / 255, in 1 / 255, and in the test itself.
    pub(super) const DEVIATION: f64 = 6.0 * UNIT;

    /// If the vectors are of this kind. The step is their least value above 0.
    pub fn of(vectors: &Vectors, packing: Packing) -> Option<Self> {
        let (len, width, values) = (vectors.len(), vectors.width(), vectors.values());
        let is_dense = values.len() as f64 >= LEAST_DENSITY * len as f64 * width as f64;
        if !(WIDTHS.contains(&width) && is_dense) {
            return None;
        }
        // Other data fail at once.
        step_of(&values[..values.len().min(4096)])?;
        let steps = values.par_chunks(1 << 16).map(step_of);
        let step = steps.try_reduce(|| f64::INFINITY, |a, b| Some(a.min(b)))?;
        if !(1e-12..1e12).contains(&step) {
            return None;
        }
        let depth = width.div_ceil(packing.features());
        let mut groups = memory::zeros::<u32>(len * depth, "the rows as whole numbers").ok()?;
        let mut sums = vec![[0; 2]; len];
        let rows = groups
            .par_chunks_mut(depth)
            .zip(&mut sums)
            .enumerate()
            .with_min_len(64);
        let are_close = rows.map_init(
            <(Vec<u8>, Vec<u8>)>::default,
            |(stored, spread), (i, (groups, sums))| {
                let row = vectors.row(i);
                stored.resize(row.values.len(), 0);
                let is_close = round(row.values, step, stored)?;
                spread.clear();
                spread.resize(depth * packing.features(), 0);
                match row.columns {
                    Some(columns) => {
                        for (&j, &byte) in columns.iter().zip(&*stored) {
                            spread[j as usize] = byte;
                        }
                    }
                    None => spread[..width].copy_from_slice(stored),
                }
                packing.pack(spread, groups);
                let wide = || stored.iter().map(|&byte| i32::from(byte));
                *sums = [wide().sum(), wide().map(|k| k * k).sum()];
                Some(is_close)
            },
        );
        let is_close = are_close.try_reduce(|| true, |a, b| Some(a && b))?;
        Some(Self {
            step,
            is_close,
            packing,
            depth,
            groups,
            sums,
        })
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            groups: rows
                .iter()
                .map(|&i| self.row(i))
                .collect::<Vec<_>>()
                .concat(),
            sums: rows.iter().map(|&i| self.sums[i]).collect(),
            ..*self
        }
    }

    fn row(&self, i: usize) -> &[u32] {
        &self.groups[i * self.depth..][..self.depth]
    }

    /// The length of a row of multiples, but for two roundings.
    fn norm(&self, i: usize) -> f64 {
        self.step * f64::from(self.sums[i][1]).sqrt()
    }
}

/// The least value above 0, unless one is negative or over 255 times as great.
fn step_of(values: &[f64]) -> Option<f64> {
    // Each lane keeps its own, so that no comparison waits for the last.
    let (mut least, mut greatest) = ([f64::INFINITY; 8], [0.0; 8]);
    let (groups, rest) = values.as_chunks::<8>();
    let mut last = [0.0; 8];
    last[..rest.len()].copy_from_slice(rest);
    for group in groups.iter().chain([&last]) {
        for (k, &x) in group.iter().enumerate() {
            let other = if x == 0.0 { f64::INFINITY } else { x };
            least[k] = if other < least[k] { other } else { least[k] };
            greatest[k] = if x > greatest[k] { x } else { greatest[k] };
        }
    }
    let step = least.into_iter().fold(f64::INFINITY, f64::min);
    greatest.iter().all(|&x| x <= 255.25 * step).then_some(step)
}

/// Writes each value's multiple, and returns whether all are close. It fails if one is not even near.
fn round(values: &[f64], step: f64, out: &mut [u8]) -> Option<bool> {
    let inverse = step.recip();
    let (mut is_near, mut is_close) = (true, true);
    for (out, &x) in out.iter_mut().zip(values) {
        let rounded = x * inverse + ROUNDER;
        let multiple = (rounded - ROUNDER) * step;
        let off = (x - multiple).abs();
        is_near &= (off <= 2.0 * f64::from(f32::EPSILON) * multiple) & (rounded < ROUNDER + 256.0);
        is_close &= off <= 4.0 * UNIT * multiple;
        *out = rounded.to_bits() as u8;
    }
    is_near.then_some(is_close)
}

pub(super) struct LevelPanel<'a> {
    levels: &'a Levels,
    isa: Isa,
    has_distances: bool,
    /// Groups, held as f32.
    strips: Aligned<f32>,
    offsets: Vec<i32>,
    /// The greatest norm of a column.
    longest: f64,
}

impl<'a> LevelPanel<'a> {
    /// It gives squared distances, or else products.
    pub fn new(levels: &'a Levels, columns: &[usize], has_distances: bool, isa: Isa) -> Self {
        let (packing, width) = (levels.packing, levels.packing.strip());
        let stride = columns.len().next_multiple_of(width.max(2 * WIDEST));
        let mut strips = Aligned::zeros(stride * levels.depth);
        let groups: &mut [u32] = bytemuck::cast_slice_mut(&mut strips);
        for (strip, columns) in groups
            .chunks_mut(width * levels.depth)
            .zip(columns.chunks(width))
        {
            for (lane, &j) in columns.iter().enumerate() {
                for (line, &group) in strip.chunks_exact_mut(width).zip(levels.row(j)) {
                    line[lane] = packing.lowered(group);
                }
            }
        }
        let mut offsets = vec![0; stride];
        if has_distances {
            for (offset, &j) in offsets.iter_mut().zip(columns) {
                *offset = levels.sums[j][1];
            }
        }
        let longest = columns.iter().map(|&j| levels.norm(j)).fold(0.0, f64::max);
        Self {
            levels,
            isa,
            has_distances,
            strips,
            offsets,
            longest,
        }
    }

    pub fn stride(&self) -> usize {
        self.offsets.len()
    }

    /// How far the features' deviations can move the distance from row `i` to a column.
    pub fn displacement(&self, i: usize) -> f64 {
        1.01 * Levels::DEVIATION * (self.levels.norm(i) + self.longest)
    }

    pub fn fill<T: Real>(&self, rows: &[usize], buffers: &mut RowBuffers<T>, out: &mut [T]) {
        let Levels {
            step,
            depth,
            packing,
            ..
        } = *self.levels;
        let factor = if self.has_distances { -2 } else { 1 };
        // x.z = x.(z - l) + l sum x
        let offset = |&i: &usize| {
            let [sum, squares] = self.levels.sums[i];
            (i32::from(packing.lowering()) * sum)
                .wrapping_mul(factor)
                .wrapping_add(squares * i32::from(self.has_distances))
        };
        buffers.starts.clear();
        buffers.starts.extend(rows.iter().map(|&i| i * depth));
        buffers.whole_offsets.clear();
        buffers.whole_offsets.extend(rows.iter().map(offset));
        let products = WholeProducts {
            packing,
            rows: &self.levels.groups,
            starts: &buffers.starts,
            depth,
            strips: bytemuck::cast_slice(&self.strips),
            factor,
            offsets: Offsets {
                rows: &buffers.whole_offsets,
                columns: &self.offsets,
            },
            unit: T::of(step * step),
            out,
        };
        products.run(self.isa);
    }
}
