//! Kernels, and the entries of their matrices, each from its definition.

use serde::{Deserialize, Serialize};

use super::interval::{End, Interval, Term, point, sum};
use super::rows::{Fault, Rows, require};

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
            _ => 0.0,
        };
        let fault = "`kernel`: a negative constant, gamma or coef0 can break PSD";
        require(least >= 0.0, fault)?;
        self.operands().iter().try_for_each(Self::validate)
    }
}

/// A kernel on the samples, with its diagonal, so that nested rules do not compute that over and over.
pub struct Gram<'a, T> {
    kernel: &'a Kernel,
    rows: &'a Rows,
    operands: Vec<Self>,
    pub diagonal: Vec<Interval<T>>,
}

impl<'a, T: End> Gram<'a, T> {
    pub fn new(kernel: &'a Kernel, samples: &'a Rows, len: usize) -> Self {
        let operands = match kernel {
            Cosine | Circle | TaylorMap { .. } => &[Linear],
            _ => kernel.operands(),
        };
        let operands = operands.iter().map(|of| Self::new(of, samples, len));
        let mut gram = Self {
            kernel,
            rows: match kernel {
                Features(given) => &given.rows,
                _ => samples,
            },
            operands: operands.collect(),
            diagonal: Vec::new(),
        };
        gram.diagonal = (0..len).map(|i| gram.evaluate(i, i)).collect();
        gram
    }

    pub fn entry(&self, i: usize, j: usize) -> Interval<T> {
        if i == j {
            return self.diagonal[i].clone();
        }
        self.evaluate(i, j)
    }

    fn evaluate(&self, i: usize, j: usize) -> Interval<T> {
        let dot = || self.rows.total(Term::Product, i, j);
        let affine = |gamma: f64, coef0: f64| dot() * point(gamma) + point(coef0);
        let decay = |gamma: f64, by: Interval<T>| (-&(by.positive_part() * point(gamma))).exp();
        let entries = || self.operands.iter().map(|operand| operand.entry(i, j));
        let inner = || self.operands[0].entry(i, j);
        let own = |i: usize| &self.operands[0].diagonal[i];
        match *self.kernel {
            Linear | Features(_) => dot(),
            Poly(poly) | PolyMap(poly) => affine(poly.gamma, poly.coef0).power(poly.degree),
            Rbf { gamma } => decay(gamma, self.rows.total(Term::SquaredDistance, i, j)),
            Laplacian { gamma } => decay(gamma, self.rows.total(Term::Distance, i, j)),
            Circle => inner() + own(i) * own(j),
            Sigmoid { gamma, coef0 } => affine(gamma, coef0).tanh(),
            QuadraticMap => {
                let products = self.rows.pairs(i, j).map(|(x, z)| point(x) * point(z));
                let squares = sum(products.map(|product| product.square()));
                dot() + (dot().square() + squares) * point(0.5)
            }
            TaylorMap { gamma, order } => {
                let argument = inner() * point(gamma) * point(2.0);
                let step = |tail, k: u32| &argument * tail / point(k.into()) + point(1.0);
                decay(gamma, own(i) + own(j)) * (1..=order).rfold(point(1.0), step)
            }
            Matrix(ref given) => point(given.rows[i][j]),
            Constant(value) => point(value),
            Sum(_) => sum(entries()),
            Product(_) => entries().reduce(|a, b| a * b).unwrap_or(point(1.0)),
            Power { degree, .. } => inner().power(degree),
            Exp(_) => inner().exp(),
            Cosine | Normalize(_) if own(i).min(own(j)).hi <= T::ZERO => Interval::ZERO,

            Cosine | Normalize(_) => inner() / (own(i) * own(j)).sqrt(),
            Gaussian { .. } if i == j => point(1.0),
            Gaussian { gamma, .. } => {
                (self.operands[0].squared_distance(i, j) * point(-gamma)).exp()
            }
        }
    }

    /// k(x, x) + k(z, z) - 2 k(x, z), without the cancellation where that is easy.
    fn squared_distance(&self, i: usize, j: usize) -> Interval<T> {
        match self.kernel {
            Linear | Features(_) => self.rows.total(Term::SquaredDistance, i, j),
            Sum(_) => sum(self.operands.iter().map(|of| of.squared_distance(i, j))),
            _ => {
                let entry = self.entry(i, j);
                (&self.diagonal[i] - &entry) + (&self.diagonal[j] - &entry)
            }
        }
    }
}
