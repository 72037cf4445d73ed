//! What happens inside a job's process.

mod audit;
mod measure;
mod review;
mod solve;
mod stored;

use std::time::Instant;

use dualgap_core::internal::error::{ErrorKind, Result};

pub(crate) use stored::{judge_stored, report_of};

use super::inputs::Inputs;
use super::isolation::{MemoryGauge, announce, announce_timed, deliver, receive_order};
use super::job::Job;
use super::order::{Delivery, Order, Work};
use super::samples::Partition;
use super::task::{self, JobContext};
use crate::record::{Key, SOLVE, Store};

/// Does the one order on standard input.
pub(crate) fn serve() -> Result<()> {
    receive_order(|order: Order| {
        announce("reading the data", order.job.seconds_off_the_clock());
        for content in order.job.data.files() {
            if let Err(cause) = order.inputs.verify(content) {
                return deliver(&Delivery::Abort(cause.to_string()));
            }
        }
        if let Err(cause) = work(&order) {
            deliver(&match cause.kind() {
                ErrorKind::OutOfMemory => Delivery::OutOfMemory(cause.to_string()),
                _ => Delivery::Invalid(cause.to_string()),
            });
        }
    })
}

fn work(
    Order {
        job,
        inputs,
        store,
        work,
    }: &Order,
) -> Result<()> {
    let rows = job.data.load(inputs, &job.problem, job.seed)?;
    // The threads are started before any clock is.
    rayon::broadcast(|_| ());
    match work {
        Work::Job if job.task == SOLVE => solve::solve(job, &rows, &*job.backend(inputs)?, store),
        Work::Job => other_task(job, &rows, inputs),
        Work::Review { answers, pictures } => review::review(job, &rows, store, answers, *pictures),
        Work::Prove(answers) => prove(job, &rows, store, answers),
        Work::Audit { answers, reviews } => audit::audit(job, &rows, store, answers, reviews),
    }
}

fn prove(job: &Job, rows: &Partition, store: &Store, answers: &[Key]) -> Result<()> {
    let posed = job.problem.pose(&rows.train)?;
    for key in answers {
        announce("writing a proof", job.seconds_off_the_clock());
        let outcome = judge_stored(posed.problem(), &store.solution(key)?, job.gap)?;
        posed
            .proof(outcome.certificate())?
            .save(store.proof_path(key))?;
    }
    Ok(())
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
    let gauge = MemoryGauge::start(job.solver.is_external());
    let began = Instant::now();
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
