//! Gram matrices that are an entry-wise function of others, computed block by block.

use std::sync::{Arc, OnceLock};

use super::blocks::{Blocks, greatest_magnitude};
use crate::gram::{Definiteness, Gram};
use crate::numeric::{Ball, Gaussian, Isa, Midpoint, TINY, Tanh, UNIT, WIDEST, WideBall};
use crate::stop::Stop;

pub(super) enum Rule {
    /// This constant plus all parts.
    Sum(Ball),
    /// This constant times all parts.
    Product(Ball),
    Power(u32),
    Exp,
    /// K_ij s_i s_j, with these s.
    Normalize(Vec<f64>),
    /// exp(-gamma (K_ii + K_jj - 2 K_ij))
    Gaussian {
        gamma: f64,
        diagonal: Vec<f64>,
    },
    /// tanh(gamma K_ij + coef0): the one rule that does not keep a matrix positive semi-definite.
    Tanh {
        gamma: f64,
        coef0: f64,
    },
}

pub(super) struct Combined {
    len: usize,
    rule: Rule,
    parts: Vec<Arc<dyn Gram>>,
    /// Enclosures of what a rule needs of each sample: K_ii for a Gaussian, and its inverse root to normalize.
    of_samples: OnceLock<Vec<WideBall>>,
}

impl Combined {
    pub fn constant(len: usize, value: Ball) -> Self {
        Self {
            len,
            rule: Rule::Sum(value),
            parts: Vec::new(),
            of_samples: OnceLock::new(),
        }
    }

    pub fn of(rule: Rule, parts: Vec<Blocks>) -> Blocks {
        let bounds: Vec<f64> = parts.iter().map(|part| part.bound).collect();
        let combined = Self {
            len: parts[0].gram.len(),
            rule,
            parts: parts.into_iter().map(|part| part.gram).collect(),
            of_samples: OnceLock::new(),
        };
        if combined.definiteness() == Definiteness::ByConstruction {
            return Blocks::definite(Arc::new(combined));
        }
        let mut bound = combined.rule.bound(&bounds);
        if !bound.is_finite() {
            bound = combined.greatest_known_entry();
        }
        Blocks {
            gram: Arc::new(combined),
            bound,
        }
    }

    /// Between new rows of a precomputed kernel the entries are unknown, and not a number. A stop leaves no bound.
    fn greatest_known_entry(&self) -> f64 {
        let stop = Stop::current();
        let all: Vec<usize> = (0..self.len).collect();
        let mut row = vec![0.0; self.len];
        let mut greatest = 0.0_f64;
        for &i in &all {
            if stop.check().is_err() {
                return f64::INFINITY;
            }
            self.parts[0].block(&[i], &[i], &mut row[..1]);
            if !row[0].is_nan() {
                self.block(&[i], &all, &mut row);
                greatest = greatest.max(greatest_magnitude(row.iter().copied()));
            }
        }
        greatest
    }

    /// Fills `out` with the rule's values at the entries that `fill` takes from a part, which lie at `place`.
    fn evaluate(&self, fill: impl Fn(&dyn Gram, &mut [f64]), places: Places, out: &mut [f64]) {
        match self.parts.first() {
            Some(first) => fill(&**first, out),
            None => out.fill(0.0),
        }
        let mut other = vec![0.0; if self.parts.len() > 1 { out.len() } else { 0 }];
        for part in self.parts.iter().skip(1) {
            fill(&**part, &mut other);
            match self.rule {
                Rule::Sum(_) => {
                    for (entry, value) in out.iter_mut().zip(&other) {
                        *entry += value;
                    }
                }
                _ => {
                    for (entry, value) in out.iter_mut().zip(&other) {
                        *entry *= value;
                    }
                }
            }
        }
        match self.rule {
            Rule::Sum(constant) => {
                for entry in out.iter_mut() {
                    *entry += constant.mid;
                }
            }
            Rule::Product(constant) => {
                for entry in out.iter_mut() {
                    *entry *= constant.mid;
                }
            }
            Rule::Power(degree) => {
                for entry in out.iter_mut() {
                    *entry = entry.powi(degree as i32);
                }
            }
            Rule::Exp => {
                for entry in out.iter_mut() {
                    *entry = entry.exp();
                }
            }
            Rule::Tanh { gamma, coef0 } => {
                for entry in out.iter_mut() {
                    *entry = gamma * *entry + coef0;
                }
                Isa::current().run(Tanh { values: out });
            }
            Rule::Normalize(ref factors) => places.update(out, |i, j, value| {
                // In this order the result is symmetric, and no step overflows.
                let low = factors[i].min(factors[j]);
                let high = factors[i].max(factors[j]);
                if i == j && low > 0.0 {
                    1.0
                } else {
                    value * low * high
                }
            }),
            Rule::Gaussian {
                gamma,
                ref diagonal,
                ..
            } => {
                places.update(out, |i, j, value| {
                    if i == j {
                        0.0
                    } else {
                        (diagonal[i] - value) + (diagonal[j] - value)
                    }
                });
                // Below zero, a squared distance is rounding for a kernel, and evidence against anything else.
                match self.definiteness() {
                    Definiteness::ByConstruction => decay(gamma, out),
                    _ => {
                        for entry in out.iter_mut() {
                            *entry = (-gamma * *entry).exp();
                        }
                    }
                }
            }
        }
    }
}

impl Combined {
    /// The rule's true value at (i, j), from enclosures of the parts' there.
    #[inline]
    fn enclosed<M: Midpoint>(
        &self,
        i: usize,
        j: usize,
        mut parts: impl Iterator<Item = Ball<M>>,
        in_format: impl Fn(WideBall) -> Ball<M>,
    ) -> Ball<M> {
        let mut only = || parts.next().expect("these rules have one part");
        let of_sample = |i: usize| in_format(self.of_samples()[i]);
        match self.rule {
            Rule::Sum(constant) => parts.fold(constant.cast(), |sum, part| sum + part),
            Rule::Product(constant) => parts.fold(constant.cast(), |product, part| product * part),
            Rule::Power(degree) => only().powi(degree),
            Rule::Exp => only().exp(),
            Rule::Tanh { gamma, coef0 } => (only() * gamma + coef0).tanh(),
            Rule::Normalize(_) if i == j => match only() {
                own if own.lower() > 0.0 => 1.0.into(),
                own if own.upper() <= 0.0 => 0.0.into(),
                _ => Ball::up_to(1.0),
            },
            Rule::Normalize(_) => only() * of_sample(i) * of_sample(j),
            Rule::Gaussian { .. } if i == j => 1.0.into(),
            Rule::Gaussian { gamma, .. } => {
                let value = only();
                let distance = (of_sample(i) - value) + (of_sample(j) - value);
                // Where a true distance may be lost in cancellation, it is still not negative.
                let is_lost = distance.narrow().mid < 0.0
                    && self.definiteness() == Definiteness::ByConstruction;
                (if is_lost {
                    Ball::up_to(distance.upper())
                } else {
                    distance
                } * -gamma)
                    .exp()
            }
        }
    }

    fn of_samples(&self) -> &[WideBall] {
        let of_sample = |i: usize| match (self.parts[0].enclose_closely(i, i), &self.rule) {
            (own, Rule::Normalize(_)) if own.upper() <= 0.0 => 0.0.into(),
            (own, Rule::Normalize(_)) => WideBall::from(1.0) / own.sqrt(),
            (own, _) => own,
        };
        self.of_samples
            .get_or_init(|| (0..self.len).map(of_sample).collect())
    }
}

/// d -> exp(-gamma d) in vector instructions, with a negative d taken as zero.
pub(super) fn decay(gamma: f64, distances: &mut [f64]) {
    let (whole, rest) = distances.as_chunks_mut::<WIDEST>();
    let mut last = [0.0; WIDEST];
    last[..rest.len()].copy_from_slice(rest);
    for values in [whole.as_flattened_mut(), &mut last] {
        Isa::current().run(Gaussian { gamma, values });
    }
    rest.copy_from_slice(&last[..rest.len()]);
}

/// x -> tanh(gamma x + coef0) in vector instructions. Its slope in the bracket is at most 1.
fn enclose_tanh(gamma: f64, coef0: f64, entries: &mut [Ball]) {
    let mut values = [0.0; 256];
    for entries in entries.chunks_mut(values.len()) {
        let values = &mut values[..entries.len()];
        for (value, entry) in values.iter_mut().zip(&*entries) {
            *value = gamma * entry.mid + coef0;
        }
        Isa::current().run(Tanh { values });
        for (entry, &value) in entries.iter_mut().zip(&*values) {
            // A sample of zeros must keep its exact row of zeros, or the matrix could not be proved PSD.
            let is_zero = coef0 == 0.0 && (gamma == 0.0 || entry.is_zero());
            let of_bracket =
                gamma.abs() * entry.radius + UNIT * (2.0 * (gamma * entry.mid).abs() + coef0.abs());
            let radius = 1.01 * (of_bracket + Tanh::ERROR * value.abs()) + 2.0 * TINY;
            // Both values are within 1 of 0, however much the bracket has cancelled.
            *entry = Ball::new(value, if is_zero { 0.0 } else { radius.min(2.01) });
        }
    }
}

impl Rule {
    /// A bound on the result's entries, from bounds on the parts'.
    fn bound(&self, parts: &[f64]) -> f64 {
        match self {
            Self::Sum(constant) => constant.mid + parts.iter().sum::<f64>(),
            Self::Product(constant) => constant.mid * parts.iter().product::<f64>(),
            Self::Power(degree) => parts[0].powi(*degree as i32),
            Self::Exp => parts[0].exp(),
            Self::Normalize(factors) => {
                parts[0] * greatest_magnitude(factors.iter().copied()).powi(2)
            }
            Self::Gaussian { gamma, .. } => (4.0 * gamma * parts[0]).exp(),
            Self::Tanh { .. } => 1.0,
        }
    }
}

#[derive(Clone, Copy)]
enum Places<'a> {
    Block(&'a [usize], &'a [usize]),
    Diagonal,
}

impl Places<'_> {
    fn update(self, out: &mut [f64], rule: impl Fn(usize, usize, f64) -> f64) {
        match self {
            Self::Diagonal => {
                for (i, entry) in out.iter_mut().enumerate() {
                    *entry = rule(i, i, *entry);
                }
            }
            Self::Block(rows, columns) => {
                for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
                    for (entry, &j) in out.iter_mut().zip(columns) {
                        *entry = rule(i, j, *entry);
                    }
                }
            }
        }
    }
}

impl Gram for Combined {
    fn len(&self) -> usize {
        self.len
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.evaluate(
            |part, out| part.block(rows, columns, out),
            Places::Block(rows, columns),
            out,
        );
    }

    fn enclose(&self, rows: &[usize], columns: &[usize], out: &mut [Ball]) {
        if let Rule::Tanh { gamma, coef0 } = self.rule {
            self.parts[0].enclose(rows, columns, out);
            return enclose_tanh(gamma, coef0, out);
        }
        let mut parts = vec![vec![Ball::default(); out.len()]; self.parts.len()];
        for (part, block) in self.parts.iter().zip(&mut parts) {
            part.enclose(rows, columns, block);
        }
        for (k, (i, j)) in rows
            .iter()
            .flat_map(|&i| columns.iter().map(move |&j| (i, j)))
            .enumerate()
        {
            out[k] = self.enclosed(i, j, parts.iter().map(|part| part[k]), WideBall::narrow);
        }
    }

    fn enclose_closely(&self, i: usize, j: usize) -> WideBall {
        let parts = self.parts.iter().map(|part| part.enclose_closely(i, j));
        self.enclosed(i, j, parts, |close| close)
    }

    fn diagonal(&self) -> Vec<f64> {
        let mut diagonal = vec![0.0; self.len];
        self.evaluate(
            |part, out| out.copy_from_slice(&part.diagonal()),
            Places::Diagonal,
            &mut diagonal,
        );
        diagonal
    }

    fn definiteness(&self) -> Definiteness {
        let parts_are = self
            .parts
            .iter()
            .all(|part| part.definiteness() == Definiteness::ByConstruction);
        match self.rule {
            Rule::Tanh { .. } => Definiteness::Unproven,
            _ if parts_are => Definiteness::ByConstruction,
            _ => Definiteness::Unproven,
        }
    }
}
