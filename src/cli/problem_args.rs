//! The options that pose a problem.

use clap::{Args, ValueEnum};
use dualgap_core::data::Scaling;
use dualgap_core::error::{Result, refuse};
use dualgap_core::kernel::{Kernel, Repair};
use dualgap_core::problem::{Kind, Loss, check_nu};
use dualgap_core::train::{ClassWeights, Spec, Task};

const DEFAULT_EPSILON: f64 = 0.1;

#[derive(Args)]
pub(super) struct ProblemArgs {
    /// The kernel, such as 'rbf(gamma=0.5)', 'poly(degree=3)' or 'normalize(bow)'
    #[arg(
        long,
        value_name = "EXPR",
        default_value = "linear",
        help_heading = "Problem"
    )]
    pub kernel: Vec<String>,
    /// The cost of the loss; `inf` is the hard margin [default: 1]
    #[arg(
        short = 'C',
        long = "cost",
        value_name = "X",
        value_delimiter = ',',
        allow_hyphen_values = true,
        help_heading = "Problem"
    )]
    costs: Vec<f64>,
    /// The weight of the penalty, in place of C: lambda = 1/C
    #[arg(
        long = "lambda",
        value_name = "X",
        value_delimiter = ',',
        allow_hyphen_values = true,
        conflicts_with = "costs",
        help_heading = "Problem"
    )]
    lambdas: Vec<f64>,
    /// The most share of margin errors and the least of support vectors: nu-SVC in place of C, or with the
    /// epsilon-insensitive loss nu-SVR in place of epsilon [default for one-class and svdd: 0.5]
    #[arg(
        long = "nu",
        value_name = "X",
        value_delimiter = ',',
        allow_hyphen_values = true,
        conflicts_with = "epsilon",
        help_heading = "Problem"
    )]
    pub nus: Vec<f64>,
    /// The loss. The last two mean regression where the labels are numbers
    #[arg(long, default_value = "hinge", help_heading = "Problem")]
    loss: LossName,
    /// The half-width of the epsilon-insensitive loss's tube [default: 0.1]
    #[arg(
        long,
        value_name = "X",
        allow_hyphen_values = true,
        help_heading = "Problem"
    )]
    epsilon: Option<f64>,
    /// How to scale the features
    #[arg(long, default_value = "none", help_heading = "Problem")]
    scale: Scaling,
    /// What the labels are [default: follows from the loss]
    #[arg(long, help_heading = "Problem")]
    task: Option<Task>,
    /// Factors on C by class: `balanced`, or as in spam=5,ham=1
    #[arg(
        long,
        value_name = "WEIGHTS",
        allow_hyphen_values = true,
        help_heading = "Problem"
    )]
    class_weights: Option<ClassWeights>,
    /// Fix the bias at zero
    #[arg(long, help_heading = "Problem")]
    no_bias: bool,
    /// Make the bias the weight of a constant feature B, penalised like the others, as LIBLINEAR's -B does
    #[arg(
        long,
        value_name = "B",
        conflicts_with = "no_bias",
        allow_hyphen_values = true,
        help_heading = "Problem"
    )]
    penalised_bias: Option<f64>,
    /// Repair a Gram matrix that is not positive semi-definite
    #[arg(long, value_name = "HOW", help_heading = "Problem")]
    repair: Option<Repair>,
}

#[derive(Clone, Copy, ValueEnum)]
enum LossName {
    Hinge,
    SquaredHinge,
    Squared,
    EpsilonInsensitive,
}

impl ProblemArgs {
    /// The one problem that the options give.
    pub fn spec(&self) -> Result<Spec> {
        match (&self.kernels()?[..], &self.costs()?[..]) {
            _ if self.nus.len() > 1 => {
                refuse!("this command takes one nu; `tune` and `run` take several")
            }
            ([kernel], &[cost]) => Ok(Spec {
                kernel: kernel.clone(),
                cost,
                ..self.base()?
            }),
            _ => refuse!("this command takes one kernel and one C; `tune` and `run` take several"),
        }
    }

    /// Whether -C or --lambda was given.
    pub fn has_cost(&self) -> bool {
        !(self.costs.is_empty() && self.lambdas.is_empty())
    }

    /// Each `--kernel`.
    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        self.kernel
            .iter()
            .map(|text| text.parse::<Kernel>().map_err(|error| error.at("--kernel")))
            .collect()
    }

    /// Each C, whether it was given as C or as lambda.
    pub fn costs(&self) -> Result<Vec<f64>> {
        if let Some(cost) = self
            .costs
            .iter()
            .find(|cost| cost.is_nan() || **cost <= 0.0)
        {
            refuse!("-C must be above 0, but is {cost}");
        }
        if let Some(lambda) = self
            .lambdas
            .iter()
            .find(|lambda| !(0.0..f64::INFINITY).contains(*lambda))
        {
            refuse!("--lambda must be a finite number, 0 or above, but is {lambda}");
        }
        let costs: Vec<f64> = self
            .costs
            .iter()
            .copied()
            .chain(self.lambdas.iter().map(|lambda| 1.0 / lambda.abs()))
            .collect();
        Ok(if costs.is_empty() { vec![1.0] } else { costs })
    }

    /// All but the kernel and C, which are left at their defaults. It has the first nu.
    pub fn base(&self) -> Result<Spec> {
        let loss = match (self.loss, self.epsilon) {
            (LossName::EpsilonInsensitive, epsilon) => {
                Loss::EpsilonInsensitive(epsilon.unwrap_or(DEFAULT_EPSILON))
            }
            (_, Some(_)) => refuse!("--epsilon belongs to --loss epsilon-insensitive"),
            (LossName::Hinge, None) => Loss::Hinge,
            (LossName::SquaredHinge, None) => Loss::SquaredHinge,
            (LossName::Squared, None) => Loss::Squared,
        };
        let class_weights = self.class_weights.clone().unwrap_or_default();
        let Self {
            scale,
            task,
            repair,
            penalised_bias,
            ..
        } = *self;
        let (bias, nu) = (!self.no_bias, self.nus.first().copied());
        let spec = Spec {
            loss,
            nu,
            scale,
            task,
            class_weights,
            bias,
            penalised_bias,
            repair,
            ..Spec::default()
        };
        self.nus
            .iter()
            .try_for_each(|&nu| check_nu(nu))
            .map_err(|error| error.at("--nu"))?;
        spec.check_nu()?;
        if self.has_cost() && !spec.kind().takes_cost() {
            let other = if spec.kind() == Kind::NuSvc {
                "; for nu-SVR, add --loss epsilon-insensitive"
            } else {
                ""
            };
            refuse!(
                "{} has no -C or --lambda, since --nu takes its place{other}",
                spec.kind()
            );
        }
        spec.check_bias()
            .map(|()| spec)
            .map_err(|error| error.at("--penalised-bias"))
    }
}
