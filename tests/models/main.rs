//! Models, weights, many classes and cross-validation.

mod commands;
#[path = "../common/mod.rs"]
mod common;
mod cross_validation;
mod experiments;
mod least_squares;
mod lecture;
mod many_classes;
mod penalised_bias;
mod samples;
mod saved_models;
mod weights;
