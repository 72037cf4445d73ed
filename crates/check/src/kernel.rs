//! The entries of a kernel's matrix, each from its definition.

use crate::file::{Kernel, Proof};
use crate::number::{End, Interval, point, sum};
use crate::sparse::{Rows, union};

/// A kernel on the samples, with its diagonal, so that nested rules do not compute that over and over.
pub struct Gram<'a, T> {
    kernel: &'a Kernel,
    rows: &'a Rows,
    operands: Vec<Self>,
    pub diagonal: Vec<Interval<T>>,
}

impl<'a, T: End> Gram<'a, T> {
    /// The file's matrix, K + shift Diag(K).
    pub fn of(proof: &'a Proof) -> Self {
        let mut gram = Self::new(&proof.kernel, proof);
        if proof.shift > 0.0 {
            gram.diagonal
                .iter_mut()
                .for_each(|entry| *entry = &*entry + &*entry * point(proof.shift));
        }
        gram
    }

    fn new(kernel: &'a Kernel, proof: &'a Proof) -> Self {
        let operands = match kernel {
            Kernel::Cosine | Kernel::Circle | Kernel::TaylorMap { .. } => &[Kernel::Linear],
            _ => kernel.operands(),
        };
        let rows = if let Kernel::Features(given) = kernel {
            &given.rows
        } else {
            &proof.samples
        };
        let operands = operands
            .iter()
            .map(|operand| Self::new(operand, proof))
            .collect();
        let mut gram = Self {
            kernel,
            rows,
            operands,
            diagonal: Vec::new(),
        };
        gram.diagonal = (0..proof.len).map(|i| gram.evaluate(i, i)).collect();
        gram
    }

    pub fn entry(&self, i: usize, j: usize) -> Interval<T> {
        if i == j {
            self.diagonal[i].clone()
        } else {
            self.evaluate(i, j)
        }
    }

    fn evaluate(&self, i: usize, j: usize) -> Interval<T> {
        let dot = || sum(self.products(i, j));
        let inner = || self.operands[0].entry(i, j);
        let own = |i: usize| &self.operands[0].diagonal[i];
        let decay = |gamma: f64, distance: Interval<T>| (distance * point(-gamma)).exp();
        match *self.kernel {
            Kernel::Linear | Kernel::Features(_) => dot(),
            Kernel::Poly {
                degree,
                gamma,
                coef0,
            }
            | Kernel::PolyMap {
                degree,
                gamma,
                coef0,
            } => (dot() * point(gamma) + point(coef0)).power(degree),
            Kernel::Rbf { gamma } => decay(gamma, sum(self.differences(i, j).map(|d| d.square()))),
            Kernel::Laplacian { gamma } => {
                decay(gamma, sum(self.differences(i, j).map(|d| d.abs())))
            }
            Kernel::Circle => inner() + own(i) * own(j),
            Kernel::Sigmoid { gamma, coef0 } => (dot() * point(gamma) + point(coef0)).tanh(),
            Kernel::QuadraticMap => {
                let (dot, squares) = (
                    dot(),
                    sum(self.products(i, j).map(|product| product.square())),
                );
                (dot.square() + squares) * point(0.5) + dot
            }
            Kernel::TaylorMap { gamma, order } => {
                let argument = inner() * point(gamma) * point(2.0);
                let step = |tail, k: u32| &argument * tail / point(k.into()) + point(1.0);
                decay(gamma, own(i) + own(j)) * (1..=order).rev().fold(point(1.0), step)
            }
            Kernel::Matrix(ref given) => point(given.rows[i][j]),
            Kernel::Constant(value) => point(value),
            Kernel::Sum(_) => sum(self.operands.iter().map(|operand| operand.entry(i, j))),
            Kernel::Product(_) => self.operands[1..]
                .iter()
                .fold(inner(), |product, next| product * next.entry(i, j)),
            Kernel::Power { degree, .. } => inner().power(degree),
            Kernel::Exp(_) => inner().exp(),
            Kernel::Cosine | Kernel::Normalize(_)
                if own(i).hi <= T::ZERO || own(j).hi <= T::ZERO =>
            {
                Interval::ZERO
            }
            Kernel::Cosine | Kernel::Normalize(_) => inner() / (own(i) * own(j)).sqrt(),
            Kernel::Gaussian { .. } if i == j => point(1.0),
            Kernel::Gaussian { gamma, .. } => decay(gamma, self.operands[0].squared_distance(i, j)),
        }
    }

    /// k(x, x) + k(z, z) - 2 k(x, z), without the cancellation where that is easy.
    fn squared_distance(&self, i: usize, j: usize) -> Interval<T> {
        match self.kernel {
            Kernel::Linear | Kernel::Features(_) => sum(self.differences(i, j).map(|d| d.square())),
            Kernel::Sum(_) => sum(self
                .operands
                .iter()
                .map(|operand| operand.squared_distance(i, j))),
            _ => {
                let entry = self.entry(i, j);
                (&self.diagonal[i] - &entry) + (&self.diagonal[j] - &entry)
            }
        }
    }

    fn pairs(&self, i: usize, j: usize) -> impl Iterator<Item = (usize, Option<f64>, Option<f64>)> {
        union(
            self.rows.rows[i].iter().copied(),
            self.rows.rows[j].iter().copied(),
        )
    }

    fn products(&self, i: usize, j: usize) -> impl Iterator<Item = Interval<T>> {
        self.pairs(i, j)
            .filter_map(|(_, x, z)| Some(point::<T>(x?) * point(z?)))
    }

    fn differences(&self, i: usize, j: usize) -> impl Iterator<Item = Interval<T>> {
        self.pairs(i, j)
            .filter(|(_, x, z)| x != z)
            .map(|(_, x, z)| point(x.unwrap_or(0.0)) - point(z.unwrap_or(0.0)))
    }
}

/// For each sample, its share of the steps of an entry in its row or column.
pub fn entry_steps<T: End>(proof: &Proof) -> impl Fn(usize) -> f64 {
    let (mut fixed, mut on_samples, mut given) = (0.0, 0, Vec::new());
    for node in proof.kernel.nodes() {
        fixed += match node {
            Kernel::Linear
            | Kernel::Constant(_)
            | Kernel::Sum(_)
            | Kernel::Product(_)
            | Kernel::Matrix(_) => 2.0,
            Kernel::TaylorMap { order, .. } => T::BITS as f64 / 4.0 + 2.0 * f64::from(*order),
            _ => T::BITS as f64 / 4.0,
        };
        match node {
            Kernel::Features(features) => given.push(&features.rows),
            Kernel::Constant(_) | Kernel::Matrix(_) => {}
            _ => on_samples += usize::from(node.operands().is_empty()),
        }
    }
    move |i| {
        let stored = |rows: &Rows| rows.rows.get(i).map_or(0, Vec::len);
        fixed
            + (on_samples * stored(&proof.samples)
                + given.iter().map(|rows| stored(rows)).sum::<usize>()) as f64
    }
}
