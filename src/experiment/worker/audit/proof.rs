//! Whether a stored proof file is about its job's problem and answer. Whether it holds is for the checker to say.

use std::fs;
use std::path::Path;

use dualgap_core::Proof;
use dualgap_core::internal::error::{Error, Result};
use serde_json::Value;

use super::answer::compare_solutions;
use super::slack::Slack;
use crate::experiment::differences::Differences;

/// Scaled rows and kernel values agree to this share between processors.
const ROUNDING_OF_DATA: f64 = 1e-10;

pub(super) fn compare(
    found: &mut Differences,
    path: &Path,
    fresh: &Proof,
    slack: &Slack,
) -> Result<()> {
    let bytes = fs::read(path).map_err(|cause| Error::io(path, "read", cause))?;
    let Ok(stored @ Value::Object(_)) = serde_json::from_slice(&bytes) else {
        found.add("a proof file that is damaged".into());
        return Ok(());
    };
    let fresh: Value = serde_json::from_slice(&fresh.to_bytes()?).map_err(Error::new)?;
    let is_older = stored["version"].as_u64() < fresh["version"].as_u64();
    for (key, expected) in fresh.as_object().into_iter().flatten() {
        let name = format!("proof.{key}");
        let value = &stored[key];
        match key.as_str() {
            "program" | "version" => {}
            "origin" | "feasibility_factor" | "lower" | "upper" if is_older => {}
            "lower" | "upper" => {
                let of_size = slack.share * expected.as_f64().map_or(0.0, f64::abs);
                found.near(
                    &name,
                    value.as_f64(),
                    expected.as_f64(),
                    slack.objective.max(of_size),
                );
            }
            "shift" => found.near(&name, value.as_f64(), expected.as_f64(), ROUNDING_OF_DATA),
            "solution" if expected.is_object() => {
                compare_solutions(found, &name, value, expected, slack)
            }
            _ => found.alike(&name, value, expected, ROUNDING_OF_DATA),
        }
    }
    Ok(())
}
