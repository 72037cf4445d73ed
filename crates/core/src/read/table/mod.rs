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
mod header;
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
use delimited::Splitter;
use record::Source;

pub(super) fn read_text(mut input: Input, head: &[u8], context: Context) -> Result<Dataset> {
    let name = input.name().to_owned();
    let (delimiter, warning) = context.options.delimiter.map_or_else(
        || dialect::delimiter(head, &input, context),
        |given| (given, None),
    );
    let quoted = delimiter != Delimiter::Tab || delimited::quotes_are_well_formed(input.lines()?)?;
    let (mut lines, mut splitter) = (input.lines()?, Splitter::new(delimiter, quoted));
    let mut data = read_records(
        &name,
        &mut |row| splitter.next(&mut lines, row),
        Source::Text(delimiter),
        context,
    )?;
    data.notes.extend(warning);
    Ok(data)
}
