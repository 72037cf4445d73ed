//! A backend's own settings, as they come from a config or the command line.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};

/// Keys and values. `stock = true` asks any backend for its library's or its textbook's defaults.
pub type Settings = BTreeMap<String, Value>;

/// A number or a truth value where the text is one, and otherwise the text.
pub fn setting_value(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.trim().into())
}

pub(super) const STOCK: &str = "stock";

pub(super) fn is_stock(settings: &Settings) -> Result<bool> {
    match settings.get(STOCK) {
        None => Ok(false),
        Some(value) => value
            .as_bool()
            .ok_or_else(|| Error::new(format!("`{STOCK}` is true or false, not {value}"))),
    }
}

/// `defaults` with each of `settings` but `stock` laid over it. A key must be one of its fields.
pub(super) fn overlay<T: Serialize + DeserializeOwned>(
    defaults: T,
    settings: &Settings,
) -> Result<T> {
    let mut fields = serde_json::to_value(&defaults).map_err(Error::new)?;
    let mut result = defaults;
    for (key, value) in settings.iter().filter(|(key, _)| *key != STOCK) {
        let Some(field) = fields.get_mut(key) else {
            let known = fields
                .as_object()
                .into_iter()
                .flat_map(|fields| fields.keys().map(String::as_str));
            return Err(Error::unknown(
                "setting",
                key,
                &known.chain([STOCK]).collect::<Vec<_>>(),
            ));
        };
        *field = value.clone();
        result = T::deserialize(&fields)
            .map_err(|cause| Error::new(cause).at(format_args!("setting `{key}`")))?;
    }
    Ok(result)
}
