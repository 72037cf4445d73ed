//! Tables: delimited text, workbooks and ARFF.
//!
//! Each is a stream of records. The first ones give the `layout` (title, header, row numbers) and the `plan`
//! (what each column is for), and then the `builder` takes them all, one at a time.

mod arff;
mod builder;
mod cell;
mod delimited;
mod dialect;
mod encode;
mod layout;
mod plan;
mod record;
mod slot;
mod workbook;

pub(super) use arff::{is_arff, read_arff};
pub(super) use workbook::read_workbook;

use super::input::Input;
use super::read::Request;
use super::schema::Role;
use super::{Dataset, Delimiter};
use crate::error::{Result, refuse};
use builder::Builder;
use delimited::Delimited;
use layout::Layout;
use record::{Record, Records};

/// How many records, and about how many bytes, the layout is judged by.
const HEAD_RECORDS: usize = 1000;
const HEAD_BYTES: usize = 1 << 20;

pub(super) fn read_text(mut input: Input, head: &[u8], request: Request) -> Result<Dataset> {
    let name = input.name().to_owned();
    let (delimiter, doubt) =
        request.options.delimiter.map_or_else(|| dialect::delimiter(head, &input, request), |given| (given, None));
    let quoted = delimiter != Delimiter::Tab || delimited::quotes_are_well_formed(input.lines()?)?;
    let mut data = read_records(&name, &mut Delimited::new(input.lines()?, delimiter, quoted), request)?;
    data.notes.extend(doubt);
    Ok(data)
}

fn read_records(name: &str, records: &mut dyn Records, request: Request) -> Result<Dataset> {
    let (mut head, mut bytes, mut record) = (Vec::new(), 0, Record::default());
    while head.len() < HEAD_RECORDS && (bytes < HEAD_BYTES || head.len() < 8) && records.next_filled(&mut record)? {
        bytes += record.size();
        head.push(record.clone());
    }
    if head.is_empty() {
        refuse!("{name}: the file has no rows");
    }
    if records.is_ragged() {
        let width = head.iter().map(Record::len).max().unwrap_or(0);
        head.iter_mut().for_each(|record| record.pad(width));
    }
    let layout = Layout::of(name, &head, request)?;
    let body = &head[layout.first_row..];
    let mut plan = plan::plan(&layout, body, request).map_err(|error| error.at(name))?;
    for (j, column) in plan.columns.iter_mut().filter(|_| request.like.is_none()) {
        if matches!(column.role, Role::Number { .. }) && records.declares_category(*j) {
            column.role = Role::Category { levels: Vec::new() };
        }
    }
    let mut builder = Builder::new(name, &layout, plan, request, records.prefers_decimal_comma());
    body.iter().try_for_each(|record| builder.push(record))?;
    while records.next_filled(&mut record)? {
        if records.is_ragged() {
            record.pad(layout.width);
        }
        builder.push(&record)?;
    }
    builder.finish()
}
