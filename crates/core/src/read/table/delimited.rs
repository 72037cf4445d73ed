//! Splits lines into fields, with quotes as in RFC 4180.
//!
//! The `csv` crate does not serve here: it accepts any quoting, so that one stray quote swallows rows without a word,
//! and it knows neither runs of spaces as a delimiter nor spaces before a quote.

use super::record::Record;
use crate::data::limits;
use crate::error::{Error, Result, refuse};
use crate::read::input::Input;
use crate::read::lines::Lines;
use crate::read::options::Delimiter;

#[derive(Clone, Copy)]
pub(super) struct Splitter {
    delimiter: Delimiter,
    quoted: bool,
    /// A quoted field runs on from the line before.
    is_open: bool,
    /// A field without quotes around it had one inside.
    saw_bare_quote: bool,
}

impl Splitter {
    pub fn new(delimiter: Delimiter, quoted: bool) -> Self {
        Self {
            delimiter,
            quoted,
            is_open: false,
            saw_bare_quote: false,
        }
    }

    /// Between tabs, quotes are plain text unless each one in the file opens a field, closes one, or is doubled within one.
    pub fn of_file(delimiter: Delimiter, input: &mut Input) -> Result<Self> {
        if delimiter != Delimiter::Tab {
            return Ok(Self::new(delimiter, true));
        }
        let mut trial = Self::new(delimiter, true);
        let mut record = Record::default();
        let mut lines = input.lines()?;
        while let Some(line) = lines.next()? {
            record.restart(0);
            if line.contains(&b'"')
                && (trial.split(line, &mut record).is_err() || trial.saw_bare_quote)
            {
                return Ok(Self::new(delimiter, false));
            }
        }
        Ok(Self::new(delimiter, !trial.is_open))
    }

    /// Reads the next row, which a quoted field may spread over several lines.
    pub fn next(&mut self, lines: &mut Lines, record: &mut Record) -> Result<bool> {
        record.restart(lines.number() + 1);
        let cause = loop {
            match lines.next()? {
                Some(line) if record.bytes.len() <= limits::LINE_BYTES => {
                    match self.split(line, record) {
                        Ok(true) => return Ok(true),
                        Ok(false) => {}
                        Err(cause) => break cause,
                    }
                }
                None if !self.is_open => return Ok(false),
                _ => {
                    break Error::new(format_args!(
                        "the quote that opens field {} is never closed",
                        record.len() + 1
                    ));
                }
            }
        };
        Err(cause.at(format_args!("{}, line {}", lines.name(), record.line)))
    }

    /// Adds a line's fields to the record, and says whether that completes it.
    pub fn split(&mut self, line: &[u8], record: &mut Record) -> Result<bool> {
        let in_runs = self.delimiter == Delimiter::Spaces;
        let stop = self.delimiter.byte();
        let other_stop = if in_runs { b'\t' } else { stop };
        let has_quote = self.quoted && memchr::memchr(b'"', line).is_some();
        record.has_quotes |= has_quote;
        let mut rest = line;
        loop {
            if in_runs && !self.is_open {
                rest = rest.trim_ascii_start();
                if rest.is_empty() {
                    return Ok(true);
                }
            }
            let indent = || rest.iter().take_while(|&&byte| byte == b' ').count();
            if has_quote && !self.is_open && rest.get(indent()) == Some(&b'"') {
                rest = &rest[indent() + 1..];
                self.is_open = true;
            }
            let was_quoted = self.is_open;
            if self.is_open {
                let Some(after) = copy_quoted(rest, record) else {
                    return Ok(false);
                };
                rest = after;
                self.is_open = false;
            }
            let end = rest
                .iter()
                .position(|&byte| byte == stop || byte == other_stop);
            let field = &rest[..end.unwrap_or(rest.len())];
            if was_quoted && !field.trim_ascii().is_empty() {
                refuse!(
                    "text follows a closing quote in field {}; a quote within quotes is written twice",
                    record.len() + 1
                );
            }
            self.saw_bare_quote |= has_quote && field.contains(&b'"');
            record.push(if was_quoted { b"" } else { field })?;
            match end {
                Some(end) => rest = &rest[end + 1..],
                None => return Ok(true),
            }
        }
    }
}

/// Copies up to the closing quote and returns what follows it, or copies the whole line with its end.
fn copy_quoted<'a>(mut rest: &'a [u8], record: &mut Record) -> Option<&'a [u8]> {
    while let Some(quote) = memchr::memchr(b'"', rest) {
        record.bytes.extend_from_slice(&rest[..quote]);
        if rest.get(quote + 1) != Some(&b'"') {
            return Some(&rest[quote + 1..]);
        }
        record.bytes.push(b'"');
        rest = &rest[quote + 2..];
    }
    record.bytes.extend_from_slice(rest);
    record.bytes.push(b'\n');
    None
}
