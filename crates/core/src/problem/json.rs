//! The `solution` object: an answer as it is printed, stored and read.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Candidate, DecisionRule, Function, Problem};
use crate::error::{Error, Result, refuse};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Solution {
    bias: Option<f64>,
    alpha: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coefficients: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weights: Option<Vec<f64>>,
    /// The column of each weight, from 0, where the data is too wide to give a weight for every one.
    #[serde(skip_serializing_if = "Option::is_none")]
    weight_columns: Option<Vec<u32>>,
    /// These two are never read: the certificate finds the best one for the function.
    #[serde(skip_serializing_if = "Option::is_none")]
    rho: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    epsilon: Option<f64>,
}

fn weight_columns(problem: &Problem) -> Option<&[u32]> {
    problem
        .gram()
        .features()
        .and_then(|features| features.columns)
}

pub fn solution_json(
    problem: &Problem,
    beta: &[f64],
    function: &Function,
    bias: f64,
    rule: DecisionRule,
) -> Value {
    let mut solution = Solution {
        bias: Some(bias),
        alpha: Some(problem.flip_by_label(beta)),
        ..Solution::default()
    };
    (solution.rho, solution.epsilon) = (rule.rho(), rule.epsilon());
    match function {
        Function::Coefficients(coefficients) => solution.coefficients = Some(coefficients.clone()),
        Function::Weights(weights) => {
            solution.weights = Some(weights.clone());
            solution.weight_columns = weight_columns(problem).map(<[u32]>::to_vec);
        }
    }
    serde_json::json!(solution)
}

impl Candidate {
    /// Reads a `solution` object, or an object that holds one. Lengths are left for the certificate to judge.
    pub fn from_json(problem: &Problem, json: &Value) -> Result<Self> {
        let Some(fields) = json.get("solution").unwrap_or(json).as_object() else {
            refuse!("expected an object with `alpha`, `coefficients` or `weights`");
        };
        // One field at a time, so that an error can name it.
        fn field<T: for<'a> Deserialize<'a>>(
            fields: &serde_json::Map<String, Value>,
            name: &str,
        ) -> Result<Option<T>> {
            let value = fields.get(name).unwrap_or(&Value::Null);
            Option::deserialize(value)
                .map_err(|cause| Error::new(cause).at(format_args!("`{name}`")))
        }
        let beta = field::<Vec<f64>>(fields, "alpha")?.map(|alpha| problem.flip_by_label(&alpha));
        let function = match (field(fields, "weights")?, field(fields, "coefficients")?) {
            (Some(_), Some(_)) => {
                refuse!("both `weights` and `coefficients` are given; give the one to be judged")
            }
            (Some(weights), None) => Some(Function::Weights(weights)),
            (None, coefficients) => coefficients.map(Function::Coefficients),
        };
        if beta.is_none() && function.is_none() {
            refuse!("the solution has none of `alpha`, `coefficients` and `weights`");
        }
        if field::<Vec<u32>>(fields, "weight_columns")?
            .is_some_and(|given| Some(&*given) != weight_columns(problem))
        {
            refuse!("`weight_columns` are not the columns that this data uses");
        }
        Ok(Self {
            beta,
            function,
            bias: field(fields, "bias")?,
        })
    }
}
