//! The options that pose a problem, as users write them. The flags, the keys of a config, its schema and Python's
//! arguments all come from this one struct, whose comments are their help.

use serde::{Deserialize, Serialize};

use super::spec::cost;
use super::{ClassWeights, Spec, Task};
use crate::data::Scaling;
use crate::error::{Error, Result, refuse};
use crate::kernel::{Kernel, Repair};
use crate::model::Multiclass;
use crate::problem::{Kind, Loss, check_cost, check_nu};
use crate::remedy::OptionName;

const DEFAULT_EPSILON: f64 = 0.1;
const DEFAULT_DELTA: f64 = 1.0;
const DEFAULT_QUANTILE: f64 = 0.5;

// Whether an option applies depends only on those before it, so that a grid can be built in this order.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The kernel, such as 'rbf(gamma=0.5)', 'poly(degree=3)' or 'normalize(bow)' [default: linear]
    #[cfg_attr(feature = "clap", arg(long, value_name = "EXPR"))]
    pub kernel: Option<String>,
    /// How to scale the features [default: none]
    #[cfg_attr(feature = "clap", arg(long))]
    pub scale: Option<Scaling>,
    /// The loss. All but the hinges mean regression where the labels are numbers [default: hinge]
    #[cfg_attr(feature = "clap", arg(long))]
    pub loss: Option<LossName>,
    /// The half-width of the epsilon-insensitive losses' tube [default: 0.1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "X"))]
    pub epsilon: Option<f64>,
    /// The size of residual from which the Huber loss is linear [default: 1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "X"))]
    pub delta: Option<f64>,
    /// The share of the targets that the quantile loss leaves below the function [default: 0.5]
    #[cfg_attr(feature = "clap", arg(long, value_name = "X"))]
    pub quantile: Option<f64>,
    /// Factors on C by class: `balanced`, or as in spam=5,ham=1
    #[cfg_attr(feature = "clap", arg(long, value_name = "WEIGHTS"))]
    #[cfg_attr(feature = "schemars", schemars(with = "serde_json::Value"))]
    pub class_weights: Option<ClassWeights>,
    /// What the labels are [default: follows from the loss]
    #[cfg_attr(feature = "clap", arg(long))]
    pub task: Option<Task>,
    /// The most share of margin errors and the least of support vectors: nu-SVC in place of C, or with the
    /// epsilon-insensitive loss nu-SVR in place of epsilon [default for one-class and svdd: 0.5]
    #[cfg_attr(feature = "clap", arg(long, value_name = "X"))]
    pub nu: Option<f64>,
    /// Whether the function has a bias [default: true]
    #[cfg_attr(
        feature = "clap",
        arg(
            long = "no-bias",
            num_args = 0,
            default_missing_value = "false",
            help = "Fix the bias at zero"
        )
    )]
    pub bias: Option<bool>,
    /// Make the bias the weight of a constant feature B, penalised like the others, as LIBLINEAR's -B does
    #[cfg_attr(feature = "clap", arg(long, value_name = "B"))]
    pub penalised_bias: Option<f64>,
    /// Repair a Gram matrix that is not positive semi-definite
    #[cfg_attr(feature = "clap", arg(long, value_name = "HOW"))]
    pub repair: Option<Repair>,
    /// How more than two classes become problems of two [default: one-vs-one]
    #[cfg_attr(feature = "clap", arg(skip))]
    pub multiclass: Option<Multiclass>,
    /// With one class against the rest, only that class has its class weight, as in LIBLINEAR [default: false]
    #[cfg_attr(feature = "clap", arg(skip))]
    pub unweighted_rest: Option<bool>,
    /// The cost of the loss; `inf` is the hard margin [default: 1]
    #[cfg_attr(feature = "clap", arg(short = 'C', long, value_name = "X"))]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<f64>"))]
    #[serde(rename = "C", with = "cost::optional")]
    pub cost: Option<f64>,
    /// The weight of the penalty, in place of C: lambda = 1/C
    #[cfg_attr(feature = "clap", arg(long, value_name = "X"))]
    pub lambda: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum LossName {
    Hinge,
    SquaredHinge,
    Squared,
    EpsilonInsensitive,
    SquaredEpsilonInsensitive,
    Huber,
    Quantile,
}

impl Options {
    /// Refuses a value that is wrong whatever the other options are.
    pub fn check_values(&self) -> Result<()> {
        self.cost.map_or(Ok(()), check_cost)?;
        self.losses_of_parameters().try_for_each(Loss::check)?;
        self.nu.map_or(Ok(()), check_nu)?;
        if let Some(lambda) = self.lambda
            && !(lambda >= 0.0 && lambda.is_finite())
        {
            refuse!("lambda must be a finite number, 0 or above, but is {lambda}");
        }
        Ok(())
    }

    /// Whether this key means anything beside the options that come before it.
    pub fn takes(&self, key: &str) -> bool {
        match key {
            "epsilon" | "delta" | "quantile" => {
                self.own_loss().parameter().is_some_and(|own| own.0 == key)
            }
            "C" | "lambda" => self.with_kernel(Kernel::default()).kind().takes_cost(),
            _ => true,
        }
    }

    /// For each parameter of a loss that is given, a loss that has it.
    fn losses_of_parameters(&self) -> impl Iterator<Item = Loss> {
        let losses = [
            self.epsilon.map(Loss::EpsilonInsensitive),
            self.delta.map(Loss::Huber),
            self.quantile.map(Loss::Quantile),
        ];
        losses.into_iter().flatten()
    }

    fn own_loss(&self) -> Loss {
        let epsilon = self.epsilon.unwrap_or(DEFAULT_EPSILON);
        match self.loss {
            None => Loss::default(),
            Some(LossName::Hinge) => Loss::Hinge,
            Some(LossName::SquaredHinge) => Loss::SquaredHinge,
            Some(LossName::Squared) => Loss::Squared,
            Some(LossName::EpsilonInsensitive) => Loss::EpsilonInsensitive(epsilon),
            Some(LossName::SquaredEpsilonInsensitive) => Loss::SquaredEpsilonInsensitive(epsilon),
            Some(LossName::Huber) => Loss::Huber(self.delta.unwrap_or(DEFAULT_DELTA)),
            Some(LossName::Quantile) => Loss::Quantile(self.quantile.unwrap_or(DEFAULT_QUANTILE)),
        }
    }

    /// Every default filled in, and nothing checked.
    fn with_kernel(&self, kernel: Kernel) -> Spec {
        let defaults = Spec::new(kernel);
        let of_lambda = self.lambda.map(|lambda| 1.0 / lambda.abs());
        Spec {
            cost: self.cost.or(of_lambda).unwrap_or(defaults.cost),
            loss: self.own_loss(),
            nu: self.nu,
            scale: self.scale.unwrap_or(defaults.scale),
            task: self.task,
            class_weights: self.class_weights.clone().unwrap_or_default(),
            bias: self.bias.unwrap_or(defaults.bias),
            penalised_bias: self.penalised_bias,
            repair: self.repair,
            multiclass: self.multiclass.unwrap_or_default(),
            unweighted_rest: self.unweighted_rest.unwrap_or(defaults.unweighted_rest),
            ..defaults
        }
    }
}

impl TryFrom<&Options> for Spec {
    type Error = Error;

    fn try_from(options: &Options) -> Result<Self> {
        options.check_values()?;
        let kernel = options.kernel.as_deref().map(str::parse).transpose()?;
        let spec = options.with_kernel(kernel.unwrap_or_default());
        for other in options.losses_of_parameters() {
            if let Some((key, _)) = other.parameter().filter(|given| !options.takes(given.0)) {
                refuse!(
                    [OptionName::Loss.set(other.name())]
                    "{key} is no part of the {} loss", spec.loss.name()
                );
            }
        }
        if options.epsilon.is_some() && spec.kind() == Kind::NuSvr {
            refuse!("give epsilon or nu, not both: nu-SVR finds its own epsilon");
        }
        if options.cost.is_some() && options.lambda.is_some() {
            refuse!("give C or lambda, not both: lambda is 1 / C");
        }
        if options.cost.or(options.lambda).is_some() && !options.takes("C") {
            let error = Error::new(format_args!(
                "{} has no C or lambda; nu takes its place",
                spec.kind()
            ));
            return Err(match spec.kind() {
                Kind::NuSvc => error.with_remedy(
                    OptionName::Loss
                        .set("epsilon-insensitive")
                        .saying("for nu-SVR"),
                ),
                _ => error,
            });
        }
        spec.form()?;
        Ok(spec)
    }
}

/// Each option that applies, with the defaults filled in.
impl From<&Spec> for Options {
    fn from(spec: &Spec) -> Self {
        let loss = match spec.loss {
            Loss::Hinge => LossName::Hinge,
            Loss::SquaredHinge => LossName::SquaredHinge,
            Loss::Squared => LossName::Squared,
            Loss::EpsilonInsensitive(_) => LossName::EpsilonInsensitive,
            Loss::SquaredEpsilonInsensitive(_) => LossName::SquaredEpsilonInsensitive,
            Loss::Huber(_) => LossName::Huber,
            Loss::Quantile(_) => LossName::Quantile,
        };
        let parameter = |key: &str| {
            let (name, value) = spec.loss.parameter()?;
            (name == key && spec.nu.is_none()).then_some(value)
        };
        Self {
            kernel: Some(spec.kernel.to_string()),
            scale: Some(spec.scale),
            loss: Some(loss),
            epsilon: parameter("epsilon"),
            delta: parameter("delta"),
            quantile: parameter("quantile"),
            class_weights: Some(spec.class_weights.clone()),
            task: spec.task,
            nu: spec.nu(),
            bias: Some(spec.bias),
            penalised_bias: spec.penalised_bias,
            repair: spec.repair,
            multiclass: (spec.multiclass != Multiclass::default()).then_some(spec.multiclass),
            unweighted_rest: spec.unweighted_rest.then_some(true),
            cost: spec.kind().takes_cost().then_some(spec.cost),
            lambda: None,
        }
    }
}
