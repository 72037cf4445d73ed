//! The built-in backends by name.

use super::auto::Auto;
use super::backend::Backend;
use super::capabilities::{Capabilities, Method};
use super::coordinate::Coordinate;
use super::landmarks::OnLandmarks;
use super::newton::Newton;
#[cfg(any(feature = "clarabel", feature = "osqp"))]
use super::qp::{self, Form, Through};
use super::settings::{Settings, setting_value};
use super::smo::Smo;
use super::subgradient::Subgradient;
use crate::error::{Error, Result};

type Build = fn(&Settings) -> Result<Box<dyn Backend>>;

/// In the order of tables and legends.
const BACKENDS: &[(&str, Build)] = &[
    ("smo", Smo::build),
    #[cfg(feature = "clarabel")]
    ("clarabel-dual", |settings| {
        Through::<qp::Clarabel>::build(Form::Dual, settings)
    }),
    #[cfg(feature = "clarabel")]
    ("clarabel-primal", |settings| {
        Through::<qp::Clarabel>::build(Form::Primal, settings)
    }),
    #[cfg(feature = "osqp")]
    ("osqp-dual", |settings| {
        Through::<qp::Osqp>::build(Form::Dual, settings)
    }),
    #[cfg(feature = "osqp")]
    ("osqp-primal", |settings| {
        Through::<qp::Osqp>::build(Form::Primal, settings)
    }),
    ("subgradient", Subgradient::build),
    ("newton", Newton::build),
    ("coordinate", Coordinate::build),
    ("landmarks", OnLandmarks::build),
    ("auto", Auto::build),
];

/// The names that [`builtin_backend`] takes.
pub fn builtin_backend_names() -> Vec<&'static str> {
    BACKENDS.iter().map(|(name, _)| *name).collect()
}

/// The routes that take any kernel and any kind of problem, which `compare` runs by default.
pub fn routes() -> Vec<&'static str> {
    let is_route = |able: Capabilities| {
        !able.needs_features && able.takes_nu && able.method != Method::Portfolio
    };
    builtin_backend_names()
        .into_iter()
        .filter(|name| builtin_backend(name).is_ok_and(|it| is_route(it.capabilities())))
        .collect()
}

/// The built-in backend of this name, with settings as a config holds them.
pub fn configured_backend(name: &str, settings: &Settings) -> Result<Box<dyn Backend>> {
    match BACKENDS.iter().find(|(known, _)| *known == name) {
        Some((_, build)) => build(settings).map_err(|error| error.at(name)),
        None if name.starts_with("osqp-") && !cfg!(feature = "osqp") => Err(Error::new(format!(
            "`{name}` is missing: this program was built without the `osqp` feature"
        ))),
        None => Err(Error::unknown("solver", name, &builtin_backend_names())),
    }
}

/// The built-in backend of this name, with its default settings.
pub fn builtin_backend(name: &str) -> Result<Box<dyn Backend>> {
    configured_backend(name, &Settings::new())
}

/// The built-in backend of this name, with settings written as text, such as `("block_size", "256")`.
pub fn builtin_backend_with(name: &str, settings: &[(&str, &str)]) -> Result<Box<dyn Backend>> {
    configured_backend(
        name,
        &settings
            .iter()
            .map(|&(key, value)| (key.into(), setting_value(value)))
            .collect(),
    )
}
