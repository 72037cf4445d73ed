//! The iterate of a descent, and the best bounds that it has met.

use super::slopes;
use super::space::{Element, Space, blend};
use crate::error::Result;
use crate::problem::{Candidate, Formulation, Problem};
use crate::vectors::dot;

/// A function w, the slopes beta at it, and w(beta); or a weighted mean of such.
#[derive(Clone)]
pub(super) struct Iterate {
    point: Element,
    beta: Vec<f64>,
    image: Element,
    weight: f64,
}

impl Iterate {
    /// Takes `other` into this weighted mean.
    pub fn absorb(&mut self, other: &Self, weight: f64) {
        self.weight += weight;
        let fraction = if self.weight > 0.0 {
            weight / self.weight
        } else {
            1.0
        };
        self.point.blend(1.0 - fraction, fraction, &other.point);
        blend(&mut self.beta, 1.0 - fraction, fraction, &other.beta);
        self.image.blend(1.0 - fraction, fraction, &other.image);
    }
}

pub(super) struct Descent<'a> {
    formulation: Formulation,
    space: Space<'a>,
    pub current: Iterate,
    /// The least P so far, and its function.
    upper: (f64, Element),
    /// The greatest D so far, and its dual point.
    lower: (f64, Vec<f64>),
    epoch_start: Element,
}

impl<'a> Descent<'a> {
    pub fn new(problem: &'a Problem, cache_mb: usize) -> Result<Self> {
        let space = Space::new(problem, cache_mb.saturating_mul(1 << 20))?;
        let beta = vec![0.0; problem.len()];
        let mut descent = Self {
            formulation: problem.formulation(),
            epoch_start: space.zero(),
            upper: (f64::INFINITY, space.zero()),
            lower: (0.0, beta.clone()),
            current: Iterate {
                point: space.zero(),
                beta,
                image: space.zero(),
                weight: 0.0,
            },
            space,
        };
        descent.go_to(descent.space.zero())?;
        if problem.kind().is_homogeneous() {
            // The optimum is below 0, and beta = 0 is not feasible.
            descent.lower.0 = f64::NEG_INFINITY;
            descent.try_averages(&[descent.current.clone()]);
        }
        Ok(descent)
    }

    /// Goes back to the best point, and gives the first step's length from there: `fraction` of the bound that
    /// strong convexity puts on the distance to the optimum, but no more than the last epoch gained.
    pub fn restart(&mut self, fraction: f64) -> Result<f64> {
        let best = self.upper.1.clone();
        let gained = self.space.distance(&best, &self.epoch_start);
        let step = fraction * (2.0 * (self.upper.0 - self.lower.0).max(0.0)).sqrt();
        // Starting w(beta) from nothing drops the rounding that its updates have gathered.
        self.current.beta.fill(0.0);
        self.current.image = self.space.zero();
        self.go_to(best.clone())?;
        self.epoch_start = best;
        Ok(if gained > 0.0 { step.min(gained) } else { step })
    }

    pub fn subgradient_length(&self) -> f64 {
        self.space
            .distance(&self.current.point, &self.current.image)
    }

    /// Moves by `rate` times the subgradient.
    pub fn descend(&mut self, rate: f64) -> Result<()> {
        let mut point = self.current.point.clone();
        point.blend(1.0 - rate, rate, &self.current.image);
        self.go_to(point)
    }

    fn go_to(&mut self, point: Element) -> Result<()> {
        let beta = self.try_upper(&point);
        self.space
            .shift(&mut self.current.image, &self.current.beta, &beta)?;
        self.current.point = point;
        self.current.beta = beta;
        Ok(())
    }

    /// Keeps `point` if it is the best so far, and gives the slopes there.
    fn try_upper(&mut self, point: &Element) -> Vec<f64> {
        let beta = slopes::at_best_bias(&self.formulation, &point.values);
        let primal =
            self.space.squared_norm(point) / 2.0 + self.gain(&beta) - dot(&beta, &point.values);
        if primal < self.upper.0 {
            self.upper = (primal, point.clone());
        }
        beta
    }

    fn gain(&self, beta: &[f64]) -> f64 {
        self.formulation
            .terms
            .iter()
            .zip(beta)
            .map(|(term, &beta)| term.gain(beta, term.t))
            .sum()
    }

    /// Tries the average over each tail of an epoch for both bounds.
    pub fn try_averages(&mut self, parts: &[Iterate]) {
        let mut tail = self.current.clone();
        for part in parts.iter().rev() {
            tail.absorb(part, part.weight);
            self.try_upper(&tail.point);
            let dual = self.gain(&tail.beta) - self.space.squared_norm(&tail.image) / 2.0;
            if dual > self.lower.0 {
                self.lower = (dual, tail.beta.clone());
            }
        }
    }

    pub fn candidate(&self) -> Candidate {
        Candidate {
            beta: Some(self.lower.1.clone()),
            function: Some(self.space.function(&self.upper.1)),
            bias: None,
        }
    }

    /// Whether its own bounds are this close.
    pub fn is_within(&self, gap: f64) -> bool {
        self.upper.0 - self.lower.0 <= gap * self.upper.0.max(-self.lower.0)
    }
}
