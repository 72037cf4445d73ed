//! Newton steps on the free variables of a working set, which end the zigzag of pairs at large C (Scheinberg 2006).
//!
//! With the others held, the best step of the free variables solves (K_FF + ridge) d = G_F - b 1 with sum d = 0. Where
//! one meets its bound on the way, it is fixed there, its row leaves the Cholesky factor L, and the step is solved
//! again. At the top of the face, the worst violators join. Along a direction in which K_FF is singular, the tiny ridge
//! makes the step long enough to reach a bound. With two sides, d sums to 0 on each.

use rustc_hash::FxHashMap;

use super::pairs::{Rows, Subproblem};
use crate::numeric::{Cholesky, Real, padded, subtract_row};
use crate::solver::ascent::{is_free, slope_offsets, smooth_reach};
use crate::stop::Stop;
use crate::vectors::{add_scaled, dot};

/// Faces that Newton steps visit on one factor, whose updates gather rounding.
pub(super) const MOST_FACES: usize = 200;
/// A smaller factor is as soon found anew.
const WORTH_KEEPING: usize = 96;

pub(super) fn free_members<T: Real>(problem: &Subproblem<T>) -> Vec<usize> {
    let mut members = Vec::from_iter(0..problem.beta.len());
    members.retain(|&k| is_free(&problem.terms[k], problem.beta[k]));
    members
}

/// The cost of a factorisation, in steps of SMO over `len` variables.
pub(super) fn cost_in_steps(free: usize, len: usize) -> u64 {
    (free * free * (free + 600) / (50 * (len + 100))) as u64
}

/// Newton steps, with the factor that the last ones left. It serves again while nearly the same variables are free.
#[derive(Default)]
pub(super) struct Climber {
    /// With the variable of each of its subproblem's members.
    last: Option<(Face, Vec<usize>)>,
}

impl Climber {
    /// Climbs from face to face, from the one that `free` spans, until no variable violates by half of `tolerance`, or it
    /// has been on `most_faces`, or it is stopped. Returns its work, in entries of K.
    pub fn climb<T: Real>(
        &mut self,
        problem: &mut Subproblem<T>,
        rows: &mut dyn Rows<T>,
        variables: &[usize],
        free: &[usize],
        tolerance: f64,
        most_faces: usize,
    ) -> u64 {
        let stop = &Stop::current();
        let resumed = self
            .last
            .take()
            .filter(|(face, _)| face.visits + most_faces.min(face.visits) <= MOST_FACES);
        let resumed = resumed.and_then(|(face, earlier)| {
            face.resumed(&earlier, problem, rows, variables, free, stop)
        });
        let mut work = if resumed.is_some() {
            0.0
        } else {
            factor_work(free.len())
        };
        let Some(mut face) = resumed.or_else(|| Face::of(problem, rows, free, stop)) else {
            return work as u64;
        };
        let mut gradient: Vec<f64> = problem.gradient.iter().map(|slope| slope.get()).collect();
        let mut last_spread = f64::INFINITY;
        for left in (0..most_faces).rev() {
            let before: Vec<(usize, f64)> = face
                .moving
                .iter()
                .map(|at| (at.member, problem.beta[at.member]))
                .collect();
            let is_on_top = face.ascend(problem, &gradient, stop);
            face.visits += 1;
            work += (before.len().pow(2) * (4 + before.len() - face.moving.len()) / 2) as f64;
            for (k, before) in before {
                let change = problem.beta[k] - before;
                if change != 0.0 {
                    subtract_row(&mut gradient, change, rows.one(k));
                }
            }
            if !is_on_top || left == 0 {
                break;
            }
            // The ridge leaves part of the way, which a second step takes unless the ridge drowns the curvature.
            let spread = face.spread(&gradient);
            let gains = spread > tolerance / 2.0 && 2.0 * spread < last_spread;
            last_spread = spread;
            let joining = face.violators(problem, &gradient, tolerance / 2.0);
            if !(face.take_in(rows, joining, stop) || gains) {
                break;
            }
        }
        for (slope, new) in problem.gradient.iter_mut().zip(gradient) {
            *slope = T::of(new);
        }
        self.last = (face.moving.len() >= WORTH_KEEPING).then(|| (face, variables.to_vec()));
        work as u64
    }
}

/// The cost of a factorisation, in entries of K.
pub(super) fn factor_work(free: usize) -> f64 {
    (free as f64).powi(2) * (0.008 * free as f64 + 15.0)
}

/// A variable that may move, on one smooth stretch of its term.
#[derive(Clone, Copy)]
struct Moving {
    member: usize,
    side: usize,
    bottom: f64,
    top: f64,
    /// Its slope less its gradient.
    offset: f64,
}

impl Moving {
    /// The stretch above its beta if `rises`, and else the one below.
    fn new<T: Real>(problem: &Subproblem<T>, member: usize, rises: bool) -> Self {
        let term = &problem.terms[member];
        let beta = problem.beta[member];
        let (bottom, top) = smooth_reach(term, beta);
        let (up, down) = slope_offsets(term, beta);
        let is_at_end = up != down;
        Self {
            member,
            side: problem.side(member),
            bottom: if is_at_end && rises { beta } else { bottom },
            top: if is_at_end && !rises { beta } else { top },
            offset: if rises { up } else { down },
        }
    }
}

/// The moving variables, with the factor of K among them + ridge + rho 1 1' on each side. The last term is zero on
/// sum d = 0, and makes the matrix definite across it.
struct Face {
    moving: Vec<Moving>,
    factor: Cholesky,
    rho: f64,
    /// Relative to the diagonal.
    ridge: f64,
    /// How many faces the factor has served.
    visits: usize,
}

impl Face {
    fn of<T: Real>(
        problem: &Subproblem<T>,
        rows: &mut dyn Rows<T>,
        free: &[usize],
        stop: &Stop,
    ) -> Option<Self> {
        let mut moving: Vec<Moving> = free
            .iter()
            .map(|&k| Moving::new(problem, k, true))
            .collect();
        // A row leaves the factor more cheaply the later it stands, and those near a bound are the first to leave.
        let room = |at: &Moving| {
            (at.top - problem.beta[at.member]).min(problem.beta[at.member] - at.bottom)
        };
        moving.sort_by(|a, b| room(b).total_cmp(&room(a)));
        let rho = free.iter().map(|&k| problem.diagonal[k].get()).sum::<f64>()
            / (free.len() * free.len()) as f64;
        let mut face = Self {
            moving,
            factor: Cholesky::default(),
            rho,
            ridge: 0.0,
            visits: 0,
        };
        face.factor = [4.0, 400.0].into_iter().find_map(|safety| {
            face.ridge = safety * T::EPSILON * (free.len() as f64).sqrt();
            let mut factor = Cholesky::default();
            factor
                .extend(free.len(), |i| face.row(rows, i), || stop.check().is_ok())
                .then_some(factor)
        })?;
        Some(face)
    }

    /// This face of a subproblem on the `earlier` variables, as the one that `free` spans, unless a new one costs less.
    fn resumed<T: Real>(
        mut self,
        earlier: &[usize],
        problem: &Subproblem<T>,
        rows: &mut dyn Rows<T>,
        variables: &[usize],
        free: &[usize],
        stop: &Stop,
    ) -> Option<Self> {
        // The member that stands in for a missing bias has no variable.
        let mut joining: FxHashMap<Option<&usize>, usize> =
            free.iter().map(|&k| (variables.get(k), k)).collect();
        let members = Vec::from_iter(
            self.moving
                .iter()
                .map(|at| joining.remove(&earlier.get(at.member))),
        );
        let leaving = members.iter().filter(|member| member.is_none()).count();
        if 48 * leaving + 8 * joining.len() > free.len() {
            return None;
        }
        for place in (0..members.len())
            .rev()
            .filter(|&place| members[place].is_none())
        {
            self.factor.remove(place);
        }
        let moving = |k: usize| Moving::new(problem, k, true);
        self.moving = members.into_iter().flatten().map(moving).collect();
        let joining = free
            .iter()
            .filter(|&&k| joining.contains_key(&variables.get(k)));
        self.take_in(rows, joining.map(|&k| moving(k)).collect(), stop);
        (self.moving.len() == free.len()).then_some(self)
    }

    /// A row of the matrix, up to and with its diagonal.
    fn row<T: Real>(&self, rows: &mut dyn Rows<T>, place: usize) -> Vec<f64> {
        let own = self.moving[place];
        let values = rows.one(self.moving[place].member);
        let entry = |at: &Moving| {
            values[at.member].get() + if at.side == own.side { self.rho } else { 0.0 }
        };
        // The factor fills it up to whole registers.
        let mut row = Vec::with_capacity(padded(place + 1));
        row.extend(self.moving[..=place].iter().map(entry));
        row[place] *= 1.0 + self.ridge;
        row
    }

    /// Steps to the top of the face, fixing each variable that meets a bound. Returns whether it got there.
    fn ascend<T: Real>(
        &mut self,
        problem: &mut Subproblem<T>,
        gradient: &[f64],
        stop: &Stop,
    ) -> bool {
        let mut slopes: Vec<f64> = self
            .moving
            .iter()
            .map(|at| gradient[at.member] + at.offset)
            .collect();
        self.centre(&mut slopes);
        // Each side's row of ones, and then the slopes, all times the inverse of L.
        let ones = |side: usize| {
            self.moving
                .iter()
                .map(|at| f64::from(u8::from(at.side == side)))
                .collect()
        };
        let mut whitened: Vec<Vec<f64>> = (0..problem.sides).map(ones).chain([slopes]).collect();
        self.factor.substitute(&mut whitened, 0);
        while self.moving.len() > 1 && stop.check().is_ok() {
            for side in 0..problem.sides {
                let (normals, later) = whitened.split_at_mut(side + 1);
                let normal = &normals[side];
                if self.moving.iter().any(|at| at.side == side) {
                    for it in later.iter_mut() {
                        let along = dot(it, normal) / dot(normal, normal);
                        add_scaled(it, -along, normal);
                    }
                }
            }
            let mut direction = self.factor.backward(whitened[problem.sides].clone());
            self.centre(&mut direction);
            if !direction.iter().all(|d| d.is_finite()) {
                return false;
            }
            let wall = |at: &Moving, d: f64| if d > 0.0 { at.top } else { at.bottom };
            let room =
                |(at, &d): (&Moving, &f64)| ((wall(at, d) - problem.beta[at.member]) / d).abs();
            let rooms: Vec<f64> = self.moving.iter().zip(&direction).map(room).collect();
            let size = rooms.iter().copied().fold(1.0, f64::min);
            for ((at, &d), &room) in self.moving.iter().zip(&direction).zip(&rooms) {
                let moved = (problem.beta[at.member] + size * d)
                    .max(at.bottom)
                    .min(at.top);
                problem.set(at.member, if room == size { wall(at, d) } else { moved });
            }
            if size == 1.0 {
                return true;
            }
            // The step's own equation gives the new slopes, up to a constant on each side.
            for entry in whitened[problem.sides].iter_mut() {
                *entry *= 1.0 - size;
            }
            for place in (0..rooms.len()).rev().filter(|&place| rooms[place] == size) {
                self.factor.remove_with(place, &mut whitened);
                self.moving.remove(place);
            }
        }
        false
    }

    /// The mean on each side, which is NaN on a side without a moving variable.
    fn means(&self, entries: impl Iterator<Item = f64>) -> [f64; 2] {
        let mut totals = [(0.0, 0.0); 2];
        for (entry, at) in entries.zip(&self.moving) {
            totals[at.side] = (totals[at.side].0 + entry, totals[at.side].1 + 1.0);
        }
        totals.map(|(total, count)| total / count)
    }

    fn centre(&self, vector: &mut [f64]) {
        let means = self.means(vector.iter().copied());
        for (entry, at) in vector.iter_mut().zip(&self.moving) {
            *entry -= means[at.side];
        }
    }

    /// How far a moving variable's slope is from the bias, at the most.
    fn spread(&self, gradient: &[f64]) -> f64 {
        let mut slopes =
            Vec::from_iter(self.moving.iter().map(|at| gradient[at.member] + at.offset));
        self.centre(&mut slopes);
        slopes.iter().map(|slope| slope.abs()).fold(0.0, f64::max)
    }

    /// The fixed variables whose slopes are furthest beyond the bias, if by more than `least`. The worst is first.
    fn violators<T: Real>(
        &self,
        problem: &Subproblem<T>,
        gradient: &[f64],
        least: f64,
    ) -> Vec<Moving> {
        let biases = self.means(self.moving.iter().map(|at| gradient[at.member] + at.offset));
        let mut is_fixed = vec![true; problem.beta.len()];
        for at in &self.moving {
            is_fixed[at.member] = false;
        }
        let violation = |k: usize| {
            let (up, down) = slope_offsets(&problem.terms[k], problem.beta[k]);
            let beyond = gradient[k] - biases[problem.side(k)];
            let (by, rises) = if beyond + up > 0.0 {
                (beyond + up, true)
            } else {
                (-(beyond + down), false)
            };
            (is_fixed[k] && by > least).then(|| (by, Moving::new(problem, k, rises)))
        };
        let mut found: Vec<(f64, Moving)> = (0..problem.beta.len()).filter_map(violation).collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found
            .into_iter()
            .take(4 + self.moving.len() / 16)
            .map(|(_, at)| at)
            .collect()
    }

    /// Returns whether any has joined.
    fn take_in<T: Real>(
        &mut self,
        rows: &mut dyn Rows<T>,
        joining: Vec<Moving>,
        stop: &Stop,
    ) -> bool {
        let before = self.moving.len();
        let mut factor = std::mem::take(&mut self.factor);
        self.moving.extend(joining);
        factor.extend(
            self.moving.len(),
            |i| self.row(rows, i),
            || stop.check().is_ok(),
        );
        self.moving.truncate(factor.len());
        self.factor = factor;
        self.moving.len() > before
    }
}
