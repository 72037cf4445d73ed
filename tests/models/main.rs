//! Models, weights, many classes and cross-validation.

mod batches;
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod cross_validation;
mod experiments;
mod least_squares;
mod lecture;
mod library;
mod many_classes;
mod nu;
mod penalised_bias;
mod probabilities;
mod samples;
mod saved_models;
mod selection;
mod weights;
