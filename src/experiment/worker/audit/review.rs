//! A stored review beside the agreement that its answers give afresh.

use dualgap_core::internal::certify::{Certificate, Finding, agreement};
use dualgap_core::internal::gram::Gram;
use dualgap_core::internal::problem::Problem;

use super::slack::{Slack, of_root};
use crate::experiment::differences::Differences;
use crate::experiment::worker::review::reviewed_pairs;
use crate::record::{Key, Review, ReviewedPair};

/// A bound that rounding can move by more than this share of itself certifies other signs on another processor.
const STEADY_BOUND: f64 = 1e-3;

/// `answers` are those of the jobs that the review is of, in its order.
pub(super) fn compare(
    stored: &Review,
    answers: &[(&Key, &Certificate, &Slack)],
    problem: &Problem,
    joint: Option<&dyn Gram>,
) -> Differences {
    let Review {
        schema: _,
        key: _,
        of: _,
        cause,
        members,
        pairs,
        notes: _,
    } = stored;
    let keys: Vec<Key> = answers.iter().map(|&(key, ..)| key.clone()).collect();
    let certificates: Vec<&Certificate> = answers.iter().map(|&(_, found, _)| found).collect();
    let fresh = agreement(problem, &certificates, joint);
    let mut found = Differences::default();
    if cause.is_some() && fresh.finding != Finding::Contradiction {
        found.same("pairs beside a cause", pairs.len() + members.len(), 0);
        return found;
    }
    found.same(
        "members",
        Vec::from_iter(members.iter().map(|member| (&member.key, member.verdict))),
        Vec::from_iter(
            answers
                .iter()
                .map(|&(key, found, _)| (key, found.verdict())),
        ),
    );
    found.same("the number of pairs", pairs.len(), fresh.pairs.len());
    let expected = reviewed_pairs(&fresh, &keys);
    for ((stored, expected), pair) in pairs.iter().zip(&expected).zip(&fresh.pairs) {
        let slacks = pair.answers.map(|k| answers[k].2);
        compare_pairs(&mut found, stored, expected, slacks, problem.len());
    }
    found
}

fn compare_pairs(
    found: &mut Differences,
    stored: &ReviewedPair,
    fresh: &ReviewedPair,
    [a, b]: [&Slack; 2],
    rows: usize,
) {
    let ReviewedPair {
        first,
        second,
        finding,
        distance,
        bound,
        same_training_labels,
        same_held_out_labels,
        certified_signs,
    } = stored;
    found.same("a pair", [first, second], [&fresh.first, &fresh.second]);
    found.same("finding", *finding, fresh.finding);
    // Rounding acts on the square of a length, in the objective's units.
    let of_distance = of_root(
        fresh.distance.unwrap_or(0.0),
        8.0 * (a.objective + b.objective),
    );
    found.near("distance", *distance, fresh.distance, of_distance);
    let of_bound = a.radius + b.radius;
    found.near("bound", *bound, fresh.bound, of_bound);
    let of_labels = a.train.labels + b.train.labels;
    found.near(
        "same_training_labels",
        *same_training_labels,
        fresh.same_training_labels,
        of_labels,
    );
    found.near(
        "same_held_out_labels",
        *same_held_out_labels,
        fresh.same_held_out_labels,
        a.test.labels + b.test.labels,
    );
    let is_steady = fresh
        .bound
        .is_none_or(|bound| of_bound <= STEADY_BOUND * bound);
    if is_steady {
        let of_signs = of_labels + STEADY_BOUND + 1.0 / rows as f64;
        found.near(
            "certified_signs",
            *certified_signs,
            fresh.certified_signs,
            of_signs,
        );
    }
}
