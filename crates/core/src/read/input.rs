//! A file's bytes as text: unpacked and decoded. It can be read from the start more than once.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::rc::Rc;

use super::lines::Lines;
use crate::data::{excerpt, limits};
use crate::error::{Error, Result, refuse};

/// How much of a file its format and its dialect are judged by.
const HEAD_BYTES: usize = 256 << 10;
const HEAD_LINES: usize = 1000;

pub(super) trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

#[derive(Clone, Copy, PartialEq)]
enum Compression {
    Plain,
    Gzip,
    Bzip2,
    Xz,
    Zip,
}

pub(super) struct Input {
    name: String,
    bytes: Box<dyn Seekable>,
    size: u64,
    compression: Compression,
}

impl Compression {
    fn of(start: &[u8]) -> Result<Self> {
        Ok(match start {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => Self::Bzip2,
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Xz,
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                refuse!("this is an old or encrypted Excel file; save it as .xlsx or CSV")
            }
            [0x28, 0xb5, 0x2f, 0xfd, ..] => {
                refuse!("this is a zstd file; unpack it first, as in `zstdcat FILE | ...`")
            }
            [0, 0, ..] => refuse!("this is not a text file"),
            _ => Self::Plain,
        })
    }
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::spooled("standard input", io::stdin().lock());
        }
        let file = File::open(path).map_err(|cause| Error::io(path, "open", cause))?;
        let name = path.display().to_string();
        if file.metadata().is_ok_and(|found| found.is_file()) {
            Self::new(&name, file)
        } else {
            Self::spooled(&name, file)
        }
    }

    pub fn new(name: &str, mut bytes: impl Read + Seek + 'static) -> Result<Self> {
        let start = start_of(&mut bytes).map_err(|cause| unreadable(name, cause))?;
        let size = bytes
            .seek(SeekFrom::End(0))
            .map_err(|cause| unreadable(name, cause))?;
        let compression = Compression::of(&start).map_err(|error| error.at(name))?;
        Ok(Self {
            name: name.into(),
            bytes: Box::new(bytes),
            size,
            compression,
        })
    }

    /// A pipe cannot be read twice, so it is copied: to memory, and past 32 MB to a temporary file.
    fn spooled(name: &str, mut pipe: impl Read) -> Result<Self> {
        let start = start_of(&mut pipe).map_err(|cause| unreadable(name, cause))?;
        Compression::of(&start).map_err(|error| error.at(name))?;
        let mut copy = tempfile::spooled_tempfile(32 << 20);
        let mut pipe = SizeLimited::new(start.chain(pipe), Rc::new(Cell::new(u64::MAX)));
        io::copy(&mut pipe, &mut copy)
            .and_then(|_| copy.rewind())
            .map_err(|cause| unreadable(name, cause))?;
        Self::new(name, copy)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_workbook(&self) -> bool {
        self.compression == Compression::Zip
    }

    /// Whether the name ends in this extension, with or without that of a compression after it.
    pub fn has_extension(&self, extension: &str) -> bool {
        let name = self.name.to_lowercase();
        [".gz", ".bz2", ".xz", ""]
            .iter()
            .any(|packed| name.ends_with(&format!(".{extension}{packed}")))
    }

    pub fn has_table_extension(&self) -> bool {
        self.has_extension("csv") || self.has_extension("tsv")
    }

    /// A zip archive, within the limit on size. Its stated sizes may lie, so it is unpacked once, to nowhere.
    pub fn archive(&mut self) -> Result<BufReader<&mut dyn Seekable>> {
        let name = self.name.clone();
        let size = Rc::new(self.size.into());
        let damaged = |cause| not_a_workbook(cause).at(&name);
        let mut archive = zip::ZipArchive::new(self.raw()?).map_err(damaged)?;
        let mut unpacked = 0;
        for k in 0..archive.len() {
            let mut part = SizeLimited {
                inner: archive.by_index(k).map_err(damaged)?,
                packed: Rc::clone(&size),
                unpacked,
            };
            unpacked += io::copy(&mut part, &mut io::sink())
                .map_err(|cause| Error::new(cause).at(&name))?;
        }
        self.raw()
    }

    fn raw(&mut self) -> Result<BufReader<&mut dyn Seekable>> {
        self.bytes
            .rewind()
            .map_err(|cause| unreadable(&self.name, cause))?;
        Ok(BufReader::new(&mut *self.bytes))
    }

    /// The lines, from the first.
    pub fn lines(&mut self) -> Result<Lines<'_>> {
        let name = self.name.clone();
        let compression = self.compression;
        let packed = Rc::default();
        let raw = BufReader::new(Counted {
            inner: self.raw()?,
            count: Rc::clone(&packed),
        });
        // The single-stream decoders would stop without a word after the first stream.
        let inner: Box<dyn Read> = match compression {
            Compression::Plain | Compression::Zip => Box::new(raw),
            Compression::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(raw)),
            Compression::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(raw)),
            Compression::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(raw, true, 300 << 10)),
        };
        Lines::new(name, SizeLimited::new(inner, packed))
    }

    /// The first lines that are not blank.
    pub fn head(&mut self) -> Result<Vec<u8>> {
        let mut lines = self.lines()?;
        let mut head = Vec::new();
        let mut count = 0;
        while count < HEAD_LINES && (head.len() < HEAD_BYTES || count < 8) {
            let Some(line) = lines.next()? else { break };
            if !line.trim_ascii().is_empty() {
                head.extend_from_slice(line);
                head.push(b'\n');
                count += 1;
            }
        }
        Ok(head)
    }
}

fn start_of(bytes: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.take(8).read_to_end(&mut start).map(|_| start)
}

pub(super) fn not_a_workbook(cause: impl std::fmt::Display) -> Error {
    Error::new(format_args!(
        "cannot be read as an .xlsx workbook ({cause}); a zip archive must be unpacked first"
    ))
}

fn unreadable(name: &str, cause: io::Error) -> Error {
    Error::io(name.as_ref(), "read", cause)
}

struct Counted<R> {
    inner: R,
    count: Rc<Cell<u64>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner
            .read(buffer)
            .inspect(|&count| self.count.update(|total| total + count as u64))
    }
}

/// Unpacked bytes, which fail as soon as they are out of all proportion to the packed ones read so far.
struct SizeLimited<R> {
    inner: R,
    packed: Rc<Cell<u64>>,
    unpacked: u64,
}

impl<R> SizeLimited<R> {
    fn new(inner: R, packed: Rc<Cell<u64>>) -> Self {
        Self {
            inner,
            packed,
            unpacked: 0,
        }
    }
}

impl<R: Read> Read for SizeLimited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.unpacked += count as u64;
        let in_proportion = self.packed.get().saturating_mul(limits::EXPANSION);
        let cause = if self.unpacked > limits::TEXT_BYTES {
            format!(
                "the content is over the limit of {} GiB",
                limits::TEXT_BYTES >> 30
            )
        } else if self.unpacked > in_proportion.max(limits::FREE_EXPANSION_BYTES) {
            format!(
                "the content is over the limit of {} times its packed size; unpack it first",
                limits::EXPANSION
            )
        } else {
            return Ok(count);
        };
        Err(io::Error::new(io::ErrorKind::FileTooLarge, cause))
    }
}

/// A field as a string. Lines are UTF-8, and are cut into fields at ASCII bytes only.
#[inline]
pub(super) fn as_str(field: &[u8]) -> &str {
    str::from_utf8(field).expect("a field is whole characters")
}

/// The start of a field, for a message.
pub(super) fn shown(field: &[u8]) -> String {
    excerpt(as_str(field))
}
