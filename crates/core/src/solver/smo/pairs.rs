//! Sequential minimal optimisation itself (Platt 1998; Fan, Chen and Lin 2005).
//!
//! Raising beta_i and lowering beta_j by s keeps their sum, and gains
//! s (up_i - down_j) - s^2 a / 2, with a = K_ii + K_jj - 2 K_ij. Take the i with the steepest slope
//! up, and the j that promises the most, (up_i - down_j)^2 / a; step to the top or to the box; repeat.
//!
//! A problem without a bias gets one more variable, unbounded and with phi = 0, that takes up the
//! sum. A pair with it is a step in one coordinate. With two equality rows, the sides take turns.

use super::options::Selection;
use super::scans::{BestPartner, UpdateAndFindSteepest, least_curvature};
use crate::numeric::{Aligned, Isa, Lanes, Real, Routine, padded};
use crate::problem::Term;
use crate::solver::ascent::ActiveSet;
use crate::solver::ascent::{Dual, slope_offsets, smooth_reach};

const SLACK_TERM: Term = Term {
    t: 0.0,
    lo: f64::NEG_INFINITY,
    hi: f64::INFINITY,
    eps: 0.0,
    d: 0.0,
};

/// Rows over a working set, as long as its subproblem's vectors.
pub(super) trait Rows<T> {
    fn one(&mut self, i: usize) -> &[T];

    /// Called after `one(i)`.
    fn two(&mut self, i: usize, j: usize) -> (&[T], &[T]);
}

/// The dual over a working set, with every other variable held.
pub(super) struct Subproblem<T> {
    pub terms: Vec<Term>,
    pub beta: Vec<f64>,
    /// Less `shift`, so that the digits of `T` go to the differences that matter.
    pub gradient: Aligned<T>,
    pub shift: f64,
    /// For one side after the other, each as long as the gradient, and with the other's variables closed.
    up: Aligned<T>,
    down: Aligned<T>,
    pub sides: usize,
    pub diagonal: Aligned<T>,
}

impl<T: Real> Subproblem<T> {
    pub fn new(dual: &Dual, active: &ActiveSet<T>, members: &[usize], shift: f64) -> Self {
        let stride = Self::stride(dual, members.len());
        let variables = || members.iter().map(|&m| active.variables[m]);
        let mut this = Self {
            terms: variables().map(|i| dual.terms[i]).collect(),
            beta: active.beta_of(dual, members),
            gradient: Aligned::zeros(stride),
            shift,
            up: Aligned::filled(T::of(f64::NEG_INFINITY), stride * dual.sides()),
            down: Aligned::filled(T::of(f64::INFINITY), stride * dual.sides()),
            sides: dual.sides(),
            diagonal: Aligned::zeros(stride),
        };
        for (k, (&member, variable)) in members.iter().zip(variables()).enumerate() {
            this.gradient[k] = T::of(active.gradient[member] - shift);
            this.diagonal[k] = T::of(dual.diagonal[variable]);
        }
        if dual.equalities.sum.is_none() {
            this.gradient[members.len()] = T::of(-shift);
            this.terms.push(SLACK_TERM);
            this.beta.push(0.0);
        }
        for k in 0..this.beta.len() {
            this.set(k, this.beta[k]);
        }
        this
    }

    /// The length of a row of K for this many members.
    pub fn stride(dual: &Dual, members: usize) -> usize {
        padded(members + usize::from(dual.equalities.sum.is_none()))
    }

    #[inline(always)]
    pub fn set(&mut self, k: usize, beta: f64) {
        let (up, down) = slope_offsets(&self.terms[k], beta);
        let place = self.side(k) * self.gradient.len() + k;
        self.beta[k] = beta;
        self.up[place] = T::of(up);
        self.down[place] = T::of(down);
    }

    #[inline(always)]
    pub fn side(&self, k: usize) -> usize {
        self.terms[k].side() & (self.sides - 1)
    }

    /// That of the worst pair on the first side.
    pub fn violation(&self) -> f64 {
        let slopes = |offsets| {
            self.gradient
                .iter()
                .zip(offsets)
                .map(|(&gradient, &offset)| (gradient + offset).get())
        };
        slopes(&*self.up).fold(f64::NEG_INFINITY, f64::max)
            - slopes(&*self.down).fold(f64::INFINITY, f64::min)
    }

    /// Takes at most `limit` steps. Returns how many, and whether no pair is left that violates by more than `tolerance`.
    pub fn step(
        &mut self,
        rows: &mut dyn Rows<T>,
        selection: Selection,
        tolerance: f64,
        limit: u64,
    ) -> (u64, bool) {
        Isa::current().run(Steps {
            problem: self,
            rows,
            selection,
            tolerance,
            limit,
        })
    }
}

struct Steps<'a, T> {
    problem: &'a mut Subproblem<T>,
    rows: &'a mut dyn Rows<T>,
    selection: Selection,
    tolerance: f64,
    limit: u64,
}

impl<T: Real> Routine<T> for Steps<'_, T> {
    type Output = (u64, bool);

    #[inline(always)]
    fn run<V: Lanes<T>>(self) -> (u64, bool) {
        let Self {
            problem: p,
            rows,
            selection,
            tolerance,
            limit,
        } = self;
        // The offsets of the side whose turn it is begin at `first`. With one side, `turn` is 0.
        let mut first = 0;
        let turn = (p.sides - 1) * p.gradient.len();
        let mut step = 0;
        let mut solved_sides = 0;
        let mut steepest = None;
        while step < limit {
            if step == 0 || solved_sides > 0 {
                let change = (&*p.diagonal, &*p.diagonal, T::ZERO);
                steepest = UpdateAndFindSteepest {
                    gradient: &mut p.gradient,
                    up: &p.up[first..],
                    change,
                }
                .run::<V>();
            }
            let gradient = &*p.gradient;
            let down = &p.down[first..];
            let diagonal = &*p.diagonal;
            first = turn - first;
            let partner = match steepest {
                Some((i, up_i)) => BestPartner {
                    i,
                    up_i,
                    row_i: rows.one(i),
                    gradient,
                    down,
                    diagonal,
                    selection,
                }
                .run::<V>(),
                None => None,
            };
            let Some(((i, up_i), (j, _))) =
                steepest.zip(partner.filter(|&(_, violation)| violation > tolerance))
            else {
                solved_sides += 1;
                if solved_sides == p.sides {
                    return (step, true);
                }
                continue;
            };
            step += 1;
            solved_sides = 0;

            let (row_i, row_j) = rows.two(i, j);
            let slope = up_i.get() - (gradient[j] + down[j]).get();
            let own = p.diagonal[i].get() + p.diagonal[j].get();
            let curvature = (own - 2.0 * row_i[j].get()).max(least_curvature::<T>(own));
            let top = smooth_reach(&p.terms[i], p.beta[i]).1;
            let bottom = smooth_reach(&p.terms[j], p.beta[j]).0;
            let room_i = top - p.beta[i];
            let room_j = p.beta[j] - bottom;
            let size = (slope / curvature).min(room_i).min(room_j);
            // A variable that reaches its bound is put exactly on it.
            p.set(
                i,
                if size == room_i {
                    top
                } else {
                    (p.beta[i] + size).min(top)
                },
            );
            p.set(
                j,
                if size == room_j {
                    bottom
                } else {
                    (p.beta[j] - size).max(bottom)
                },
            );

            let change = (row_i, row_j, T::of(size));
            steepest = UpdateAndFindSteepest {
                gradient: &mut p.gradient,
                up: &p.up[first..],
                change,
            }
            .run::<V>();
        }
        (limit, false)
    }
}
