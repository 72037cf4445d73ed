//! What no verification of a folder can check. A test alters every other field, and sees that it is noticed.

use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Trusted {
    pub what: String,
    /// Each is a file or a folder of files, and then the keys that lead to the field. The places in a list are left out.
    pub fields: &'static [&'static str],
}

pub(super) const ALWAYS: [(&str, &[&str]); 8] = [
    (
        "times, memory and traces",
        &[
            "solutions/seconds",
            "records/measured/metrics/own_seconds",
            "records/measured/metrics/measured_seconds",
            "records/measured/metrics/process_seconds",
            "records/measured/metrics/cpu_seconds",
            "records/measured/metrics/load",
            "records/measured/metrics/peak_mb",
            "records/measured/metrics/added_mb",
            "records/measured/trace",
        ],
    ),
    (
        "that an answer came from the solver that its job names, and when, where and with which versions it ran",
        &[
            "solutions/solver",
            "solutions/own_solution",
            "records/stamp",
            "records/schema",
            "reviews/schema",
            "proofs/program",
            "proofs/version",
            "experiment.json/schema",
            "experiment.json/versions",
            "referee",
            ".inputs",
            ".report-files",
        ],
    ),
    (
        "each solver's claim and counts of work, and how infeasible its point was before the repair",
        &[
            "solutions/status",
            "solutions/detail",
            "solutions/iterations",
            "solutions/kernel_evaluations",
            "solutions/solver_version",
            "solutions/tolerance",
            "solutions/feasibility_factor",
            "solutions/kkt/primal_violation",
            "solutions/kkt/box_violation",
            "solutions/kkt/equality_violation",
        ],
    ),
    (
        "the config's own words, such as names and published values, and that its files are the data that it says",
        &["experiment.json/configs", "experiment.json/name"],
    ),
    (
        "the wording of notes and causes",
        &[
            "solutions/note",
            "records/cause",
            "records/measured/notes",
            "records/measured/data_notes",
            "reviews/notes",
        ],
    ),
    (
        "any review of earlier runs, which no report shows",
        &["reviews/key", "reviews/of"],
    ),
    (
        "the points of the KKT and boundary pictures",
        &["reviews/members/kkt", "reviews/members/boundary"],
    ),
    (
        "what rounding decides: the last digits, the shift of a matrix, labels on the boundary, and certified signs at a gap near rounding",
        &[
            "reviews/pairs/certified_signs",
            "solutions/diagonal_shift",
            "solutions/kkt/worst_points/row",
        ],
    ),
];
