//! From a stream of records to a data set. The first ones settle how all are read.

use super::builder::Builder;
use super::layout::Layout;
use super::matching;
use super::record::{Gap, NextRecord, Record, Source};
use super::roles::{self, Roles};
use crate::data::Dataset;
use crate::error::{Result, refuse};
use crate::read::options::{Context, Delimiter};

/// How many records, and about how many bytes, the layout is judged by.
const HEAD_RECORDS: usize = 1000;
const HEAD_BYTES: usize = 1 << 20;

pub(super) fn read_table(
    name: &str,
    next: NextRecord,
    source: Source,
    context: Context,
) -> Result<Dataset> {
    let mut record = Record::default();
    let mut has_more = next_filled(next, &mut record)?;
    let mut head = Vec::new();
    let mut bytes = 0;
    while has_more && head.len() < HEAD_RECORDS && (bytes < HEAD_BYTES || head.len() < 8) {
        bytes += record.bytes.len() + record.len();
        head.push(record.clone());
        has_more = next_filled(next, &mut record)?;
    }
    let Some(widest) = head.iter().map(Record::len).max() else {
        refuse!("{name}: the file has no rows")
    };
    let lined_up = match source {
        Source::Text(Delimiter::Tab) => lined_up_width(&head),
        _ => None,
    };
    let even_out = |record: &mut Record, width: usize| match lined_up {
        Some(width) if record.len() > width => record.drop_empty_fields(),
        None if source == Source::Sheet => record.pad(width),
        _ => {}
    };
    for record in &mut head {
        even_out(record, widest);
    }

    let mut notes = Vec::new();
    let layout = Layout::of(name, &head, source, context, &mut notes)?;
    if !layout.is_named() && (layout.first_row > 0 || source == Source::Sheet) {
        head[layout.first_row].gap = Gap::default();
    }
    let body = &head[layout.first_row..];
    let roles = match context.training {
        None => roles::assign(&layout, body, source, context.options, &mut notes),
        Some(training) => {
            matching::columns(&layout, body, training, &mut notes).map(|columns| Roles {
                columns,
                ..Roles::default()
            })
        }
    };
    let roles = roles.map_err(|error| error.at(name))?;
    let mut builder = Builder::new(name, &layout, roles, source, context, notes);
    for record in body {
        builder.push(record)?;
    }
    while has_more {
        even_out(&mut record, layout.width);
        builder.push(&record)?;
        has_more = next_filled(next, &mut record)?;
    }
    builder.finish(record.gap)
}

/// Reads on to a record that holds something. Its gap is what came before it, or before the end.
fn next_filled(next: NextRecord, record: &mut Record) -> Result<bool> {
    let mut gap = Gap::default();
    loop {
        let has_more = next(record)?;
        if !has_more || !record.bytes.trim_ascii().is_empty() {
            record.gap = gap;
            return Ok(has_more);
        }
        if record.len() > 1 || record.has_quotes {
            gap.empty_rows += 1;
        } else {
            gap.blank_lines += 1;
        }
        gap.last_line = record.line;
    }
}

/// Where all rows have as many values, but not as many tabs, a run of tabs only lines the columns up.
fn lined_up_width(head: &[Record]) -> Option<usize> {
    let start = head
        .iter()
        .position(|row| row.filled_count() > 1 && !row.is_comment())?;
    let rows = &head[start..];
    let width = rows[0].filled_count();
    let has_gaps_in_place =
        rows[0].len() > width && rows.iter().all(|row| row.len() == rows[0].len());
    (rows.iter().all(|row| row.filled_count() == width) && !has_gaps_in_place).then_some(width)
}
