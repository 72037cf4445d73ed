//! The one place where bytes become text: `chardetng` names the encoding, and `encoding_rs` decodes it.

use std::io::{self, BufReader, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_rw::DecodingReader;

/// The detector's hint of a region, as a top-level domain. With this one, Latin letters are Windows-1252.
const WESTERN: &[u8] = b"uk";

/// The encoding of a file, from its first line that is not ASCII. In more lines, the repeats of a sign such as `£`
/// would outweigh the hint.
pub(super) fn encoding_of(line: &[u8]) -> &'static Encoding {
    if str::from_utf8(line).is_ok() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(line, false);
    detector.feed(b"\n", true);
    detector.guess(Some(WESTERN), Utf8Detection::Deny)
}

/// As UTF-8 if the bytes open with a byte-order mark, and else as they are.
pub(super) fn by_mark<'a>(mut bytes: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut start = Vec::new();
    bytes.by_ref().take(3).read_to_end(&mut start)?;
    let marked = Encoding::for_bom(&start);
    let bytes = BufReader::new(Cursor::new(start).chain(bytes));
    Ok(match marked {
        Some((encoding, _)) => Box::new(DecodingReader::new(bytes, encoding.new_decoder())),
        None => Box::new(bytes),
    })
}

/// A whole file as text. Bytes that its encoding does not have are an error.
pub fn read_text(mut source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes)?;
    let mut lines = bytes.split(|&byte| byte == b'\n');
    let line = lines.find(|line| !line.is_ascii()).unwrap_or_default();
    let (text, encoding, is_malformed) = encoding_of(line).decode(&bytes);
    if is_malformed {
        let cause = format!("not all of it is {}; save it as UTF-8", encoding.name());
        return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
    }
    Ok(text.into_owned())
}
