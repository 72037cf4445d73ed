//! Follows the path in stretches, certifies each stretch's breakpoints, and solves afresh where one fails.

use std::sync::Arc;

use rayon::prelude::*;

use super::exact_path::{Breakpoint, ExactPath, PathEnd};
use super::state::State;
use super::step::Arrival;
use crate::certify::{Verdict, certify};
use crate::error::{Result, refuse};
use crate::gram::{Definiteness, Gram, Known, StoredGram, Tracker, products_until};
use crate::numeric::Ball;
use crate::problem::{Candidate, Loss, Problem};
use crate::remedy::OptionName;
use crate::solver::{Control, Limits, Status};
use crate::stop::{self, Stop};
use crate::train::Posed;

/// K is held whole, and each of several breakpoints a row reads the rows of the elbow.
const MAX_ROWS: usize = 10_000;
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
        let scaled = if state.lambda == 0.0 {
            state.limit()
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

impl Posed {
    /// Follows the hinge loss's solution from C = 0 up to `largest_cost`, which may be infinite.
    ///
    /// The problem's own C plays no part. Each breakpoint is certified to the gap of `limits`, and counts as an iteration.
    pub fn path(&self, largest_cost: f64, limits: &Limits) -> Result<ExactPath> {
        follow(&self.problem, largest_cost, limits)
    }
}

pub(super) fn follow(problem: &Problem, largest_cost: f64, limits: &Limits) -> Result<ExactPath> {
    limits.check()?;
    check_has_path(problem, largest_cost)?;
    stop::within(limits.time_limit, || {
        down_to(problem, 1.0 / largest_cost, limits)
    })
}

fn check_has_path(problem: &Problem, largest_cost: f64) -> Result<()> {
    if problem.nu().is_some() {
        refuse!(
            "the exact path is over the C of the C form, and not for {}; use `tune`",
            problem.kind()
        );
    }
    problem.with_cost(largest_cost)?;
    if problem.loss() != Loss::Hinge {
        refuse!(
            "the exact path is for the hinge loss, not the {} loss; use `tune`",
            problem.loss().name()
        );
    }
    if problem.len() > MAX_ROWS {
        refuse!(TooLarge: "the exact path takes up to {MAX_ROWS} rows, but there are {}; use `tune`", problem.len());
    }
    if problem.gram().definiteness() == Definiteness::Unproven {
        refuse!(
            [OptionName::Repair.set("clip")]
            "K is not positive semi-definite, so the problem is not convex and has no path"
        );
    }
    Ok(())
}

/// The path from its start until lambda has fallen to `floor`.
fn down_to(problem: &Problem, floor: f64, limits: &Limits) -> Result<ExactPath> {
    let control = Control::new(*limits);
    let stored = Arc::new(StoredGram::of(problem.gram())?);
    if stored.values().iter().any(|entry| !entry.is_finite()) {
        refuse!([OptionName::Scale.set("standard")] "the kernel's values overflow");
    }
    let mut follower = Follower {
        state: State::new(problem, stored.values()),
        stored: &stored,
        floor,
        control,
        kept: vec![0.0; problem.len()],
        path: ExactPath {
            problem: problem.clone(),
            asked_gap: limits.gap,
            knots: Vec::new(),
            end: PathEnd::Resolution,
            resolves: 0,
        },
    };
    let end = follower.run();
    let mut path = follower.path;
    path.end = end;
    if end == PathEnd::Complete && !path.has_true_end() {
        path.knots.pop();
        path.end = follower
            .control
            .should_stop(0)
            .map_or(PathEnd::Resolution, end_at);
    }
    Ok(path)
}

fn end_at(limit: Status) -> PathEnd {
    match limit {
        Status::TimeLimit => PathEnd::TimeLimit,
        Status::Interrupted => PathEnd::Interrupted,
        _ => PathEnd::IterationLimit,
    }
}

struct Follower<'a> {
    state: State<'a>,
    stored: &'a Arc<StoredGram>,
    floor: f64,
    control: Control,
    /// The scaled coefficients at the last knot.
    kept: Vec<f64>,
    path: ExactPath,
}

impl Follower<'_> {
    /// Makes the problem for each of some drafts near `first`. Its K has the product with that one in hand, so that the
    /// certificate reads only the columns whose coefficients have changed.
    fn problems_near(&self, first: &Draft) -> impl Fn() -> Problem + Sync + use<> {
        let problem = self.path.problem.clone();
        let stored = self.stored.clone();
        let rows = Vec::from_iter(0..problem.len());
        let own_value = |&i: &usize| {
            let mut entry = [Ball::default()];
            stored.enclose(&[i], &[i], &mut entry);
            entry[0].magnitude()
        };
        // Explicit features give a quicker and sharper certificate than K does.
        let known = problem.gram().features().is_none().then(|| {
            let largest = rows.iter().map(own_value).fold(0.0, f64::max);
            let tracker = Tracker::new(stored.clone(), largest, Known::nothing(rows.clone()));
            let tracked = tracker.view(stored.clone(), &rows);
            products_until(&Stop::new(), &tracked, &rows, &rows, &[&first.scaled])
                .expect("nobody else holds the token");
            (largest, tracker.last())
        });
        // A memory of its own for each draft keeps the digits from depending on the threads.
        move || match &known {
            Some((largest, known)) => {
                let tracker = Tracker::new(stored.clone(), *largest, known.clone());
                problem.with_gram(Arc::new(tracker.view(stored.clone(), &rows)))
            }
            None => problem.clone(),
        }
    }

    fn run(&mut self) -> PathEnd {
        self.state.start();
        // A start that was cut short is no solution.
        if let Err(error) = Stop::current().check() {
            return Status::of_stop(&error).map_or(PathEnd::TimeLimit, end_at);
        }
        let arrival = if self.state.lambda > self.floor {
            Arrival::Breakpoint
        } else {
            Arrival::Floor
        };
        self.state.lambda = self.state.lambda.max(self.floor);
        let mut drafts = vec![Draft::of(&self.state, arrival)];
        loop {
            self.extend(&mut drafts);
            if let Some(end) = self.keep_certified(std::mem::take(&mut drafts)) {
                return end;
            }
            if let Some(limit) = self.control.should_stop(self.path.knots.len() as u64) {
                return end_at(limit);
            }
            self.state.refresh();
        }
    }

    /// Steps on until there is a stretch of drafts, or the floor or a limit is met.
    fn extend(&mut self, drafts: &mut Vec<Draft>) {
        while drafts.len() < STRETCH
            && drafts
                .last()
                .is_none_or(|last| last.arrival == Arrival::Breakpoint)
            && self
                .control
                .should_stop((self.path.knots.len() + drafts.len()) as u64)
                .is_none()
        {
            let arrival = self.state.step(self.floor);
            drafts.push(Draft::of(&self.state, arrival));
        }
    }

    /// Makes knots of the drafts, up to the first that must be solved afresh. Returns the path's end, if that is among them.
    fn keep_certified(&mut self, drafts: Vec<Draft>) -> Option<PathEnd> {
        let asked = self.path.asked_gap;
        let stop = Stop::current();
        let judged = self.problems_near(drafts.first()?);
        let gap_of = |(place, draft): (usize, &Draft)| {
            let is_in_time = place == 0 || stop.check().is_ok();
            is_in_time.then(|| draft.gap(&judged(), asked))?
        };
        let gaps: Vec<Option<f64>> = drafts.par_iter().enumerate().map(gap_of).collect();
        for (draft, gap) in drafts.into_iter().zip(gaps) {
            let Some(gap) = gap else {
                return self.solve_afresh(draft);
            };
            if let Some(end) = self.keep(draft, gap) {
                return Some(end);
            }
        }
        None
    }

    fn solve_afresh(&mut self, spoiled: Draft) -> Option<PathEnd> {
        if let Some(limit) = self.control.should_stop(0) {
            return Some(end_at(limit));
        }
        self.path.resolves += 1;
        self.state.lambda = spoiled.lambda;
        self.state.scaled = spoiled.scaled;
        self.state.settle();
        let draft = Draft {
            elbow: spoiled.elbow,
            ..Draft::of(&self.state, spoiled.arrival)
        };
        let judged = self.problems_near(&draft)();
        match draft.gap(&judged, self.path.asked_gap) {
            Some(gap) => self.keep(draft, gap),
            None => Some(
                self.control
                    .should_stop(0)
                    .map_or(PathEnd::Resolution, end_at),
            ),
        }
    }

    /// Makes a knot of a certified draft. Returns the path's end, if this is it.
    fn keep(&mut self, draft: Draft, gap: f64) -> Option<PathEnd> {
        let coefficients = draft.scaled.iter().copied().enumerate();
        let changes: Vec<_> = coefficients.filter(|&(i, a)| a != self.kept[i]).collect();
        let knots = &mut self.path.knots;
        // Where no coefficient moves on either side, only the edge of the bias's interval bent.
        knots.pop_if(|last| last.changes.is_empty() && changes.is_empty());
        if let Some(last) = knots.last_mut() {
            last.elbow = draft.elbow;
        }
        knots.push(Breakpoint {
            lambda: draft.lambda,
            gap,
            elbow: draft.elbow,
            changes,
        });
        self.kept = draft.scaled;
        match draft.arrival {
            Arrival::Breakpoint => None,
            Arrival::Floor if self.floor > 0.0 => Some(PathEnd::LargestCost),
            Arrival::Floor => Some(PathEnd::Complete),
        }
    }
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
