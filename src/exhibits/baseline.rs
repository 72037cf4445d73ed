//! The nearest class mean's accuracy in words.

use dualgap_core::analysis::{Baseline, Score};

use crate::record::exhibit::Exhibit;

pub(crate) fn exhibit(baseline: &Baseline) -> Exhibit {
    let sentence = |score: Score, rows: &str| {
        let (Score { correct, total }, percent) = (score, 100.0 * score.accuracy());
        format!("The nearest class mean is right on {correct} of {total} {rows} ({percent:.1}%).")
    };
    let left_out = sentence(baseline.leave_one_out, "training rows, each left out of its mean");
    let findings = [left_out].into_iter().chain(baseline.test.map(|score| sentence(score, "test rows"))).collect();
    Exhibit { findings, ..Exhibit::default() }
}
