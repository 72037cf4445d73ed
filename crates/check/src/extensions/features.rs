//! Explicit features, in the columns that `weights` refer to. The rules are those of `docs/proof-files.md`.

use crate::trusted::interval::{End, Interval, point, sum};
use crate::trusted::kernel::{Kernel, Poly};
use crate::trusted::rows::{Rows, Sparse};

const MAX_WIDTH: f64 = i32::MAX as f64;

/// The kernel scale <V(x), V(z)> + offset, where `map` is V and has `columns` columns.
pub struct FeatureMap<'a, T> {
    map: Map<'a, T>,
    columns: f64,
    scale: Interval<T>,
    offset: Interval<T>,
}

enum Map<'a, T> {
    /// The form is a constant.
    Empty,
    Rows(&'a Rows),
    Circle(&'a Rows),
    Monomials(&'a Rows, u32, &'a Kernel),
    Interleaved(Vec<FeatureMap<'a, T>>),
    Unit(Box<FeatureMap<'a, T>>),
}

/// Least squares needs only the span of the columns. There a column may go without its factor, a root that is inexact.
#[derive(Clone, Copy, PartialEq)]
pub enum Factors {
    Kept,
    Dropped,
}

impl Factors {
    fn root<T: End>(self, square: &Interval<T>) -> Interval<T> {
        if self == Self::Kept || square.is_zero() {
            square.sqrt()
        } else {
            point(1.0)
        }
    }
}

/// C(variables + degree, degree), which is exact wherever it is below `MAX_WIDTH`.
fn monomial_count(variables: usize, degree: u32) -> f64 {
    let few = variables.min(degree as usize);
    let many = variables.max(degree as usize);
    (1..=few).fold(1.0, |count, k| count * (many + k) as f64 / k as f64)
}

/// Bit d is set if the kernel, as a polynomial in x, has terms of degree d. None if it is no polynomial of degree below 64.
pub fn degrees(kernel: &Kernel) -> Option<u64> {
    let times = |a: u64, b: u64| {
        (0..64)
            .filter(|d| b >> d & 1 == 1)
            .try_fold(0, |all, d| Some(all | a.checked_mul(1 << d)?))
    };
    let power = |base: u64, degree: u32| (0..degree).try_fold(1, |power, _| times(power, base));
    let operands = || kernel.operands().iter().map(degrees);
    match *kernel {
        Kernel::Constant(_) => Some(1),
        Kernel::Linear => Some(2),
        Kernel::QuadraticMap => Some(6),
        Kernel::Poly(Poly { degree, coef0, .. }) | Kernel::PolyMap(Poly { degree, coef0, .. }) => {
            power(2 + u64::from(coef0 > 0.0), degree)
        }
        Kernel::Sum(_) => operands().try_fold(0, |all, next| Some(all | next?)),
        Kernel::Product(_) => operands().try_fold(1, |all, next| times(all, next?)),
        Kernel::Power { degree, .. } => power(operands().next()??, degree),
        _ => None,
    }
}

fn squared_norm<T: End>(vector: &Sparse<Interval<T>>) -> Interval<T> {
    sum(vector.iter().map(|entry| entry.1.square()))
}

impl<'a, T: End> FeatureMap<'a, T> {
    pub fn explicit(kernel: &'a Kernel, samples: &'a Rows) -> Option<Self> {
        Self::of(kernel, samples).filter(|form| !form.is_constant())
    }

    /// The explicit features, or the monomials that a polynomial kernel is made of.
    pub fn spanning(kernel: &'a Kernel, samples: &'a Rows) -> Option<Self> {
        Self::of(kernel, samples)
            .or_else(|| Self::monomials_of(samples, degrees(kernel)?.checked_ilog2()?, kernel))
    }

    fn plain(map: Map<'a, T>, columns: f64) -> Option<Self> {
        (columns < MAX_WIDTH).then(|| Self {
            map,
            columns,
            scale: point(1.0),
            offset: Interval::ZERO,
        })
    }

    fn constant(offset: Interval<T>) -> Option<Self> {
        Some(Self {
            offset,
            ..Self::plain(Map::Empty, 0.0)?
        })
    }

    fn monomials_of(samples: &'a Rows, degree: u32, kernel: &'a Kernel) -> Option<Self> {
        let skipped = f64::from(matches!(kernel, Kernel::QuadraticMap));
        Self::plain(
            Map::Monomials(samples, degree, kernel),
            monomial_count(samples.width, degree) - skipped,
        )
    }

    fn unit(self) -> Option<Self> {
        let columns = self.width() as f64;
        Self::plain(Map::Unit(Box::new(self)), columns)
    }

    fn of(kernel: &'a Kernel, samples: &'a Rows) -> Option<Self> {
        let operands: Option<Vec<Self>> = kernel
            .operands()
            .iter()
            .map(|of| Self::of(of, samples))
            .collect();
        let (constants, mut forms): (Vec<Self>, Vec<Self>) =
            operands?.into_iter().partition(Self::is_constant);
        let offsets = sum(constants
            .iter()
            .chain(&forms)
            .map(|form| form.offset.clone()));
        let factor = constants
            .iter()
            .fold(point(1.0), |product: Interval<T>, next| {
                product * &next.offset
            });
        let linear = |rows: &'a Rows| Self::plain(Map::Rows(rows), rows.width as f64);
        match (kernel, forms.len()) {
            (Kernel::Linear, _) => linear(samples),
            (Kernel::Features(given), _) => linear(&given.rows),
            (
                &Kernel::Poly(Poly {
                    degree: 1,
                    gamma,
                    coef0,
                }),
                _,
            ) => Some(Self {
                scale: point(gamma),
                offset: point(coef0),
                ..linear(samples)?
            }),
            (Kernel::Cosine, _) => linear(samples)?.unit(),
            (Kernel::Circle, _) => Self::plain(Map::Circle(samples), samples.width as f64 + 1.0),
            (
                &Kernel::PolyMap(Poly { degree, .. }) | &Kernel::TaylorMap { order: degree, .. },
                _,
            ) => Self::monomials_of(samples, degree, kernel),
            (Kernel::QuadraticMap, _) => Self::monomials_of(samples, 2, kernel),
            (&Kernel::Constant(value), _) => Self::constant(point(value)),
            (Kernel::Sum(_), 0) => Self::constant(offsets),
            (Kernel::Product(_), 0) => Self::constant(factor),
            (&Kernel::Power { degree, .. }, 0) => Self::constant(offsets.power(degree)),
            (Kernel::Exp(_), 0) => Self::constant(T::exp(&offsets)),
            (Kernel::Sum(_), 1) => Some(Self {
                offset: offsets,
                ..forms.pop()?
            }),
            (Kernel::Sum(_), count) => {
                let columns =
                    count as f64 * forms.iter().map(|form| form.columns).fold(0.0, f64::max);
                Some(Self {
                    offset: offsets,
                    ..Self::plain(Map::Interleaved(forms), columns)?
                })
            }
            (Kernel::Product(_), 1) => forms.pop().map(|form| Self {
                scale: &form.scale * &factor,
                offset: &form.offset * &factor,
                ..form
            }),
            (Kernel::Power { degree: 1, .. }, 1) => forms.pop(),
            (Kernel::Normalize(_), 1) => forms.pop()?.unit(),
            _ => None,
        }
    }

    fn is_constant(&self) -> bool {
        matches!(self.map, Map::Empty)
    }

    /// Sums, products and powers keep a zero exact, so this is the same at every precision.
    fn has_offset(&self) -> bool {
        !self.offset.is_zero()
    }

    pub fn width(&self) -> usize {
        self.columns as usize + usize::from(self.has_offset())
    }

    pub fn features(&self, i: usize, factors: Factors) -> Sparse<Interval<T>> {
        let first = self.has_offset().then(|| (0, factors.root(&self.offset)));
        let shift = usize::from(self.has_offset());
        first
            .into_iter()
            .chain(
                self.scaled(i, factors)
                    .into_iter()
                    .map(|(j, value)| (j + shift, value)),
            )
            .collect()
    }

    /// sqrt(scale) V(x_i)
    fn scaled(&self, i: usize, factors: Factors) -> Sparse<Interval<T>> {
        let row = |rows: &Rows| {
            rows.rows[i]
                .iter()
                .map(|&(j, value)| (j, point(value)))
                .collect::<Sparse<_>>()
        };
        let mut mapped = match &self.map {
            Map::Empty => Vec::new(),
            Map::Rows(rows) => row(rows),
            Map::Circle(rows) => [row(rows), vec![(rows.width, squared_norm(&row(rows)))]].concat(),
            Map::Monomials(rows, degree, kernel) => monomials(row(rows), *degree, kernel, factors),
            Map::Interleaved(forms) => {
                let turns = forms.iter().enumerate().flat_map(|(turn, form)| {
                    form.scaled(i, factors)
                        .into_iter()
                        .map(move |(j, value)| (j * forms.len() + turn, value))
                });
                turns.collect()
            }
            Map::Unit(form) => {
                let kept = form.features(i, Factors::Kept);
                let norm = squared_norm(&kept).sqrt();
                kept.into_iter()
                    .filter(|_| !norm.is_zero())
                    .map(|(j, value)| (j, value / &norm))
                    .collect()
            }
        };
        mapped.sort_by_key(|entry| entry.0);
        if !(&self.scale - point(1.0)).is_zero() {
            let root = factors.root(&self.scale);
            for (_, value) in &mut mapped {
                *value = &*value * &root;
            }
        }
        mapped
    }

    /// At most how many features of sample `i` are stored, and about how many steps they take.
    pub fn size(&self, i: usize) -> (f64, f64) {
        let total = |forms: &[Self]| {
            forms
                .iter()
                .map(|form| form.size(i))
                .fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1))
        };
        let (stored, steps) = match &self.map {
            Map::Empty => (0.0, 0.0),
            Map::Rows(rows) | Map::Circle(rows) => (rows.rows[i].len() as f64 + 1.0, 0.0),
            Map::Monomials(rows, degree, _) => {
                let count = |more| monomial_count(rows.rows[i].len() + more, *degree);
                (count(0), 8.0 * count(1) + T::BITS as f64)
            }
            Map::Interleaved(forms) => total(forms),
            Map::Unit(form) => form.size(i),
        };
        (stored + 1.0, steps + 4.0 * stored + 10.0)
    }
}

/// The first few factors of a monomial.
struct Monomial<T> {
    column: usize,
    value: Interval<T>,
    squared_factor: Interval<T>,
    /// The place of the last variable in the row, and how often it has come.
    last: usize,
    repeats: u32,
    /// Its degree in x.
    degree: u32,
}

/// The factorials of the multinomial theorem are built up a factor at a time, as place / repeats.
fn monomials<T: End>(
    row: Sparse<Interval<T>>,
    degree: u32,
    kernel: &Kernel,
    factors: Factors,
) -> Sparse<Interval<T>> {
    let value = match *kernel {
        Kernel::TaylorMap { gamma, .. } => T::exp(&(squared_norm(&row) * point(-gamma))),
        _ => point(1.0),
    };
    let variables: Sparse<_> = [(0, point(1.0))]
        .into_iter()
        .chain(row.into_iter().map(|(j, x)| (j + 1, x)))
        .collect();
    let mut monomials = vec![Monomial {
        column: 0,
        value,
        squared_factor: point(1.0),
        last: 0,
        repeats: 0,
        degree: 0,
    }];
    // C(v + place - 1, place) for each variable v.
    let mut ranks = vec![1; variables.len()];
    for place in 1..=degree as usize {
        for (rank, (v, _)) in ranks.iter_mut().zip(&variables) {
            *rank = *rank * (v + place - 1) as u64 / place as u64;
        }
        let extend = |so_far: &Monomial<T>, last: usize| {
            let repeats = if last == so_far.last {
                so_far.repeats + 1
            } else {
                1
            };
            let weight = match *kernel {
                Kernel::Poly(poly) | Kernel::PolyMap(poly) => {
                    let factor = if last == 0 { poly.coef0 } else { poly.gamma };
                    point(factor) * point(place as f64) / point(repeats.into())
                }
                Kernel::TaylorMap { gamma, .. } if last > 0 => {
                    point(gamma) * point(2.0) / point(repeats.into())
                }
                _ => point(1.0),
            };
            Monomial {
                column: so_far.column + ranks[last] as usize,
                value: &so_far.value * &variables[last].1,
                squared_factor: weight * &so_far.squared_factor,
                last,
                repeats,
                degree: so_far.degree + u32::from(last > 0),
            }
        };
        let longer = monomials
            .iter()
            .flat_map(|so_far| (so_far.last..variables.len()).map(|last| extend(so_far, last)));
        monomials = longer.collect();
    }
    let skipped = usize::from(matches!(kernel, Kernel::QuadraticMap));
    let finish = |whole: Monomial<T>| {
        (
            whole.column - skipped,
            whole.value * factors.root(&whole.squared_factor),
        )
    };
    let present = degrees(kernel);
    let is_present =
        |whole: &Monomial<T>| present.is_none_or(|degrees| degrees >> whole.degree & 1 == 1);
    monomials
        .into_iter()
        .skip(skipped)
        .filter(is_present)
        .map(finish)
        .collect()
}
