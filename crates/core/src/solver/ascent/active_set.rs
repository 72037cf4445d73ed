//! An active set: the variables still in play at one depth of shrinking, with the dual's gradient at them.
//!
//! With G = t - d beta - K beta, a variable that can rise has the slope `up`, and one that can fall
//! the slope `down`. The point is optimal exactly when max up <= min down, and b lies between the two.
//!
//! With two sides that holds within each. The multiplier of the second equality row adds a constant to one side's gradient
//! and takes it from the other's, and is kept such that both sides' extremes have one middle. The worst pair of all is then
//! the worst within a side.

use rayon::prelude::*;

use super::dual::Dual;
use super::matrix::Matrix;
use super::slopes::{is_free, slope_offsets};
use crate::error::Result;
use crate::numeric::{Real, subtract_row};

/// Members that one thread scans at a time.
const STRETCH: usize = 8192;

pub(in crate::solver) struct ActiveSet<'a, T> {
    /// The variables, rising. A "member" is a place in this list.
    pub variables: Vec<usize>,
    pub gradient: Vec<f64>,
    offsets: Vec<(f64, f64)>,
    free: usize,
    /// 1 or -1 for each member, if there are two sides.
    signs: Vec<f64>,
    /// It has been taken from the gradient, times the member's sign.
    second_multiplier: f64,
    pub matrix: Matrix<'a, T>,
    /// The members of the last active set below, and its matrix. Near the end, nearly the same ones survive each time.
    held: Option<(Vec<usize>, Matrix<'a, T>)>,
}

/// The greatest slope up and the least slope down.
#[derive(Debug, Clone, Copy)]
pub(in crate::solver) struct Extremes {
    pub up: f64,
    pub down: f64,
}

impl Extremes {
    #[inline]
    fn widened(self, other: Self) -> Self {
        let up = if other.up > self.up {
            other.up
        } else {
            self.up
        };
        Self {
            up,
            down: if other.down < self.down {
                other.down
            } else {
                self.down
            },
        }
    }

    /// That of the worst pair.
    pub fn violation(self) -> f64 {
        self.up - self.down
    }

    /// The estimate of the bias.
    pub fn middle(self) -> f64 {
        [self.up.midpoint(self.down), self.up, self.down]
            .into_iter()
            .find(|b| b.is_finite())
            .unwrap_or(0.0)
    }
}

impl<'a, T: Real> ActiveSet<'a, T> {
    /// Every variable, at the dual's current point.
    pub fn whole(dual: &Dual<'a>, cache_bytes: usize, keeps_rows: bool) -> Result<Self> {
        let mut active = Self {
            variables: (0..dual.len()).collect(),
            gradient: dual.terms.iter().map(|term| term.t).collect(),
            offsets: dual
                .terms
                .iter()
                .map(|term| slope_offsets(term, 0.0))
                .collect(),
            free: dual.terms.iter().filter(|term| is_free(term, 0.0)).count(),
            signs: match dual.sides() {
                2 => dual
                    .terms
                    .iter()
                    .map(|term| [1.0, -1.0][term.side()])
                    .collect(),
                _ => Vec::new(),
            },
            second_multiplier: 0.0,
            matrix: Matrix::new(dual.gram, dual.rows.clone(), cache_bytes, keeps_rows),
            held: None,
        };
        let all = active.variables.clone();
        if dual.gram.as_tracked().is_none() {
            active.catch_up(dual, &all, &vec![0.0; dual.len()])?;
            return Ok(active);
        }
        // Such a matrix has most of a warm start's product already. What made that start feasible has moved every free variable.
        let given = dual
            .given
            .as_ref()
            .filter(|_| T::EPSILON > f64::EPSILON)
            .unwrap_or(&dual.beta);
        for (i, value) in dual
            .kernel_product(&dual.rows, given)?
            .values
            .into_iter()
            .enumerate()
        {
            active.gradient[i] -= dual.terms[i].d * given[i] + value;
        }
        active.reopen(dual, &all);
        active.catch_up(dual, &all, given)?;
        Ok(active)
    }

    /// An active set of these members and perhaps a few more, and its members here.
    pub fn subset(&mut self, wanted: Vec<usize>) -> (Self, Vec<usize>) {
        let suits = |held: &[usize]| {
            4 * held.len() <= 5 * wanted.len()
                && wanted
                    .iter()
                    .all(|member| held.binary_search(member).is_ok())
        };
        let (members, matrix) = match self.held.take().filter(|(members, _)| suits(members)) {
            Some((members, matrix)) => (members, self.matrix.resume(matrix)),
            None => {
                // Free variables move again and again, so even cheap rows are worth keeping where most are free.
                let free = self.free_among(&wanted);
                let matrix = self.matrix.subset(
                    &wanted,
                    self.matrix.keeps_rows()
                        || (2 * free > wanted.len() && self.matrix.may_keep_rows()),
                );
                (wanted, matrix)
            }
        };
        let mut below = Self {
            variables: members.iter().map(|&m| self.variables[m]).collect(),
            gradient: members.iter().map(|&m| self.gradient[m]).collect(),
            offsets: members.iter().map(|&m| self.offsets[m]).collect(),
            free: self.free_among(&members),
            signs: members
                .iter()
                .map_while(|&m| self.signs.get(m).copied())
                .collect(),
            second_multiplier: self.second_multiplier,
            matrix,
            held: None,
        };
        below.align();
        (below, members)
    }

    /// Ends an active set that `subset` gave.
    pub fn take_back(&mut self, below: Self, members: &[usize]) {
        self.matrix.evaluations += below.matrix.evaluations;
        self.held = self
            .matrix
            .can_hold(&below.matrix)
            .then(|| (members.to_vec(), below.matrix));
    }

    pub fn len(&self) -> usize {
        self.variables.len()
    }

    /// Each member's slopes up and down.
    #[inline]
    pub fn slopes(&self) -> impl Iterator<Item = (f64, f64)> {
        self.gradient
            .iter()
            .zip(&self.offsets)
            .map(|(gradient, (up, down))| (gradient + up, gradient + down))
    }

    #[inline]
    pub fn slopes_of(&self, member: usize) -> (f64, f64) {
        (
            self.gradient[member] + self.offsets[member].0,
            self.gradient[member] + self.offsets[member].1,
        )
    }

    pub fn extremes(&self, dual: &Dual) -> Extremes {
        // Without a bias, b = 0 takes part as one more slope in either direction.
        let (up, down) = dual.equalities.bias_range();
        let least = Extremes { up, down };
        let of_stretch = |(gradient, offsets): (&[f64], &[(f64, f64)])| {
            // One running pair would wait for each comparison.
            let mut found = [least; 4];
            let mut add = |gradient: &[f64], offsets: &[(f64, f64)]| {
                for (found, (gradient, (up, down))) in
                    found.iter_mut().zip(gradient.iter().zip(offsets))
                {
                    *found = found.widened(Extremes {
                        up: gradient + up,
                        down: gradient + down,
                    });
                }
            };
            let (gradient, last_gradient) = gradient.as_chunks::<4>();
            let (offsets, last_offsets) = offsets.as_chunks::<4>();
            for (gradient, offsets) in gradient.iter().zip(offsets) {
                add(gradient, offsets);
            }
            add(last_gradient, last_offsets);
            found.into_iter().fold(least, Extremes::widened)
        };
        self.stretches()
            .map(of_stretch)
            .reduce(|| least, Extremes::widened)
    }

    fn stretches(&self) -> impl ParallelIterator<Item = (&[f64], &[(f64, f64)])> {
        self.gradient
            .par_chunks(STRETCH)
            .zip(self.offsets.par_chunks(STRETCH))
    }

    /// What the second multiplier has taken from a member's gradient.
    #[inline]
    pub fn multiplier_term(&self, member: usize) -> f64 {
        self.signs
            .get(member)
            .map_or(0.0, |sign| sign * self.second_multiplier)
    }

    /// Gives the two sides one middle, after the gradient has changed.
    pub fn align(&mut self) {
        let mut sides = [Extremes {
            up: f64::NEG_INFINITY,
            down: f64::INFINITY,
        }; 2];
        for (&sign, (up, down)) in self.signs.iter().zip(self.slopes()) {
            // An infinity hides a member from the other side, without a branch.
            for (side, hidden) in sides
                .iter_mut()
                .zip([sign * f64::INFINITY, -sign * f64::INFINITY])
            {
                let up = if up < hidden { up } else { hidden };
                let down = if down > -hidden { down } else { -hidden };
                *side = side.widened(Extremes { up, down });
            }
        }
        if sides
            .iter()
            .all(|side| side.up.is_finite() || side.down.is_finite())
        {
            let second_multiplier = (sides[0].middle() - sides[1].middle()) / 2.0;
            for (gradient, sign) in self.gradient.iter_mut().zip(&self.signs) {
                *gradient -= sign * second_multiplier;
            }
            self.second_multiplier += second_multiplier;
        }
    }

    /// The members that would violate for some bias within `reach` of `middle`. The free ones are all among them.
    pub fn near(&self, middle: f64, reach: f64) -> Vec<usize> {
        let members = are_near((&self.gradient, &self.offsets), middle, reach).enumerate();
        members
            .filter(|&(_, is_near)| is_near)
            .map(|(member, _)| member)
            .collect()
    }

    pub fn count_free(&self) -> usize {
        self.free
    }

    pub fn are_free(&self) -> impl Iterator<Item = bool> {
        self.offsets.iter().map(|(up, down)| up == down)
    }

    fn free_among(&self, members: &[usize]) -> usize {
        members
            .iter()
            .filter(|&&m| self.offsets[m].0 == self.offsets[m].1)
            .count()
    }

    /// Counting has no branch to mispredict, so it is several times as fast as listing.
    pub fn count_near(&self, middle: f64, reach: f64) -> usize {
        self.stretches()
            .map(|stretch| {
                are_near(stretch, middle, reach)
                    .map(usize::from)
                    .sum::<usize>()
            })
            .sum()
    }

    pub fn beta_of(&self, dual: &Dual, members: &[usize]) -> Vec<f64> {
        members
            .iter()
            .map(|&m| dual.beta[self.variables[m]])
            .collect()
    }

    /// Notes which directions are open to these members at the dual's current point.
    pub fn reopen(&mut self, dual: &Dual, members: &[usize]) {
        for &member in members {
            let variable = self.variables[member];
            let new = slope_offsets(&dual.terms[variable], dual.beta[variable]);
            let old = std::mem::replace(&mut self.offsets[member], new);
            self.free = self.free + usize::from(new.0 == new.1) - usize::from(old.0 == old.1);
        }
    }

    /// Brings the gradient to the dual's current point, from one where these members were at `before`.
    /// Only those that moved cost a row of K. Returns how many did.
    pub fn catch_up(&mut self, dual: &Dual, members: &[usize], before: &[f64]) -> Result<usize> {
        let changes = members
            .iter()
            .zip(before)
            .map(|(&m, before)| (m, dual.beta[self.variables[m]] - before));
        let (moved, changes): (Vec<usize>, Vec<f64>) =
            changes.filter(|&(_, change)| change != 0.0).unzip();
        self.reopen(dual, &moved);
        for (&member, change) in moved.iter().zip(&changes) {
            self.gradient[member] -= dual.terms[self.variables[member]].d * change;
        }
        match dual.features() {
            Some(x) => {
                let step =
                    dual.combination(x, moved.iter().map(|&m| self.variables[m]).zip(changes));
                let members = self
                    .gradient
                    .par_iter_mut()
                    .zip(&self.variables)
                    .with_min_len(2048);
                members.for_each(|(gradient, &variable)| {
                    *gradient -= x.row(dual.rows[variable]).dot(&step)
                });
            }
            None => self
                .matrix
                .subtract_product(&moved, &changes, &mut self.gradient)?,
        }
        self.align();
        Ok(moved.len())
    }

    /// [`catch_up`](Self::catch_up) of all members, from their rows of K + diag(d).
    pub fn catch_up_from<'r>(
        &mut self,
        dual: &Dual,
        before: &[f64],
        row: impl Fn(usize) -> &'r [T],
    ) -> usize {
        let mut moved = 0;
        for (member, before) in before.iter().enumerate() {
            let change = dual.beta[self.variables[member]] - before;
            if change != 0.0 {
                subtract_row(&mut self.gradient, change, row(member));
                self.reopen(dual, &[member]);
                moved += 1;
            }
        }
        self.align();
        moved
    }
}

#[inline]
fn are_near(
    (gradient, offsets): (&[f64], &[(f64, f64)]),
    middle: f64,
    reach: f64,
) -> impl Iterator<Item = bool> {
    let is_near = move |up: f64, down: f64| (up >= middle - reach) | (down <= middle + reach);
    gradient
        .iter()
        .zip(offsets)
        .map(move |(gradient, (up, down))| is_near(gradient + up, gradient + down))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::gram::{Shape, VectorGram};
    use crate::problem::{Loss, Problem};
    use crate::vectors::Vectors;

    #[test]
    fn the_last_subset_serves_again_if_it_suits_and_fits() {
        let x = Vectors::dense(256, 1, (0..256).map(f64::from).collect());
        let gram = Arc::new(VectorGram::new(Arc::new(x), Shape::Gaussian { gamma: 1.0 }));
        let problem = Problem::new(gram, [1.0, -1.0].repeat(128), Loss::Hinge, 1.0).unwrap();
        let dual = Dual::new(&problem, &**problem.gram(), &[], false, None);
        let second_size = |bytes: usize, wanted: std::ops::Range<usize>| {
            let mut active = ActiveSet::<f64>::whole(&dual, bytes, true).unwrap();
            let (below, members) = active.subset((0..100).collect());
            active.take_back(below, &members);
            active.subset(wanted.collect()).1.len()
        };
        assert_eq!(second_size(1 << 20, 5..95), 100);
        assert_eq!(second_size(1 << 20, 11..101), 90, "one member is new");
        assert_eq!(second_size(1 << 20, 0..50), 50, "most would be idle");
        assert_eq!(
            second_size(1 << 17, 5..95),
            90,
            "both active sets together could outgrow the cache"
        );
    }
}
