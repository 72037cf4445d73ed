//! Views into the public types, for the program. They are traits, so that only `internal` shows them.

use std::sync::Arc;

use crate::certify::Certificate;
use crate::data::{Dataset, Labels, Note, Samples, Schema, Split};
use crate::error::Result;
use crate::gram::Gram;
use crate::kernel::Kernel;
use crate::model::{Assessment, Contents, Model, Part, Sides, Transform};
use crate::problem::{Expansion, Problem};
use crate::remedy::OptionName;
use crate::solver::{Method, Outcome};
use crate::train::Posed;

/// Declares a trait with one method for each of these fields.
macro_rules! view {
    ($name:ident of $type:ty { $($field:ident: $kind:ty),* }) => {
        pub trait $name {
            $(fn $field(&self) -> &$kind;)*
        }

        impl $name for $type {
            $(fn $field(&self) -> &$kind {
                &self.$field
            })*
        }
    };
}

view!(InsidePart of Part { sides: Sides, function: Expansion });
view!(InsidePosed of Posed { samples: Samples, transform: Transform });
view!(InsideProblem of Problem { gram: Arc<dyn Gram> });

pub trait InsideDataset: Sized {
    fn new(name: &str, samples: Samples, labels: Option<Labels>) -> Self;
    fn samples(&self) -> &Samples;
    fn labels(&self) -> &Option<Labels>;
    fn labelled(&self) -> Result<&Labels>;
    fn schema(&self) -> &Schema;
    fn divide(&self, split: &Split) -> (Self, Self);
}

impl InsideDataset for Dataset {
    fn new(name: &str, samples: Samples, labels: Option<Labels>) -> Self {
        Self::new(name, samples, labels)
    }

    fn samples(&self) -> &Samples {
        &self.samples
    }

    fn labels(&self) -> &Option<Labels> {
        &self.labels
    }

    fn labelled(&self) -> Result<&Labels> {
        self.labelled()
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn divide(&self, split: &Split) -> (Self, Self) {
        self.divide(split)
    }
}

pub trait InsideModel {
    fn contents(&self) -> &Contents;
    fn assess(&self, data: &Dataset) -> Result<Assessment>;
}

impl InsideModel for Model {
    fn contents(&self) -> &Contents {
        &self.contents
    }

    fn assess(&self, data: &Dataset) -> Result<Assessment> {
        self.assess(data)
    }
}

/// What the program asks of a file's labels before it uses them.
pub trait CheckLabels {
    /// Refuses a column that is the label only by its place, and does not seem to hold classes.
    fn check_label_column(&self) -> Result<()>;
    /// Refuses test rows that cannot be scored against these classes, and warns of those that will count as errors.
    fn check_known(&self, classes: &[String]) -> Result<Option<Note>>;
}

impl CheckLabels for Dataset {
    fn check_label_column(&self) -> Result<()> {
        let keep = OptionName::NoLabel.give().saying("to take it as a feature");
        self.doubts
            .check_column()
            .map_err(|error| error.with_remedy(keep).at(&self.name))
    }

    fn check_known(&self, classes: &[String]) -> Result<Option<Note>> {
        self.check_known(classes)
    }
}

pub trait EditDataset {
    /// For a model without labels, tells these training rows and their test rows which label marks the inliers.
    fn learn_inlier_label(&mut self, test: Option<&mut Self>);
    fn set_labels(&mut self, labels: Labels);
    fn add_note(&mut self, note: Note);
    /// The same data in the form whose rows this kernel lets one take apart.
    fn splittable_for(self, kernel: &Kernel) -> Self;
}

impl EditDataset for Dataset {
    fn learn_inlier_label(&mut self, test: Option<&mut Self>) {
        self.inlier_label = self.usual_label();
        if let Some(test) = test {
            test.inlier_label.clone_from(&self.inlier_label);
        }
    }

    fn set_labels(&mut self, labels: Labels) {
        self.labels = Some(labels);
        self.doubts = Default::default();
    }

    fn add_note(&mut self, note: Note) {
        self.notes.push(note);
    }

    fn splittable_for(mut self, kernel: &Kernel) -> Self {
        self.samples = kernel.splittable(&self.samples);
        self
    }
}

pub trait EditModel {
    /// Gives each part these columns and weights as its function. The certificates stay, so they must be the part's own.
    fn set_weights(&mut self, weights: impl Iterator<Item = (Vec<usize>, Vec<f64>)>);
}

impl EditModel for Model {
    fn set_weights(&mut self, weights: impl Iterator<Item = (Vec<usize>, Vec<f64>)>) {
        for (part, (columns, weights)) in self.contents.parts.iter_mut().zip(weights) {
            part.function = Expansion::Features { columns, weights };
        }
    }
}

/// What only the harness knows of a solve.
pub trait EditOutcome {
    fn set_solver(&mut self, name: &str, method: Method);
    fn set_seconds(&mut self, seconds: f64);
    /// Marks the dual point as the referee's. `own` is what the answer proved by itself.
    fn credit_own(&mut self, own: &Certificate);
    /// Marks the function as a multiple of the one that was given, by a stored feasibility factor.
    fn credit_scaling(&mut self, factor: Option<f64>);
}

impl EditOutcome for Outcome {
    fn set_solver(&mut self, name: &str, method: Method) {
        self.solver = name.to_owned();
        self.method = method;
    }

    fn set_seconds(&mut self, seconds: f64) {
        self.solve_seconds = seconds;
    }

    fn credit_own(&mut self, own: &Certificate) {
        self.certificate = self.certificate.clone().in_aid_of(own);
    }

    fn credit_scaling(&mut self, factor: Option<f64>) {
        self.certificate = self.certificate.clone().after_scaling(factor);
    }
}
