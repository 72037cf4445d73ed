//! The stored answers to one problem: certified again, compared, and pictured.

use std::collections::HashSet;

use dualgap_core::internal::certify::{Agreement, Certificate, agreement};
use dualgap_core::internal::error::Result;
use dualgap_core::internal::problem::Problem;
use dualgap_core::internal::report::finite;
use dualgap_core::internal::train;

use super::measure::has_function;
use super::stored::judge_stored;
use crate::exhibits::boundary::Rule;
use crate::experiment::isolation::{announce, deliver};
use crate::experiment::job::Job;
use crate::experiment::order::Delivery;
use crate::experiment::samples::Partition;
use crate::record::{Key, Member, ReviewedPair, Store};

/// Cells across the KKT picture. One point is kept of each.
const KKT_CELLS: f64 = 100.0;

pub(super) fn review(
    job: &Job,
    rows: &Partition,
    store: &Store,
    answers: &[Key],
    pictures: bool,
) -> Result<()> {
    let posed = job.problem.pose(&rows.train)?;
    let mut certificates = Vec::new();
    for key in answers {
        announce("certifying", job.seconds_off_the_clock());
        let outcome = judge_stored(posed.problem(), &store.solution(key)?, job.gap)?;
        certificates.push(outcome.into_certificate());
    }

    announce("comparing the answers", job.seconds_off_the_clock());
    let joint = rows
        .test
        .as_ref()
        .map(|test| train::with_held_out(&posed, test))
        .transpose()?;
    let agreement = agreement(
        posed.problem(),
        &Vec::from_iter(&certificates),
        joint.as_deref(),
    );
    let mut members = Vec::new();
    for (key, found) in answers.iter().zip(&certificates) {
        let mut member = Member {
            key: key.clone(),
            verdict: found.verdict(),
            kkt: Vec::new(),
            boundary: None,
        };
        if pictures && has_function(found) {
            member.kkt = kkt_points(posed.problem(), found);
            member.boundary =
                Rule::of_answer(&posed, found, &rows.train).and_then(|rule| rule.picture());
        }
        members.push(member);
    }
    deliver(&Delivery::Review {
        members,
        pairs: reviewed_pairs(&agreement, answers),
        notes: agreement.notes,
    });
    Ok(())
}

pub(super) fn reviewed_pairs(agreement: &Agreement, answers: &[Key]) -> Vec<ReviewedPair> {
    let pairs = agreement.pairs.iter().map(|pair| ReviewedPair {
        first: answers[pair.answers[0]].clone(),
        second: answers[pair.answers[1]].clone(),
        finding: pair.finding,
        distance: finite(pair.distance),
        bound: finite(pair.bound),
        same_training_labels: pair.same_label.map(|shares| shares.training),
        same_held_out_labels: pair.same_label.and_then(|shares| shares.held_out),
        certified_signs: pair.certified_signs.map(|shares| shares.training),
    });
    pairs.collect()
}

/// (y f(x), alpha / C) for the two hinges, and nothing for the other losses.
fn kkt_points(problem: &Problem, found: &Certificate) -> Vec<[f64; 2]> {
    let alpha = problem.flip_by_label(found.beta());
    let targets = problem.targets();
    let largest = alpha.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    // Without labels the step is at the boundary itself, which is drawn where a margin would be.
    let offset = f64::from(problem.kind().is_unsupervised());
    let point = |i: usize| {
        [
            targets[i] * found.decision_values()[i] + offset,
            alpha[i]
                / if problem.is_hard_margin() {
                    largest
                } else {
                    problem.cost_of(i)
                },
        ]
    };
    let counted = (0..problem.len())
        .filter(|_| problem.loss().is_of_margin())
        .map(point);
    let points: Vec<[f64; 2]> = counted
        .filter(|point| point.iter().all(|value| value.is_finite()))
        .collect();
    let extent = [0, 1].map(|k| {
        points
            .iter()
            .map(|point| point[k].abs())
            .fold(f64::MIN_POSITIVE, f64::max)
    });
    let mut taken = HashSet::new();
    let cell = |point: &[f64; 2]| [0, 1].map(|k| (point[k] / extent[k] * KKT_CELLS).round() as i64);
    points
        .into_iter()
        .filter(|point| taken.insert(cell(point)))
        .map(|point| point.map(|value| value as f32 as f64))
        .collect()
}
