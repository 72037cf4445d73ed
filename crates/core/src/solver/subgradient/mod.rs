//! Subgradient descent on the primal, with the best bias at every step (Shor, 1985).
//!
//! With beta the loss's slopes at w, a subgradient is g = w - w(beta), and a pass moves w by a set length
//! along -g. Epochs double in length; each starts from the best w so far, and its steps shrink geometrically.
//! Every beta is dual feasible, and their step-weighted average gives a lower bound that converges.

mod descent;
mod epochs;
mod slopes;
mod space;

pub(super) use epochs::Subgradient;
