//! The options that say how far to solve, and with what settings.

use clap::Args;
use dualgap_core::internal::data::excerpt;
use dualgap_core::internal::error::{Error, Result, refuse};
use dualgap_core::internal::solver::{self, Backend, External, Limits, Settings};
use serde_json::Value;

use super::external_args::ExternalCommand;
use crate::experiment::peers;

#[derive(Args)]
pub(super) struct SolveArgs {
    /// The relative duality gap to reach
    #[arg(
        long,
        value_name = "X",
        default_value = "1e-6",
        allow_hyphen_values = true,
        help_heading = "Solving"
    )]
    gap: f64,
    /// Stop each solve after this long, with its best answer
    #[arg(
        long,
        value_name = "SECONDS",
        allow_hyphen_values = true,
        help_heading = "Solving"
    )]
    time_limit: Option<f64>,
    /// Stop each solve after this many of the backend's own iterations
    #[arg(long, value_name = "N", help_heading = "Solving")]
    max_iterations: Option<u64>,
    /// Time for the referee to find a dual point, for an answer that lacks a good one; 0 for none [default: --time-limit, or 60]
    #[arg(
        long,
        value_name = "SECONDS",
        allow_hyphen_values = true,
        help_heading = "Solving"
    )]
    referee_limit: Option<f64>,
    /// The seed of any held-out rows or folds, which an external solver is given too
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Solving")]
    pub seed: u64,
    /// Megabytes for kernel values
    #[arg(long, value_name = "N", default_value_t = Limits::default().cache_mb as u32, help_heading = "Solving")]
    cache_mb: u32,
    /// One of a backend's own settings. SOLVER.KEY=VALUE reaches only that solver, and osqp.KEY both of its routes
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = Setting::parse, help_heading = "Solving")]
    settings: Vec<Setting>,
    /// Use each library's stock settings, and stop where it stops
    #[arg(long, help_heading = "Solving")]
    stock: bool,
}

#[derive(Clone)]
struct Setting {
    solver: Option<String>,
    key: String,
    value: Value,
}

impl Setting {
    fn parse(text: &str) -> Result<Self> {
        let Some((key, value)) = text.split_once('=') else {
            refuse!("expected KEY=VALUE")
        };
        let (solver, key) = key
            .trim()
            .split_once('.')
            .map_or((None, key.trim()), |(solver, key)| (Some(solver), key));
        Ok(Self {
            solver: solver.map(Into::into),
            key: key.into(),
            value: solver::setting_value(value),
        })
    }

    fn reaches(&self, name: &str) -> bool {
        self.solver
            .as_deref()
            .is_none_or(|solver| solver == name || name.split('-').next() == Some(solver))
    }
}

impl SolveArgs {
    pub fn limits(&self) -> Result<Limits> {
        let Self {
            gap,
            time_limit,
            max_iterations,
            ..
        } = *self;
        let limits = Limits::default()
            .with_gap(gap)
            .with_time_limit(time_limit)
            .with_max_iterations(max_iterations)
            .with_referee_limit(self.referee_limit)
            .with_cache_mb(self.cache_mb as usize);
        limits.check().map(|()| limits)
    }

    /// What `--set` and `--stock` ask of this solver.
    pub fn settings(&self, name: &str) -> Settings {
        let own = self.settings.iter().filter(|setting| setting.reaches(name));
        let stock = self.stock.then(|| ("stock".into(), true.into()));
        stock
            .into_iter()
            .chain(own.map(|setting| (setting.key.clone(), setting.value.clone())))
            .collect()
    }

    /// The external solver if there is one, and else the built-in one.
    pub fn backend(
        &self,
        name: &str,
        external: Option<&ExternalCommand>,
    ) -> Result<Box<dyn Backend>> {
        let backends = match external {
            Some(external) => self.backends(&[], std::slice::from_ref(external)),
            None => self.backends(&[name], &[]),
        };
        Ok(backends?.remove(0))
    }

    /// A built-in solver, or a peer.
    fn by_name(&self, name: &str) -> Result<Box<dyn Backend>> {
        let settings = self.settings(name);
        if !peers::is_peer(name) {
            return solver::configured_backend(name, &settings);
        }
        peers::version(name)?;
        Ok(Box::new(
            External::new(name, &peers::command(name), ".", &settings)?.with_seed(self.seed),
        ))
    }

    pub fn backends(
        &self,
        built_in: &[&str],
        externals: &[ExternalCommand],
    ) -> Result<Vec<Box<dyn Backend>>> {
        let names = || {
            built_in
                .iter()
                .copied()
                .chain(externals.iter().map(|external| external.name.as_str()))
        };
        let mut backends = built_in
            .iter()
            .map(|name| self.by_name(name))
            .collect::<Result<Vec<_>>>()?;
        for ExternalCommand { name, words } in externals {
            if backends.iter().any(|backend| backend.name() == name) {
                refuse!(
                    "--external: two solvers are called `{name}`; give each a name, as in 'mine=python3 mine.py'"
                );
            }
            backends.push(Box::new(
                External::new(name, words, ".", &self.settings(name))?.with_seed(self.seed),
            ));
        }
        match self
            .settings
            .iter()
            .find(|setting| !names().any(|name| setting.reaches(name)))
        {
            Some(Setting {
                solver: Some(solver),
                ..
            }) => Err(Error::new(format!(
                "`{}` is not among the solvers that run",
                excerpt(solver)
            ))
            .at("--set")),
            _ => Ok(backends),
        }
    }
}
