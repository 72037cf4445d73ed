//! Products and squared distances of rows whose features are all 0 or one other value, as one-hot codes are.
//!
//! x.z is then a count of shared features. A column's feature takes one byte, so an addition serves four times as many
//! columns as in f32, and every count is exact.

use crate::numeric::{Aligned, Isa, Lanes, Real, Routine};
use crate::vectors::Vectors;

/// Beyond this, a panel with a byte for every feature outgrows the caches.
const MOST_FEATURES: usize = 1024;
/// Columns whose counts are held in registers.
const STRIP: usize = 256;

/// The features that each row has.
pub(in crate::gram) struct Indicators {
    value: f64,
    width: usize,
    starts: Vec<usize>,
    features: Vec<u16>,
}

impl Indicators {
    /// If the vectors are of this kind, and every count fits in a byte.
    pub fn of(vectors: &Vectors) -> Option<Self> {
        let width = Some(vectors.width()).filter(|&width| width <= MOST_FEATURES)?;
        let value = *vectors.values().iter().find(|&&value| value != 0.0)?;
        let (mut starts, mut features) = (vec![0], Vec::new());
        for row in vectors.rows() {
            let start = features.len();
            features.extend(row.nonzeros().map(|(j, _)| j as u16));
            if features.len() - start > usize::from(u8::MAX) || row.values.iter().any(|&x| x != 0.0 && x != value) {
                return None;
            }
            starts.push(features.len());
        }
        Some(Self { value, width, starts, features })
    }

    #[inline(always)]
    fn row(&self, i: usize) -> &[u16] {
        &self.features[self.starts[i]..self.starts[i + 1]]
    }
}

/// One feature of a strip's columns, on whole cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bytes([u8; STRIP]);

pub(super) struct IndicatorPanel<'a, T> {
    indicators: &'a Indicators,
    isa: Isa,
    /// Strip after strip, and in each feature after feature.
    bytes: Vec<Bytes>,
    /// For distances: each column's count of features.
    counts: Aligned<T>,
    of_distances: bool,
}

impl<'a, T: Real> IndicatorPanel<'a, T> {
    pub fn new(indicators: &'a Indicators, columns: &[usize], of_distances: bool, isa: Isa) -> Self {
        let mut bytes = vec![Bytes([0; STRIP]); columns.len().div_ceil(STRIP) * indicators.width];
        let mut counts = Aligned::zeros(columns.len().next_multiple_of(64));
        for (place, features) in columns.iter().map(|&j| indicators.row(j)).enumerate() {
            let strip = &mut bytes[place / STRIP * indicators.width..];
            features.iter().for_each(|&feature| strip[usize::from(feature)].0[place % STRIP] = 1);
            counts[place] = T::of(if of_distances { features.len() as f64 } else { 0.0 });
        }
        Self { indicators, isa, bytes, counts, of_distances }
    }

    pub fn stride(&self) -> usize {
        self.counts.len()
    }

    pub fn fill(&self, rows: &[usize], out: &mut [T]) {
        self.isa.run(Count { panel: self, rows, out });
    }
}

/// It is a routine so that the compiler may use the widest registers for its plain loops.
struct Count<'a, T> {
    panel: &'a IndicatorPanel<'a, T>,
    rows: &'a [usize],
    out: &'a mut [T],
}

impl<T: Real> Routine<T> for Count<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let Self { panel, rows, out } = self;
        let Indicators { value, width, .. } = *panel.indicators;
        let (unit, factor) = (T::of(value * value), T::of(if panel.of_distances { -2.0 } else { 1.0 }));
        for (start, strip) in (0..).step_by(STRIP).zip(panel.bytes.chunks_exact(width)) {
            for (&i, out) in rows.iter().zip(out.chunks_exact_mut(panel.stride())) {
                let (features, mut shared) = (panel.indicators.row(i), [0_u8; STRIP]);
                for &feature in features {
                    let bytes = &strip[usize::from(feature)].0;
                    for k in 0..STRIP {
                        shared[k] = shared[k].wrapping_add(bytes[k]);
                    }
                }
                let own = T::of(if panel.of_distances { features.len() as f64 } else { 0.0 });
                for ((out, &count), &shared) in out[start..].iter_mut().zip(&panel.counts[start..]).zip(&shared) {
                    *out = (T::from(shared) * factor + (own + count)) * unit;
                }
            }
        }
    }
}
