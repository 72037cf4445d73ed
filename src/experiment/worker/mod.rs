//! What happens inside a job's process.

mod review;
mod solve;

use std::time::Instant;

use dualgap_core::internal::error::Result;
use dualgap_core::internal::solver::TracePoint;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use review::judge_stored;

use super::inputs::Inputs;
use super::isolation::{MemoryGauge, announce, announce_timed, deliver, receive_order};
use super::job::Job;
use super::samples::Partition;
use super::task::{self, JobContext};
use crate::record::{Key, Measured, Member, Metrics, ReviewedPair, SOLVE, Store};

#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub job: Job,
    pub inputs: Inputs,
    pub store: Store,
    /// With this, stored answers to the job's problem are reviewed, and nothing is solved.
    pub review: Option<ReviewOrder>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ReviewOrder {
    pub answered: Vec<Key>,
    pub pictures: bool,
}

/// What a stored answer gives when it is judged afresh, or why it cannot be read.
#[derive(Serialize, Deserialize)]
pub(super) struct Rejudged {
    pub key: Key,
    /// The solution's file, but for the answer itself, and the record's metrics.
    pub found: std::result::Result<(Value, Metrics), String>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Delivery {
    /// With the text of the solution's file, if there is an answer.
    Measured(Box<Measured>, Option<String>),
    Trace(Vec<TracePoint>),
    Declined(String),
    Invalid(String),
    Rejudged(Rejudged),
    Review {
        members: Vec<Member>,
        pairs: Vec<ReviewedPair>,
        notes: Vec<String>,
    },
    /// Something is wrong that says nothing about the job, so nothing is to be stored and the run is to stop.
    Abort(String),
}

/// Does the one order on standard input.
pub(crate) fn serve() -> Result<()> {
    receive_order(|order: Order| {
        announce("reading the data", order.job.seconds_off_the_clock());
        match order
            .job
            .data
            .files()
            .try_for_each(|content| order.inputs.verify(content))
        {
            Err(cause) => deliver(&Delivery::Abort(cause.to_string())),
            Ok(()) => {
                work(&order).unwrap_or_else(|cause| deliver(&Delivery::Invalid(cause.to_string())))
            }
        }
    })
}

fn work(
    Order {
        job,
        inputs,
        store,
        review,
    }: &Order,
) -> Result<()> {
    let rows = job.data.load(inputs, &job.problem, job.seed)?;
    // The threads are started before any clock is.
    rayon::broadcast(|_| ());
    match review {
        Some(order) => review::review(job, &rows, store, order),
        None if job.task == SOLVE => solve::solve(job, &rows, &*job.backend(inputs)?, store),
        None => other_task(job, &rows, inputs),
    }
}

fn other_task(job: &Job, Partition { train, test }: &Partition, inputs: &Inputs) -> Result<()> {
    let backend = job.backend(inputs)?;
    let context = JobContext {
        train,
        test: test.as_ref(),
        spec: &job.problem,
        backend: &*backend,
        limits: job.solve_limits(),
        seed: job.seed,
        inputs,
    };
    announce_timed(&format!("doing `{}`", job.task), job.seconds_on_the_clock());
    let (gauge, began) = (MemoryGauge::start(job.solver.is_external()), Instant::now());
    let mut measured = (task::find(&job.task)?.run)(&job.options, &context)?;
    if measured.metrics.get("seconds").is_none() {
        measured
            .metrics
            .set("seconds", began.elapsed().as_secs_f64());
    }
    measured.data_notes = train.notes().iter().map(ToString::to_string).collect();
    measured.metrics.set("peak_mb", gauge.read().0);
    deliver(&Delivery::Measured(Box::new(measured), None));
    Ok(())
}
