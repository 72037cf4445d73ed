//! Data as the Python package saves them for a benchmark or a pickle: one JSON object, of which nothing is guessed.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::data::{Classes, Dataset, Labels, Samples};
use crate::error::{Error, Result, refuse};

pub(super) const EXTENSION: &str = "dualgap";
const FORMAT: &str = "dualgap-data";
const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    format: String,
    version: u32,
    samples: Samples,
    labels: Option<SavedLabels>,
    weights: Option<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum SavedLabels {
    Classes {
        names: Vec<String>,
        of_row: Vec<u32>,
    },
    Numbers(Vec<f64>),
}

/// The samples, labels and weights, whose numbers read back to the same bits.
pub fn to_saved(data: &Dataset) -> Result<Vec<u8>> {
    let labels = data.labels.clone().map(|labels| match labels {
        Labels::Classes(Classes { names, of_row }) => SavedLabels::Classes { names, of_row },
        Labels::Numbers(numbers) => SavedLabels::Numbers(numbers),
    });
    let saved = Saved {
        format: FORMAT.into(),
        version: VERSION,
        samples: data.samples.clone(),
        labels,
        weights: data.weights.clone(),
    };
    serde_json::to_vec(&saved).map_err(Error::new)
}

/// Reads what [`to_saved`] gave.
pub fn from_saved(name: &str, bytes: &[u8]) -> Result<Dataset> {
    let damaged = |cause: serde_json::Error| Error::new(cause).at("the saved data are damaged");
    let header: Header = serde_json::from_slice(bytes).map_err(damaged)?;
    if header.format != FORMAT {
        refuse!("these are not data that dualgap saved");
    }
    if header.version > VERSION {
        refuse!(
            "the data have version {}, and this program reads up to {VERSION}; update dualgap",
            header.version
        );
    }
    let saved: Saved = serde_json::from_slice(bytes).map_err(damaged)?;
    let rows = saved.samples.len();
    let labels = match saved.labels {
        None => None,
        Some(SavedLabels::Numbers(numbers)) if numbers.len() == rows => {
            Some(Labels::Numbers(numbers))
        }
        Some(SavedLabels::Classes { names, of_row })
            if of_row.len() == rows
                && of_row.iter().all(|&class| (class as usize) < names.len()) =>
        {
            Some(Labels::Classes(Classes { names, of_row }))
        }
        Some(_) => refuse!("the saved data are damaged: the labels do not fit the {rows} rows"),
    };
    if rows == 0 {
        refuse!("the saved data have no rows");
    }
    let data = Dataset::new(name, saved.samples, labels);
    match saved.weights {
        Some(weights) => data.with_weights(weights),
        None => Ok(data),
    }
}

pub(super) fn read(path: &Path) -> Result<Dataset> {
    let bytes = std::fs::read(path).map_err(|cause| Error::io(path, "open", cause))?;
    from_saved(&path.to_string_lossy(), &bytes).map_err(|error| error.at(path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = r#"{"format":"dualgap-data","version":1,"samples":{"vectors":{"width":1,"values":[[0.1],[3.0]]}},"labels":{"classes":{"names":["1.1","1.10"],"of_row":[1,0]}},"weights":[0.5,2.0]}"#;

    #[test]
    fn version_1_opens_and_is_written_back_unchanged() {
        let data = from_saved("d", VERSION_1.as_bytes()).unwrap();
        assert_eq!(data.weights(), Some(&[0.5, 2.0][..]));
        assert_eq!(
            data.labelled().unwrap().classes().unwrap().name_of_row(0),
            "1.10"
        );
        assert_eq!(to_saved(&data).unwrap(), VERSION_1.as_bytes());
    }

    #[test]
    fn damage_is_named() {
        for (good, bad, cause) in [
            ("[1,0]", "[2,0]", "labels do not fit"),
            ("[1,0]", "[1]", "labels do not fit"),
            ("0.5,2.0", "0.5", "1 weights for 2 rows"),
            ("\"version\":1", "\"version\":2", "version 2"),
            ("[3.0]", "[3.0,1]", "damaged"),
        ] {
            let error = from_saved("d", VERSION_1.replace(good, bad).as_bytes()).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
