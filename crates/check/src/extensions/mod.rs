//! What some files need beyond `trusted`. A "holds" then depends on that extension too, and the report names it.

pub mod features;
pub mod given;
pub mod least_squares;
pub mod psd;
pub mod space;
pub mod supervisor;
