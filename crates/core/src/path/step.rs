//! From one breakpoint to the next (Hastie, Rosset, Tibshirani and Zhu, JMLR 5, 2004).
//!
//! As lambda falls, the basis keeps its residuals at zero, so K v + v0 = -y on it. That holds until a member
//! reaches an end, or another point's residual reaches zero. Three rules cover the degenerate cases:
//!
//! - A point that depends on the basis has a residual in proportion to lambda, so it never has to join.
//! - The last member stays even at its end, where it holds the bias at one edge of its interval.
//! - Ties are taken one at a time, in steps of length zero, lowest index first (Murty's rule).

use super::basis::Direction;
use super::state::State;
use crate::vectors::add_scaled;

/// Events closer than this fraction of lambda are one breakpoint.
const TIE: f64 = 1e-11;

/// Where a step ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Arrival {
    Breakpoint,
    /// At the least lambda that was asked for, with no event on the way.
    Floor,
}

enum Event {
    Leave { place: usize },
    Enter,
}

impl State<'_> {
    /// Goes down to the next breakpoint, or to `floor`.
    pub fn step(&mut self, floor: f64) -> Arrival {
        let from = self.lambda;
        for _ in 0..10 * self.len() + 100 {
            if self.pivot(floor) == Arrival::Floor {
                return Arrival::Floor;
            }
            if self.lambda < from * (1.0 - TIE) || self.is_stopped() {
                return Arrival::Breakpoint;
            }
        }
        // Rounding has made the ties circle, so step over them: by more each time, so that the path does end.
        self.skip = (4.0 * self.skip).clamp(1e-8, 0.5);
        self.lambda = floor.max(from * (1.0 - self.skip));
        self.settle();
        if self.lambda > floor {
            Arrival::Breakpoint
        } else {
            Arrival::Floor
        }
    }

    /// With no weight outside the basis, a is in proportion to lambda from here on.
    pub fn is_hard_margin(&self) -> bool {
        (0..self.len()).all(|i| self.way_in(i) == 0.0 || self.scaled[i] == 0.0)
    }

    /// The coefficients at lambda = 0. Those that fall in proportion to it end at their rounding, which would spoil
    /// the others as a witness that there is no margin.
    pub fn limit(&self) -> Vec<f64> {
        let is_nil = self.is_hard_margin();
        let is_rounding = |i: usize| self.scaled[i].abs() <= TIE * (self.upper[i] - self.lower[i]);
        (0..self.len())
            .map(|i| {
                if is_nil || is_rounding(i) {
                    0.0
                } else {
                    self.scaled[i]
                }
            })
            .collect()
    }

    fn pivot(&mut self, floor: f64) -> Arrival {
        let is_inside =
            |&i: &usize| self.lower[i] < self.scaled[i] && self.scaled[i] < self.upper[i];
        let is_empty = self.basis.is_pinned() && !self.basis.members().iter().any(is_inside);
        self.elbow = if is_empty {
            0
        } else {
            self.basis.members().len()
        };
        let direction = self.basis.solve(|i| -self.labels[i], 0.0);
        let mut rates = self.effect(&direction);
        add_scaled(&mut rates, 1.0, self.labels);
        let mut events = self.events(&direction, &rates);
        let from = self.lambda;
        let mut travelled = 0.0;
        events.retain(|event| event.0 < from - floor);
        while let Some(next) =
            (0..events.len()).min_by(|&a, &b| order(&events[a], &events[b], from))
        {
            let (distance, i, event) = events.swap_remove(next);
            self.advance(distance - travelled, &direction, &rates);
            self.lambda = from - distance;
            travelled = distance;
            match event {
                Event::Leave { place } => self.leave(place, direction.members[place]),
                Event::Enter if self.enter(i) => {}
                Event::Enter => continue,
            }
            return Arrival::Breakpoint;
        }
        self.advance(from - floor - travelled, &direction, &rates);
        self.lambda = floor;
        Arrival::Floor
    }

    /// Each point that would break its condition by more than rounding before lambda is zero, and how soon.
    fn events(&self, direction: &Direction, rates: &[f64]) -> Vec<(f64, usize, Event)> {
        if self.is_hard_margin() {
            return Vec::new();
        }
        let mut events = Vec::new();
        for (place, (&i, &speed)) in self
            .basis
            .members()
            .iter()
            .zip(&direction.members)
            .enumerate()
        {
            let room = self.room(i, speed);
            if (self.lambda - room) * speed.abs() > TIE * (self.upper[i] - self.lower[i]) {
                events.push((room, i, Event::Leave { place }));
            }
        }
        // The members' own residuals should be zero throughout, so they show how much rounding there is.
        let at_zero = |i: usize| self.residuals[i] + self.lambda * rates[i];
        let noise = 4.0
            * self
                .basis
                .members()
                .iter()
                .map(|&i| at_zero(i).abs())
                .fold(self.noise(), f64::max);
        for (i, &rate) in rates.iter().enumerate() {
            let way = self.way_in(i);
            if way * rate < 0.0 && way * at_zero(i) < -noise {
                events.push(((-self.residuals[i] / rate).max(0.0), i, Event::Enter));
            }
        }
        events
    }
}

fn order(a: &(f64, usize, Event), b: &(f64, usize, Event), lambda: f64) -> std::cmp::Ordering {
    let resolution = 16.0 * f64::EPSILON * lambda;
    a.0.max(resolution)
        .total_cmp(&b.0.max(resolution))
        .then(a.1.cmp(&b.1))
}
