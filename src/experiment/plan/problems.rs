//! The axes under `[problem]`.

use dualgap_core::error::{Result, refuse};
use dualgap_core::problem::{Loss, check_nu};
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
pub(super) struct ProblemPoint {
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
        let (path, grid) = self
            .layers
            .iter()
            .find(|(_, grid)| !values(grid).is_empty())
            .unwrap_or(&self.layers[1]);
        (values(grid), format!("{path}.{key}"))
    }

    pub fn points(&self) -> Result<Points<ProblemPoint>> {
        let defaults = [("kernel", "linear"), ("scale", "none"), ("loss", "hinge")];
        let start = defaults
            .into_iter()
            .fold(Place::default(), |place, (axis, level)| {
                place.with(axis, Level(level.into()))
            });
        let mut points = vec![(start, ProblemPoint::default())];
        // Crosses the points with a key's values. The block sets one of them, and gives its level.
        macro_rules! axis {
            ($key:literal, $field:ident, |$point:ident, $value:pat_param| $apply:block) => {
                let (values, path) = self.given($key, |grid| &grid.$field.0);
                check_size(&[points.len(), values.len()])
                    .map_err(|cause| self.source.error(&path, cause))?;
                points = cross(points, $key, values, |$point, index, $value| {
                    let mut apply = || -> Result<Option<Level>> { Ok($apply.into()) };
                    apply().map_err(|cause| {
                        self.source
                            .error(&format!("{path}.{index}"), cause.at($key))
                    })
                })?;
            };
        }
        let unless_none = |text: &String| (text != "none").then(|| text.clone());
        let has_tube =
            |point: &ProblemPoint| matches!(point.spec.loss, Loss::EpsilonInsensitive(_));
        axis!("kernel", kernel, |point, text| {
            point.spec.kernel = text.parse()?;
            Level(text.clone())
        });
        axis!("scale", scale, |point, text| {
            point.spec.scale = field("scale", json!(text))?.scale;
            Level(text.clone())
        });
        axis!("loss", loss, |point, text| {
            let loss = if text == EPSILON_INSENSITIVE {
                json!({text: DEFAULT_EPSILON})
            } else {
                json!(text)
            };
            point.spec.loss = field("loss", loss)?.loss;
            Level(text.clone())
        });
        if let ([_, ..], path) = self.given("epsilon", |grid| &grid.epsilon.0)
            && !points.iter().any(|(_, point)| has_tube(point))
        {
            return Err(self.source.error(
                &path,
                format_args!("epsilon is for loss = \"{EPSILON_INSENSITIVE}\" only"),
            ));
        }
        axis!("epsilon", epsilon, |point, &epsilon| {
            if !(epsilon.is_finite() && epsilon >= 0.0) {
                refuse!("expected a finite number, 0 or above, but found {epsilon}");
            }
            has_tube(point).then(|| {
                point.spec.loss = Loss::EpsilonInsensitive(epsilon);
                Level::of_number(epsilon)
            })
        });
        axis!("weights", weights, |point, column| {
            point.weights = unless_none(column);
            Level(column.clone())
        });
        axis!("class_weights", class_weights, |point, weights| {
            point.spec.class_weights = field("class_weights", weights.clone())?.class_weights;
            level_of(weights)
        });
        axis!("task", task, |point, text| {
            point.spec.task = field("task", json!(text))?.task;
            Level(text.clone())
        });
        axis!("nu", nu, |point, &nu| {
            check_nu(nu)?;
            if !self.given("epsilon", |grid| &grid.epsilon.0).0.is_empty() && has_tube(point) {
                refuse!("give epsilon or nu, not both: nu-SVR finds its own epsilon");
            }
            point.spec.nu = Some(nu);
            Level::of_number(nu)
        });
        axis!("bias", bias, |point, &bias| {
            point.spec.bias = bias;
            Level(bias.to_string())
        });
        axis!("penalised_bias", penalised_bias, |point, &feature| {
            point.spec.penalised_bias = Some(feature);
            point.spec.check_bias()?;
            Level::of_number(feature)
        });
        axis!("repair", repair, |point, text| {
            point.spec.repair = field("repair", json!(unless_none(text)))?.repair;
            Level(text.clone())
        });
        axis!("multiclass", multiclass, |point, text| {
            point.spec.multiclass = field("multiclass", json!(text))?.multiclass;
            Level(text.clone())
        });
        axis!("n", n, |point, n| {
            if !(2.0..=1e12).contains(&n.round()) {
                refuse!("expected a number of rows, 2 or more, but found {n}");
            }
            point.n = Some(n.round() as usize);
            Level::of_number(n.round())
        });
        let given = |numbers: &Numbers| !numbers.0.is_empty();
        let has_cost = |point: &ProblemPoint| point.spec.kind().takes_cost();
        match self
            .layers
            .iter()
            .find(|(_, grid)| given(&grid.cost) || given(&grid.lambda))
        {
            None => (points.iter_mut().filter(|(_, point)| has_cost(point)))
                .for_each(|(place, _)| *place = place.clone().with("C", Level::of_number(1.0))),
            // A data set's own C may be meant for another [[problem]] table.
            Some((path, grid))
                if *path == self.layers[1].0
                    && !points.iter().any(|(_, point)| has_cost(point)) =>
            {
                let (key, kind) = (
                    if given(&grid.cost) { "C" } else { "lambda" },
                    points[0].1.spec.kind(),
                );
                return Err(self.source.error(
                    &format!("{path}.{key}"),
                    format_args!("{kind} has no {key}; nu takes its place"),
                ));
            }
            Some((path, grid)) if given(&grid.cost) && given(&grid.lambda) => {
                return Err(self.source.error(
                    &format!("{path}.lambda"),
                    "give C or lambda, not both: lambda is 1 / C",
                ));
            }
            Some((_, grid)) if given(&grid.cost) => {
                axis!("C", cost, |point, &cost| {
                    if cost <= 0.0 {
                        refuse!("it must be above 0, but is {cost}");
                    }
                    has_cost(point).then(|| {
                        point.spec.cost = cost;
                        Level::of_number(cost)
                    })
                });
            }
            Some(_) => {
                axis!("lambda", lambda, |point, &lambda| {
                    if !(lambda >= 0.0 && lambda.is_finite()) {
                        refuse!("it must be a finite number, 0 or above, but is {lambda}");
                    }
                    has_cost(point).then(|| {
                        point.spec.cost = 1.0 / lambda.abs();
                        Level::of_number(lambda)
                    })
                });
            }
        }
        let (nus, path) = self.given("nu", |grid| &grid.nu.0);
        let path = if nus.is_empty() {
            self.given("task", |grid| &grid.task.0).1
        } else {
            path
        };
        points
            .iter()
            .try_for_each(|(_, point)| point.spec.check_nu())
            .map_err(|cause| self.source.error(&path, cause))?;
        Ok(points)
    }
}

/// A spec with this one field read, so that a config spells it as a model file does.
fn field(key: &str, value: Value) -> Result<Spec> {
    Spec::deserialize(Map::from_iter([(key.to_owned(), value)]))
        .map_err(|cause| reworded(&cause.to_string()))
}

/// Each `[problem]` table, or the defaults if there is none.
pub(super) fn tables(grids: &Many<ProblemGrid>) -> Vec<ProblemGrid> {
    if grids.0.is_empty() {
        vec![ProblemGrid::default()]
    } else {
        grids.0.clone()
    }
}
