//! The axes under `[problem]`.

use dualgap_core::error::{Result, refuse};
use dualgap_core::problem::Loss;
use dualgap_core::train::Spec;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::axis::{Points, check_size, cross, level_of};
use crate::experiment::config::{Many, Numbers, ProblemGrid, Source, reworded};
use crate::record::{Level, Place};

const EPSILON_INSENSITIVE: &str = "epsilon-insensitive";
const DEFAULT_EPSILON: f64 = 0.1;

/// What a point of `[problem]` says.
#[derive(Clone, Default)]
pub(super) struct Posing {
    pub spec: Spec,
    pub n: Option<usize>,
    pub weights: Option<String>,
}

/// A `[problem]` table under a data set's own, each with its path in the config.
pub(super) struct Layers<'a> {
    pub source: &'a Source,
    pub layers: [(String, &'a ProblemGrid); 2],
}

impl Layers<'_> {
    /// The upper layer that sets a key, with its values and their path.
    fn given<V>(&self, key: &str, values: impl Fn(&ProblemGrid) -> &[V]) -> (&[V], String) {
        let (path, grid) = self.layers.iter().find(|(_, grid)| !values(grid).is_empty()).unwrap_or(&self.layers[1]);
        (values(grid), format!("{path}.{key}"))
    }

    fn axis<V>(
        &self,
        points: Points<Posing>,
        key: &str,
        values: impl Fn(&ProblemGrid) -> &[V],
        apply: impl Fn(&mut Posing, &V) -> Result<Option<Level>>,
    ) -> Result<Points<Posing>> {
        let (values, path) = self.given(key, values);
        check_size(&[points.len(), values.len()]).map_err(|cause| self.source.error(&path, cause))?;
        cross(points, key, values, |posing, index, value| {
            apply(posing, value).map_err(|cause| self.source.error(&format!("{path}.{index}"), cause.at(key)))
        })
    }

    pub fn points(&self) -> Result<Points<Posing>> {
        let defaults = [("kernel", "linear"), ("scale", "none"), ("loss", "hinge")];
        let start =
            defaults.into_iter().fold(Place::default(), |place, (axis, level)| place.with(axis, Level(level.into())));
        let mut points = vec![(start, Posing::default())];
        points = self.axis(
            points,
            "kernel",
            |grid| &grid.kernel.0,
            |posing, text| {
                posing.spec.kernel = text.parse()?;
                Ok(Some(Level(text.clone())))
            },
        )?;
        points = self.axis(
            points,
            "scale",
            |grid| &grid.scale.0,
            |posing, text| {
                posing.spec.scale = field("scale", json!(text))?.scale;
                Ok(Some(Level(text.clone())))
            },
        )?;
        points = self.axis(
            points,
            "loss",
            |grid| &grid.loss.0,
            |posing, text| {
                let loss = if text == EPSILON_INSENSITIVE {
                    json!({EPSILON_INSENSITIVE: DEFAULT_EPSILON})
                } else {
                    json!(text)
                };
                posing.spec.loss = field("loss", loss)?.loss;
                Ok(Some(Level(text.clone())))
            },
        )?;
        points = self.epsilons(points)?;
        points = self.other_axes(points)?;
        points = self.axis(
            points,
            "n",
            |grid| &grid.n.0,
            |posing, &n| {
                if !(2.0..=1e12).contains(&n.round()) {
                    refuse!("expected a number of rows, 2 or more, but found {n}");
                }
                posing.n = Some(n.round() as usize);
                Ok(Some(Level::of_number(n.round())))
            },
        )?;
        self.costs(points)
    }

    fn epsilons(&self, points: Points<Posing>) -> Result<Points<Posing>> {
        let has_tube = |posing: &Posing| matches!(posing.spec.loss, Loss::EpsilonInsensitive(_));
        if let ([_, ..], path) = self.given("epsilon", |grid| &grid.epsilon.0)
            && !points.iter().any(|(_, posing)| has_tube(posing))
        {
            return Err(self.source.error(&path, format_args!("epsilon is for loss = \"{EPSILON_INSENSITIVE}\" only")));
        }
        self.axis(
            points,
            "epsilon",
            |grid| &grid.epsilon.0,
            |posing, &epsilon| {
                if !(epsilon.is_finite() && epsilon >= 0.0) {
                    refuse!("expected a finite number, 0 or above, but found {epsilon}");
                }
                Ok(has_tube(posing).then(|| {
                    posing.spec.loss = Loss::EpsilonInsensitive(epsilon);
                    Level::of_number(epsilon)
                }))
            },
        )
    }

    fn other_axes(&self, mut points: Points<Posing>) -> Result<Points<Posing>> {
        let unless_none = |text: &String| (text != "none").then(|| text.clone());
        points = self.axis(
            points,
            "weights",
            |grid| &grid.weights.0,
            |posing, column| {
                posing.weights = unless_none(column);
                Ok(Some(Level(column.clone())))
            },
        )?;
        points = self.axis(
            points,
            "class_weights",
            |grid| &grid.class_weights.0,
            |posing, weights| {
                let written = if weights == "none" { json!("equal") } else { weights.clone() };
                posing.spec.class_weights = field("class_weights", written)?.class_weights;
                Ok(Some(level_of(weights)))
            },
        )?;
        points = self.axis(
            points,
            "task",
            |grid| &grid.task.0,
            |posing, text| {
                posing.spec.task = field("task", json!(text))?.task;
                Ok(Some(Level(text.clone())))
            },
        )?;
        points = self.axis(
            points,
            "bias",
            |grid| &grid.bias.0,
            |posing, &bias| {
                posing.spec.bias = bias;
                Ok(Some(Level(bias.to_string())))
            },
        )?;
        points = self.axis(
            points,
            "repair",
            |grid| &grid.repair.0,
            |posing, text| {
                posing.spec.repair = field("repair", json!(unless_none(text)))?.repair;
                Ok(Some(Level(text.clone())))
            },
        )?;
        self.axis(
            points,
            "multiclass",
            |grid| &grid.multiclass.0,
            |posing, text| {
                posing.spec.multiclass = field("multiclass", json!(text))?.multiclass;
                Ok(Some(Level(text.clone())))
            },
        )
    }

    fn costs(&self, points: Points<Posing>) -> Result<Points<Posing>> {
        let given = |numbers: &Numbers| !numbers.0.is_empty();
        match self.layers.iter().find(|(_, grid)| given(&grid.cost) || given(&grid.lambda)) {
            None => {
                Ok(points.into_iter().map(|(place, posing)| (place.with("C", Level::of_number(1.0)), posing)).collect())
            }
            Some((path, grid)) if given(&grid.cost) && given(&grid.lambda) => {
                Err(self.source.error(&format!("{path}.lambda"), "give C or lambda, not both: lambda is 1 / C"))
            }
            Some((_, grid)) if given(&grid.cost) => self.axis(
                points,
                "C",
                |grid| &grid.cost.0,
                |posing, &cost| {
                    if cost <= 0.0 {
                        refuse!("it must be above 0, but is {cost}");
                    }
                    posing.spec.cost = cost;
                    Ok(Some(Level::of_number(cost)))
                },
            ),
            Some(_) => self.axis(
                points,
                "lambda",
                |grid| &grid.lambda.0,
                |posing, &lambda| {
                    if !(lambda >= 0.0 && lambda.is_finite()) {
                        refuse!("it must be a finite number, 0 or above, but is {lambda}");
                    }
                    posing.spec.cost = 1.0 / lambda.abs();
                    Ok(Some(Level::of_number(lambda)))
                },
            ),
        }
    }
}

/// A spec with this one field read, so that a config spells it as a model file does.
fn field(key: &str, value: Value) -> Result<Spec> {
    Spec::deserialize(Map::from_iter([(key.to_owned(), value)])).map_err(|cause| reworded(&cause.to_string()))
}

/// Each `[problem]` table, or the defaults if there is none.
pub(super) fn tables(grids: &Many<ProblemGrid>) -> Vec<ProblemGrid> {
    if grids.0.is_empty() { vec![ProblemGrid::default()] } else { grids.0.clone() }
}
