//! What the core found, as the sentences, tables and figures that a command prints and a report shows.

pub(crate) mod assessment;
pub(crate) mod baseline;
pub(crate) mod boundary;
pub(crate) mod clusters;
pub(crate) mod curves;
pub(crate) mod outliers;
pub(crate) mod path;
pub(crate) mod points;
pub(crate) mod spectrum;
pub(crate) mod tuning;
