//! `dualgap._native`: the core and the program, as the Python package calls them. `_native.pyi` has the same names.
//!
//! None of them is a promise. Arrays cross as buffers, and options and findings as the JSON that the core already speaks.
#![cfg(feature = "extension")]

mod arrays;
mod data;
mod fit;
mod foreign;
mod model;
mod options;
mod problem;
mod program;
mod results;
mod tune;
mod verify;
mod work;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        data::{Data, kernel_matrix, polynomial_matrix},
        fit::{check_labels, completed, describe, fit},
        foreign::Judged,
        model::{Model, scores_against_the_rest, votes},
        problem::{Answer, Path, Problem, Referee, routes, spectrum},
        program::{run_checker, run_program},
        results::{figures, runs, testset_names, testset_problem},
        tune::tune,
        verify::{Rejudged, verify},
        work::Declined,
    };
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
