//! Views into the public types, for the program. They are traits, so that only `internal` shows them.

use std::sync::Arc;

use crate::certify::Certificate;
use crate::data::{Dataset, Labels, Note, Samples, Schema};
use crate::gram::Gram;
use crate::kernel::Kernel;
use crate::model::{Contents, Model, Part, Sides, Transform};
use crate::problem::Problem;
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

view!(InsideDataset of Dataset { samples: Samples, labels: Option<Labels>, schema: Schema });
view!(InsideModel of Model { contents: Contents });
view!(InsidePart of Part { sides: Sides });
view!(InsidePosed of Posed { samples: Samples, transform: Transform });
view!(InsideProblem of Problem { gram: Arc<dyn Gram> });

pub trait EditDataset {
    fn set_labels(&mut self, labels: Labels);
    fn add_note(&mut self, note: Note);
    /// The same data in the form whose rows this kernel lets one take apart.
    fn splittable_for(self, kernel: &Kernel) -> Self;
}

impl EditDataset for Dataset {
    fn set_labels(&mut self, labels: Labels) {
        self.labels = Some(labels);
    }

    fn add_note(&mut self, note: Note) {
        self.notes.push(note);
    }

    fn splittable_for(mut self, kernel: &Kernel) -> Self {
        self.samples = kernel.splittable(&self.samples);
        self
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
