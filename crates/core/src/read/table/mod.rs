//! Tables: delimited text, workbooks and ARFF.
//!
//! Each is a stream of records. The first ones give the `layout` (title, header, names) and each column's role: from
//! `roles` in a training file, and from `matching` in a later one. Then the `builder` takes them all, one at a time.
//! Each of these steps decides only on clear evidence, and else refuses with the option that settles it.

mod arff;
mod builder;
mod cell;
mod column;
mod delimited;
mod dialect;
mod encode;
mod header;
mod label;
mod layout;
mod matching;
mod names;
mod profile;
mod record;
mod roles;
mod row_names;
mod stream;
mod titles;
mod workbook;

pub(super) use arff::{is_arff, read_arff};
pub(super) use workbook::read_workbook;

use super::input::{Input, as_str};
use super::options::Context;
use crate::data::Dataset;
use crate::error::Result;
use delimited::Splitter;
use record::{Record, Source};

pub(super) fn read_delimited(mut input: Input, head: &[u8], context: Context) -> Result<Dataset> {
    let name = input.name().to_owned();
    let delimiter = dialect::delimiter(head, &input, context)?;
    let mut splitter = Splitter::of_file(delimiter, &mut input)?;
    let mut lines = input.lines()?;
    let mut next = |record: &mut Record| splitter.next(&mut lines, record);
    stream::read_table(&name, &mut next, Source::Text(delimiter), context)
}

/// A row of a table that holds no data set.
pub(crate) struct Fields {
    pub line: usize,
    /// Up to the last that is not empty.
    pub fields: Vec<String>,
}

/// The rows that hold something, from a file of at most `most_bytes` of text.
pub(super) fn read_fields(
    mut input: Input,
    most_bytes: usize,
    context: Context,
) -> Result<Vec<Fields>> {
    let delimiter = dialect::delimiter(&input.head()?, &input, context)?;
    let mut splitter = Splitter::of_file(delimiter, &mut input)?;
    let mut lines = input.lines()?;
    let mut record = Record::default();
    let mut rows = Vec::new();
    let mut bytes = 0;
    while splitter.next(&mut lines, &mut record)? {
        bytes += record.bytes.len() + record.len();
        if bytes > most_bytes {
            let limit = most_bytes >> 20;
            return Err(lines.error(format_args!("the file is over the limit of {limit} MB")));
        }
        if record.filled_len() > 0 {
            let fields = record.fields().take(record.filled_len());
            rows.push(Fields {
                line: record.line,
                fields: fields.map(|field| as_str(field).to_owned()).collect(),
            });
        }
    }
    Ok(rows)
}
