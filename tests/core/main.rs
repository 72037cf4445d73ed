//! The backends, the certificate and the exact path, against closed forms, exact arithmetic and each other.

mod cases;
mod certificate;
#[path = "../common/mod.rs"]
mod common;
mod conformance;
mod duality;
mod export;
mod extremes;
mod invariance;
mod libsvm_model;
mod losses;
mod nu;
mod offsets;
mod path;
mod path_command;
mod proved_scores;
mod rational;
mod routes;
