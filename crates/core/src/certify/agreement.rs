//! Whether several answers to one problem are the same decision rule.
//!
//! Each w lies within r = sqrt(2 (U - L)) of the one optimal w*, so two answers must satisfy
//! |w1 - w2| <= r1 + r2, and neither's proved lower bound L may exceed the other's upper bound U.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::evaluate::enclose_held_out;
use super::kkt::{Standing, standings};
use super::signs::{certified_signs, distances_from_centre, radius};
use super::{Certificate, Verdict, nu};
use crate::gram::Gram;
use crate::numeric::Ball;
use crate::problem::{Kind, Loss, Problem, class_of};

/// Ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// Both are certified and the bound holds, or both prove the data inseparable.
    Agree,
    /// The bound holds, but a gap is too large to say anything.
    Inconclusive,
    /// The bound fails. That is a bug, or another problem.
    Contradiction,
}

impl Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Agree => "agree",
            Self::Inconclusive => "inconclusive",
            Self::Contradiction => "contradiction",
        })
    }
}

/// A share of the training rows, and of the held-out ones where there are any.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Shares {
    pub training: f64,
    pub held_out: Option<f64>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Pair {
    /// The places of the two among the answers.
    pub answers: [usize; 2],
    pub finding: Finding,
    /// |w1 - w2|; NaN where one of them is no function.
    pub distance: f64,
    /// r1 + r2
    pub bound: f64,
    /// Where the two give one label.
    pub same_label: Option<Shares>,
    /// Where both labels are provably the optimal rule's.
    pub certified_signs: Option<Shares>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Agreement {
    /// The worst of the pairs' findings; inconclusive where there is no pair.
    pub finding: Finding,
    pub pairs: Vec<Pair>,
    /// Sentences on what is not unique at the optimum, and so may lawfully differ.
    pub notes: Vec<String>,
}

/// One answer's label at each row, and whether it is certified.
struct Labels {
    classes: Vec<f64>,
    certified: Vec<bool>,
}

/// Compares each pair of answers. `joint` is the Gram matrix of the training rows and then the held-out ones.
pub fn agreement(
    problem: &Problem,
    answers: &[&Certificate],
    joint: Option<&dyn Gram>,
) -> Agreement {
    let (n, joint) = (problem.len(), joint.unwrap_or(&**problem.gram()));
    let has_classes = problem.targets().iter().all(|y| y.abs() == 1.0);
    let distances = distances_from_centre(problem, joint);
    let own_terms = if problem.kind() == Kind::Svdd {
        nu::half_diagonal(joint)
    } else {
        Vec::new()
    };
    let label = |answer: &&Certificate| {
        (has_classes && has_function(answer)).then(|| {
            let training = (0..n).map(|i| answer.evaluated.value(i));
            let mut values: Vec<Ball> = training
                .chain(enclose_held_out(&**problem.gram(), &answer.function, joint))
                .collect();
            values
                .iter_mut()
                .zip(&own_terms)
                .for_each(|(value, &own)| *value = *value - own);
            let classes = values
                .iter()
                .map(|value| class_of(value.mid + answer.bias))
                .collect();
            Labels {
                classes,
                certified: certified_signs(problem, answer, &values, &distances),
            }
        })
    };
    let labels: Vec<Option<Labels>> = answers.iter().map(label).collect();
    let shares = |holds: &dyn Fn(usize) -> bool| {
        let share = |rows: std::ops::Range<usize>| {
            rows.clone().filter(|&i| holds(i)).count() as f64 / rows.len() as f64
        };
        Shares {
            training: share(0..n),
            held_out: (joint.len() > n).then(|| share(n..joint.len())),
        }
    };

    let mut pairs = Vec::new();
    for (a, b) in (0..answers.len()).flat_map(|a| (a + 1..answers.len()).map(move |b| (a, b))) {
        let (finding, distance, bound) = compare(answers[a], answers[b]);
        let both = labels[a].as_ref().zip(labels[b].as_ref());
        let same_label = both.map(|(a, b)| shares(&|i| a.classes[i] == b.classes[i]));
        let certified_signs = both.map(|(a, b)| shares(&|i| a.certified[i] && b.certified[i]));
        pairs.push(Pair {
            answers: [a, b],
            finding,
            distance,
            bound,
            same_label,
            certified_signs,
        });
    }
    let finding = pairs
        .iter()
        .map(|pair| pair.finding)
        .max()
        .unwrap_or(Finding::Inconclusive);
    Agreement {
        finding,
        pairs,
        notes: non_uniqueness(problem, answers),
    }
}

fn has_function(answer: &Certificate) -> bool {
    !matches!(answer.verdict, Verdict::Failed | Verdict::NotSeparable)
}

fn compare(a: &Certificate, b: &Certificate) -> (Finding, f64, f64) {
    let bound = (Ball::exact(radius(a)) + radius(b)).upper();
    let squared = if has_function(a) && has_function(b) {
        a.evaluated.squared_distance(&b.evaluated)
    } else {
        f64::NAN.into()
    };
    let exceeds = |a: &Certificate, b: &Certificate| {
        a.proved
            .lower
            .zip(b.proved.upper)
            .is_some_and(|(lower, upper)| lower > upper)
    };
    let finding =
        if squared.lower() > Ball::exact(bound).powi(2).upper() || exceeds(a, b) || exceeds(b, a) {
            Finding::Contradiction
        } else if a.is_settled() && a.verdict == b.verdict {
            Finding::Agree
        } else {
            Finding::Inconclusive
        };
    (finding, squared.mid.abs().sqrt(), bound)
}

fn non_uniqueness(problem: &Problem, answers: &[&Certificate]) -> Vec<String> {
    let certified: Vec<&Certificate> = answers
        .iter()
        .copied()
        .filter(|a| a.verdict == Verdict::Certified)
        .collect();
    let Some(best) = certified.iter().min_by(|a, b| a.gap.total_cmp(&b.gap)) else {
        return Vec::new();
    };
    let mut notes = Vec::new();
    let [least, greatest] = best.bias_interval;
    if best.support.free == 0 && greatest - least > 1e-6 * best.rule.divisor() {
        notes.push(format!(
            "b is not unique: no support vector is free, and every b from {least:.4} to {greatest:.4} is optimal. \
             Labels may lawfully differ."
        ));
    }
    let largest = best.beta.iter().map(|beta| beta.abs()).fold(0.0, f64::max);
    let differences = certified.iter().flat_map(|other| {
        other
            .beta
            .iter()
            .zip(&best.beta)
            .map(|(a, b)| (a - b).abs())
    });
    let spread = differences.fold(0.0, f64::max) / largest;
    if can_trade_weight(problem, best) {
        notes.push(
            "alpha is not unique: rows repeat among the support vectors, and their weight can be split in any way."
                .into(),
        );
    } else if spread > 0.05 {
        notes.push(format!(
            "alpha is not unique at this gap: certified answers differ by {:.0}% of the largest alpha, and give one w.",
            100.0 * spread
        ));
    }
    notes
}

/// Whether two equal rows could pass dual weight between them. A squared loss would charge for that.
fn can_trade_weight(problem: &Problem, answer: &Certificate) -> bool {
    let standings = standings(problem, &answer.beta);
    let mut rows: Vec<usize> = (0..problem.len())
        .filter(|&i| problem.weight(i) > 0.0)
        .collect();
    rows.sort_by(|&i, &j| answer.values[i].total_cmp(&answer.values[j]));
    rows.windows(2).any(|pair| {
        let (i, j) = (pair[0], pair[1]);
        let has_room = standings[i] != standings[j] || standings[i] == Standing::Free;
        let alike =
            answer.values[i] == answer.values[j] && problem.targets()[i] == problem.targets()[j];
        has_room
            && alike
            && (problem.is_hard_margin()
                || !matches!(problem.loss(), Loss::Squared | Loss::SquaredHinge))
            && {
                let k = problem.kernel_block(pair, pair);
                k[(0, 0)] + k[(1, 1)] - 2.0 * k[(0, 1)] <= 8.0 * f64::EPSILON * k[(0, 0)]
            }
    })
}
