//! An experiment as its author writes it. The comments on the fields are also the JSON Schema's descriptions.

mod problem;
mod source;
mod values;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use dualgap_core::internal::read::ReadOptions;
pub(super) use problem::ProblemGrid;
pub(crate) use source::Source;
pub(super) use source::{key_named_in, reworded};
pub(super) use values::{MOST_JOBS, Many, Numbers};

use crate::record::MetricPlot;

/// The version of the config format.
const SCHEMA: u32 = 1;

/// A dualgap experiment: a grid of problems, and the solvers to run on each.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    /// The version of this format, which is 1.
    #[serde(rename = "schema")]
    _schema: Option<u32>,
    /// The report's title. By default the file's name.
    pub name: Option<String>,
    /// What the experiment asks. The report opens with it.
    #[serde(default)]
    pub question: String,
    /// What each job does: "solve" by default.
    pub task: Option<String>,
    /// The task's own options. Several [[options]] tables make an axis.
    #[serde(default)]
    pub options: Many<Map<String, Value>>,
    /// For generators, splits and subsamples: 0 by default.
    #[serde(default, alias = "seeds")]
    pub seed: Many<u64>,
    /// Built-in solvers and peers, such as "libsvm" or "qpsolvers:piqp", by name. Those of [[solver]] and [[external]] always run; listing them sets their order.
    #[serde(default)]
    pub solvers: Many<String>,
    /// The relative duality gap to reach: 1e-6 by default.
    #[serde(default)]
    pub gap: Numbers,
    /// How often each job is timed: 1 by default.
    pub repeats: Option<usize>,
    /// Whether a second, untimed run records the gap as it falls: true by default.
    pub trace: Option<bool>,
    /// Whether each answer of the task "solve" gets a proof file, proofs/KEY.json: false by default.
    #[serde(default)]
    pub proof: bool,
    /// The data sets.
    pub data: Many<DataEntry>,
    /// The grid of problems. Several [[problem]] tables give the union of their grids.
    #[serde(default)]
    pub problem: Many<ProblemGrid>,
    #[serde(default)]
    pub limits: LimitsEntry,
    /// Built-in solvers with settings of their own.
    #[serde(default)]
    pub solver: Many<SolverEntry>,
    /// Solvers in any language. Running the config runs these commands.
    #[serde(default)]
    pub external: Many<ExternalEntry>,
    #[serde(default)]
    pub report: ReportEntry,
    /// Figures of a metric against an axis.
    #[serde(default)]
    pub plot: Many<MetricPlot>,
    /// Printed values to set beside ours.
    #[serde(default)]
    pub published: Many<PublishedEntry>,
    #[serde(default)]
    pub slurm: SlurmEntry,
}

/// One data set, from exactly one of path, builtin, generator and url.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(crate) struct DataEntry {
    /// Its name in the report.
    pub name: Option<String>,
    /// A file, or a folder of graphs: relative to the config, or else under DUALGAP_DATA.
    pub path: Option<String>,
    /// An embedded data set, such as "wdbc".
    pub builtin: Option<String>,
    /// Such as "circles" or "gaussians(overlap=0.05)".
    pub generator: Option<String>,
    /// The generator's parameters, each of which may be an axis.
    #[serde(default)]
    pub parameters: BTreeMap<String, Numbers>,
    /// Downloaded once into a cache. It needs sha256.
    pub url: Option<String>,
    /// The file's SHA-256, in hexadecimal.
    pub sha256: Option<String>,
    /// A file of held-out rows.
    pub test: Option<String>,
    /// The share of rows to hold out.
    pub test_fraction: Option<f64>,
    /// How many further rows a generator makes, to hold out.
    pub test_rows: Option<usize>,
    /// Keeps only the rows of these classes.
    #[serde(default)]
    #[schemars(with = "Many<Value>")]
    pub classes: Many<toml::Value>,
    /// Makes two classes: these (+1) against the rest (-1).
    #[serde(default)]
    #[schemars(with = "Many<Value>")]
    pub positive: Many<toml::Value>,
    /// Keys of [problem] that differ for this data set.
    #[serde(default)]
    pub problem: ProblemGrid,
    #[serde(flatten)]
    #[schemars(with = "ReadOptions")]
    pub reading: Map<String, Value>,
}

/// What one job may use.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LimitsEntry {
    /// Of wall-clock time for the solve.
    pub seconds: f64,
    /// Of resident memory, for the job's process and its descendants together.
    pub memory_mb: u64,
    /// In the solver's own iterations. Unlike the time limit, this one is repeatable.
    pub iterations: Option<u64>,
    /// For the solve. An external solver gets it as OMP_NUM_THREADS and its like.
    pub threads: usize,
    /// For kernel values. By default a quarter of memory_mb, and at most 1000.
    pub cache_mb: Option<usize>,
    /// For the referee's own solve of each problem, which 0 turns off. By default `seconds`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub referee_seconds: Option<f64>,
}

impl Default for LimitsEntry {
    fn default() -> Self {
        Self {
            seconds: 300.0,
            memory_mb: 8000,
            iterations: None,
            threads: 1,
            cache_mb: None,
            referee_seconds: None,
        }
    }
}

/// A built-in solver under a name and with settings of its own.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SolverEntry {
    /// Its name in the report.
    pub name: String,
    /// The built-in solver or the peer; by default the one called `name`.
    pub backend: Option<String>,
    /// Its own keys, such as stock = true. A list makes a solver for each value.
    #[serde(default)]
    pub settings: BTreeMap<String, Many<Value>>,
}

/// A solver in any language, judged like the rest.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ExternalEntry {
    /// Its name in the report.
    pub name: String,
    /// The program and its arguments. It starts in the config's folder.
    pub command: Vec<String>,
    /// What it is given: "samples" (the default), or "kernel" for the matrix K.
    pub input: Option<String>,
    /// Where a solver that writes no trace.jsonl gets its curve from: reruns with growing "iterations" or a falling "gap", or "none".
    pub curve: Option<String>,
    /// The seconds that it may take beyond the time limit, to start, to read and to write: 10 by default.
    pub startup_limit: Option<f64>,
    /// Handed to it as they are. A list makes a solver for each value.
    #[serde(default)]
    pub settings: BTreeMap<String, Many<Value>>,
    /// Files or folders, beyond those in the command and the Python modules that they import, whose change makes its results stale.
    #[serde(default)]
    pub depends: Many<String>,
}

/// What the report shows. Changing it runs no solver again.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ReportEntry {
    /// How many problems get tables and figures of their own.
    pub details: usize,
    /// The shift of the geometric mean of times, in seconds.
    pub shift: f64,
    /// Pairs of solvers to set head to head.
    pub versus: Vec<[String; 2]>,
    /// Whose data this is.
    pub credit: String,
}

impl Default for ReportEntry {
    fn default() -> Self {
        Self {
            details: 6,
            shift: 0.01,
            versus: Vec::new(),
            credit: String::new(),
        }
    }
}

/// A printed value.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PublishedEntry {
    /// Such as "test_error".
    pub metric: String,
    pub value: f64,
    /// How far ours may be and still match. By default half of the value's last digit.
    pub tolerance: Option<f64>,
    /// Where it is printed.
    #[serde(default)]
    pub source: String,
    /// Levels of the grid, such as { kernel = "linear", C = 0.01 }. Ours is the mean over the jobs there.
    #[serde(default, rename = "where")]
    #[schemars(with = "Map<String, Value>")]
    pub at: BTreeMap<String, toml::Value>,
}

/// What `run --slurm` asks of the cluster.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SlurmEntry {
    /// As for sbatch. By default the cluster's.
    pub partition: Option<String>,
    /// As for sbatch. By default the cluster's.
    pub account: Option<String>,
    /// For each task of the array, as sbatch spells it. By default enough for its jobs' limits, up to the partition's.
    pub time: Option<String>,
    /// For each task. By default the jobs' limit and 500 more, unless the site refuses that.
    pub memory_mb: Option<u64>,
    /// Whether each task has its node to itself, for clean timings.
    pub exclusive: bool,
    /// The most tasks in the array, which then share the problems out: 1000 by default.
    pub tasks: Option<usize>,
    /// The most tasks that run at once.
    pub at_once: Option<usize>,
    /// Further arguments for sbatch, such as "--constraint=avx512".
    pub options: Vec<String>,
}

/// The JSON Schema of a config, for editors.
pub(crate) fn json_schema() -> Value {
    let mut generator = schemars::generate::SchemaSettings::draft07()
        .for_deserialize()
        .into_generator();
    let tasks = super::task::option_schemas(&mut generator);
    let mut schema = generator.into_root_schema_for::<Config>().to_value();
    schema["properties"]["task"]["enum"] = super::task::names().into();
    schema["properties"]["seeds"] = schema["properties"]["seed"].clone();
    let options = |(task, options): (&str, Value)| {
        let options = serde_json::json!({"anyOf": [options, {"type": "array", "items": options}]});
        serde_json::json!({"if": {"properties": {"task": {"const": task}}, "required": ["task"]}, "then": {"properties": {"options": options}}})
    };
    schema["allOf"] = tasks.into_iter().map(options).collect();
    schema
}
