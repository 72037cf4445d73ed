//! A `[problem]` table. Its keys and their schema come from the core's options.

use std::borrow::Cow;
use std::sync::LazyLock;

use dualgap_core::internal::train::Options;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Numbers;

/// The plan reads its values, since what a key means depends on the others.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct ProblemGrid(pub toml::Table);

pub(crate) struct GridKey {
    pub name: String,
    pub is_number: bool,
    /// Of one value.
    schema: Value,
}

static KEYS: LazyLock<Vec<GridKey>> = LazyLock::new(|| {
    let mut settings = SchemaSettings::draft07();
    settings.inline_subschemas = true;
    let schema = settings
        .into_generator()
        .into_root_schema_for::<Options>()
        .to_value();
    let key = |name: &str, schema: Value| GridKey {
        name: name.into(),
        is_number: schema["type"][0] == "number",
        schema,
    };
    let mut keys = Vec::new();
    for name in json!(Options::default())
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
    {
        let mut own = schema["properties"][name].clone();
        match name.as_str() {
            "class_weights" => {
                let description = "A column of sample weights, or \"none\"";
                keys.push(key(
                    "weights",
                    json!({"type": "string", "description": description}),
                ));
            }
            "C" => {
                let description = "The number of training rows: a stratified subsample, or what a generator makes";
                keys.push(key(
                    "n",
                    json!({"type": ["number"], "description": description}),
                ));
            }
            "repair" => {
                own = json!({"description": own["description"], "anyOf": [own, {"const": "none"}]})
            }
            _ => {}
        }
        keys.push(key(name, own));
    }
    keys
});

impl ProblemGrid {
    /// In the order of the grid's axes.
    pub fn keys() -> &'static [GridKey] {
        &KEYS
    }
}

impl JsonSchema for ProblemGrid {
    fn schema_name() -> Cow<'static, str> {
        "ProblemGrid".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut properties = Map::new();
        for GridKey {
            name,
            is_number,
            schema,
        } in Self::keys()
        {
            let values = if *is_number {
                json!([generator.subschema_for::<Numbers>()])
            } else {
                json!([schema, {"type": "array", "items": schema, "minItems": 1}])
            };
            properties.insert(
                name.clone(),
                json!({"description": schema["description"], "anyOf": values}),
            );
        }
        json_schema!({
            "description": "Any value may be a list, which makes it an axis of the grid.",
            "type": "object",
            "properties": properties,
            "additionalProperties": false,
        })
    }
}
