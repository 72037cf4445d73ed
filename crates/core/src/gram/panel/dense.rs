//! Products and squared distances against dense columns.
//!
//! Distances come from |x|^2 + |z|^2 - 2 x.z, taken about the columns' mean. Where the columns are
//! spread so widely that this would still cancel, they come from the differences themselves.

use super::common::{NEAR, RowBuffers};
use super::singles::Singles;
use crate::numeric::{
    self, Aligned, DENSE_STRETCH, DENSE_VECTORS, DenseProducts, Isa, Lanes, Offsets, ROW_GROUP,
    Real, Routine,
};
use crate::vectors::Vectors;

/// Whoever asks for f32 corrects its errors anyway, and prefers the speed of products.
const NEAR_IN_SINGLE: f64 = 8.0 * NEAR;

pub(super) struct DensePanel<'a, T> {
    source: Source<'a>,
    isa: Isa,
    mode: Mode,
    strips: Aligned<T>,
    offsets: Aligned<T>,
}

enum Source<'a> {
    /// With the panel's own centre, which is as long as the last feature that a column uses.
    Vectors(&'a Vectors, Vec<f64>),
    /// Where `T` is f32.
    Singles(&'a Singles),
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Products,
    /// With gamma |z - centre|^2 at its largest.
    Distances(f64),
    Differences,
}

impl<'a, T: Real> DensePanel<'a, T> {
    pub fn new(
        vectors: &'a Vectors,
        columns: &[usize],
        span: usize,
        gamma: Option<f64>,
        isa: Isa,
    ) -> Self {
        let mut centre = vec![0.0; span];
        if gamma.is_some() {
            let share = 1.0 / columns.len() as f64;
            for &j in columns.iter() {
                vectors.row(j).leading(span).0.add_to(share, &mut centre);
            }
        }
        let mode = if gamma.is_some() {
            Mode::Distances(0.0)
        } else {
            Mode::Products
        };
        let mut panel = Self::packed(Source::Vectors(vectors, centre), mode, columns, isa);
        if let Some(gamma) = gamma {
            let spread = gamma
                * panel
                    .offsets
                    .iter()
                    .map(|norm| norm.get())
                    .fold(0.0, f64::max);
            panel.mode = if spread
                <= if T::EPSILON == f64::EPSILON {
                    NEAR
                } else {
                    NEAR_IN_SINGLE
                } {
                Mode::Distances(spread)
            } else {
                Mode::Differences
            };
        }
        if panel.mode == Mode::Differences {
            // Centring rounds. It only pays where it keeps digits that the narrower type would drop.
            if T::EPSILON == f64::EPSILON {
                panel.source = Source::Vectors(vectors, vec![0.0; span]);
            }
            panel.pack(columns);
        }
        panel
    }

    /// Unless the columns lie too far from the common centre.
    pub fn of_singles(
        singles: &'a Singles,
        columns: &[usize],
        gamma: Option<f64>,
        isa: Isa,
    ) -> Option<Self> {
        let spread = gamma.unwrap_or(0.0)
            * f64::from(
                columns
                    .iter()
                    .map(|&j| singles.offsets[j])
                    .fold(0.0, f32::max),
            );
        let mode = if gamma.is_some() {
            Mode::Distances(spread)
        } else {
            Mode::Products
        };
        (spread <= NEAR_IN_SINGLE)
            .then(|| Self::packed(Source::Singles(singles), mode, columns, isa))
    }

    fn packed(source: Source<'a>, mode: Mode, columns: &[usize], isa: Isa) -> Self {
        let mut panel = Self {
            source,
            isa,
            mode,
            strips: Aligned::default(),
            offsets: Aligned::default(),
        };
        panel.pack(columns);
        panel
    }

    fn pack(&mut self, columns: &[usize]) {
        let depth = self.depth();
        let width = DENSE_VECTORS * self.isa.lanes::<T>();
        let stride = columns.len().next_multiple_of(width);
        let mut strips = Aligned::zeros(stride * depth);
        let mut offsets = Aligned::zeros(stride);
        let factor = T::of(if let Mode::Distances(_) = self.mode {
            -2.0
        } else {
            1.0
        });
        let mut buffers = RowBuffers::default();
        for ((columns, strip), offsets) in columns
            .chunks(width)
            .zip(strips.chunks_mut(width * depth))
            .zip(offsets.chunks_mut(width))
        {
            let (values, starts, norms) = self.load(columns, &mut buffers);
            offsets[..columns.len()].copy_from_slice(norms);
            // A piece at a time, which stays in the nearest cache while each column is spread over it.
            for (first, piece) in (0..)
                .step_by(DENSE_STRETCH)
                .zip(strip.chunks_mut(DENSE_STRETCH * width))
            {
                for (lane, start) in starts.iter().enumerate() {
                    for (feature, &value) in
                        piece.chunks_exact_mut(width).zip(&values[start + first..])
                    {
                        feature[lane] = factor * value;
                    }
                }
            }
        }
        (self.strips, self.offsets) = (strips, offsets);
    }

    pub fn stride(&self) -> usize {
        self.offsets.len()
    }

    /// Where distances come from norms: gamma |z - centre|^2 at its largest.
    pub fn spread(&self) -> Option<f64> {
        if let Mode::Distances(spread) = self.mode {
            Some(spread)
        } else {
            None
        }
    }

    /// The features that a product runs over.
    pub fn depth(&self) -> usize {
        match &self.source {
            Source::Vectors(_, centre) => centre.len(),
            Source::Singles(singles) => singles.width,
        }
    }

    /// Strips that overflow the nearest caches are shared by more rows.
    pub fn rows_at_once(&self) -> usize {
        match size_of_val(&*self.strips) >> 10 {
            ..=128 => ROW_GROUP,
            129..=512 => 4 * ROW_GROUP,
            _ => 16 * ROW_GROUP,
        }
    }

    pub fn fill(&self, rows: &[usize], buffers: &mut RowBuffers<T>, out: &mut [T]) {
        let (rows, starts, norms) = self.load(rows, buffers);
        self.isa.run(DenseProducts {
            rows,
            starts,
            depth: self.depth(),
            strips: &self.strips,
            differences: self.mode == Mode::Differences,
            offsets: Offsets {
                rows: norms,
                columns: &self.offsets,
            },
            out,
        });
    }

    /// The rows' values, where each begins among them, and what each adds to a distance.
    fn load<'b>(
        &'b self,
        rows: &[usize],
        buffers: &'b mut RowBuffers<T>,
    ) -> (&'b [T], &'b [usize], &'b [T]) {
        buffers.starts.clear();
        buffers.offsets.clear();
        let values = match &self.source {
            Source::Vectors(vectors, centre) => {
                self.isa.run(Load {
                    vectors,
                    centre,
                    mode: self.mode,
                    rows,
                    buffers,
                });
                &buffers.dense[..]
            }
            Source::Singles(singles) => {
                buffers
                    .starts
                    .extend(rows.iter().map(|&i| i * singles.width));
                buffers
                    .offsets
                    .extend(rows.iter().map(|&i| T::of(singles.offsets[i].into())));
                bytemuck::cast_slice(&singles.values)
            }
        };
        (values, &buffers.starts, &buffers.offsets)
    }
}

/// Centres rows and rounds them to `T`, and finds what each adds to a distance beside the products.
struct Load<'a, T> {
    vectors: &'a Vectors,
    centre: &'a [f64],
    mode: Mode,
    rows: &'a [usize],
    buffers: &'a mut RowBuffers<T>,
}

impl<T: Real> Routine<T> for Load<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let Self {
            vectors,
            centre,
            mode,
            rows,
            buffers,
        } = self;
        let stride = numeric::padded(centre.len());
        buffers.dense.resize(rows.len() * stride, T::ZERO);
        buffers.starts.extend((0..rows.len()).map(|k| k * stride));
        for (&i, out) in rows.iter().zip(buffers.dense.chunks_exact_mut(stride)) {
            let (row, beyond) = vectors.row(i).leading(centre.len());
            out[stride - numeric::WIDEST..].fill(T::ZERO);
            if row.values.len() == centre.len() {
                for ((out, x), c) in out.iter_mut().zip(row.values).zip(centre) {
                    *out = T::of(x - c);
                }
            } else {
                for (out, c) in out.iter_mut().zip(centre) {
                    *out = T::of(0.0 - c);
                }
                for (j, x) in row.entries() {
                    out[j] = T::of(x - centre[j]);
                }
            }
            let outside = T::of(beyond.iter().fold(0.0, |sum, x| sum + x * x));
            buffers.offsets.push(match mode {
                Mode::Products => T::ZERO,
                Mode::Distances(_) => numeric::dot::<T, V>(out, out) + outside,
                Mode::Differences => outside,
            });
        }
    }
}
