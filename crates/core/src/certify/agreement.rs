//! Whether several answers to one problem are the same decision rule.
//!
//! Each w lies within r = sqrt(2 (U - L)) of the one optimal w*, so two answers must satisfy
//! |w1 - w2| <= r1 + r2, and neither's proved lower bound L may exceed the other's upper bound U.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::certificate::Certificate;
use super::evaluate::{enclose_at, unless_short};
use super::kkt::BoundStatus;
use super::objective::{Objective, half_diagonal};
use super::signs::{certified_signs, distances_from_centre, radius};
use super::verdict::Verdict;
use crate::error::Result;
use crate::gram::Gram;
use crate::numeric::Ball;
use crate::problem::{Kind, Problem, class_of};
use crate::stop::Stop;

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
    let n = problem.len();
    let objective = Objective::of(problem);
    let joint = joint.unwrap_or(objective.gram());
    // After a stop the findings stand, and only the labels are left out.
    let labels = labels(&objective, answers, joint).unwrap_or_default();
    let labels_of = |answer: usize| labels.get(answer)?.as_ref();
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
        let both = labels_of(a).zip(labels_of(b));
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
        notes: non_uniqueness(&objective, answers),
    }
}

/// For each answer that has a function. A regression has none.
fn labels(
    objective: &Objective,
    answers: &[&Certificate],
    joint: &dyn Gram,
) -> Result<Vec<Option<Labels>>> {
    let problem = objective.problem;
    if problem.targets().iter().any(|y| y.abs() != 1.0) {
        return Ok(Vec::new());
    }
    let stop = unless_short(
        &Stop::current(),
        10.0 * problem.len() as f64 * joint.len() as f64,
    );
    let distances = distances_from_centre(&stop, problem, joint)?;
    let own_terms = match problem.kind() {
        Kind::Svdd => half_diagonal(joint),
        _ => Vec::new(),
    };
    let rows: Vec<usize> = (0..joint.len()).collect();
    let (training, held_out) = rows.split_at(problem.len());
    let of_answer = |answer: &Certificate| {
        let mut values: Vec<Ball> = (0..problem.len())
            .map(|i| answer.evaluated.value(i))
            .collect();
        values.extend(enclose_at(
            &stop,
            objective.gram(),
            &answer.function,
            joint,
            training,
            held_out,
        )?);
        for (value, &own) in values.iter_mut().zip(&own_terms) {
            *value = *value - own;
        }
        Ok(Labels {
            classes: values
                .iter()
                .map(|value| class_of(value.mid + answer.bias))
                .collect(),
            certified: certified_signs(objective, answer, &values, &distances),
        })
    };
    let of_each =
        |answer: &&Certificate| has_function(answer).then(|| of_answer(answer)).transpose();
    answers.iter().map(of_each).collect()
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

fn non_uniqueness(objective: &Objective, answers: &[&Certificate]) -> Vec<String> {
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
    if can_trade_weight(objective, best) {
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
fn can_trade_weight(objective: &Objective, answer: &Certificate) -> bool {
    if objective.penalty.is_curved() {
        return false;
    }
    let problem = objective.problem;
    let statuses = objective.bound_statuses(&answer.beta);
    let is_one_sample = |pair: &[usize]| {
        let k = problem.kernel_block(pair, pair);
        k[(0, 0)] + k[(1, 1)] - 2.0 * k[(0, 1)] <= 8.0 * f64::EPSILON * k[(0, 0)]
    };
    let mut rows: Vec<usize> = objective.rows().collect();
    rows.sort_by(|&i, &j| answer.values[i].total_cmp(&answer.values[j]));
    rows.windows(2).any(|pair| {
        let [i, j] = [pair[0], pair[1]];
        let has_room = statuses[i] != statuses[j] || statuses[i] == BoundStatus::Free;
        let are_alike =
            answer.values[i] == answer.values[j] && problem.targets()[i] == problem.targets()[j];
        has_room && are_alike && is_one_sample(pair)
    })
}
