//! Experiments: a config becomes a plan of jobs, each job runs in a process of its own, and the store keeps them.

mod config;
mod differences;
mod download;
mod execute;
mod inputs;
mod isolation;
mod job;
mod one_problem;
mod order;
mod pack;
pub(crate) mod peers;
mod plan;
mod progress;
mod run;
mod samples;
mod shard;
mod slurm;
mod task;
pub(crate) mod testset;
mod verify;
mod worker;

pub(crate) use config::{Source, json_schema};
pub(crate) use isolation::launch_by;
pub(crate) use one_problem::OneProblem;
pub(crate) use pack::{Pack, is_pack, verify_pack};
pub(crate) use plan::Plan;
pub(crate) use progress::Progress;
pub(crate) use run::{JobState, Rerun, Runner, Tally};
pub(crate) use shard::Shard;
pub(crate) use slurm::{Submission, submit};
pub(crate) use verify::{Verification, verify};
pub(crate) use worker::{judge_stored, report_of, serve};

/// The experiment that `run` does without a config.
pub(crate) const TOUR: &str = include_str!("../../experiments/tour.toml");
