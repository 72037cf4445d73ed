//! The model file: one JSON object, whose numbers read back to the same bits.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Contents, Model, Multiclass};
use crate::atomic_file;
use crate::certify::Verdict;
use crate::error::{Error, Result, refuse};
use crate::remedy::OptionName;

const FORMAT: &str = "dualgap-model";
const VERSION: u32 = 3;

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize)]
struct Written<'a> {
    format: &'a str,
    version: u32,
    program: &'a str,
    /// For a reader's eye. Loading works it out from the parts.
    verdict: Verdict,
    #[serde(flatten)]
    contents: &'a Contents,
}

impl Model {
    /// Writes the model to a file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let written = self.written()?;
        atomic_file::write_with(path.as_ref(), |file| {
            let mut file = BufWriter::with_capacity(1 << 18, file);
            let ours = |cause: serde_json::Error| {
                if cause.is_io() {
                    cause.into()
                } else {
                    io::Error::other(Error::new(cause))
                }
            };
            serde_json::to_writer(&mut file, &written).map_err(ours)?;
            writeln!(file).and_then(|()| file.flush())
        })
    }

    /// What [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok((serde_json::to_string(&self.written()?).map_err(Error::new)? + "\n").into_bytes())
    }

    fn written(&self) -> Result<Written<'_>> {
        self.check_usable()?;
        Ok(Written {
            format: FORMAT,
            version: VERSION,
            program: concat!("dualgap ", env!("CARGO_PKG_VERSION")),
            verdict: self.verdict(),
            contents: &self.contents,
        })
    }

    /// Reads what [`save`](Self::save) wrote, in this version or an earlier one.
    #[cfg(feature = "files")]
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = std::fs::File::open(path).and_then(crate::read::read_text);
        let text = text.map_err(|cause| Error::io(path, "read", cause))?;
        Self::from_bytes(text.as_bytes()).map_err(|error| error.at(path.display()))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave, in this version or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = |cause: serde_json::Error| Error::new(cause).at("the model is damaged");
        let is_ours =
            || memchr::memmem::find(&bytes[..bytes.len().min(200)], FORMAT.as_bytes()).is_some();
        let (header, contents) = rayon::join(
            || serde_json::from_slice(bytes),
            || serde_json::from_slice(bytes),
        );
        match header {
            Ok(Header { format, version }) if format == FORMAT && version > VERSION => {
                refuse!(
                    "the model has version {version}, and this program reads up to {VERSION}; update dualgap"
                )
            }
            Ok(Header { format, .. }) if format == FORMAT => {}
            Err(cause) if is_ours() => return Err(damaged(cause)),
            _ if bytes.starts_with(b"svm_type") => {
                refuse!([OptionName::LibsvmModel.give()] "this is a LIBSVM model, which can be certified but not applied")
            }
            _ => refuse!("this is not a model that `dualgap train` saved"),
        }
        let contents: Contents = contents.map_err(damaged)?;
        contents
            .check()
            .map_err(|error| error.at("the model is damaged"))?;
        Ok(Self { contents })
    }
}

impl Contents {
    /// Prediction indexes by all of this.
    fn check(&self) -> Result<()> {
        let classes = self.classes.len();
        let least_parts = if self.multiclass == Multiclass::OneVsOne {
            classes * classes.saturating_sub(1) / 2
        } else {
            0
        };
        if classes == 1
            || self.parts.len() < least_parts
            || !self
                .parts
                .iter()
                .map(|part| part.sides)
                .eq(self.multiclass.parts(classes))
        {
            refuse!(
                "its {} parts do not fit its {classes} classes",
                self.parts.len()
            );
        }
        if let Some(fitted) = self
            .probabilities
            .as_ref()
            .filter(|fitted| classes == 0 || fitted.sigmoids.len() != self.parts.len())
        {
            refuse!(
                "its {} sigmoids do not fit its {classes} classes",
                fitted.sigmoids.len()
            );
        }
        match self
            .parts
            .iter()
            .position(|part| !part.function.is_sound(self.support.len()))
        {
            Some(p) => refuse!(
                "the coefficients of part {} do not fit their rows or columns",
                p + 1
            ),
            None => Ok(()),
        }
    }
}
