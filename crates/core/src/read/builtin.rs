//! The data sets that are compiled in. data/README.md has their credits in full.

use crate::error::{Error, Result};

/// The build script names the folder.
macro_rules! embedded {
    ($file:literal) => {
        include_str!(concat!("../../", env!("BUILTIN_DATA"), "/", $file))
    };
}

/// Name, credit and content.
const SETS: [(&str, &str, &str); 6] = [
    (
        "wdbc",
        "Wolberg, Street and Mangasarian; UCI",
        embedded!("wdbc.csv"),
    ),
    (
        "ionosphere",
        "Sigillito et al.; UCI",
        embedded!("ionosphere.csv"),
    ),
    ("iris", "Fisher; UCI", embedded!("iris.csv")),
    ("wine", "Forina et al.; UCI", embedded!("wine.csv")),
    (
        "diabetes",
        "Efron, Hastie, Johnstone and Tibshirani",
        embedded!("diabetes.csv"),
    ),
    (
        "promoters",
        "Harley and Reynolds; Towell et al.; UCI",
        embedded!("promoters.csv"),
    ),
];

/// A set's credit and content.
pub(super) fn find(name: &str) -> Result<(&'static str, &'static str)> {
    let set = SETS
        .iter()
        .find(|set| set.0 == name)
        .map(|set| (set.1, set.2));
    set.ok_or_else(|| Error::unknown("built-in data set", name, &SETS.map(|set| set.0)))
}
