//! The referee's own solve, and the verdicts that its dual point gives.

use std::sync::OnceLock;
use std::time::Instant;

use serde_json::Value;

use crate::certify::{Certificate, Verdict, certify};
use crate::error::Result;
use crate::problem::{Candidate, Problem};
use crate::solver::auto::Auto;
use crate::solver::backend::Backend;
use crate::solver::capabilities::Method;
use crate::solver::control::Control;
use crate::solver::landmarks::is_promising;
use crate::solver::limits::Limits;
use crate::solver::outcome::Outcome;
use crate::solver::run::judged_run;
use crate::solver::status::Status;
use crate::stop::{self, Stop};

/// The referee solves to this fraction of the asked gap, which is then all that it adds to a function's true distance.
const FRACTION_OF_GAP: f64 = 1e-3;
/// So many noisy rows cannot be solved that closely in minutes. They are solved on landmarks, to this fraction.
const TOO_MANY_FOR_SMO: usize = 200_000;
const FRACTION_ON_LANDMARKS: f64 = 0.25;
/// Few problems can be solved more closely in double precision.
const FINEST_GAP: f64 = 1e-13;

/// Gives the solution that it has kept, or keeps and gives the one that it is handed a way to make.
type Keeper = Box<dyn Fn(&dyn Fn() -> Value) -> Value + Send + Sync>;

/// Judges answers to one problem by their distance from the optimum, also those that cannot prove it themselves.
///
/// It solves the problem at most once, when an answer first needs that, on no solver's clock.
///
/// ```
/// # use dualgap_core as dualgap;
/// use dualgap::nalgebra::DMatrix;
/// use dualgap::{Candidate, Dataset, DualSource, Limits, Spec, Verdict};
///
/// let data = Dataset::from_rows(&DMatrix::from_row_slice(2, 1, &[1.0, 3.0]))?.with_labels([-1, 1])?;
/// let referee = Spec::default().pose(&data)?.referee(&Limits::default());
/// let found = referee.certify(&Candidate::new().with_weights(vec![1.0]).with_bias(-2.0));
/// assert_eq!((found.verdict(), found.dual_source()), (Verdict::Certified, DualSource::Referee));
/// assert_eq!(found.own_verdict(), Verdict::Uncertified);
/// # Ok::<(), dualgap::Error>(())
/// ```
pub struct Referee {
    pub(super) problem: Problem,
    pub(super) limits: Limits,
    /// The time to pose the problem, which is part of every solve's.
    pub(crate) posing_seconds: f64,
    keeper: Option<Keeper>,
    reference: OnceLock<Certificate>,
}

impl Referee {
    /// `limits` give the gap that counts as certified, the limits of the backends that it runs, and its own.
    pub fn new(problem: &Problem, limits: &Limits) -> Self {
        Self {
            problem: problem.clone(),
            limits: *limits,
            posing_seconds: 0.0,
            keeper: None,
            reference: OnceLock::new(),
        }
    }

    /// Shares its solution with the referees of other processes.
    ///
    /// `keeper` returns a `solution` object that it has stored, or else calls its argument for one. The certificate
    /// trusts a stored one no more than any other.
    pub fn kept_by(
        self,
        keeper: impl Fn(&dyn Fn() -> Value) -> Value + Send + Sync + 'static,
    ) -> Self {
        Self {
            keeper: Some(Box::new(keeper)),
            ..self
        }
    }

    /// [`certify`](crate::certify()), with the referee's dual point where the candidate's own does not suffice.
    pub fn certify(&self, candidate: &Candidate) -> Certificate {
        self.aided(self.certify_in_time(candidate))
    }

    pub(super) fn certify_in_time(&self, candidate: &Candidate) -> Certificate {
        stop::within(self.limits.time_limit, || {
            certify(&self.problem, candidate, self.limits.gap)
        })
    }

    /// An outcome that was judged by its own dual point, judged again as [`certify`](Self::certify) does.
    pub fn review(&self, outcome: Outcome) -> Outcome {
        // The referee's solver is this one, and would end in the same place.
        let is_spent = outcome.method == Method::Portfolio
            && outcome.status != Status::IterationLimit
            && self.limits.referee_limit.is_none()
            && self.reference.get().is_none();
        if is_spent {
            return outcome;
        }
        let began = Instant::now();
        let certificate = self.aided(outcome.certificate);
        Outcome {
            certificate,
            certify_seconds: outcome.certify_seconds + began.elapsed().as_secs_f64(),
            ..outcome
        }
    }

    pub(super) fn attempt(
        &self,
        backend: &dyn Backend,
        limits: Limits,
        tolerance: Option<f64>,
    ) -> Result<Outcome> {
        let mut control = Control::new(limits);
        control.tolerance = tolerance;
        let mut outcome = judged_run(&self.problem, backend, control)?;
        outcome.solve_seconds += self.posing_seconds;
        Ok(outcome)
    }

    fn aided(&self, own: Certificate) -> Certificate {
        // No dual point makes up for rounding, or for a function without an upper bound.
        let may_gain = own.verdict == Verdict::Uncertified
            && own.proved.upper.is_some()
            && own.gap > self.limits.gap + own.allowance;
        let Some(reference) = may_gain.then(|| self.reference()).flatten() else {
            return own;
        };
        if reference.proved.lower <= own.proved.lower {
            return own;
        }
        let mut found = self.certify_in_time(&own.candidate().with_beta(reference.beta.clone()));
        if found.proved.upper.is_none() || found.proved.lower <= own.proved.lower {
            return own;
        }
        if found.verdict == Verdict::Uncertified && reference.gap > 0.1 * found.gap {
            found.note.get_or_insert(format!(
                "the referee's own solve ended at a gap of {:.1e}, so the function may be nearer to the optimum than is shown",
                reference.gap
            ));
        }
        found.in_aid_of(&own)
    }

    /// The certificate of the referee's own answer, if that bounds the optimum.
    pub(super) fn reference(&self) -> Option<&Certificate> {
        let may_solve = self.limits.referee_seconds() > 0.0 && !Stop::current().is_requested();
        if self.reference.get().is_none() && may_solve && !self.problem.is_least_squares() {
            // Not under the cell's lock: a thread that waits inside a solve may take up another call of this.
            let solution = match &self.keeper {
                Some(keeper) => keeper(&|| self.own_solution()),
                None => self.own_solution(),
            };
            let judge = |candidate| self.certify_in_time(&candidate);
            let found = Candidate::from_json(&self.problem, &solution)
                .map_or_else(Certificate::failed, judge);
            self.reference.get_or_init(|| found);
        }
        self.reference
            .get()
            .filter(|found| matches!(found.verdict, Verdict::Certified | Verdict::Uncertified))
    }

    fn own_solution(&self) -> Value {
        let asked = self.limits.gap;
        let mut gap = (FRACTION_OF_GAP * asked).max(FINEST_GAP).min(asked);
        if self.problem.len() >= TOO_MANY_FOR_SMO
            && self.problem.nu().is_none()
            && is_promising(&self.problem, FRACTION_ON_LANDMARKS * asked)
        {
            gap = FRACTION_ON_LANDMARKS * asked;
        }
        let limits = self
            .limits
            .with_gap(gap)
            .with_time_limit(self.limits.referee_seconds())
            .with_max_iterations(None);
        judged_run(&self.problem, &Auto, Control::new(limits)).map_or(Value::Null, |outcome| {
            outcome.certificate.solution(&self.problem)
        })
    }
}
