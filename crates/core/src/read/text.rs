//! The one place where bytes become text: `chardetng` names the encoding, and `encoding_rs` decodes it.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

const BLOCK: u64 = 64 << 10;
/// The detector's hint of a region, as a top-level domain. With this one, Latin letters are Windows-1252.
const WESTERN: &[u8] = b"uk";

/// `bytes` as UTF-8 without a byte-order mark, in one pass and in constant memory.
pub fn decode(bytes: impl Read) -> impl Read {
    let decoder = encoding_rs::UTF_8.new_decoder();
    Decoded {
        bytes: BufReader::new(bytes),
        decoder,
        is_settled: false,
        text: Cursor::default(),
        end: None,
    }
}

struct Decoded<R> {
    bytes: BufReader<R>,
    decoder: encoding_rs::Decoder,
    /// ASCII reads alike in every encoding, so the first line with anything else settles it.
    is_settled: bool,
    text: Cursor<String>,
    /// How the bytes ended, which is told once the text before it has been read.
    end: Option<io::Result<usize>>,
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() {
            if let Some(end) = &mut self.end {
                return std::mem::replace(end, Ok(0));
            }
            // A block runs on to its line's end, so that the detector sees whole characters.
            let (mut block, bytes) = (Vec::with_capacity(2 * BLOCK as usize), &mut self.bytes);
            let rest = bytes
                .take(BLOCK)
                .read_to_end(&mut block)
                .and_then(|_| bytes.take(BLOCK).read_until(b'\n', &mut block));
            self.end = (!matches!(rest, Ok(1..))).then_some(rest);
            if !self.is_settled && !block.is_ascii() {
                // One line only: many repeats of a sign such as `£` would outweigh the hint.
                let line = block
                    .split_inclusive(|&byte| byte == b'\n')
                    .find(|line| !line.is_ascii());
                let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
                self.is_settled = detector.feed(line.unwrap_or_default(), self.end.is_some());
                self.decoder = detector
                    .guess(Some(WESTERN), Utf8Detection::Allow)
                    .new_decoder();
            }
            let mut text = std::mem::take(&mut self.text).into_inner();
            text.clear();
            text.reserve(
                self.decoder
                    .max_utf8_buffer_length(block.len())
                    .unwrap_or_default(),
            );
            let _ = self
                .decoder
                .decode_to_string(&block, &mut text, self.end.is_some());
            self.text = Cursor::new(text);
        }
        self.text.read(buffer)
    }
}
