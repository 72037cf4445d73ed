//! Experiments and their reports, through the program.

#[path = "../common/mod.rs"]
mod common;
mod configs;
mod downloads;
mod families;
mod forging;
mod formats;
mod interrupts;
mod isolation;
mod lab;
mod names;
mod outputs;
mod packs;
#[cfg(unix)]
mod refereeing;
mod reports;
mod resuming;
mod reuse;
mod shards;
#[cfg(unix)]
mod slurm;
mod verifying;
