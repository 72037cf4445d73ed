//! The nearest class mean's accuracy in words.

use dualgap_core::internal::analysis::Baseline;
use dualgap_core::internal::model::Confusion;

use crate::record::exhibit::Exhibit;

pub(crate) fn exhibit(baseline: &Baseline) -> Exhibit {
    let sentence = |score: &Confusion, rows: &str| {
        let correct = score.correct();
        let total = score.total();
        let percent = 100.0 * (1.0 - score.error());
        format!("The nearest class mean is right on {correct} of {total} {rows} ({percent:.1}%).")
    };
    let left_out = sentence(
        &baseline.leave_one_out,
        "training rows, each left out of its mean",
    );
    let findings = [left_out]
        .into_iter()
        .chain(
            baseline
                .test
                .iter()
                .map(|score| sentence(score, "test rows")),
        )
        .collect();
    Exhibit {
        findings,
        ..Exhibit::default()
    }
}
