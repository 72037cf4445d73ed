//! Follows the path in stretches, certifies each stretch's breakpoints, and solves afresh where one fails.

use std::sync::Arc;

use rayon::prelude::*;

use super::state::State;
use super::step::Arrival;
use super::{Breakpoint, ExactPath, PathEnd};
use crate::certify::{Verdict, certify};
use crate::error::{Result, refuse};
use crate::gram::StoredGram;
use crate::problem::{Candidate, Problem};
use crate::solver::{Control, Limits, Status};

/// Breakpoints that are certified side by side.
const STRETCH: usize = 64;

/// A solution that is not yet certified.
struct Draft {
    lambda: f64,
    scaled: Vec<f64>,
    /// On the piece that leads here.
    elbow: usize,
    arrival: Arrival,
}

impl Draft {
    fn of(state: &State, arrival: Arrival) -> Self {
        let is_nil = state.lambda == 0.0 && state.is_hard_margin();
        let scaled = if is_nil {
            vec![0.0; state.len()]
        } else {
            state.scaled.clone()
        };
        Self {
            lambda: state.lambda,
            scaled,
            elbow: state.elbow,
            arrival,
        }
    }

    /// The gap, if it is certified. The limit at lambda = 0 is no solution, and is checked by [`ExactPath::has_true_end`].
    fn gap(&self, problem: &Problem, asked_gap: f64) -> Option<f64> {
        if self.lambda == 0.0 {
            return Some(0.0);
        }
        let candidate =
            Candidate::new().with_beta(self.scaled.iter().map(|a| a / self.lambda).collect());
        let found = certify(
            &problem.with_cost(1.0 / self.lambda).ok()?,
            &candidate,
            asked_gap,
        );
        (found.verdict == Verdict::Certified).then_some(found.gap)
    }
}

pub(super) fn follow(problem: &Problem, floor: f64, limits: &Limits) -> Result<ExactPath> {
    let (control, gram) = (Control::new(*limits), problem.gram());
    let stored = Arc::new(StoredGram::of(gram)?);
    if stored.values().iter().any(|entry| !entry.is_finite()) {
        refuse!("the kernel's values overflow; scale the data with --scale");
    }
    // Explicit features give a quicker and sharper certificate than K does.
    let judged = if gram.features().is_some() {
        problem.clone()
    } else {
        problem.with_gram(stored.clone())
    };
    let mut state = State::new(problem, stored.values());
    state.start();
    let arrival = if state.lambda > floor {
        Arrival::Breakpoint
    } else {
        Arrival::Floor
    };
    state.lambda = state.lambda.max(floor);

    let mut path = ExactPath {
        problem: problem.clone(),
        asked_gap: limits.gap,
        knots: Vec::new(),
        end: PathEnd::Resolution,
        resolves: 0,
    };
    let (mut drafts, mut kept) = (vec![Draft::of(&state, arrival)], vec![0.0; problem.len()]);
    path.end = 'path: loop {
        let mut limit = None;
        while drafts.len() < STRETCH
            && drafts
                .last()
                .is_none_or(|last| last.arrival == Arrival::Breakpoint)
        {
            limit = control.should_stop((path.knots.len() + drafts.len()) as u64);
            if limit.is_some() {
                break;
            }
            let arrival = state.step(floor);
            drafts.push(Draft::of(&state, arrival));
        }
        let gaps: Vec<Option<f64>> = drafts
            .par_iter()
            .map(|draft| draft.gap(&judged, limits.gap))
            .collect();
        for (mut draft, gap) in drafts.drain(..).zip(gaps) {
            if gap.is_none() {
                (state.lambda, state.scaled, limit) = (draft.lambda, draft.scaled, None);
                state.settle();
                draft = Draft {
                    elbow: draft.elbow,
                    ..Draft::of(&state, draft.arrival)
                };
                path.resolves += 1;
            }
            let Some(certified) = gap.or_else(|| draft.gap(&judged, limits.gap)) else {
                break 'path PathEnd::Resolution;
            };
            let changes: Vec<_> = draft
                .scaled
                .iter()
                .copied()
                .enumerate()
                .filter(|&(i, a)| a != kept[i])
                .collect();
            // Where no coefficient moves on either side, only the edge of the bias's interval bent.
            path.knots
                .pop_if(|last| last.changes.is_empty() && changes.is_empty());
            if let Some(last) = path.knots.last_mut() {
                last.elbow = draft.elbow;
            }
            path.knots.push(Breakpoint {
                lambda: draft.lambda,
                gap: certified,
                elbow: draft.elbow,
                changes,
            });
            kept = draft.scaled;
            match draft.arrival {
                Arrival::Floor if floor > 0.0 => break 'path PathEnd::LargestCost,
                Arrival::Floor => break 'path PathEnd::Complete,
                Arrival::Breakpoint if gap.is_none() => break,
                Arrival::Breakpoint => {}
            }
        }
        match limit {
            Some(Status::TimeLimit) => break PathEnd::TimeLimit,
            Some(Status::Interrupted) => break PathEnd::Interrupted,
            Some(_) => break PathEnd::IterationLimit,
            None => state.refresh(),
        }
    };
    if path.end == PathEnd::Complete && !path.has_true_end() {
        path.knots.pop();
        path.end = PathEnd::Resolution;
    }
    Ok(path)
}

impl ExactPath {
    /// Rounding can hide the last events. So the limit must be certified, as the hard margin or as the witness
    /// that there is none, and so must a point on the way there, as far as rounding allows.
    fn has_true_end(&self) -> bool {
        let on_the_way = self.at(self
            .breakpoints()
            .last()
            .map_or(1.0, |last| 10.0 * last.cost()));
        on_the_way.is_ok_and(|found| found.gap <= self.asked_gap + found.allowance)
            && self.at(f64::INFINITY).is_ok_and(|found| found.is_settled())
    }
}
