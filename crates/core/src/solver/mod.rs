//! The backends, and the one way to run and judge any of them.
//!
//! A [`Backend`] is anything that answers a problem. Each of ours is a list of routes, which the one `driver` runs.

mod ascent;
mod auto;
mod backend;
mod capabilities;
mod control;
mod coordinate;
mod driver;
mod exact_fit;
mod external;
#[cfg(test)]
mod fixtures;
mod landmarks;
mod limits;
mod newton;
mod outcome;
mod pseudo_inverse;
mod qp;
mod referee;
mod registry;
mod run;
mod settings;
mod smo;
mod spread;
mod status;
mod subgradient;
#[cfg(test)]
mod tests;
mod trace;
mod watch;

pub use backend::{Answer, Backend};
pub use capabilities::{Capabilities, Method};
pub use control::Control;
pub use external::{Exchange, External, Times};
pub use limits::Limits;
pub use outcome::Outcome;
pub(crate) use pseudo_inverse::PseudoInverse;
pub use qp::{Exported, Form, export};
pub use referee::Referee;
pub use registry::{
    builtin_backend, builtin_backend_names, builtin_backend_with, configured_backend, routes,
};
pub use run::{solve, solve_from};
pub(crate) use run::{solve_beyond, solve_watched};
pub use settings::{Settings, setting_value};
pub use status::Status;
pub use trace::TracePoint;
pub(crate) use watch::Watch;
