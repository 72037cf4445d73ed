//! Whether landmarks will be quicker than SMO. That needs many support vectors, and a spectrum that falls fast.
//!
//! Costs are in kernel values for each row. The error of rank r is taken to fall as exp(-a r^p), as it does for the
//! Gaussian kernel in 1/p dimensions (Belkin, COLT 2018).

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::gram::{Definiteness, Subset};
use crate::numeric::Cholesky;
use crate::problem::Problem;
use crate::solver::control::Control;
use crate::solver::driver::drive;
use crate::solver::limits::Limits;
use crate::solver::smo::Smo;

/// With fewer rows, SMO takes well under a second.
const MANY_ROWS: usize = 20_000;
/// The rows that show the spectrum, and those that show the share of support vectors.
const SPECTRUM_SAMPLE: usize = 384;
const SUPPORT_SAMPLE: usize = 1500;
/// The mean of R_ii, which outliers hold, is about this many times a typical one.
const MEAN_OVER_TYPICAL: f64 = 10.0;
/// A solve on that sample which takes more steps a row than this is ended, and its support is taken as it stands.
const SAMPLE_STEPS: u64 = 10;
/// The passes over the landmarks' columns that a solve takes, all told.
const PASSES: f64 = 40.0;
/// A row's share of the Hessians costs rank^2 over this.
const HESSIAN_DISCOUNT: f64 = 30.0;
/// Two certificates that can condense the dual point, which rounding forbids below this gap.
const CERTIFICATES: f64 = 10_000.0;
const LEAST_CONDENSED_GAP: f64 = 1e-5;
/// SMO with its certificate, in passes over the support vectors' columns.
const SMO_PASSES: f64 = 2.0;

/// The rank at which the error is `goal`, from that at rank 0 and at two more. It is infinite unless the error falls.
pub(super) fn needed_rank(whole: f64, [early, late]: [(f64, f64); 2], goal: f64) -> f64 {
    let fall = |error: f64| (whole / error).ln();
    let power = (fall(late.1) / fall(early.1)).ln() / (late.0 / early.0).ln();
    if late.1 <= goal {
        late.0
    } else if power > 0.0 && late.1 < early.1 {
        late.0 * (fall(goal) / fall(late.1)).powf(1.0 / power.min(1.0))
    } else {
        f64::INFINITY
    }
}

pub(super) fn beats_smo(rank: f64, support: f64, gap: f64) -> bool {
    let certificates = if gap < LEAST_CONDENSED_GAP {
        support
    } else {
        CERTIFICATES.min(support)
    };
    PASSES * rank + rank * rank / HESSIAN_DISCOUNT + certificates < SMO_PASSES * support
}

/// By two small samples, whose time is lost in that of any solve of so many rows.
pub(in crate::solver) fn is_promising(problem: &Problem, gap: f64) -> bool {
    let len = problem.len();
    let gram = problem.gram();
    // A tracked matrix serves a run of warm solves, which are SMO's.
    if len < MANY_ROWS
        || gram.features().is_some()
        || gram.as_tracked().is_some()
        || gram.definiteness() != Definiteness::ByConstruction
    {
        return false;
    }
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let rows = rand::seq::index::sample(&mut random, len, SUPPORT_SAMPLE).into_vec();
    let rank = rank_by_spectrum(problem, &rows[..SPECTRUM_SAMPLE], gap);
    beats_smo(rank, len as f64, gap)
        && support_share(problem, &rows)
            .is_some_and(|share| beats_smo(rank, share * len as f64, gap))
}

/// The squared pivot of a random row is its R_ii for the rows before it as landmarks. A row at its bound C adds
/// C^2 R_ii / 2 to the gap, and about C to P.
fn rank_by_spectrum(problem: &Problem, rows: &[usize], gap: f64) -> f64 {
    let len = rows.len();
    let mut values = vec![0.0; len * len];
    problem.gram().block(rows, rows, &mut values);
    let mean = |entry: &dyn Fn(usize) -> f64| (0..len).map(entry).sum::<f64>() / len as f64;
    let whole = mean(&|k| values[k * len + k]);
    let entry = |i: usize, j: usize| values[i * len + j] + f64::from(i == j) * 1e-11 * whole;
    let Some(factor) = Cholesky::of(len, entry, || true) else {
        return f64::INFINITY;
    };
    let goal = gap / mean(&|k| problem.cost_of(rows[k])) / MEAN_OVER_TYPICAL;
    let around = |rank: usize| {
        let window = rank * 2 / 3..rank * 4 / 3;
        let count = window.len() as f64;
        let logs = window
            .filter_map(|k| factor.row(k).last())
            .map(|pivot| 2.0 * pivot.ln());
        (rank as f64, (logs.sum::<f64>() / count).exp())
    };
    let (early, late) = (around(len / 8), around(len * 3 / 4));
    if early.1 <= goal {
        return early.0;
    }
    needed_rank(whole, [early, late], goal)
}

/// It is larger on a sample than on all rows.
fn support_share(problem: &Problem, rows: &[usize]) -> Option<f64> {
    let targets = rows.iter().map(|&i| problem.targets()[i]).collect();
    let weights = rows.iter().map(|&i| problem.weight(i)).collect();
    let gram = Subset::of(problem.gram(), rows);
    let sample = Problem::of(problem.form(), gram, targets, Some(weights)).ok()?;
    let limits = Limits::default()
        .with_gap(1e-2)
        .with_max_iterations(SAMPLE_STEPS * rows.len() as u64);
    let (answer, _) = drive(&sample, &mut Control::new(limits), &[&Smo::TUNED]).ok()?;
    let support = answer.candidate.beta()?.iter().filter(|&&beta| beta != 0.0);
    Some(support.count() as f64 / rows.len() as f64)
}
