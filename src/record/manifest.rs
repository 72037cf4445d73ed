//! Which records make up an experiment, and what to call them.
//!
//! Names stand here and not in the records, so that renaming a solver or a data set runs nothing again.

use std::collections::{BTreeSet, HashMap};

use dualgap_core::internal::error::{Result, refuse};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Key, Place};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub schema: u32,
    /// The program that planned the jobs, and its solver libraries.
    pub versions: String,
    pub name: String,
    pub question: String,
    pub task: String,
    /// The config's text; after a merge, each one's.
    pub configs: Vec<String>,
    pub solvers: Vec<String>,
    pub presentation: Presentation,
    pub cases: Vec<Case>,
}

/// One point of the grid, with its jobs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Case {
    pub place: Place,
    pub asked_gap: f64,
    pub time_limit: f64,
    /// Whether the report shows this case's own figures.
    pub detailed: bool,
    pub slots: Vec<Slot>,
    pub review: Option<Key>,
}

/// One solver on one case: a job for each repeat.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Slot {
    pub solver: String,
    pub repeats: Vec<Key>,
}

/// What the config asks of the report.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Presentation {
    /// Of the shifted geometric mean, in seconds.
    pub shift: f64,
    pub credit: String,
    /// Pairs of solvers to set against each other.
    pub versus: Vec<[String; 2]>,
    pub plots: Vec<MetricPlot>,
    pub published: Vec<Published>,
}

/// A figure of one metric against one axis of the grid.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MetricPlot {
    /// An axis of the grid, such as "C", or a metric.
    pub x: String,
    /// A metric, such as "test_error".
    pub y: String,
    /// An axis with a figure for each of its values. Other axes make the lines, and seeds the error bars.
    pub per: Option<String>,
    /// Whether x is logarithmic. By default it is where its values span more than a factor of 30.
    pub log_x: Option<bool>,
    /// Whether y is logarithmic, with the same default.
    pub log_y: Option<bool>,
    /// The figure's title.
    pub title: Option<String>,
}

/// A printed value, to stand beside ours.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Published {
    pub metric: String,
    pub value: f64,
    pub tolerance: Option<f64>,
    pub source: String,
    /// Ours is the mean over the jobs at these levels. `solver` counts as an axis.
    pub at: Place,
}

impl Manifest {
    /// Every job's key, in the grid's order. Two names for one solver give a key twice.
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.cases
            .iter()
            .flat_map(|case| &case.slots)
            .flat_map(|slot| &slot.repeats)
    }

    /// Every axis, in the order of first use.
    pub fn axes(&self) -> Vec<&str> {
        let mut axes = Vec::new();
        for (axis, _) in self.cases.iter().flat_map(|case| case.place.levels()) {
            if !axes.contains(&axis) {
                axes.push(axis);
            }
        }
        axes
    }

    /// The axes on which the cases differ.
    pub fn varying_axes(&self) -> Vec<&str> {
        let varies = |axis: &&str| {
            self.cases
                .windows(2)
                .any(|two| two[0].place.level(axis) != two[1].place.level(axis))
        };
        self.axes().into_iter().filter(varies).collect()
    }

    pub fn absorb_all_but_cases(&mut self, other: &Self) {
        self.schema = self.schema.max(other.schema);
        extend_distinct(&mut self.configs, &other.configs);
        extend_distinct(&mut self.solvers, &other.solvers);
        extend_distinct(&mut self.presentation.plots, &other.presentation.plots);
        extend_distinct(
            &mut self.presentation.published,
            &other.presentation.published,
        );
    }

    /// Adds the cases and solvers that only `other` has.
    pub fn absorb(&mut self, other: Self) -> Result<()> {
        if self.task != other.task {
            refuse!(
                "its task is `{}`, which does not merge with `{}`",
                other.task,
                self.task
            );
        }
        self.absorb_all_but_cases(&other);
        let known: HashMap<Place, usize> = self
            .cases
            .iter()
            .map(|case| case.place.clone())
            .zip(0..)
            .collect();
        for case in other.cases {
            match known.get(&case.place) {
                Some(&index) => self.cases[index].absorb(case)?,
                None => self.cases.push(case),
            }
        }
        Ok(())
    }
}

impl Case {
    /// The jobs whose answers the review compares: each solver's first, whatever the order of the solvers.
    pub fn reviewed(&self) -> BTreeSet<&Key> {
        self.slots
            .iter()
            .filter_map(|slot| slot.repeats.first())
            .collect()
    }

    fn absorb(&mut self, other: Self) -> Result<()> {
        for slot in other.slots {
            match self
                .slots
                .iter_mut()
                .find(|ours| ours.solver == slot.solver)
            {
                Some(ours) if ours.repeats.first() == slot.repeats.first() => {
                    extend_distinct(&mut ours.repeats, &slot.repeats)
                }
                Some(_) => refuse!(
                    "`{}` on {} is another job there: the data, settings, limits or version differ; \
                     `report --against` compares such folders",
                    slot.solver,
                    self.place.describe()
                ),
                None => self.slots.push(slot),
            }
        }
        self.review = self.review.take().or(other.review);
        Ok(())
    }
}

fn extend_distinct<T: PartialEq + Clone>(list: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
