//! The flags that pose a problem: the core's options, of which `tune` takes four as lists.

use clap::{ArgAction, ArgMatches, Args, Command, FromArgMatches};
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::problem::check_nu;
use dualgap_core::internal::train::{Options, Spec};

const LISTS_OF_NUMBERS: [&str; 3] = ["cost", "lambda", "nu"];

pub(super) struct ProblemArgs {
    /// They have the first value of each list.
    options: Options,
    kernels: Vec<String>,
    costs: Vec<f64>,
    lambdas: Vec<f64>,
    pub nus: Vec<f64>,
}

impl Args for ProblemArgs {
    fn augment_args(command: Command) -> Command {
        let own = Options::augment_args(Command::new("problem"));
        command.args(own.get_arguments().map(|argument| {
            let name = argument.get_id().as_str();
            let mut argument = argument.clone().help_heading("Problem").display_order(None);
            if name != "bias" {
                argument = argument.allow_hyphen_values(true);
            }
            match name {
                "kernel" => argument.action(ArgAction::Append),
                _ if LISTS_OF_NUMBERS.contains(&name) => {
                    argument.action(ArgAction::Append).value_delimiter(',')
                }
                _ => argument,
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ProblemArgs {
    fn from_arg_matches(matches: &ArgMatches) -> clap::error::Result<Self> {
        let [costs, lambdas, nus] = LISTS_OF_NUMBERS.map(|name| {
            matches
                .get_many(name)
                .into_iter()
                .flatten()
                .copied()
                .collect()
        });
        Ok(Self {
            options: Options::from_arg_matches(matches)?,
            kernels: matches
                .get_many("kernel")
                .into_iter()
                .flatten()
                .cloned()
                .collect(),
            costs,
            lambdas,
            nus,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> clap::error::Result<()> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl ProblemArgs {
    /// The one problem that the flags give.
    pub fn spec(&self) -> Result<Spec> {
        if self.nus.len() > 1 {
            refuse!("this command takes one nu; `tune` and `run` take several");
        }
        if self.kernels.len() > 1 || self.costs.len() > 1 || self.lambdas.len() > 1 {
            refuse!("this command takes one kernel and one C; `tune` and `run` take several");
        }
        Spec::try_from(&self.options)
    }

    /// The problem at the first C and the first nu, with the default kernel.
    pub fn base(&self) -> Result<Spec> {
        for &nu in &self.nus {
            check_nu(nu)?;
        }
        Spec::try_from(&self.without_kernel())
    }

    /// Whether any flag was given.
    pub fn is_given(&self) -> bool {
        serde_json::json!(self.options) != serde_json::json!(Options::default())
    }

    /// Whether -C or --lambda was given.
    pub fn has_cost(&self) -> bool {
        self.options.cost.or(self.options.lambda).is_some()
    }

    /// Each `--kernel` as it was written, or else the default.
    pub fn kernel_patterns(&self) -> Vec<String> {
        match self.kernels[..] {
            [] => vec![Spec::default().kernel().to_string()],
            _ => self.kernels.clone(),
        }
    }

    /// Each C, whether it was given as C or as lambda.
    pub fn costs(&self) -> Result<Vec<f64>> {
        let mut costs = vec![self.base()?.cost()];
        for &cost in self.costs.iter().skip(1) {
            let options = Options {
                cost: Some(cost),
                ..self.without_kernel()
            };
            costs.push(Spec::try_from(&options)?.cost());
        }
        for &lambda in self.lambdas.iter().skip(1) {
            let options = Options {
                lambda: Some(lambda),
                ..self.without_kernel()
            };
            costs.push(Spec::try_from(&options)?.cost());
        }
        Ok(costs)
    }

    fn without_kernel(&self) -> Options {
        Options {
            kernel: None,
            ..self.options.clone()
        }
    }
}
