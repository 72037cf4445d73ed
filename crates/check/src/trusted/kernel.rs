//! Kernels, and the entries of their matrices, each from its definition.

use std::iter::zip;

use serde::{Deserialize, Serialize};

use super::interval::{End, Interval, Term, point};
use super::rows::{Fault, Others, Rows, require};

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Poly {
    pub degree: u32,
    pub gamma: f64,
    pub coef0: f64,
}

/// Numbers that stand for a kernel which the checker cannot compute.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Given<R> {
    pub source: String,
    pub trusted_psd: Option<bool>,
    pub rows: R,
}

/// Its serialised form leaves out the given numbers, and names the kernel in a report.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Kernel {
    Linear,
    Poly(Poly),
    PolyMap(Poly),
    Rbf { gamma: f64 },
    Laplacian { gamma: f64 },
    Cosine,
    Circle,
    Sigmoid { gamma: f64, coef0: f64 },
    QuadraticMap,
    TaylorMap { gamma: f64, order: u32 },
    Features(#[serde(skip_serializing)] Box<Given<Rows>>),
    Matrix(#[serde(skip_serializing)] Box<Given<Vec<Vec<f64>>>>),
    Constant(f64),
    Sum(Vec<Kernel>),
    Product(Vec<Kernel>),
    Power { of: Box<Kernel>, degree: u32 },
    Exp(Box<Kernel>),
    Normalize(Box<Kernel>),
    Gaussian { of: Box<Kernel>, gamma: f64 },
}

use Kernel::*;

impl Kernel {
    pub fn operands(&self) -> &[Self] {
        match self {
            Sum(operands) | Product(operands) => operands,
            Exp(of) | Normalize(of) => std::slice::from_ref(of),
            Power { of, .. } | Gaussian { of, .. } => std::slice::from_ref(of),
            _ => &[],
        }
    }

    /// Lemma 5, for a valid kernel.
    pub fn is_psd_by_construction(&self) -> bool {
        !matches!(self, Sigmoid { .. } | Matrix(_))
            && self.operands().iter().all(Self::is_psd_by_construction)
    }

    pub fn validate(&self) -> Result<(), Fault> {
        let least = match *self {
            Poly(poly) | PolyMap(poly) => poly.gamma.min(poly.coef0),
            Rbf { gamma } | Laplacian { gamma } | Constant(gamma) => gamma,
            TaylorMap { gamma, .. } | Gaussian { gamma, .. } => gamma,
            Features(ref given) => return given.rows.validate(),
            Sum(ref of) | Product(ref of) if of.is_empty() => return Err("empty sum or product"),
            _ => 0.0,
        };
        let fault = "`kernel`: a negative constant, gamma or coef0 can break PSD";
        require(least >= 0.0, fault)?;
        self.operands().iter().try_for_each(Self::validate)
    }
}

/// The columns `others` of a kernel's matrix.
pub struct Gram<'a, T> {
    kernel: &'a Kernel,
    rows: &'a Rows,
    others: &'a [usize],
    by_column: Others,
    operands: Vec<Self>,
    /// K_jj at each of `others`.
    pub diagonal: Vec<Interval<T>>,
}

impl<'a, T: End> Gram<'a, T> {
    pub fn new(kernel: &'a Kernel, samples: &'a Rows, others: &'a [usize]) -> Self {
        let operands = match kernel {
            Cosine | Circle | TaylorMap { .. } => &[Linear],
            _ => kernel.operands(),
        };
        let rows = match kernel {
            Features(given) => &given.rows,
            _ => samples,
        };
        let has_rows = operands.is_empty() && !matches!(kernel, Matrix(_) | Constant(_));
        let held = if has_rows { others } else { &[] };
        let alone = (!others.is_empty()).then(|| Self::new(kernel, samples, &[]));
        let diagonal = alone.map(|alone| others.iter().flat_map(|&j| alone.row(j)).collect());
        Self {
            kernel,
            rows,
            others,
            by_column: Others::new(held.iter().map(|&j| &rows.rows[j])),
            operands: Vec::from_iter(operands.iter().map(|of| Self::new(of, samples, others))),
            diagonal: diagonal.unwrap_or_default(),
        }
    }

    /// K_ij for each j of `others`, and then K_ii.
    pub fn row(&self, i: usize) -> Vec<Interval<T>> {
        let columns = || self.others.iter().copied().chain([i]);
        let totals = |term: Term| self.totals(term, i).into_iter();
        let affine = |a: f64, b: f64| totals(Term::Product).map(move |s| s * point(a) + point(b));
        let decay = |gamma: f64, by: Interval<T>| T::exp(&-&(by * point(gamma)));
        let rows = || self.operands.iter().map(|of| of.row(i));
        let inner = || &self.operands[0];
        match *self.kernel {
            Linear | Features(_) => totals(Term::Product).collect(),
            Poly(p) | PolyMap(p) => affine(p.gamma, p.coef0)
                .map(|s| s.power(p.degree))
                .collect(),
            Rbf { gamma } => Vec::from_iter(totals(Term::SquaredDistance).map(|d| decay(gamma, d))),
            Laplacian { gamma } => totals(Term::Distance).map(|d| decay(gamma, d)).collect(),
            Circle => inner().with_diagonal(i, |s, xx, zz| s + xx * zz),
            Sigmoid { gamma, coef0 } => affine(gamma, coef0).map(|s| s.tanh()).collect(),
            QuadraticMap => zip(totals(Term::Product), totals(Term::SquaredProduct))
                .map(|(s, squares)| (s.square() + squares) * point(0.5) + s)
                .collect(),
            TaylorMap { gamma, order } => inner().with_diagonal(i, |s, xx, zz| {
                let argument = s * point(gamma) * point(2.0);
                let step = |tail, k: u32| &argument * tail / point(k.into()) + point(1.0);
                decay(gamma, xx + zz) * (1..=order).rfold(point(1.0), step)
            }),
            Matrix(ref given) => columns().map(|j| point(given.rows[i][j])).collect(),
            Constant(value) => columns().map(|_| point(value)).collect(),
            Sum(_) => joined(rows(), |a, b| a + b),
            Product(_) => joined(rows(), |a, b| a * b),
            Power { degree, .. } => inner().row(i).iter().map(|k| k.power(degree)).collect(),
            Exp(_) => inner().row(i).iter().map(T::exp).collect(),
            Cosine | Normalize(_) => inner().with_diagonal(i, |k, xx, zz| match xx.min(zz) {
                least if least.hi <= T::ZERO => Interval::ZERO,
                _ => k / (xx * zz).sqrt(),
            }),
            Gaussian { gamma, .. } => zip(columns(), inner().squared_distances(i))
                .map(|(j, d)| if i == j { point(1.0) } else { decay(gamma, d) })
                .collect(),
        }
    }

    fn totals(&self, term: Term, i: usize) -> Vec<Interval<T>> {
        T::totals(term, &self.rows.rows[i], &self.by_column)
    }

    /// A rule's value of K_ij, K_ii and K_jj, along row i.
    fn with_diagonal(
        &self,
        i: usize,
        rule: impl Fn(&Interval<T>, &Interval<T>, &Interval<T>) -> Interval<T>,
    ) -> Vec<Interval<T>> {
        let row = self.row(i);
        let own = &row[self.others.len()];
        let diagonal = self.diagonal.iter().chain([own]);
        Vec::from_iter(zip(&row, diagonal).map(|(k, other)| rule(k, own, other)))
    }

    /// K_ii + K_jj - 2 K_ij along row i, without the cancellation where that is easy.
    fn squared_distances(&self, i: usize) -> Vec<Interval<T>> {
        let of_operands = self.operands.iter().map(|of| of.squared_distances(i));
        match self.kernel {
            Linear | Features(_) => self.totals(Term::SquaredDistance, i),
            Sum(_) => joined(of_operands, |a, b| a + b),
            _ => self.with_diagonal(i, |k, xx, zz| (xx - k) + (zz - k)),
        }
    }
}

/// The rows, joined entry by entry. There is at least one.
fn joined<I>(rows: impl Iterator<Item = Vec<I>>, join: impl Fn(I, I) -> I) -> Vec<I> {
    let both = |left, right| zip(left, right).map(|(a, b)| join(a, b)).collect();
    rows.reduce(both).expect("the kernel is valid")
}
