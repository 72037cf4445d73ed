//! What a job's process is asked to do, and what it hands back.

use dualgap_core::internal::solver::TracePoint;
use serde::{Deserialize, Serialize};

use super::inputs::Inputs;
use super::job::Job;
use crate::record::{Key, Measured, Member, ReviewedPair, Store};

#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub job: Job,
    pub inputs: Inputs,
    pub store: Store,
    pub work: Work,
}

/// All but the first are about stored answers to the job's problem, and solve nothing.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Work {
    Job,
    Review {
        answers: Vec<Key>,
        pictures: bool,
    },
    /// Writes each answer's proof file.
    Prove(Vec<Key>),
    /// Sets what is stored beside what the answers give afresh.
    Audit {
        answers: Vec<Key>,
        reviews: Vec<Key>,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Delivery {
    /// With the text of the solution's file, if there is an answer.
    Measured(Box<Measured>, Option<String>),
    Trace(Vec<TracePoint>),
    Declined(String),
    Invalid(String),
    OutOfMemory(String),
    Review {
        members: Vec<Member>,
        pairs: Vec<ReviewedPair>,
        notes: Vec<String>,
    },
    /// Of a job or a review.
    Audited(Key, Audit),
    /// Something is wrong that says nothing about the job, so nothing is to be stored and the run is to stop.
    Abort(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Audit {
    Stands,
    /// With the end of a sentence, such as "stores gap = 0, not 0.5".
    Differs(String),
    /// With the cause.
    Unchecked(String),
}
