//! One sheet of an `.xlsx` workbook, cell by cell, so that a stray far cell costs no memory.

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::builder::read_records;
use super::record::{Record, Source};
use crate::data::{Dataset, Warning, excerpt};
use crate::error::{Error, Result, refuse};
use crate::read::input::{Input, not_a_workbook};
use crate::read::options::{Context, Decimal};

/// Excel's own limit.
const SHEET_COLUMNS: u32 = 16_384;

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
    let (name, options) = (input.name().to_owned(), context.options);
    let damaged = |cause| not_a_workbook(cause).at(&name);
    let mut workbook = Xlsx::new(input.archive()?).map_err(damaged)?;
    let (mut sheets, all) = (workbook.sheets_metadata().to_vec(), workbook.sheet_names());
    sheets.retain(|sheet| match &options.sheet {
        Some(wanted) => sheet.name.to_lowercase() == wanted.to_lowercase(),
        None => sheet.visible == SheetVisible::Visible,
    });
    if let (Some(wanted), []) = (&options.sheet, &sheets[..]) {
        return Err(Error::unknown("sheet", wanted, &all).at(&name));
    }
    for sheet in sheets
        .iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet)
    {
        let mut cells = workbook
            .worksheet_cells_reader(&sheet.name)
            .map_err(damaged)?;
        let mut next_filled = || loop {
            let Some(cell) = cells.next_cell().map_err(damaged)? else {
                return Ok(None);
            };
            let text = spelling(cell.get_value(), options.decimal);
            if !text.trim().is_empty() {
                return Result::Ok(Some((cell.get_position(), text)));
            }
        };
        let mut ahead @ Some(_) = next_filled()? else {
            continue;
        };
        let mut next = |record: &mut Record| {
            record.restart(ahead.as_ref().map_or(0, |((row, _), _)| *row as usize + 1));
            while let Some(((_, column), text)) =
                ahead.take_if(|((row, _), _)| *row as usize + 1 == record.line)
            {
                if column >= SHEET_COLUMNS || (column as usize) < record.len() {
                    return Err(not_a_workbook(format_args!(
                        "a cell of row {} is out of place",
                        record.line
                    ))
                    .at(&name));
                }
                record.pad(column as usize);
                record.push(text.as_bytes())?;
                ahead = next_filled()?;
            }
            Ok(record.line > 0)
        };
        let choice = format!(
            "read from the sheet `{}` of {}; --sheet picks another",
            excerpt(&sheet.name),
            all.len()
        );
        let mut data = read_records(&name, &mut next, Source::Sheet, context).map_err(|error| {
            if all.len() > 1 {
                Error::new(format_args!("{error} ({choice})"))
            } else {
                error
            }
        })?;
        // A training sheet without labels is most likely a cover page.
        let is_doubtful =
            data.labels.is_none() && context.training.is_none() && options.sheet.is_none();
        let note = if is_doubtful {
            Warning::Layout.note(choice)
        } else {
            choice.into()
        };
        data.notes.extend((all.len() > 1).then_some(note));
        return Ok(data);
    }
    refuse!("{name}: the sheet is empty")
}
