//! One piece of work in a process of its own, from its order to what is to be stored.

use std::collections::HashMap;
use std::time::{SystemTime, UNIX_EPOCH};

use dualgap_core::internal::error::{Error, Result, refuse};
use dualgap_core::{Status, Verdict};

use super::inputs::Inputs;
use super::isolation::{Cut, OnPause, Supervised, supervise};
use super::job::Job;
use super::order::{Audit, Delivery, Order, Work};
use crate::record::{
    Ending, Key, Machine, Measured, NO_TRACE, Record, Review, SCHEMA, Stamp, Store,
};

/// A job that is suspended starts afresh, since its clock is then wrong. The last try goes on through its pauses.
const TRIES: [OnPause; 3] = [OnPause::Abandon, OnPause::Abandon, OnPause::Continue];

fn now() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, |since| since.as_micros() as u64)
}

/// An error here is the run's, not the job's.
fn order(
    job: &Job,
    inputs: &Inputs,
    store: &Store,
    work: Work,
    on_pause: OnPause,
) -> Result<Supervised<Delivery>> {
    let store = Store::at(std::path::absolute(store.folder()).map_err(Error::new)?);
    let order = Order {
        job: job.clone(),
        inputs: inputs.clone(),
        store,
        work,
    };
    let found = supervise(
        &order,
        &inputs.folder,
        job.limits.threads,
        job.limits.memory_mb as f64,
        on_pause,
    )?;
    if let Some(Delivery::Abort(cause)) = found.deliveries.first() {
        refuse!("{cause}");
    }
    Ok(found)
}

/// The job's record, and its solution if it has one.
pub(super) fn job(
    key: &Key,
    job: &Job,
    inputs: &Inputs,
    store: &Store,
    among_strangers: bool,
) -> Result<(Record, Option<String>)> {
    for on_pause in TRIES {
        let started = now();
        let found = order(job, inputs, store, Work::Job, on_pause)?;
        let paused = found.paused.as_secs_f64();
        let stamp = Stamp {
            started,
            ended: now(),
            machine: Machine::this(),
            among_strangers,
        };
        if paused > 0.0 && on_pause == OnPause::Abandon {
            continue;
        }
        let (mut record, solution) = record(key, job, found, stamp)?;
        if paused > 0.0 {
            record.measured.notes.push(format!(
                "the run was suspended for {paused:.1} s, which the times may include"
            ));
        }
        if paused == 0.0
            || record.is_settled()
            || record.stamp.ended.saturating_sub(started) < (job.limits.seconds * 1e6) as u64
        {
            return Ok((record, solution));
        }
    }
    refuse!(
        "a job was suspended in each of {} tries, and ran out of time; the finished ones are kept, and a rerun does the rest",
        TRIES.len()
    )
}

fn record(
    key: &Key,
    job: &Job,
    found: Supervised<Delivery>,
    stamp: Stamp,
) -> Result<(Record, Option<String>)> {
    let Supervised {
        deliveries,
        cut: mut stop,
        ..
    } = found;
    let mut found = None::<Measured>;
    let mut solution = None;
    for delivery in deliveries {
        match (delivery, &mut found) {
            (Delivery::Measured(measured, text), _) => (found, solution) = (Some(*measured), text),
            (Delivery::Trace(trace), Some(measured)) => measured.trace = trace,
            (Delivery::Declined(cause), _) => stop = Some((Ending::Declined, cause)),
            (Delivery::Invalid(cause), _) => stop = Some((Ending::Invalid, cause)),
            (Delivery::OutOfMemory(cause), _) => stop = Some((Ending::MemoryLimit, cause)),
            _ => {}
        }
    }
    if let Some(measured) = &mut found {
        // The timed run is over by then, and stands.
        measured
            .notes
            .extend(stop.take().map(|(_, cause)| format!("{NO_TRACE}: {cause}")));
        stop = overrun(job, measured);
    }
    let (ending, cause) = match (stop, &found) {
        (Some((ending, cause)), _) => (ending, Some(cause)),
        (None, Some(_)) => (Ending::Finished, None),
        (None, None) => (Ending::Crashed, Some("its result could not be read".into())),
    };
    let measured = found
        .filter(|_| ending == Ending::Finished)
        .unwrap_or_default();
    let is_disk_full = |text: &&String| {
        ["No space left on device", "Disk quota exceeded"]
            .iter()
            .any(|cause| text.contains(cause))
    };
    if let Some(text) = cause.iter().chain(&measured.notes).find(is_disk_full) {
        refuse!("a job could not write its temporary files: {text}");
    }
    let record = Record {
        schema: SCHEMA,
        key: key.clone(),
        job: job.to_json(),
        ending,
        cause,
        measured,
        stamp,
        proved: true,
    };
    Ok((record, solution.filter(|_| ending == Ending::Finished)))
}

/// A limit that was passed between two looks of the supervisor, or at which the backend ended an external solver.
fn overrun(job: &Job, measured: &Measured) -> Option<Cut> {
    let memory_mb = job.limits.memory_mb;
    if measured
        .metrics
        .get("peak_mb")
        .is_some_and(|peak| peak > memory_mb as f64)
    {
        return Some((
            Ending::MemoryLimit,
            format!("ended while solving: over the limit of {memory_mb} MB"),
        ));
    }
    if measured.verdict != Some(Verdict::Failed) {
        return None;
    }
    match measured.claim? {
        Status::TimeLimit => Some((
            Ending::TimeLimit,
            format!("no answer within the limit of {} s", job.limits.seconds),
        )),
        Status::StartupLimit => {
            let cause = measured
                .notes
                .iter()
                .find(|note| note.contains("`startup_limit`"));
            Some((Ending::StartupLimit, cause.cloned().unwrap_or_default()))
        }
        _ => None,
    }
}

/// The deliveries of work on stored answers, and why it stopped short, if it did.
fn on_stored(
    job: &Job,
    work: Work,
    inputs: &Inputs,
    store: &Store,
) -> Result<(Vec<Delivery>, Option<String>)> {
    let found = order(job, inputs, store, work, OnPause::Continue)?;
    let fault = match found.deliveries.last() {
        Some(Delivery::Invalid(cause) | Delivery::OutOfMemory(cause)) => Some(cause.clone()),
        _ => found.cut.map(|(_, cause)| cause),
    };
    Ok((found.deliveries, fault))
}

/// Certifies and compares the stored answers of `records`, which are jobs on the problem of `job`.
pub(super) fn review(
    key: &Key,
    job: &Job,
    records: &[Record],
    pictures: bool,
    inputs: &Inputs,
    store: &Store,
) -> Result<Review> {
    let answered = records.iter().filter(|record| record.has_solution());
    let answers = answered.map(|record| record.key.clone()).collect();
    let (mut deliveries, fault) =
        on_stored(job, Work::Review { answers, pictures }, inputs, store)?;
    let empty = Review {
        schema: SCHEMA,
        key: key.clone(),
        of: records
            .iter()
            .map(|record| (record.key.clone(), record.stamp.started))
            .collect(),
        cause: fault.or(Some("the comparison could not be read".into())),
        members: Vec::new(),
        pairs: Vec::new(),
        notes: Vec::new(),
    };
    Ok(match deliveries.pop() {
        Some(Delivery::Review {
            members,
            pairs,
            notes,
        }) => Review {
            cause: None,
            members,
            pairs,
            notes,
            ..empty
        },
        _ => empty,
    })
}

/// Writes the proof files of these answers to the problem of `job`.
pub(super) fn prove(job: &Job, answers: Vec<Key>, inputs: &Inputs, store: &Store) -> Result<()> {
    let (_, fault) = on_stored(job, Work::Prove(answers), inputs, store)?;
    fault.map_or(Ok(()), |cause| Err(Error::new(cause)))
}

/// A finding on each of these answers to the problem of `job`, and on each of these reviews of them.
pub(super) fn audit(
    job: &Job,
    answers: &[Key],
    reviews: &[Key],
    inputs: Result<Inputs>,
    store: &Store,
) -> HashMap<Key, Audit> {
    let work = Work::Audit {
        answers: answers.into(),
        reviews: reviews.into(),
    };
    let (deliveries, fault) = inputs
        .and_then(|inputs| on_stored(job, work, &inputs, store))
        .unwrap_or_else(|cause| (Vec::new(), Some(cause.to_string())));
    let unreached =
        Audit::Unchecked(fault.unwrap_or_else(|| "its finding could not be read".into()));
    let mut found: HashMap<Key, Audit> = answers
        .iter()
        .chain(reviews)
        .map(|key| (key.clone(), unreached.clone()))
        .collect();
    for delivery in deliveries {
        if let Delivery::Audited(key, audit) = delivery {
            found.insert(key, audit);
        }
    }
    found
}
