//! A folder of results, checked again from its stored answers and its data. No solver runs, and no config's command.

mod numbers;
mod search;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use dualgap_core::internal::error::{Result, refuse};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::execute;
use super::job::Job;
use super::run::Progress;
use super::worker::Rejudged;
use crate::record::{Ending, Key, Record, Results, Review, ReviewedPair, Store};
use search::Search;

#[derive(Default, Serialize)]
pub(crate) struct Verification {
    /// The answers that were certified afresh.
    pub checked: usize,
    /// Of those, the ones whose stored bounds were estimates.
    pub estimated: usize,
    /// Jobs that were declined, failed or have not run, and so claim nothing.
    pub without_answer: usize,
    /// A sentence for each job, comparison or table with a stored claim that does not hold.
    pub differences: Vec<String>,
    /// A sentence for each job that could not be checked, with the cause.
    pub unchecked: Vec<String>,
}

struct Verifier<'a> {
    store: &'a Store,
    names: HashMap<&'a Key, String>,
    /// What the current reviews say of two jobs' answers.
    pairs: HashMap<(&'a Key, &'a Key), &'a ReviewedPair>,
    found: Verification,
}

/// `places` are files and folders in which to look for the data first.
pub(crate) fn verify(
    store: &Store,
    places: &[PathBuf],
    progress: &dyn Progress,
) -> Result<Verification> {
    let results = Results::load(store, store.manifest()?)?;
    let (manifest, keys) = (&results.manifest, store.keys());
    let mut verifier = Verifier {
        store,
        names: HashMap::new(),
        pairs: HashMap::new(),
        found: Verification::default(),
    };
    for case in &manifest.cases {
        for (slot, key) in case
            .slots
            .iter()
            .flat_map(|slot| slot.repeats.iter().map(move |key| (slot, key)))
        {
            verifier.names.insert(
                key,
                format!("{} on {} (job {key})", slot.solver, case.place.describe()),
            );
        }
        let pairs = results
            .review(case)
            .into_iter()
            .flat_map(|review| &review.pairs);
        verifier
            .pairs
            .extend(pairs.map(|pair| ((&pair.first, &pair.second), pair)));
    }
    verifier.found.without_answer = verifier
        .names
        .keys()
        .filter(|key| !keys.contains(key))
        .count();

    let mut problems: BTreeMap<Key, (Job, Vec<Record>)> = BTreeMap::new();
    for key in &keys {
        match answered(store.record(key)?) {
            Ok(Some((job, record))) => {
                let problem = Key::of(&json!([
                    job.data,
                    job.problem,
                    job.files,
                    job.seed,
                    job.gap
                ]));
                problems
                    .entry(problem)
                    .or_insert((job, Vec::new()))
                    .1
                    .push(record);
            }
            Ok(None) => verifier.found.without_answer += 1,
            Err(cause) => verifier.pass_over(key, cause),
        }
    }
    let mut search = Search::new(store, manifest, places);
    progress.stage("certifying", problems.len());
    for (key, (mut job, records)) in problems {
        job.limits.threads = rayon::current_num_threads();
        match search
            .inputs_of(&job)
            .and_then(|inputs| execute::review(&key, &job, &records, false, &inputs, store))
        {
            Ok((review, rejudged)) => verifier.compare(&records, &review, &rejudged),
            Err(cause) => records
                .iter()
                .for_each(|record| verifier.pass_over(&record.key, &cause)),
        }
        progress.stepped();
    }
    progress.stage("", 0);
    let mut found = verifier.found;
    found
        .differences
        .extend(numbers::of_tables(store, &results));
    if found.checked == 0 && found.unchecked.is_empty() && found.differences.is_empty() {
        refuse!(
            "{}: it holds no solution to check",
            store.folder().display()
        );
    }
    Ok(found)
}

/// A record with its job, if it has an answer. It is an error if it has results that nothing stored can bear out.
fn answered(record: Option<Record>) -> Result<Option<(Job, Record)>> {
    let Some(record) = record else {
        refuse!("its record is missing or damaged")
    };
    let Some(job) = Job::deserialize(&record.job)
        .ok()
        .filter(|_| Key::of(&record.job) == record.key)
    else {
        refuse!("its record does not hold the job that its key names")
    };
    if !record.has_solution() && record.ending == Ending::Finished && !record.has_failed() {
        refuse!(
            "the task `{}` stores no answer; only `run --rerun all` can check it",
            job.task
        );
    }
    Ok(record.has_solution().then_some((job, record)))
}

impl Verifier<'_> {
    fn name(&self, key: &Key) -> String {
        self.names
            .get(key)
            .cloned()
            .unwrap_or_else(|| format!("job {key}, of an earlier config"))
    }

    fn pass_over(&mut self, key: &Key, cause: impl std::fmt::Display) {
        self.found
            .unchecked
            .push(format!("{}: {cause}", self.name(key)));
    }

    /// Sets the stored numbers of one problem beside the fresh ones.
    fn compare(&mut self, records: &[Record], review: &Review, rejudged: &[Rejudged]) {
        let mut tolerances = HashMap::new();
        for record in records {
            let fresh = rejudged
                .iter()
                .find(|answer| answer.key == record.key)
                .map(|answer| &answer.found);
            let cause = match (fresh, self.store.solution(&record.key)) {
                (Some(Ok((file, metrics))), Ok(stored)) => {
                    let tolerance = numbers::Tolerance::of(record, &stored, file);
                    let difference = tolerance.of_job(record, &stored, file, metrics);
                    self.found.differences.extend(
                        difference.map(|what| format!("{} {what}", self.name(&record.key))),
                    );
                    self.found.checked += 1;
                    self.found.estimated += usize::from(tolerance.is_estimate);
                    tolerances.insert(&record.key, tolerance);
                    continue;
                }
                (_, Err(cause)) => cause.to_string(),
                (Some(Err(cause)), _) => cause.clone(),
                (None, _) => review.cause.clone().unwrap_or_default(),
            };
            self.pass_over(&record.key, cause);
        }
        let compared =
            |key: &&Key| review.cause.is_some() && self.pairs.keys().any(|(first, _)| first == key);
        if let Some(key) = tolerances.keys().copied().find(compared) {
            self.pass_over(
                key,
                format_args!(
                    "its agreement with the others: {}",
                    review.cause.as_deref().unwrap_or_default()
                ),
            );
        }
        for fresh in &review.pairs {
            let (first, second) = (&fresh.first, &fresh.second);
            let both = tolerances.get(first).zip(tolerances.get(second));
            let what = both
                .zip(self.pairs.get(&(first, second)))
                .and_then(|((a, b), stored)| a.and(b).of_pair(stored, fresh));
            let difference = what.map(|what| {
                format!(
                    "the agreement of {} with {} {what}",
                    self.name(first),
                    self.name(second)
                )
            });
            self.found.differences.extend(difference);
        }
    }
}
