//! Every job that a folder holds, also those of earlier configs: its record, its answer, its proof and its review.

use std::collections::{BTreeMap, HashMap, HashSet};

use dualgap_core::Verdict;
use dualgap_core::internal::error::Result;
use serde::Deserialize;

use super::findings::Verification;
use super::search::Search;
use crate::experiment::differences::Differences;
use crate::experiment::execute;
use crate::experiment::job::Job;
use crate::experiment::order::Audit;
use crate::experiment::progress::Progress;
use crate::record::{Ending, Key, Measured, Metrics, Record, Results, Review, SOLVE, Store};

/// All that is measured of a solver that hands in no answer.
const METRICS_WITHOUT_ANSWER: [&str; 12] = [
    "seconds",
    "own_seconds",
    "measured_seconds",
    "process_seconds",
    "tolerance",
    "resolved_gamma",
    "rows",
    "features",
    "cpu_seconds",
    "load",
    "peak_mb",
    "added_mb",
];

/// The answers to one problem, and the reviews of them.
struct Batch {
    job: Job,
    answers: Vec<Key>,
    reviews: Vec<Key>,
}

struct Checker<'a> {
    found: &'a mut Verification,
    store: &'a Store,
    /// Of the manifest's jobs and reviews.
    names: HashMap<&'a Key, String>,
    jobs: HashMap<Key, Job>,
    /// By the key of the problem.
    batches: BTreeMap<Key, Batch>,
    /// The answers that are stored as certified, or as a witness.
    settled: HashSet<Key>,
}

/// Gives each job whose record holds what its key names.
pub(super) fn check(
    found: &mut Verification,
    store: &Store,
    results: &Results,
    search: &mut Search,
    progress: &dyn Progress,
) -> Result<HashMap<Key, Job>> {
    let mut checker = Checker {
        found,
        store,
        names: HashMap::new(),
        jobs: HashMap::new(),
        batches: BTreeMap::new(),
        settled: HashSet::new(),
    };
    let keys = store.keys();
    for case in &results.manifest.cases {
        for slot in &case.slots {
            for key in &slot.repeats {
                let name = format!("{} on {} (job {key})", slot.solver, case.place.describe());
                let is_new = checker.names.insert(key, name).is_none();
                checker.found.without_answer += usize::from(is_new && !keys.contains(key));
            }
        }
    }
    for key in &keys {
        match store.record(key)? {
            Some(record) => checker.sort(&record),
            None => checker.note(
                key,
                Audit::Unchecked("its record is missing or damaged".into()),
            ),
        }
    }
    checker.add_reviews(results);

    let batches = std::mem::take(&mut checker.batches);
    progress.stage("certifying", batches.len());
    for mut batch in batches.into_values() {
        batch.job.limits.threads = rayon::current_num_threads();
        checker.audit(&batch, search);
        progress.stepped();
    }
    let proved: Vec<&Key> = keys
        .iter()
        .filter(|key| store.proof_path(key).exists())
        .collect();
    progress.stage("checking proofs", proved.len());
    for key in proved {
        checker.check_proof(key);
        progress.stepped();
    }
    Ok(checker.jobs)
}

impl<'a> Checker<'a> {
    fn note(&mut self, key: &Key, audit: Audit) {
        let name = self.names.get(key).cloned();
        let name = name.unwrap_or_else(|| format!("job {key}, of an earlier config"));
        match audit {
            Audit::Stands => {}
            Audit::Differs(difference) => {
                self.found.differences.push(format!("{name} {difference}"))
            }
            Audit::Unchecked(cause) => self.found.unchecked.push(format!("{name}: {cause}")),
        }
    }

    /// Puts a record with an answer into its problem's batch, and deals with any other at once.
    fn sort(&mut self, record: &Record) {
        let key = &record.key;
        let job = Job::deserialize(&record.job).ok();
        let Some(job) = job.filter(|_| Key::of(&record.job) == *key) else {
            let cause = "its record does not hold the job that its key names";
            return self.note(key, Audit::Unchecked(cause.into()));
        };
        self.jobs.insert(key.clone(), job.clone());
        if record.has_estimated_bounds() {
            self.found.estimated += 1;
            match self.names.contains_key(key) {
                true => self.note(
                    key,
                    Audit::Unchecked(
                        "its bounds were estimated, by version 0.1; run it again".into(),
                    ),
                ),
                false => self
                    .found
                    .trust("the jobs of version 0.1 that the report no longer shows"),
            }
        } else if record.has_solution() {
            if record.is_settled() {
                self.settled.insert(key.clone());
            }
            if record.measured.verdict == Some(Verdict::NotSeparable) {
                self.found
                    .trust("the numbers beside a witness that there is no margin");
            }
            let batch = self.batches.entry(job.problem_key());
            let batch = batch.or_insert(Batch {
                job,
                answers: Vec::new(),
                reviews: Vec::new(),
            });
            batch.answers.push(key.clone());
        } else if job.task != SOLVE && record.ending == Ending::Finished && !record.has_failed() {
            let cause = format!(
                "the task `{}` stores no answer; only `run --rerun all` can check it",
                job.task
            );
            self.note(key, Audit::Unchecked(cause));
        } else {
            self.found.without_answer += 1;
            self.found
                .trust("that a job gave no answer, and all that is stored of such a job");
            if let Some(difference) = self.claims_without_answer(record, &job).sentence() {
                self.note(key, Audit::Differs(difference));
            }
        }
    }

    fn claims_without_answer(&self, record: &Record, job: &Job) -> Differences {
        let mut found = Differences::default();
        if self.store.has_solution(&record.key) || self.store.proof_path(&record.key).exists() {
            found.add(format!(
                "an answer, although it is `{}`",
                record.conclusion()
            ));
        }
        if record.ending != Ending::Finished {
            let notes = record.measured.notes.clone();
            found.same(
                "measured",
                &record.measured,
                &Measured {
                    notes,
                    ..Measured::default()
                },
            );
        } else if job.task == SOLVE {
            let mut expected = Metrics::default();
            for name in record
                .measured
                .metrics
                .names()
                .filter(|name| METRICS_WITHOUT_ANSWER.contains(name))
            {
                expected.set(name, record.metric(name));
            }
            found.same("metrics", &record.measured.metrics, &expected);
            found.same("the length of a trace", record.measured.trace.len(), 0);
        }
        found
    }

    /// A review that is stale, or of an earlier config, is in no report.
    fn add_reviews(&mut self, results: &'a Results) {
        for case in &results.manifest.cases {
            let Some(key) = &case.review else { continue };
            let name = format!("the agreement on {} (review {key})", case.place.describe());
            self.names.insert(key, name);
            if self.store.has_review(key) && !matches!(self.store.review(key), Ok(Some(_))) {
                self.note(key, Audit::Unchecked("it is damaged".into()));
            }
            let Some(review) = results.review(case) else {
                continue;
            };
            let jobs = review.of.iter().map(|(key, _)| key).collect();
            let has_own_key = [true, false]
                .iter()
                .any(|&pictures| Review::key_of(&jobs, pictures) == *key);
            if !has_own_key || !jobs.is_subset(&case.reviewed()) {
                self.note(key, Audit::Differs("is of other jobs".into()));
                continue;
            }
            let problem = jobs
                .iter()
                .find_map(|key| self.jobs.get(*key))
                .map(Job::problem_key);
            let is_estimated = jobs
                .iter()
                .any(|key| results.records[*key].has_estimated_bounds());
            match problem.and_then(|problem| self.batches.get_mut(&problem)) {
                _ if is_estimated => {}
                Some(batch) => batch.reviews.push(key.clone()),
                None => self.note(key, Audit::Unchecked("it has no answers to compare".into())),
            }
        }
    }

    fn audit(
        &mut self,
        Batch {
            job,
            answers,
            reviews,
        }: &Batch,
        search: &mut Search,
    ) {
        let audits = execute::audit(job, answers, reviews, search.inputs_of(job), self.store);
        for key in answers {
            self.found.checked += usize::from(!matches!(audits[key], Audit::Unchecked(_)));
            self.found.certified +=
                usize::from(matches!(audits[key], Audit::Stands) && self.settled.contains(key));
        }
        for key in answers.iter().chain(reviews) {
            self.note(key, audits[key].clone());
        }
    }

    fn check_proof(&mut self, key: &Key) {
        let path = self.store.proof_path(key);
        match dualgap_check::check_path(&path, &|_| {}) {
            Ok(report) if report.holds() => {
                self.found.proofs += 1;
                for what in serde_json::json!(report)["trusted"]
                    .as_array()
                    .into_iter()
                    .flatten()
                {
                    self.found.trust(format!(
                        "in a proof file, {}",
                        what.as_str().unwrap_or_default()
                    ));
                }
            }
            Ok(_) => {
                let difference = format!(
                    "has a proof that does not hold; `dualgap verify {}` says why",
                    path.display()
                );
                self.note(key, Audit::Differs(difference));
            }
            Err(cause) => self.note(key, Audit::Unchecked(cause.to_string())),
        }
    }
}
