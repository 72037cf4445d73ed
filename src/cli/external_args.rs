//! The value of `--external`.

use std::str::FromStr;

use dualgap_core::internal::error::{Error, Result, refuse};

use crate::system::split_words;

const UNNAMED: &str = "external";

/// A solver's command, as in `python3 mine.py` or, with a name for tables, `mine=python3 mine.py`.
#[derive(Clone)]
pub(super) struct ExternalCommand {
    pub name: String,
    pub words: Vec<String>,
}

impl FromStr for ExternalCommand {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_name = |name: &str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        let (name, command) = text
            .split_once('=')
            .filter(|(name, _)| is_name(name))
            .unwrap_or((UNNAMED, text));
        let Some(words) = split_words(command) else {
            refuse!("a quote is not closed")
        };
        Ok(Self {
            name: name.into(),
            words,
        })
    }
}
