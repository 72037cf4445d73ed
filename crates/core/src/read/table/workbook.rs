//! One sheet of an `.xlsx` workbook, cell by cell, so that a stray far cell costs no memory.

use std::io::{self, Seek};
use std::rc::Rc;

use calamine::{Cell, Data, DataRef, Reader, SheetVisible, Xlsx, XlsxError};

use super::builder::read_records;
use super::record::{Record, Records};
use crate::data::{Dataset, Warning, excerpt};
use crate::error::{Error, Result, refuse};
use crate::read::input::{Input, SizeLimited};
use crate::read::options::Context;

/// Excel's own limit.
const SHEET_COLUMNS: u32 = 16_384;

struct Sheet<'a, F> {
    name: &'a str,
    next_cell: F,
    /// The first cell of the next row.
    ahead: Option<Cell<DataRef<'a>>>,
    has_ended: bool,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format_args!("cannot be read as an .xlsx workbook ({cause}); a zip archive must be unpacked first"))
}

fn spelling(value: &DataRef) -> String {
    match value {
        // A date's serial number would pass for a measurement.
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        other => Data::from(other.clone()).to_string(),
    }
}

impl<'a, F: FnMut() -> std::result::Result<Option<Cell<DataRef<'a>>>, XlsxError>> Records for Sheet<'a, F> {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        record.restart(0);
        while !self.has_ended {
            let cell = self.ahead.take().map_or_else(&mut self.next_cell, |cell| Ok(Some(cell)));
            let Some(cell) = cell.map_err(|cause| damaged(cause).at(self.name))? else {
                self.has_ended = true;
                break;
            };
            let (row, column) = cell.get_position();
            if record.line > 0 && record.line != row as usize + 1 {
                self.ahead = Some(cell);
                return Ok(true);
            }
            record.line = row as usize + 1;
            if column >= SHEET_COLUMNS || (column as usize) < record.len() {
                return Err(damaged(format_args!("a cell of row {} is out of place", record.line)).at(self.name));
            }
            if *cell.get_value() != DataRef::Empty {
                record.pad(column as usize);
                record.push(spelling(cell.get_value()).as_bytes())?;
            }
        }
        Ok(record.line > 0)
    }

    fn is_ragged(&self) -> bool {
        true
    }
}

/// The reader holds all shared strings at once, and an archive's stated sizes may lie. So it is unpacked once, to nowhere.
fn check_size(input: &mut Input) -> Result<()> {
    let size = Rc::new(input.size().into());
    let (mut archive, mut unpacked) = (zip::ZipArchive::new(input.raw()?).map_err(damaged)?, 0);
    for k in 0..archive.len() {
        let mut part = SizeLimited::new(archive.by_index(k).map_err(damaged)?, Rc::clone(&size));
        part.unpacked = unpacked;
        unpacked += io::copy(&mut part, &mut io::sink()).map_err(Error::new)?;
    }
    archive.into_inner().rewind().map_err(Error::new)
}

pub(in crate::read) fn read_workbook(mut input: Input, context: Context) -> Result<Dataset> {
    let name = input.name().to_owned();
    check_size(&mut input).map_err(|error| error.at(&name))?;
    let mut workbook = Xlsx::new(input.raw()?).map_err(|cause| damaged(cause).at(&name))?;
    let (sheets, all) = (workbook.sheets_metadata().to_vec(), workbook.sheet_names());
    let candidates: Vec<&String> = match &context.options.sheet {
        Some(wanted) => match all.iter().find(|sheet| sheet.to_lowercase() == wanted.to_lowercase()) {
            Some(sheet) => vec![sheet],
            None => return Err(Error::unknown("sheet", wanted, &all).at(&name)),
        },
        None => sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible).map(|sheet| &sheet.name).collect(),
    };
    for sheet in candidates {
        let mut cells = workbook.worksheet_cells_reader(sheet).map_err(|cause| damaged(cause).at(&name))?;
        let Some(first) = cells.next_cell().map_err(|cause| damaged(cause).at(&name))? else { continue };
        let mut rows = Sheet { name: &name, next_cell: || cells.next_cell(), ahead: Some(first), has_ended: false };
        let choice = format!("read from the sheet `{}` of {}; --sheet picks another", excerpt(sheet), all.len());
        let mut data = read_records(&name, &mut rows, context)
            .map_err(|error| if all.len() > 1 { Error::new(format_args!("{error} ({choice})")) } else { error })?;
        // A training sheet without labels is most likely a cover page.
        let is_doubtful = data.labels.is_none() && context.training.is_none() && context.options.sheet.is_none();
        data.notes
            .extend((all.len() > 1).then(|| if is_doubtful { Warning::Layout.note(choice) } else { choice.into() }));
        return Ok(data);
    }
    refuse!("{name}: the sheet is empty")
}
