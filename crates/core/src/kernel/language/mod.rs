//! The kernel language: from text to a checked expression, and back.

mod arguments;
mod catalogue;
mod expression;
mod parse;
mod token;

pub(super) use catalogue::{Base, Input, Width};
pub(super) use expression::Expression;
pub(super) use parse::{check_new_name, parse};
