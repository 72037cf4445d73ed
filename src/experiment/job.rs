//! One job: everything that affects a result, and nothing else. No name and no path of this machine is in it.

use std::collections::BTreeMap;

use dualgap_core::internal::error::Result;
use dualgap_core::internal::kernel::Kernel;
use dualgap_core::internal::solver::{self, Backend, External, Limits, Settings};
use dualgap_core::internal::train::Spec;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::config::LimitsEntry;
use super::inputs::{Content, Inputs};
use super::peers;
use super::samples::Data;
use crate::record::{Key, SOLVE, VERSION};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    pub version: String,
    pub task: String,
    pub options: Map<String, Value>,
    pub data: Data,
    pub problem: Spec,
    /// Files that the kernel or the options name.
    pub files: BTreeMap<String, Content>,
    pub seed: u64,
    pub solver: Solver,
    pub gap: f64,
    pub limits: LimitsEntry,
    /// From 0.
    pub repeat: usize,
    /// Whether a second run is traced. An external solver is traced in its first.
    pub trace: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Solver {
    Builtin {
        backend: String,
        settings: Settings,
    },
    External {
        command: Vec<String>,
        settings: Settings,
        files: BTreeMap<String, Content>,
    },
    Peer {
        name: String,
        settings: Settings,
        /// Of its library, so that an upgrade runs its jobs again.
        version: String,
    },
}

impl Solver {
    /// An external solver is told the seed, and whether its iterates are wanted.
    pub fn backend(&self, inputs: &Inputs, seed: u64, is_traced: bool) -> Result<Box<dyn Backend>> {
        let external = |command: &[String], settings| -> Result<Box<dyn Backend>> {
            let backend = External::new("external", command, &inputs.folder, settings)?;
            Ok(Box::new(backend.with_seed(seed).traced(is_traced)))
        };
        match self {
            Self::Builtin { backend, settings } => solver::configured_backend(backend, settings),
            Self::External {
                command, settings, ..
            } => external(command, settings),
            Self::Peer { name, settings, .. } => external(&peers::command(name), settings),
        }
    }

    /// An external solver's files by their names. A program at an absolute path, such as an interpreter, is the machine's.
    pub fn sources(&self) -> Vec<(&str, &Content)> {
        let Self::External { command, files, .. } = self else {
            return Vec::new();
        };
        // The job may have run on another system than this one.
        let is_absolute = |name: &&String| name.starts_with(['/', '\\']) || name.contains(":\\");
        let program = command.first().filter(is_absolute);
        let own = files.iter().filter(|(name, _)| Some(*name) != program);
        own.map(|(name, content)| (name.as_str(), content))
            .collect()
    }

    pub fn is_external(&self) -> bool {
        !matches!(self, Self::Builtin { .. })
    }
}

impl Job {
    pub fn new(
        task: &str,
        data: Data,
        problem: &Spec,
        solver: &Solver,
        limits: &LimitsEntry,
    ) -> Self {
        Self {
            version: VERSION.into(),
            task: task.into(),
            options: Map::new(),
            data,
            problem: problem.clone(),
            files: BTreeMap::new(),
            seed: 0,
            solver: solver.clone(),
            gap: Limits::default().gap,
            limits: limits.clone(),
            repeat: 0,
            trace: task == SOLVE,
        }
    }

    /// Takes in the files of the kernels, and every text in the options that is a file's name.
    pub fn register_files(&mut self, inputs: &mut Inputs) -> Result<()> {
        let (mut texts, mut pending): (Vec<String>, Vec<&Value>) =
            (Vec::new(), self.options.values().collect());
        while let Some(value) = pending.pop() {
            texts.extend(value.as_str().map(String::from));
            pending.extend(
                value
                    .as_array()
                    .into_iter()
                    .flatten()
                    .chain(value.as_object().into_iter().flat_map(Map::values)),
            );
        }
        let kernels: Vec<Kernel> = texts
            .iter()
            .filter_map(|text| text.parse().ok())
            .chain([self.problem.kernel().clone()])
            .collect();
        texts.extend(
            kernels
                .iter()
                .flat_map(Kernel::files)
                .map(|path| path.to_string_lossy().into_owned()),
        );
        inputs
            .register_named(texts.iter().map(String::as_str))
            .map(|files| self.files = files)
    }

    /// The files that pose its problem. An external solver's are not among them.
    pub fn contents(&self) -> impl Iterator<Item = &Content> {
        self.data.files().chain(self.files.values())
    }

    pub fn to_json(&self) -> Value {
        serde_json::json!(self)
    }

    pub fn key(&self) -> Key {
        Key::of(&self.to_json())
    }

    /// Names its problem, which the jobs of one case share.
    pub fn problem_key(&self) -> Key {
        Key::of(&serde_json::json!([
            self.data,
            self.problem,
            self.files,
            self.seed,
            self.gap
        ]))
    }

    /// Names the referee's answer, which the jobs on one problem share.
    pub fn referee_key(&self) -> Key {
        let Self {
            version,
            data,
            problem,
            files,
            seed,
            gap,
            ..
        } = self;
        Key::of(&serde_json::json!([
            version,
            data,
            problem,
            files,
            seed,
            gap,
            self.solve_limits().referee_seconds()
        ]))
    }

    pub fn backend(&self, inputs: &Inputs) -> Result<Box<dyn Backend>> {
        self.solver.backend(inputs, self.seed, self.has_curve())
    }

    pub fn has_curve(&self) -> bool {
        self.trace || (self.solver.is_external() && self.task == SOLVE && self.repeat == 0)
    }

    pub fn solve_limits(&self) -> Limits {
        let LimitsEntry {
            seconds,
            memory_mb,
            iterations,
            cache_mb,
            ..
        } = self.limits;
        let cache_mb = cache_mb
            .unwrap_or((memory_mb / 4).clamp(1, Limits::default().cache_mb as u64) as usize);
        Limits::default()
            .with_gap(self.gap)
            .with_time_limit(seconds)
            .with_max_iterations(iterations)
            .with_cache_mb(cache_mb)
            .with_referee_limit(self.limits.referee_seconds)
    }

    /// When a solver that was told to stop at the limit is ended: it has this long to hand in its best answer.
    pub fn seconds_on_the_clock(&self) -> f64 {
        let handing_in = match &self.solver {
            Solver::Builtin { .. } => 1.0,
            Solver::External { settings, .. } | Solver::Peer { settings, .. } => {
                3.0 + External::startup_limit(settings)
            }
        };
        1.25 * self.limits.seconds + handing_in
    }

    /// For each step that is not timed, such as reading and certifying. It is only there to end a hang.
    pub fn seconds_off_the_clock(&self) -> f64 {
        3.0 * self.limits.seconds + 2.0 * self.solve_limits().referee_seconds() + 120.0
    }
}
