//! One sheet of an `.xlsx` workbook, cell by cell, so that a stray far cell costs no memory.

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::record::{Record, Source};
use super::stream::read_table;
use crate::data::{Dataset, excerpt};
use crate::error::{Error, Result, refuse};
use crate::read::input::{Input, not_a_workbook};
use crate::read::options::{Context, Decimal};
use crate::remedy::OptionName;

/// Excel's own limits.
const SHEET_COLUMNS: usize = 16_384;
const SHEET_ROWS: usize = 1 << 20;

/// A cell that holds something. Its line counts from 1, and its column from 0.
struct Cell {
    line: usize,
    column: usize,
    text: String,
}

fn spelling(value: &DataRef, decimal: Option<Decimal>) -> String {
    match value {
        // A date's serial number would pass for a measurement.
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        // The option is for numbers that are stored as text, so a true number must read back as it is.
        DataRef::Float(number) if decimal == Some(Decimal::Comma) => {
            number.to_string().replace('.', ",")
        }
        other => Data::from(other.clone()).to_string(),
    }
}

pub(in crate::read) fn read_workbook(mut input: Input, context: Context) -> Result<Dataset> {
    let name = input.name().to_owned();
    let options = context.options;
    let damaged = |cause| not_a_workbook(cause).at(&name);
    let mut workbook = Xlsx::new(input.archive()?).map_err(damaged)?;
    let all = workbook.sheet_names();
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| match &options.sheet {
        Some(wanted) => sheet.name.to_lowercase() == wanted.to_lowercase(),
        None => sheet.visible == SheetVisible::Visible,
    });
    if let (Some(wanted), []) = (&options.sheet, &sheets[..]) {
        return Err(Error::unknown("sheet", wanted, &all).at(&name));
    }
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    for sheet in sheets {
        let mut cells = workbook
            .worksheet_cells_reader(&sheet.name)
            .map_err(damaged)?;
        let mut next_cell = || {
            while let Some(cell) = cells.next_cell().map_err(damaged)? {
                let (row, column) = cell.get_position();
                let text = spelling(cell.get_value(), options.decimal);
                if !text.trim().is_empty() {
                    return Ok(Some(Cell {
                        line: row as usize + 1,
                        column: column as usize,
                        text,
                    }));
                }
            }
            Result::Ok(None)
        };
        let mut ahead = next_cell()?;
        if ahead.is_none() {
            continue;
        }
        let mut line = 0;
        let mut next = |record: &mut Record| {
            line += 1;
            record.restart(line);
            let has_more = ahead.is_some();
            while let Some(cell) = ahead.take_if(|cell| cell.line <= line || cell.line > SHEET_ROWS)
            {
                if cell.line != line || !(record.len()..SHEET_COLUMNS).contains(&cell.column) {
                    let cause = format!("a cell of row {} is out of place", cell.line);
                    return Err(not_a_workbook(cause).at(&name));
                }
                record.pad(cell.column);
                record.push(cell.text.as_bytes())?;
                ahead = next_cell()?;
            }
            Ok(has_more)
        };
        let mut read = read_table(&name, &mut next, Source::Sheet, context);
        if all.len() > 1 {
            let sheet = excerpt(&sheet.name);
            let other = OptionName::Sheet
                .give()
                .saying(format_args!("to choose one; `{sheet}` was read"));
            let is_cover = |data: &Dataset| data.labels.is_none() && data.schema.inputs() == 1;
            if options.sheet.is_none()
                && context.training.is_none()
                && read.as_ref().is_ok_and(is_cover)
            {
                read = Err(
                    Error::new("the first sheet has one column, and may be only a cover").at(&name),
                );
            }
            read = read.map_err(|error| error.with_remedy(other));
            if let Ok(data) = &mut read {
                data.notes
                    .push(format!("read from the sheet `{sheet}` of {}", all.len()).into());
            }
        }
        return read;
    }
    refuse!("{name}: the sheet is empty")
}
