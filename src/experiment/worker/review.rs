//! The stored answers to one problem: certified again, compared, and pictured.

use std::collections::HashSet;

use dualgap_core::internal::certify::{Certificate, Verdict, agreement, certify};
use dualgap_core::internal::error::{Error, Result};
use dualgap_core::internal::inside::EditOutcome;
use dualgap_core::internal::problem::{Candidate, Problem};
use dualgap_core::internal::solver::{Answer, Exchange, Outcome, Status, Times};
use dualgap_core::internal::train;
use serde::Deserialize;
use serde_json::Value;

use super::solve::{measure, solution_file};
use super::{Delivery, Rejudged, ReviewOrder};
use crate::exhibits::boundary::Rule;
use crate::experiment::isolation::{announce, deliver};
use crate::experiment::job::Job;
use crate::experiment::samples::Partition;
use crate::record::{Member, ReviewedPair, Store};

/// Cells across the KKT picture. One point is kept of each.
const KKT_CELLS: f64 = 100.0;

pub(super) fn review(
    job: &Job,
    rows: &Partition,
    store: &Store,
    order: &ReviewOrder,
) -> Result<()> {
    let posed = job.problem.pose(&rows.train)?;
    let mut certificates = Vec::new();
    for key in &order.answered {
        announce("certifying", job.seconds_off_the_clock());
        let judged = store
            .solution(key)
            .and_then(|stored| judge_stored(posed.problem(), &stored, job.gap));
        let found = judged.as_ref().map_err(Error::clone).and_then(|outcome| {
            let mut file = solution_file(&posed, outcome);
            file["solution"].take();
            Ok((file, measure(&posed, outcome, rows)?.metrics))
        });
        deliver(&Delivery::Rejudged(Rejudged {
            key: key.clone(),
            found: found.map_err(|cause| cause.to_string()),
        }));
        certificates
            .push(judged.map_or_else(Certificate::failed, |outcome| outcome.into_certificate()));
    }
    announce("comparing the answers", job.seconds_off_the_clock());
    let joint = rows
        .test
        .as_ref()
        .map(|test| train::with_held_out(&posed, test))
        .transpose()?;
    let agreement = agreement(
        posed.problem(),
        &certificates.iter().collect::<Vec<_>>(),
        joint.as_deref(),
    );
    let finite = |value: f64| value.is_finite().then_some(value);
    let pairs = agreement.pairs.iter().map(|pair| ReviewedPair {
        first: order.answered[pair.answers[0]].clone(),
        second: order.answered[pair.answers[1]].clone(),
        finding: pair.finding,
        distance: finite(pair.distance),
        bound: finite(pair.bound),
        same_training_labels: pair.same_label.map(|shares| shares.training),
        same_held_out_labels: pair.same_label.and_then(|shares| shares.held_out),
        certified_signs: pair.certified_signs.map(|shares| shares.training),
    });
    let members = order
        .answered
        .iter()
        .zip(&certificates)
        .map(|(key, found)| {
            let is_pictured = order.pictures
                && !matches!(found.verdict(), Verdict::Failed | Verdict::NotSeparable);
            let kkt = if is_pictured {
                kkt_points(posed.problem(), found)
            } else {
                Vec::new()
            };
            let boundary = is_pictured
                .then(|| Rule::of_answer(&posed, found, &rows.train)?.picture())
                .flatten();
            Member {
                key: key.clone(),
                verdict: found.verdict(),
                kkt,
                boundary,
            }
        });
    deliver(&Delivery::Review {
        members: members.collect(),
        pairs: pairs.collect(),
        notes: agreement.notes.clone(),
    });
    Ok(())
}

/// A solution's file, with its answer certified afresh. The solver's claim, work and time are taken as stored.
pub(crate) fn judge_stored(problem: &Problem, stored: &Value, gap: f64) -> Result<Outcome> {
    let status = Status::deserialize(&stored["status"]).unwrap_or(Status::Unknown);
    let mut answer = Answer::new(
        status,
        Candidate::from_json(problem, stored)?,
        stored["iterations"].as_u64().unwrap_or(0),
    );
    (answer.kernel_evaluations, answer.detail) = (
        stored["kernel_evaluations"].as_u64(),
        stored["detail"].as_str().map(Into::into),
    );
    let (solver, seconds) = (
        stored["solver"].as_str(),
        stored["seconds"]["solve"].as_f64(),
    );
    let mut outcome = Outcome::judge(
        problem,
        solver.unwrap_or_default(),
        answer,
        gap,
        seconds.unwrap_or(f64::NAN),
    );
    if !stored["own_solution"].is_null() && outcome.certificate().verdict() != Verdict::Failed {
        let beta = Candidate::from_json(problem, &stored["own_solution"])?
            .beta()
            .unwrap_or_default()
            .to_vec();
        let own = certify(
            problem,
            &outcome.certificate().candidate().with_beta(beta),
            gap,
        );
        outcome.credit_own(&own);
    }
    outcome.set_exchange(exchange_of(stored));
    Ok(outcome)
}

fn exchange_of(stored: &Value) -> Option<Exchange> {
    let (mut exchange, seconds) = (Exchange::default(), |clock: &str| {
        stored["seconds"][clock].as_f64()
    });
    exchange.times = Times {
        own: seconds("own"),
        marked: seconds("measured"),
        process: seconds("process")?,
    };
    exchange.version = stored["solver_version"].as_str().map(Into::into);
    exchange.tolerance = stored["tolerance"].as_f64();
    Some(exchange)
}

/// (y f(x), alpha / C) for the two hinges, and nothing for the other losses.
fn kkt_points(problem: &Problem, found: &Certificate) -> Vec<[f64; 2]> {
    let (alpha, targets) = (problem.flip_by_label(found.beta()), problem.targets());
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
