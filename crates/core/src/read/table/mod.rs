//! Tables: delimited text, workbooks and ARFF.
//!
//! Each is a stream of records. The first ones give the `layout` (title, header, row numbers) and the `roles`
//! (what each column is for), and then the `builder` takes them all, one at a time.

mod arff;
mod builder;
mod cell;
mod column;
mod delimited;
mod dialect;
mod encode;
mod layout;
mod record;
mod roles;
mod workbook;

pub(super) use arff::{is_arff, read_arff};
pub(super) use workbook::read_workbook;

use super::input::Input;
use super::options::{Context, Delimiter};
use crate::data::Dataset;
use crate::error::Result;
use builder::read_records;
use delimited::Delimited;

pub(super) fn read_text(mut input: Input, head: &[u8], context: Context) -> Result<Dataset> {
    let name = input.name().to_owned();
    let (delimiter, warning) =
        context.options.delimiter.map_or_else(|| dialect::delimiter(head, &input, context), |given| (given, None));
    let quoted = delimiter != Delimiter::Tab || delimited::quotes_are_well_formed(input.lines()?)?;
    let mut data = read_records(&name, &mut Delimited::new(input.lines()?, delimiter, quoted), context)?;
    data.notes.extend(warning);
    Ok(data)
}
