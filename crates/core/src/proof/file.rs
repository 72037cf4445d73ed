//! The file: what its problems share, and their claims.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::limits::Extent;
use crate::atomic_file;
use crate::data::Samples;
use crate::error::{Error, Result};
use crate::gram::{Definiteness, Gram};
use crate::kernel::{Definition, FittedKernel, Rows};

const VERSION: u32 = 3;

/// All that a stranger needs to check a certificate's bounds, with `dualgap verify` or the crate `dualgap-check`.
#[derive(Debug, Clone)]
pub struct Proof {
    setting: Setting,
    claims: Value,
}

/// What the problems of one file share.
#[derive(Debug, Clone, Serialize)]
pub struct Setting {
    expression: String,
    /// How the rows came from the user's data.
    origin: Option<Value>,
    kernel: Definition,
    shift: f64,
    samples: Option<Rows>,
    #[serde(skip)]
    len: usize,
}

#[derive(Serialize)]
struct Written<'a> {
    format: &'a str,
    version: u32,
    program: &'a str,
    #[serde(flatten)]
    claims: &'a Value,
    #[serde(flatten)]
    setting: &'a Setting,
}

impl Setting {
    /// It is an error if the file could pass a limit of the checker, which is so known before any solve.
    pub(crate) fn of(
        kernel: &FittedKernel,
        samples: &Samples,
        gram: &dyn Gram,
        origin: Option<Value>,
        extent: &Extent,
    ) -> Result<Self> {
        let (definition, rows) = kernel.definition(samples, gram)?;
        let setting = Self {
            expression: kernel.kernel().to_string(),
            origin,
            kernel: definition,
            shift: match gram.definiteness() {
                Definiteness::Checked { shift, .. } => shift,
                _ => 0.0,
            },
            samples: rows,
            len: samples.len(),
        };
        extent.check(&setting, &setting.kernel, setting.samples.as_ref(), gram)?;
        Ok(setting)
    }

    /// Of one problem on all of the rows.
    pub fn proof(self, claims: Value) -> Proof {
        Proof {
            setting: self,
            claims,
        }
    }

    /// Of claims that each have a `name` and `rows`. A lone one on all of the rows stands at the file's top.
    pub fn proof_of_parts(self, mut claims: Vec<Value>) -> Proof {
        match &mut claims[..] {
            [Value::Object(only)] if only["rows"].as_array().map(Vec::len) == Some(self.len) => {
                only.retain(|key, _| key != "name" && key != "rows");
                self.proof(claims.remove(0))
            }
            _ => {
                // The macro would copy them.
                let mut all = json!({});
                all["parts"] = Value::Array(claims);
                self.proof(all)
            }
        }
    }
}

impl Proof {
    /// Writes the file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        atomic_file::write(path.as_ref(), self.to_bytes()?)
    }

    /// What [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let written = Written {
            format: "dualgap-proof",
            version: VERSION,
            program: concat!("dualgap ", env!("CARGO_PKG_VERSION")),
            claims: &self.claims,
            setting: &self.setting,
        };
        Ok((serde_json::to_string(&written).map_err(Error::new)? + "\n").into_bytes())
    }
}
