//! Lines of bounded length, whichever of LF, CR LF and CR ends them.

use std::fmt::Display;
use std::io::{self, Read};

use crate::data::limits;
use crate::error::ErrorKind::TooLarge;
use crate::error::{Error, Result};

const CHUNK: usize = 64 << 10;

pub(super) struct Lines<'a> {
    name: String,
    source: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    /// Where the next line starts in `buffer`.
    start: usize,
    /// The last line ended in CR, so an LF that follows belongs to it.
    after_return: bool,
    number: usize,
}

impl<'a> Lines<'a> {
    pub fn new(name: String, source: impl Read + 'a) -> Self {
        Self {
            name,
            source: Box::new(source),
            buffer: Vec::new(),
            start: 0,
            after_return: false,
            number: 0,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of the line last returned, from 1.
    pub fn number(&self) -> usize {
        self.number
    }

    /// An error at the line last returned.
    pub fn error(&self, cause: impl Display) -> Error {
        Error::at_line(self.name.as_ref(), self.number, cause)
    }

    /// An error with the line last returned as its place.
    pub fn locate(&self, error: Error) -> Error {
        self.error(&error).of_kind(error.kind())
    }

    /// The next line, without its end.
    pub fn next(&mut self) -> Result<Option<&[u8]>> {
        self.number += 1;
        if std::mem::take(&mut self.after_return)
            && (self.start < self.buffer.len() || self.fill()?)
        {
            self.start += usize::from(self.buffer[self.start] == b'\n');
        }
        let mut length = 0;
        let end = loop {
            let rest = &self.buffer[self.start + length..];
            let found = memchr::memchr3(b'\n', b'\r', 0, rest);
            length += found.unwrap_or(rest.len());
            if length > limits::LINE_BYTES {
                return Err(self
                    .error(format_args!(
                        "the line is over the limit of {} MiB",
                        limits::LINE_BYTES >> 20
                    ))
                    .of_kind(TooLarge));
            }
            if found.is_some() {
                break Some(self.buffer[self.start + length]);
            }
            if !self.fill()? {
                break None;
            }
        };
        match end {
            Some(0) => {
                return Err(self.error(
                    "a zero byte: this is not text, or is UTF-16 without a byte-order mark",
                ));
            }
            None if length == 0 => return Ok(None),
            _ => self.after_return = end == Some(b'\r'),
        }
        let line = &self.buffer[self.start..self.start + length];
        self.start += length + usize::from(end.is_some());
        // Files that were joined with `cat` keep each part's byte-order mark, and DOS ends a file with ^Z.
        Ok(Some(if line == b"\x1a" {
            b""
        } else {
            line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line)
        }))
    }

    /// Reads on, and says whether there was more.
    fn fill(&mut self) -> Result<bool> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        match self
            .source
            .by_ref()
            .take(CHUNK as u64)
            .read_to_end(&mut self.buffer)
        {
            Ok(count) => Ok(count > 0),
            Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => {
                Err(Error::new(cause).of_kind(TooLarge).at(&self.name))
            }
            Err(cause) => {
                self.number += memchr::memchr_iter(b'\n', &self.buffer).count();
                Err(self.error(format_args!("the file is cut off or damaged: {cause}")))
            }
        }
    }
}
