//! An exact solve at one lambda, by a primal active-set method (Nocedal and Wright, section 16.5).
//! It finds where the path starts, and puts it right where rounding has led it astray.

use super::basis::Direction;
use super::state::State;
use crate::vectors::{add_scaled, dot};

impl State<'_> {
    /// Goes to the first breakpoint. Lambda stays zero if there is none, since w = 0 at every lambda.
    ///
    /// Above it, the lighter class has all of its weight, and the heavier class spreads as much so that |w| is least.
    pub fn start(&mut self) {
        let far_ends: Vec<f64> = self
            .lower
            .iter()
            .zip(&self.upper)
            .map(|(lower, upper)| lower + upper)
            .collect();
        self.scaled.clone_from(&far_ends);
        let surplus: f64 = far_ends.iter().sum();
        let heavier = if surplus < 0.0 { -1.0 } else { 1.0 };
        if self.has_bias {
            let ends = (self.lower.clone(), self.upper.clone());
            for i in (0..self.len()).filter(|&i| self.labels[i] != heavier) {
                self.lower[i] = far_ends[i];
                self.upper[i] = far_ends[i];
            }
            self.shed(heavier, surplus.abs());
            self.settle();
            (self.lower, self.upper) = ends;
        }
        self.refresh();
        // As lambda grows, a0 follows the heavier class's margin.
        let drift = if self.has_bias { heavier } else { 0.0 };
        let noise = 4.0 * self.noise();
        let waiting = (0..self.len()).filter(|&i| self.labels[i] != drift && far_ends[i] != 0.0);
        let arriving = waiting.filter(|&i| self.labels[i] * self.residuals[i] > noise);
        self.lambda = arriving
            .map(|i| self.residuals[i] / (self.labels[i] - drift))
            .fold(0.0, f64::max);
        self.scaled_bias += drift * self.lambda;
        self.refresh();
    }

    /// Takes `surplus` of weight from the `heavier` class, first where it lies furthest from the other.
    fn shed(&mut self, heavier: f64, mut surplus: f64) {
        let total = |y: f64| self.scaled.iter().map(|a| (a * y).max(0.0)).sum::<f64>();
        let positive = total(1.0);
        let negative = total(-1.0);
        let means: Vec<f64> = self
            .scaled
            .iter()
            .map(|a| a / if *a > 0.0 { positive } else { negative })
            .collect();
        let members = (0..self.len()).filter(|&i| self.scaled[i] * heavier > 0.0);
        let mut ranked: Vec<(f64, usize)> = members
            .map(|i| (-heavier * dot(self.row(i), &means), i))
            .collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, i) in ranked {
            let weight = self.scaled[i].abs();
            self.scaled[i] = heavier * (weight - surplus).max(0.0);
            surplus -= weight;
            if surplus < 0.0 {
                return;
            }
        }
    }

    /// Makes the point optimal for its lambda, from any coefficients within their ends, with a new basis.
    pub fn settle(&mut self) {
        self.empty_basis();
        self.refresh();
        let movable: Vec<usize> = (0..self.len())
            .filter(|&i| self.lower[i] < self.upper[i])
            .collect();
        for &i in &movable {
            if self.is_stopped() {
                return;
            }
            if self.lower[i] < self.scaled[i] && self.scaled[i] < self.upper[i] {
                self.bring_in(i);
            }
        }
        if self.has_bias && self.basis.members().is_empty() {
            movable.iter().any(|&i| self.enter(i));
        }
        // In exact arithmetic the method ends by itself; rounding can make it circle.
        for _ in 0..20 * self.len() + 100 {
            if self.is_stopped() {
                return;
            }
            if !self.minimise_on_basis() {
                continue;
            }
            let violations = (0..self.len()).map(|i| (-self.way_in(i) * self.residuals[i], i));
            match violations.max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((violation, j)) if violation > self.noise() => self.bring_in(j),
                _ => return,
            }
        }
    }

    /// Newton's step on the basis. It is false where a member reached its end first, and left.
    fn minimise_on_basis(&mut self) -> bool {
        let imbalance = if self.basis.is_pinned() {
            0.0
        } else {
            self.scaled.iter().sum()
        };
        let direction = self.basis.solve(|i| -self.residuals[i], -imbalance);
        let blocked = self
            .first_to_leave(&direction)
            .filter(|&(room, _)| room < 1.0);
        self.advance(
            blocked.map_or(1.0, |(room, _)| room),
            &direction,
            &self.effect(&direction),
        );
        blocked
            .map(|(_, place)| self.leave(place, direction.members[place]))
            .is_none()
    }

    /// Adds `j` to the basis. While it depends on the members, it trades weight with them, which leaves w as it is.
    fn bring_in(&mut self, j: usize) {
        while !self.enter(j) {
            let way = self.way_in(j);
            let row = self.row(j);
            let direction = self.basis.solve(|i| -way * row[i], -way);
            let mut rates = self.effect(&direction);
            add_scaled(&mut rates, way, row);
            let own_room = self.room(j, way);
            let blocked = self
                .first_to_leave(&direction)
                .filter(|&(room, _)| room < own_room);
            self.advance(
                blocked.map_or(own_room, |(room, _)| room),
                &direction,
                &rates,
            );
            let Some((room, place)) = blocked else {
                self.scaled[j] = self.end_toward(j, way);
                return;
            };
            self.scaled[j] += way * room;
            self.leave(place, direction.members[place]);
        }
    }

    fn first_to_leave(&self, direction: &Direction) -> Option<(f64, usize)> {
        let rooms = self
            .basis
            .members()
            .iter()
            .zip(&direction.members)
            .map(|(&i, &speed)| self.room(i, speed));
        rooms.zip(0..).min_by(|a, b| a.0.total_cmp(&b.0))
    }
}
