//! The data sets that are compiled in. data/README.md has their credits in full.

use std::io::Cursor;

use super::input::Input;
use super::read::{Request, read_input};
use super::{Dataset, ReadOptions};
use crate::error::{Error, Result};

/// Name, credit and content.
const SETS: [(&str, &str, &str); 6] = [
    ("wdbc", "Wolberg, Street and Mangasarian; UCI", include_str!("../../data/wdbc.csv")),
    ("ionosphere", "Sigillito et al.; UCI", include_str!("../../data/ionosphere.csv")),
    ("iris", "Fisher; UCI", include_str!("../../data/iris.csv")),
    ("wine", "Forina et al.; UCI", include_str!("../../data/wine.csv")),
    ("diabetes", "Efron, Hastie, Johnstone and Tibshirani", include_str!("../../data/diabetes.csv")),
    ("promoters", "Harley and Reynolds; Towell et al.; UCI", include_str!("../../data/promoters.csv")),
];

/// A built-in set as what it is: strings for `promoters`, and vectors for the others.
pub fn builtin(name: &str) -> Result<Dataset> {
    let options = ReadOptions { wants_text: name == "promoters", ..ReadOptions::default() };
    read_builtin(name, Request { options: &options, like: None })
}

pub(super) fn read_builtin(name: &str, request: Request) -> Result<Dataset> {
    let Some((_, credit, content)) = SETS.iter().find(|set| set.0 == name) else {
        return Err(Error::unknown("built-in data set", name, &SETS.map(|set| set.0)));
    };
    let mut data = read_input(Input::new(name, Cursor::new(content))?, request)?;
    data.notes.push(format!("data by {credit}"));
    Ok(data)
}
