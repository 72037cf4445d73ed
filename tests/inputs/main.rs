//! What users hand the program: their files, their options, and problems that are hard on floating point.

#[path = "../common/mod.rs"]
mod common;

mod bad_options;
mod commands;
mod limits_of_time;
mod nasty_problems;
mod ordinary_files;
