//! What the core needs of files and processes, and Unix and Windows give differently. Both files have the same names.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod this;

pub(crate) use this::{Group, Janitor, copy_owner, is_descriptor, is_device, rename};
pub use this::{duplicate, identity, identity_at};

/// What tells a file that exists from every other, under any of its names: its volume, and its number there.
pub type Identity = (u64, u64);

#[cfg(test)]
mod tests;
