//! A config's text, which turns the path of a key into the line for an error.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use dualgap_core::internal::error::{Error, Result};
use dualgap_core::internal::read::read_text;
use serde::Deserialize;
use toml::de::{DeTable, DeValue};

use super::{Config, SCHEMA};

const MOST_BYTES: u64 = 1 << 20;

pub(crate) struct Source {
    /// For messages.
    pub name: PathBuf,
    pub text: String,
    /// Relative paths start here, and jobs run here.
    pub folder: PathBuf,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let unreadable =
            |cause| Error::in_file(path, format_args!("cannot read the config: {cause}"));
        let mut file = File::open(path).map_err(unreadable)?.take(MOST_BYTES + 1);
        let text = read_text(&mut file);
        if file.limit() == 0 {
            return Err(Error::in_file(
                path,
                "a config may have 1 MiB at most; is this a data file?",
            ));
        }
        let text = text.map_err(unreadable)?;
        let folder = std::path::absolute(path)
            .map_err(unreadable)?
            .parent()
            .map(Path::to_owned)
            .unwrap_or_default();
        Ok(Self {
            name: path.into(),
            text,
            folder,
        })
    }

    /// A config that is no file, whose paths start at the current folder.
    pub fn from_text(name: &str, text: impl Into<String>) -> Result<Self> {
        let folder =
            std::env::current_dir().map_err(|cause| Error::new(cause).at("the current folder"))?;
        Ok(Self {
            name: name.into(),
            text: text.into(),
            folder,
        })
    }

    pub fn parse(&self) -> Result<Config> {
        // A newer config may have keys that this version has never heard of, so its version is looked at first.
        #[derive(Deserialize)]
        struct Versioned {
            schema: u32,
        }
        if let Ok(Versioned { schema }) = toml::from_str(&self.text)
            && schema > SCHEMA
        {
            return Err(self.error(
                "schema",
                format_args!("this dualgap reads configs up to schema {SCHEMA}, not {schema}"),
            ));
        }
        toml::from_str(&self.text).map_err(|failure| {
            let cause = reworded(failure.message());
            failure.span().map_or_else(
                || Error::in_file(&self.name, &cause),
                |span| self.at_byte(span.start, &cause),
            )
        })
    }

    /// An error at a key such as `data.0.path`, or at as much of that path as the config has.
    pub fn error(&self, key: &str, cause: impl Display) -> Error {
        let Ok(root) = DeTable::parse(&self.text) else {
            return Error::in_file(&self.name, cause);
        };
        let root = DeValue::Table(root.into_inner());
        let mut value = &root;
        let mut byte = None;
        for step in key.split('.') {
            let inner = match (step.parse::<usize>(), value.is_array()) {
                (Ok(index), true) => value.get(index),
                // One value stands for a list of one.
                (Ok(_), false) => continue,
                (Err(_), _) => value.get(step),
            };
            let Some(inner) = inner else { break };
            (value, byte) = (inner.get_ref(), Some(inner.span().start));
        }
        match byte {
            Some(byte) => self.at_byte(byte, cause),
            None => Error::in_file(&self.name, cause),
        }
    }

    fn at_byte(&self, byte: usize, cause: impl Display) -> Error {
        Error::at_line(
            &self.name,
            1 + self
                .text
                .bytes()
                .take(byte)
                .filter(|&byte| byte == b'\n')
                .count(),
            cause,
        )
    }
}

/// serde's message in a user's words, with the nearest key or value for an unknown one.
pub(crate) fn reworded(message: &str) -> Error {
    for (opening, what) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        let parts = message.strip_prefix(opening).and_then(|rest| {
            rest.rsplit_once("`, expected ")
                .or(rest.rsplit_once("`, there are no"))
        });
        if let Some((name, known)) = parts {
            return Error::unknown(
                what,
                name,
                &known.split('`').skip(1).step_by(2).collect::<Vec<_>>(),
            );
        }
    }
    let mut message: String = message.chars().take(300).collect();
    let terms = [
        ("missing field", "missing key"),
        ("a sequence", "a list"),
        ("expected f64", "expected a number"),
    ];
    let whole = ["expected u32", "expected u64", "expected usize"]
        .map(|term| (term, "expected a whole number, 0 or above"));
    for (term, plain) in terms.into_iter().chain(whole) {
        message = message.replace(term, plain);
    }
    Error::new(message)
}

/// The key that one of serde's messages is about, if it names one.
pub(crate) fn key_named_in(message: &str) -> &str {
    message
        .strip_prefix("unknown field `")
        .and_then(|rest| rest.split('`').next())
        .unwrap_or("")
}
