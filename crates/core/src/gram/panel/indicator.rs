//! Products and Gaussian values of rows whose features are all 0 or one other value, as one-hot codes are.
//!
//! x.z is then a count of shared features, and |x - z|^2 one of the others. A column's feature takes one byte, so an
//! addition serves four times as many columns as in f32, every count is exact, and tables take the place of exp.

use rayon::prelude::*;

use crate::numeric::{Aligned, Decay, Isa, Lanes, Real, Routine, WIDEST};
use crate::vectors::Vectors;

/// Beyond this, a panel with a byte for every feature outgrows the caches.
const MOST_FEATURES: usize = 1024;
/// Rows that one thread looks through at a time.
const BAND: usize = 1024;

/// The features that each row has.
pub(in crate::gram) struct Indicators {
    value: f64,
    width: usize,
    starts: Vec<usize>,
    features: Vec<u16>,
    /// The most features of a row.
    longest: u8,
}

impl Indicators {
    /// If the vectors are of this kind, and every distance fits in a byte.
    pub fn of(vectors: &Vectors) -> Option<Self> {
        let width = Some(vectors.width()).filter(|&width| width <= MOST_FEATURES)?;
        let value = *vectors.values().iter().find(|&&value| value != 0.0)?;
        let of_band = |first: usize| {
            let mut ends = Vec::new();
            let mut features = Vec::new();
            for row in (first..vectors.len().min(first + BAND)).map(|i| vectors.row(i)) {
                let start = features.len();
                features.extend(row.nonzeros().map(|(j, _)| j as u16));
                let fits = 2 * (features.len() - start) <= usize::from(u8::MAX);
                ends.push(
                    (fits && row.values.iter().all(|&x| x == 0.0 || x == value))
                        .then_some(features.len())?,
                );
            }
            Some((ends, features))
        };
        let bands: Vec<_> = (0..vectors.len())
            .into_par_iter()
            .step_by(BAND)
            .map(of_band)
            .collect::<Option<_>>()?;
        let mut starts = vec![0];
        let mut features = Vec::with_capacity(bands.iter().map(|band| band.1.len()).sum());
        for (ends, own) in bands {
            starts.extend(ends.iter().map(|end| features.len() + end));
            features.extend(own);
        }
        Some(Self {
            longest: starts.windows(2).map(|ends| ends[1] - ends[0]).max()? as u8,
            value,
            width,
            starts,
            features,
        })
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let (mut starts, mut features) = (vec![0], Vec::new());
        for &i in rows {
            features.extend_from_slice(self.row(i));
            starts.push(features.len());
        }
        Self {
            starts,
            features,
            ..*self
        }
    }

    #[inline(always)]
    fn row(&self, i: usize) -> &[u16] {
        &self.features[self.starts[i]..self.starts[i + 1]]
    }
}

/// Registers of counts that a row works on at a time.
const REGISTERS: usize = 8;

pub(super) struct IndicatorPanel<'a, T> {
    indicators: &'a Indicators,
    isa: Isa,
    stride: usize,
    /// Bytes, held as `T`: strip after strip, and in each a line for every feature. It has what that feature of a row
    /// adds: 1 to a product where the column has it too, and then -2 to a distance. A last line has the sums' start.
    lines: Aligned<T>,
    decay: Option<Box<Decay<T>>>,
}

impl<'a, T: Real> IndicatorPanel<'a, T> {
    /// With a `gamma` it gives the Gaussian kernel's values, and otherwise products.
    pub fn new(
        indicators: &'a Indicators,
        columns: &[usize],
        gamma: Option<f64>,
        isa: Isa,
    ) -> Self {
        let width = indicators.width;
        let line = REGISTERS * isa.lanes::<T>() * size_of::<T>();
        let mut lines =
            Aligned::zeros(columns.len().next_multiple_of(line) * (width + 1) / size_of::<T>());
        let step = if gamma.is_some() {
            2_u8.wrapping_neg()
        } else {
            1
        };
        let strips = bytemuck::cast_slice_mut::<T, u8>(&mut lines).chunks_mut(line * (width + 1));
        for (strip, columns) in strips.zip(columns.chunks(line)) {
            for (place, features) in columns.iter().map(|&j| indicators.row(j)).enumerate() {
                for &feature in features.iter() {
                    strip[usize::from(feature) * line + place] = step;
                }
                strip[width * line + place] = if gamma.is_some() {
                    features.len() as u8
                } else {
                    0
                };
            }
        }
        let decay = gamma.map(|gamma| {
            Box::new(Decay::new(
                gamma * indicators.value * indicators.value,
                2 * indicators.longest,
                isa,
            ))
        });
        Self {
            indicators,
            isa,
            stride: columns.len().next_multiple_of(64),
            lines,
            decay,
        }
    }

    pub fn stride(&self) -> usize {
        self.stride
    }

    pub fn fill(&self, rows: &[usize], out: &mut [T]) {
        self.isa.run(Count {
            panel: self,
            rows,
            out,
        });
    }
}

struct Count<'a, T> {
    panel: &'a IndicatorPanel<'a, T>,
    rows: &'a [usize],
    out: &'a mut [T],
}

/// On whole cache lines, so that no store straddles two.
#[repr(align(64))]
struct Spilled<T>([T; REGISTERS * WIDEST]);

impl<T: Real> Routine<T> for Count<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let Self { panel, rows, out } = self;
        let Indicators { value, width, .. } = *panel.indicators;
        let line = REGISTERS * V::COUNT;
        let unit = T::of(value * value);
        let mut spilled = Spilled([T::ZERO; _]);
        for (start, strip) in (0..)
            .step_by(line * size_of::<T>())
            .zip(panel.lines.chunks_exact(line * (width + 1)))
        {
            for (&i, out) in rows.iter().zip(out.chunks_exact_mut(panel.stride)) {
                let features = panel.indicators.row(i);
                let mut own = T::ZERO;
                bytemuck::bytes_of_mut(&mut own).fill(if panel.decay.is_some() {
                    features.len() as u8
                } else {
                    0
                });
                let mut sums = [V::splat(own); REGISTERS];
                add_line(&mut sums, &strip[width * line..][..line]);
                for &feature in features {
                    add_line(&mut sums, &strip[usize::from(feature) * line..][..line]);
                }
                for (k, sum) in sums.into_iter().enumerate() {
                    sum.store(&mut spilled.0[k * V::COUNT..]);
                }
                let bytes: &[u8] = bytemuck::cast_slice(&spilled.0[..line]);
                if let Some(decay) = &panel.decay {
                    decay.at::<V>(bytes, &mut out[start..]);
                } else {
                    for (out, &shared) in out[start..].iter_mut().zip(bytes) {
                        *out = T::from(shared) * unit;
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn add_line<T: Real, V: Lanes<T>>(sums: &mut [V; REGISTERS], line: &[T]) {
    for k in 0..REGISTERS {
        sums[k] = sums[k].add_bytes(V::load(&line[k * V::COUNT..]));
    }
}
