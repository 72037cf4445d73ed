//! A document as files.

pub(super) mod files;
pub(super) mod folder;
mod latex;
mod markdown;
mod numbers;
mod page;
mod tables;

pub(crate) use tables::inert;
