use super::*;
use crate::read::lines::Lines;
use crate::read::read_text;

/// The text, which is the same whole and line by line.
fn decoded(bytes: &[u8]) -> String {
    let whole = read_text(bytes).unwrap();
    let mut lines = Lines::new("file".into(), bytes).unwrap();
    for line in whole.lines() {
        assert_eq!(lines.next().unwrap(), Some(line.as_bytes()));
    }
    whole
}

const WESTERN: [&str; 24] = [
    "größe",
    "café",
    "€",
    "£5",
    "µg/m³",
    "°C",
    "Müller",
    "niño",
    "São João",
    "été",
    "œuf",
    "“ok”",
    "it’s",
    "±",
    "½",
    "Å",
    "ação",
    "blåbær",
    "Þórður",
    "ÉÈ",
    "créée",
    "süß",
    "a – b",
    "¿sí?",
];

#[test]
fn western_words_are_the_same_in_each_encoding() {
    for text in WESTERN
        .iter()
        .flat_map(|a| WESTERN.map(|b| format!("x,{a}") + &format!("\n1,{b}").repeat(200)))
    {
        let marked = format!("\u{feff}{text}");
        let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
            marked
                .encode_utf16()
                .flat_map(to_bytes)
                .collect::<Vec<u8>>()
        };
        let windows = encoding_rs::WINDOWS_1252.encode(&text).0;
        for bytes in [
            text.as_bytes(),
            marked.as_bytes(),
            &windows,
            &utf16(u16::to_le_bytes),
            &utf16(u16::to_be_bytes),
        ] {
            assert_eq!(decoded(bytes), text);
        }
    }
}

#[test]
fn the_first_accent_may_come_anywhere() {
    for before in (65_530..65_540).chain(131_068..131_076).chain([1 << 20]) {
        let text = "1,a\n".repeat(before / 4) + &"caf"[..before % 4] + "é\n";
        for bytes in [text.as_bytes(), &encoding_rs::WINDOWS_1252.encode(&text).0] {
            assert!(decoded(bytes) == text, "after {before} bytes");
        }
    }
    assert_eq!(
        labels(&read(b"gr\xf6\xdfe,label\n1,caf\xe9\n2,\x80\n").unwrap()),
        ["café", "€"]
    );
}

#[test]
fn bytes_that_the_encoding_lacks_are_refused() {
    let mixed = b"x,label\n1,caf\xc3\xa9\n2,caf\xe9\n";
    let cut = b"\xff\xfe1\0,\0a\0\n\x002\0,\0b";
    assert_refused(read(mixed), &["line 3", "UTF-8"]);
    assert_refused(read(cut), &["line 2", "damaged"]);
    assert!(read_text(&mixed[..]).is_err() && read_text(&cut[..]).is_err());
}
