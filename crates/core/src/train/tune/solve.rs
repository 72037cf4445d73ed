//! Solves one fold for several cells of a grid, and encloses what the optimal models say of its test rows.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::moves::Pool;
use super::start::Start;
use super::tally::Tally;
use crate::certify::{Certificate, Enclosure, Geometry, Optimum, Verdict, certify, sharpen_kinks};
use crate::data::Split;
use crate::error::{Result, refuse};
use crate::gram::{Definiteness, Gram, Known, Subset, Tracked, Tracker};
use crate::model::{CertificateSummary, Sides};
use crate::numeric::Ball;
use crate::parallel::try_each_at_most;
use crate::problem::{Kind, Problem, Span};
use crate::solver::{Backend, Method, Outcome, builtin_backend, solve_beyond};
use crate::stop::{self, Stop};
use crate::train::Solving;
use crate::train::Spec;
use crate::train::folds::{Fold, Folds};
use crate::train::parts::{as_weights, solve_to_keep};
use crate::train::scoring::Scoring;

/// The radius about w* that a first solve aims at, for the size of the targets. It leaves a few signs in 1,000 open.
const FIRST_RADIUS: f64 = 5e-3;
/// The least relative gaps that are aimed at without the certificate's second tier, and with it.
const CLOSE_GAP: f64 = 1e-12;
const CLOSEST_GAP: f64 = 1e-13;
/// With more signs in doubt than this, a closer solve is cheaper than a proof for each.
const MOST_DOUBTS: usize = 64;
/// After a close solve little else can settle a sign, so the search for its proof goes on this many times as long.
const CLOSE_STAMINA: usize = 16;

/// A narrower interval of biases, for the size of the targets, may be the solver's tolerance.
const OPEN_BIAS: f64 = 1e-2;
/// A smaller part's products cost less than keeping track of them.
const TRACKED_ROWS: usize = 100;
/// With more parts, leave-one-out does not keep each one's values at all rows.
const MOST_PARTS_KNOWN: usize = 16;

/// How far a solve goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effort {
    /// To the asked gap, by the user's backend.
    First,
    /// As far as f64 can.
    Close,
    /// With a certificate in double-double, if need be.
    Closest,
}

/// For each part, where a solve may start.
pub(super) type Starts = Vec<Option<Start>>;

/// One cell to be solved on a fold.
pub(super) struct Task<'a> {
    pub spec: &'a Spec,
    /// An answer of this cell on all but the same rows.
    pub own: Option<&'a Starts>,
    /// One on another fold, for when the fold has none at a smaller C either.
    pub distant: Option<&'a Starts>,
}

/// What came of a [`Task`].
pub(super) struct Solved {
    /// There is none unless every part has a function.
    pub tally: Option<Tally>,
    /// Each part's verdict and gap.
    pub solves: Vec<(Verdict, Option<f64>)>,
    pub starts: Starts,
    /// Whether a closer solve could narrow the enclosures.
    pub can_be_closer: bool,
    /// Whether some part's function has a whole interval of optimal biases.
    pub has_open_bias: bool,
    pub is_cut_short: bool,
}

/// One part at one cell.
struct PartSolved {
    summary: (Verdict, Option<f64>),
    start: Option<Start>,
    has_rule: bool,
    is_bounded: bool,
    has_open_bias: bool,
    is_cut_short: bool,
}

/// One kernel, with all that its folds share.
pub(super) struct FoldSolver<'a> {
    pub folds: Folds,
    scoring: &'a Scoring<'a>,
    backend: &'a dyn Backend,
    /// It takes the closer solves, which another backend might never finish.
    auto: Box<dyn Backend>,
    has_bias: bool,
    /// Of the whole matrix, if there is one.
    geometry: Option<Geometry>,
}

/// One part of one fold.
struct Part<'a> {
    fold: &'a Fold,
    geometry: &'a Geometry,
    sides: Sides,
    /// Its rows among the fold's targets, in the fold's matrices, and in the data.
    rows: Vec<usize>,
    members: Vec<usize>,
    in_data: Vec<usize>,
    gram: Arc<dyn Gram>,
}

/// A part's matrix and the joint one, with a memory of their last product.
struct Tracking {
    tracker: Arc<Tracker>,
    gram: Arc<dyn Gram>,
    joint: Tracked,
}

/// What a pass over a fold is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Test(Effort),
    /// The fold trains on all rows, and tests each as if it alone were left out.
    LeaveOut,
}

impl<'a> FoldSolver<'a> {
    pub fn new(folds: Folds, scoring: &'a Scoring<'a>, backend: &'a dyn Backend) -> Result<Self> {
        let has_bias = folds.spec.form()?.has_bias();
        let geometry = folds.whole().map(|whole| Geometry::of(whole, has_bias));
        Ok(Self {
            geometry: geometry.transpose()?,
            auto: builtin_backend("auto")?,
            folds,
            scoring,
            backend,
            has_bias,
        })
    }

    /// The tasks rise in C. After a stop, those that were not begun on every part are left off.
    pub fn solve(
        &self,
        split: &Split,
        tasks: &[Task],
        purpose: Purpose,
        parts_at_once: usize,
    ) -> Result<Vec<Solved>> {
        let fold = self.folds.pose(split)?;
        let own_geometry;
        let geometry = match &self.geometry {
            Some(geometry) => geometry,
            None => {
                own_geometry = Geometry::of(&*fold.joint, self.has_bias)?;
                &own_geometry
            }
        };
        let classes = &fold.targets.classes;
        let trained = self.scoring.places_of(classes);
        let new_tally = |_| Tally::new(split.test.len(), self.scoring.classes.len(), &trained);
        let tallies = Mutex::new(Vec::from_iter(tasks.iter().map(new_tally)));
        let all_sides = self.folds.spec.multiclass.parts(classes.len());
        let by_class = fold.targets.rows_by_class();
        let along = |&(p, sides): &(usize, Sides)| {
            let part = Part::new(&fold, geometry, split, sides, &by_class);
            let vote = |task: usize, values: Vec<Enclosure>| {
                let mut tallies = tallies.lock().unwrap_or_else(PoisonError::into_inner);
                tallies[task].add(renumbered(sides, &trained), values);
            };
            match self.along(&part, p, tasks, purpose, vote) {
                Err(error) if all_sides.len() > 1 => Err(error.at(sides.describe(classes))),
                chain => chain,
            }
        };
        let jobs = Vec::from_iter(all_sides.iter().copied().enumerate());
        let chains = try_each_at_most(parts_at_once, &jobs, along)?;

        let begun = chains.iter().map(Vec::len).min().unwrap_or(0);
        let tallies = tallies.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut solved = Vec::from_iter(tallies.into_iter().take(begun).map(Solved::new));
        for chain in chains {
            for (solved, part) in solved.iter_mut().zip(chain) {
                solved.add(part);
            }
        }
        Ok(solved)
    }

    /// The fold's part number `p` for each task in turn, each solve starting from the nearest one that is known.
    fn along(
        &self,
        part: &Part,
        p: usize,
        tasks: &[Task],
        purpose: Purpose,
        vote: impl Fn(usize, Vec<Enclosure>),
    ) -> Result<Vec<PartSolved>> {
        let stop = Stop::current();
        let mut chain: Vec<PartSolved> = Vec::new();
        let effort = match purpose {
            Purpose::Test(effort) => effort,
            Purpose::LeaveOut => Effort::First,
        };
        let may_track = self.may_track(part) && effort == Effort::First;
        let mut tracking = may_track.then(|| part.tracking(part.nothing_known()));
        for (t, task) in tasks.iter().enumerate() {
            if stop.is_requested() {
                break;
            }
            let before = chain
                .last()
                .filter(|_| tasks[t - 1].spec.nu == task.spec.nu);
            let start = (task.own.and_then(|own| own.get(p)?.as_ref()))
                .or(before.and_then(|before| before.start.as_ref()))
                .or(task.distant.and_then(|distant| distant.get(p)?.as_ref()));
            if let Some(known) = start
                .and_then(|start| start.known.clone())
                .filter(|_| may_track && task.own.is_some())
            {
                tracking = Some(part.tracking(known));
            }
            let gram = tracking
                .as_ref()
                .map_or(&part.gram, |tracking| &tracking.gram);
            let problem = part.problem(task.spec, gram)?;
            let mut outcome = self.solve_part(part, &problem, start, effort)?;
            let summary = CertificateSummary::of(&outcome);
            let mut start = Start::of(&problem, &outcome.certificate, &part.in_data);
            if purpose == Purpose::LeaveOut && start.is_some() {
                let closer = self.solve_part(part, &problem, start.as_ref(), Effort::Close)?;
                if closer.certificate.gap < outcome.certificate.gap {
                    outcome = closer;
                    start = Start::of(&problem, &outcome.certificate, &part.in_data).or(start);
                }
                let classes = part.fold.targets.classes.len();
                let are_few = task
                    .spec
                    .multiclass
                    .parts(classes.min(MOST_PARTS_KNOWN + 1))
                    .len()
                    <= MOST_PARTS_KNOWN;
                if let (Some(start), Some(tracking), true) = (&mut start, &tracking, are_few) {
                    start.known = Some(tracking.tracker.last());
                }
            }
            let mut is_bounded = false;
            if summary.has_rule() {
                let found = &outcome.certificate;
                let joint = &*part.fold.joint;
                let optimum = Optimum::near(&problem, found, joint, &part.members, part.geometry);
                is_bounded = optimum.is_bounded();
                let through = tracking.as_ref().map_or(joint, |tracking| &tracking.joint);
                let values = optimum.values(through, &part.fold.places)?;
                vote(
                    t,
                    self.enclose(part, &problem, found, &optimum, &values, purpose)?,
                );
            }
            let [least, greatest] = outcome.certificate.bias_interval;
            chain.push(PartSolved {
                has_open_bias: greatest - least > OPEN_BIAS * self.scoring.scale,
                summary: (summary.verdict, summary.shortfall()),
                has_rule: summary.has_rule(),
                is_cut_short: stop.is_requested(),
                is_bounded,
                start,
            });
        }
        Ok(chain)
    }

    fn may_track(&self, part: &Part) -> bool {
        let is_plain = |whole: &dyn Gram| {
            whole.features().is_none() && whole.definiteness() == Definiteness::ByConstruction
        };
        part.members.len() >= TRACKED_ROWS && self.folds.whole().is_some_and(is_plain)
    }

    fn solve_part(
        &self,
        part: &Part,
        problem: &Problem,
        start: Option<&Start>,
        effort: Effort,
    ) -> Result<Outcome> {
        let limits = self.folds.limits;
        let start = start.map(|start| start.on(problem, &part.in_data));
        let candidate = start.as_ref().map(|start| start.candidate.clone());
        let backend = if effort == Effort::First {
            self.backend
        } else {
            &*self.auto
        };
        let goes_beyond =
            backend.capabilities().method == Method::Portfolio && !problem.is_least_squares();
        let (Some(start), true) = (start, goes_beyond) else {
            return solve_to_keep(problem, candidate, None, Solving::silent(backend, &limits));
        };
        let reach = part.geometry.reach;

        let aim = match effort {
            Effort::First => start
                .gap_for(FIRST_RADIUS * self.scoring.scale, reach)
                .max(CLOSE_GAP),
            Effort::Close => start.gap_for(0.0, reach).max(CLOSE_GAP),
            Effort::Closest => CLOSEST_GAP,
        };
        let aim = aim.min(limits.gap);
        let mut outcome = solve_beyond(problem, backend, &limits, aim, candidate)?;
        let found = &mut outcome.certificate;
        as_weights(problem, found, limits.gap);
        // The second tier takes as long as a hundred solves, so it gets one pass, and only over the last answer.
        let is_closest = effort == Effort::Closest && found.verdict == Verdict::Certified;
        if is_closest && !stop::within(limits.time_limit, || sharpen_kinks(problem, found)) {
            let asked = aim.max(2.0 * found.gap);
            let closer = stop::within(limits.time_limit, || {
                certify(problem, &found.candidate(), asked)
            });
            if closer.allowance < found.allowance {
                *found = closer;
            }
        }
        Ok(outcome)
    }

    /// The part's say at each test row.
    fn enclose(
        &self,
        part: &Part,
        problem: &Problem,
        found: &Certificate,
        optimum: &Optimum,
        values: &[Ball],
        purpose: Purpose,
    ) -> Result<Vec<Enclosure>> {
        let places = &part.fold.places;
        let mut enclosures = Vec::with_capacity(places.len());
        // Each is a test row, with its place in the problem if it is to be left out.
        let mut doubts: Vec<(usize, Option<usize>)> = Vec::new();
        for (r, (&row, &value)) in places.iter().zip(values).enumerate() {
            let mut enclosure = optimum.enclose(row, value);
            if !enclosure.value.is_finite() {
                let why = match problem.kind() {
                    Kind::Svdd if enclosure.value.is_nan() => ": SVDD needs its k(x, x)",
                    _ => "",
                };
                refuse!("a held-out row has no finite decision value{why}");
            }
            // Against the rest, the parts' values are compared, and those of nu-SVC are f / rho.
            if problem.kind() == Kind::NuSvc && matches!(part.sides, Sides::AgainstRest(_)) {
                enclosure = enclosure.over(found.rule.divisor());
            }
            let left_out = match purpose {
                Purpose::LeaveOut => part.members.binary_search(&row).ok(),
                Purpose::Test(_) => None,
            };
            if left_out.is_some_and(|k| !optimum.is_idle(k, &enclosure)) {
                enclosure = Enclosure::unknown(enclosure.value);
            }
            if !enclosure.has_sure_sign() {
                doubts.push((r, left_out));
            }
            enclosures.push(enclosure);
        }

        let signs_suffice =
            matches!(part.sides, Sides::Pair { .. }) && self.scoring.metric.counts_labels();

        let stamina = if purpose == Purpose::Test(Effort::Close) {
            CLOSE_STAMINA
        } else {
            1
        };
        let are_few = purpose == Purpose::LeaveOut || doubts.len() <= stamina * MOST_DOUBTS;
        let (Some(slack), true) = (
            optimum.slack(),
            signs_suffice && are_few && !doubts.is_empty(),
        ) else {
            return Ok(enclosures);
        };
        let stop = Stop::current();
        let pool = Pool::new(problem, found, &*part.fold.joint, &part.members, stamina);
        // The proof counts the slack of a row that moves twice, and has roundings of its own.
        let needed = 4.0 * slack + 1e-13 * found.primal.abs();
        let is_proved = |&&(r, left_out): &&(usize, Option<usize>)| {
            !stop.is_requested()
                && pool
                    .search(places[r], left_out, enclosures[r].value, needed)
                    .is_some_and(|moves| {
                        optimum.proves_sign(places[r], left_out, values[r], &moves)
                    })
        };
        let proved: Vec<&(usize, Option<usize>)> = doubts.par_iter().filter(is_proved).collect();
        for &(r, _) in proved {
            enclosures[r] = enclosures[r].with_sign(enclosures[r].value);
        }
        Ok(enclosures)
    }
}

impl<'a> Part<'a> {
    fn new(
        fold: &'a Fold,
        geometry: &'a Geometry,
        split: &Split,
        sides: Sides,
        by_class: &[Vec<usize>],
    ) -> Self {
        let mut rows = match sides {
            Sides::Pair { negative, positive } => {
                [&by_class[negative][..], &by_class[positive]].concat()
            }
            _ => fold.targets.rows_of(sides),
        };
        rows.sort_unstable();
        let members = Vec::from_iter(rows.iter().map(|&i| fold.members[i]));
        let gram = if members.iter().copied().eq(0..fold.gram.len()) {
            fold.gram.clone()
        } else {
            Subset::of(&fold.gram, &members)
        };
        Self {
            in_data: rows.iter().map(|&i| split.train[i]).collect(),
            fold,
            geometry,
            sides,
            rows,
            members,
            gram,
        }
    }

    fn nothing_known(&self) -> Arc<Known> {
        let mut scope = [&self.members[..], &self.fold.places].concat();
        scope.sort_unstable();
        scope.dedup();
        Known::nothing(scope)
    }

    fn tracking(&self, known: Arc<Known>) -> Tracking {
        let whole = &self.fold.joint;
        let largest = Ball::exact(self.geometry.reach).powi(2).upper();
        let tracker = Tracker::new(whole.clone(), largest, known);
        Tracking {
            gram: Arc::new(tracker.view(self.gram.clone(), &self.members)),
            joint: tracker.view(whole.clone(), &Vec::from_iter(0..whole.len())),
            tracker,
        }
    }

    fn problem(&self, spec: &Spec, gram: &Arc<dyn Gram>) -> Result<Problem> {
        let targets = &self.fold.targets;
        let problem = targets.problem(spec, self.sides, &self.rows, gram.clone())?;
        if !problem.is_least_squares() {
            return Ok(problem);
        }
        Ok(problem.with_span(Span {
            samples: self.fold.samples.select(&self.members),
            degrees: spec.posed_kernel().degrees(),
        }))
    }
}

impl Solved {
    fn new(tally: Tally) -> Self {
        Self {
            tally: Some(tally),
            solves: Vec::new(),
            starts: Vec::new(),
            can_be_closer: true,
            has_open_bias: false,
            is_cut_short: false,
        }
    }

    fn add(&mut self, part: PartSolved) {
        if !part.has_rule {
            self.tally = None;
        }
        self.can_be_closer &= part.is_bounded && part.start.is_some();
        self.has_open_bias |= part.has_open_bias;
        self.is_cut_short |= part.is_cut_short;
        self.solves.push(part.summary);
        self.starts.push(part.start);
    }
}

/// A fold may lack some classes. Its class c is the class `trained[c]` of all rows.
fn renumbered(sides: Sides, trained: &[usize]) -> Sides {
    match sides {
        Sides::Response => sides,
        Sides::Pair { negative, positive } => Sides::Pair {
            negative: trained[negative],
            positive: trained[positive],
        },
        Sides::AgainstRest(class) => Sides::AgainstRest(trained[class]),
    }
}
