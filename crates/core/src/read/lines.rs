//! Lines of UTF-8 and of bounded length, whichever of LF, CR LF and CR ends them.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Read};

use encoding_rs::Encoding;

use super::text;
use crate::data::limits;
use crate::error::ErrorKind::TooLarge;
use crate::error::{Error, Result};

const CHUNK: u64 = 64 << 10;

pub(super) struct Lines<'a> {
    name: String,
    source: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    /// Where the next line starts in `buffer`.
    start: usize,
    /// The last line ended in CR, so an LF that follows belongs to it.
    after_return: bool,
    number: usize,
    /// ASCII reads alike in every encoding, so the first line with anything else settles it.
    encoding: Option<&'static Encoding>,
    decoded: String,
}

impl<'a> Lines<'a> {
    pub fn new(name: String, source: impl Read + 'a) -> Result<Self> {
        Ok(Self {
            source: text::by_mark(source).map_err(|cause| damaged(cause).at(&name))?,
            name,
            buffer: Vec::new(),
            start: 0,
            after_return: false,
            number: 0,
            encoding: None,
            decoded: String::new(),
        })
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
        self.locate(Error::new(cause))
    }

    /// An error with the line last returned as its place.
    pub fn locate(&self, error: Error) -> Error {
        error.at(format_args!("{}, line {}", self.name, self.number))
    }

    /// The next line, without its end.
    pub fn next(&mut self) -> Result<Option<&[u8]>> {
        self.number += 1;
        if self.after_return && (self.start < self.buffer.len() || self.fill()?) {
            self.start += usize::from(self.buffer[self.start] == b'\n');
        }
        let length = self.next_length()?;
        let end = self.buffer.get(self.start + length).copied();
        self.after_return = end == Some(b'\r');
        if end == Some(0) {
            let cause = "a zero byte: this is not text, or is UTF-16 without a byte-order mark";
            return Err(self.error(cause));
        }
        if end.is_none() && length == 0 {
            return Ok(None);
        }
        let line = &self.buffer[self.start..self.start + length];
        self.start += length + usize::from(end.is_some());
        if line.is_ascii() {
            // DOS ends a file with ^Z.
            return Ok(Some(if line == b"\x1a" { b"" } else { line }));
        }
        let encoding = *self.encoding.get_or_insert_with(|| text::encoding_of(line));
        let line = match encoding.decode_without_bom_handling_and_without_replacement(line) {
            Some(Cow::Borrowed(line)) => line,
            Some(Cow::Owned(line)) => {
                self.decoded = line;
                &self.decoded
            }
            None => {
                return Err(self.error(format_args!(
                    "the line is not {}, as the file was so far; save all of it as UTF-8",
                    encoding.name()
                )));
            }
        };
        // Files that were joined with `cat` keep each part's byte-order mark.
        Ok(Some(line.trim_start_matches('\u{feff}').as_bytes()))
    }

    /// Reads on to a line end, a zero byte or the file's end, and says how far that is from `start`.
    fn next_length(&mut self) -> Result<usize> {
        let mut length = 0;
        loop {
            let rest = &self.buffer[self.start + length..];
            let found = memchr::memchr3(b'\n', b'\r', 0, rest);
            length += found.unwrap_or(rest.len());
            if length > limits::LINE_BYTES {
                let limit = limits::LINE_BYTES >> 20;
                let cause = format!("the line is over the limit of {limit} MiB");
                return Err(self.error(cause).of_kind(TooLarge));
            }
            if found.is_some() || !self.fill()? {
                return Ok(length);
            }
        }
    }

    /// Reads on, and says whether there was more.
    fn fill(&mut self) -> Result<bool> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let mut chunk = self.source.by_ref().take(CHUNK);
        match chunk.read_to_end(&mut self.buffer) {
            Ok(count) => Ok(count > 0),
            Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => {
                Err(Error::new(cause).of_kind(TooLarge).at(&self.name))
            }
            Err(cause) => {
                self.number += memchr::memchr_iter(b'\n', &self.buffer).count();
                Err(self.locate(damaged(cause)))
            }
        }
    }
}

fn damaged(cause: io::Error) -> Error {
    Error::new(format_args!("the file is cut off or damaged: {cause}"))
}
