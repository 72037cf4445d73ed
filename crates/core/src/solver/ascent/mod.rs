//! What our own dual methods share: the variables, their gradient, and the stages that end on the gap.

mod accuracy;
mod arena;
mod cache;
mod centring;
mod dual;
mod gap;
mod level;
mod matrix;
mod repeats;
mod sides;
mod stages;
mod state;

use std::sync::Arc;

pub(super) use dual::{Dual, is_free, slope_offsets, smooth_reach};
pub(super) use level::{Extremes, Level};
pub(super) use matrix::{Matrix, is_costly};
pub(super) use stages::{Finish, in_stages};
pub(super) use state::{Halt, SolveState};

use super::{Answer, Control, Status};
use crate::gram::{Gram, Shape, VectorGram};
use crate::problem::{Candidate, Problem};

pub(super) const OVERFLOW: &str = "the kernel's values overflow; scale the features";

/// Sets the dual up, lets `method` work on it, and returns its claim and candidate as an answer.
pub(super) fn answer(
    problem: &Problem,
    control: &mut Control,
    merge_repeats: bool,
    method: impl FnOnce(&mut SolveState) -> (Status, Candidate) + Send,
) -> Answer {
    // From inside the pool, each of the many short parallel passes starts without waking a thread first.
    rayon::scope(|_| {
        let (centred, centre) = centring::centred_features(problem).unzip();
        let centred = centred.map(|x| VectorGram::new(Arc::new(x), Shape::Linear));
        let gram = centred
            .as_ref()
            .map_or(&**problem.gram(), |gram| gram as &dyn Gram);
        let dual = Dual::new(
            problem,
            gram,
            centre.as_deref().unwrap_or_default(),
            merge_repeats,
            control.start(),
        );
        if !dual.diagonal.iter().all(|value| value.is_finite()) {
            return Answer::failed(OVERFLOW);
        }
        let mut run = SolveState::new(dual, control);
        let (status, candidate) = method(&mut run);
        let kernel_evaluations = Some(run.evaluations).filter(|&count| count > 0);
        Answer {
            kernel_evaluations,
            ..Answer::new(status, candidate, run.steps)
        }
    })
}
