//! What is stored about one problem, beside what its answers give when they are judged afresh.

mod answer;
mod proof;
mod review;
mod slack;

use std::collections::HashMap;

use dualgap_core::internal::certify::Certificate;
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::gram::Gram;
use dualgap_core::internal::report::SolveReport;
use dualgap_core::internal::train::{self, Posed};

use super::measure::{held_out_values, measure};
use super::stored::{judge_stored, report_of};
use crate::experiment::differences::Differences;
use crate::experiment::isolation::{announce, deliver};
use crate::experiment::job::Job;
use crate::experiment::order::{Audit, Delivery};
use crate::experiment::samples::Partition;
use crate::record::{Key, Store};
use slack::Slack;

struct Auditor<'a> {
    job: &'a Job,
    rows: &'a Partition,
    store: &'a Store,
    posed: &'a Posed,
    /// Over the training rows and then the held-out ones, if there are any.
    joint: Option<&'a dyn Gram>,
    judged: HashMap<Key, (Certificate, Slack)>,
}

pub(super) fn audit(
    job: &Job,
    rows: &Partition,
    store: &Store,
    answers: &[Key],
    reviews: &[Key],
) -> Result<()> {
    let posed = &job.problem.pose(&rows.train)?;
    let joint = rows
        .test
        .as_ref()
        .map(|test| train::with_held_out(posed, test))
        .transpose()?;
    let mut auditor = Auditor {
        job,
        rows,
        store,
        posed,
        joint: joint.as_deref(),
        judged: HashMap::new(),
    };
    for key in answers {
        announce("certifying", job.seconds_off_the_clock());
        hand_in(key, auditor.answer(key));
    }
    for key in reviews {
        announce("comparing the answers", job.seconds_off_the_clock());
        hand_in(key, auditor.review(key));
    }
    Ok(())
}

fn hand_in(key: &Key, difference: Result<Option<String>>) {
    let audit = match difference {
        Ok(None) => Audit::Stands,
        Ok(Some(difference)) => Audit::Differs(difference),
        Err(cause) => Audit::Unchecked(cause.to_string()),
    };
    deliver(&Delivery::Audited(key.clone(), audit));
}

impl Auditor<'_> {
    /// What differs in a job's solution, record or proof.
    fn answer(&mut self, key: &Key) -> Result<Option<String>> {
        let Self { posed, rows, .. } = *self;
        let Some(record) = self.store.record(key)? else {
            refuse!("its record is missing or damaged")
        };
        let stored = self.store.solution(key)?;
        let outcome = judge_stored(posed.problem(), &stored, self.job.gap)?;
        let fresh = SolveReport {
            run: stored.run.clone(),
            ..report_of(posed, &outcome)
        };
        let found = outcome.into_certificate();
        let held_out = held_out_values(posed, &found, rows)?;
        let slack = Slack::of(posed.problem(), self.joint, &found, &held_out);
        let (found, slack) = &*self.judged.entry(key.clone()).or_insert((found, slack));
        let conclusion = record.conclusion();
        if conclusion.to_string() != found.verdict().to_string() {
            return Ok(Some(format!(
                "was {conclusion}, and is now {}",
                found.verdict()
            )));
        }

        let mut differences = Differences::default();
        answer::compare_reports(&mut differences, &stored, &fresh, slack);
        answer::compare_worst_rows(&mut differences, &stored, posed.problem(), found, slack);
        let measured = measure(&fresh, posed, found, rows, &held_out)?;
        answer::compare_records(&mut differences, &record.measured, &measured, slack);
        let path = self.store.proof_path(key);
        if path.exists() {
            proof::compare(&mut differences, &path, &posed.proof(found)?, slack)?;
        }
        Ok(differences.sentence())
    }

    fn review(&self, key: &Key) -> Result<Option<String>> {
        let Some(stored) = self.store.review(key)? else {
            refuse!("it is damaged")
        };
        let mut answers = Vec::new();
        for (key, _) in &stored.of {
            match self.judged.get(key) {
                Some((found, slack)) => answers.push((key, found, slack)),
                None if self.store.has_solution(key) => {
                    refuse!("one of its answers could not be judged")
                }
                None => {}
            }
        }
        Ok(review::compare(&stored, &answers, self.posed.problem(), self.joint).sentence())
    }
}
