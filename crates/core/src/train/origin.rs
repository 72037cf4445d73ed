//! How a proof's rows and labels came from the user's data.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::options::Options;
use super::spec::Spec;
use crate::data::{Dataset, Provenance, Schema};
use crate::model::Transform;

/// A proof file's `origin`. The checker ignores it, and a tie believes none of it: it is a recipe, whose result is compared.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Origin {
    pub options: Options,
    pub reading: Provenance,
    pub columns: Schema,
    pub transform: Transform,
    /// Where a saved model's support vectors are among the rows, if that is not where they were in its training.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub support_rows: Option<Vec<usize>>,
}

/// What a posed problem keeps for its proof's origin.
#[derive(Clone)]
pub(super) struct Source {
    spec: Spec,
    reading: Provenance,
    pub columns: Schema,
    pub support_rows: Option<Vec<usize>>,
}

impl Source {
    pub(super) fn of(spec: &Spec, data: &Dataset) -> Self {
        Self {
            spec: spec.clone(),
            reading: data.provenance.clone(),
            columns: data.schema.clone(),
            support_rows: None,
        }
    }

    /// There is none for a kernel that is a Rust function, which no file can hold.
    pub(super) fn origin(&self, transform: &Transform) -> Option<Value> {
        let origin = Origin {
            options: Options::from(&self.spec),
            reading: self.reading.clone(),
            columns: self.columns.clone(),
            transform: transform.clone(),
            support_rows: self.support_rows.clone(),
        };
        let mut origin = serde_json::to_value(origin).ok()?;
        // As in a config, an option that does not apply is left out.
        origin["options"]
            .as_object_mut()?
            .retain(|_, value| !value.is_null());
        Some(origin)
    }
}
