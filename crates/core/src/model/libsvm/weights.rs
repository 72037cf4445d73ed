//! A linear function that a model file gives by its weights.

use crate::error::{Result, refuse};
use crate::problem::{Candidate, Expansion, Kind, Problem};

/// w.x + bias, with the nonzero `weights` by rising column of the problem's features.
pub(super) fn candidate(
    problem: &Problem,
    weights: Vec<(usize, f64)>,
    bias: f64,
) -> Result<Candidate> {
    let Some(features) = problem.gram().features() else {
        refuse!("the data are not rows of numbers")
    };
    let given = weights.len();
    let (columns, weights) = weights.into_iter().unzip();
    let mut weights = Expansion::Features { columns, weights }.weights(features);
    // To drop such a weight would be to judge another function.
    if weights.iter().filter(|&&weight| weight != 0.0).count() != given {
        refuse!(
            "the model has weights on features that the data lack; give the very file that it was trained on"
        );
    }
    let mut scale = 1.0;
    if problem.kind() == Kind::NuSvc {
        // The file has the function at the margin 1. At the margin t, the objective is
        // t^2 |w|^2 / 2 - t (nu l - the hinge loss at 1), which is least at the t below.
        let mut loss = 0.0;
        for (i, &target) in problem.targets().iter().enumerate() {
            let margin = target * (features.vectors.row(i).dot(&weights) + bias);
            loss += problem.weight(i) * (1.0 - margin).max(0.0);
        }
        let margin = (problem.nu_l().mid - loss) / weights.iter().map(|w| w * w).sum::<f64>();
        if margin.is_normal() && margin > 0.0 {
            scale = margin;
        }
    }
    for weight in &mut weights {
        *weight *= scale;
    }
    Ok(Candidate::new()
        .with_weights(weights)
        .with_bias(scale * bias))
}
