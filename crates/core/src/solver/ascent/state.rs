//! One route's state: the dual point, the count of work, and when to pause.

use std::sync::Arc;

use super::centring::centred_features;
use super::dual::Dual;
use crate::data::memory;
use crate::error::{Error, Result};
use crate::gram::{Gram, Shape, VectorGram};
use crate::problem::{Kind, Problem};
use crate::solver::driver::{Driver, End};
use crate::stop::Stop;

pub(in crate::solver) const OVERFLOW: &str = "the kernel's values overflow; scale the features";

/// Why a method returned before its tolerance. After any but a review, the gradients are out of date.
pub(in crate::solver) enum Halt {
    /// The work allowed is spent, or nothing moves: time to see whether the true gap is falling.
    Review,
    End(End),
    Error(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub(in crate::solver) struct SolveState<'a> {
    pub dual: Dual<'a>,
    pub driver: &'a mut Driver,
    /// Entries of K or of the features that were read, whether computed or stored.
    pub work: u64,
    /// The work at which to halt for a review.
    pub(super) review_at: u64,
    /// The size of a coefficient at which to halt for a review, as those of an inseparable hard margin diverge.
    pub ceiling: f64,
    /// As the last review found it.
    pub bias: f64,
}

/// Beside what the cache bounds: a few dozen numbers for each variable, and some copies of w or else the packed samples.
fn peak_bytes(problem: &Problem) -> f64 {
    let variables = problem.len() * (1 + usize::from(problem.kind() == Kind::NuSvr));
    let of_samples = match problem.gram().as_vector_gram().map(VectorGram::parts) {
        Some((x, Shape::Linear)) => 8 * x.width(),
        Some((x, _)) => x.values().len() * 3 / 2,
        None => 0,
    };
    8.0 * (40 * variables + of_samples) as f64
}

/// Sets the dual up at the driver's start, and lets `method` work on it.
pub(in crate::solver) fn with_dual(
    problem: &Problem,
    driver: &mut Driver,
    merge_repeats: bool,
    method: impl FnOnce(&mut SolveState) -> Result<End> + Send,
) -> Result<End> {
    let work = || {
        let (centred, centre) = centred_features(problem)?.unzip();
        memory::require(peak_bytes(problem), "the solver's vectors")?;
        let centred = centred.map(|x| VectorGram::new(Arc::new(x), Shape::Linear));
        let gram = centred
            .as_ref()
            .map_or(&**problem.gram(), |gram| gram as &dyn Gram);
        let centre = centre.unwrap_or_default();
        let dual = Dual::new(problem, gram, &centre, merge_repeats, driver.start.as_ref());
        if !dual.diagonal.iter().all(|value| value.is_finite()) {
            return Ok(driver.fail(OVERFLOW));
        }
        method(&mut SolveState {
            dual,
            driver,
            work: 0,
            review_at: u64::MAX,
            ceiling: f64::MAX,
            bias: 0.0,
        })
    };
    // From inside the pool, each of the many short parallel passes starts without waking a thread first.
    let stop = Stop::current();
    rayon::scope(|_| stop.carried(work))
}

impl SolveState<'_> {
    pub fn check_limits(&self) -> std::result::Result<(), Halt> {
        match self.driver.limit() {
            Some(status) => Err(Halt::End(End::Stopped(status))),
            None if self.work >= self.review_at => Err(Halt::Review),
            None => Ok(()),
        }
    }

    pub fn snapshot(&mut self) {
        self.driver.snapshot(|| self.dual.point(&self.dual.beta));
    }
}
