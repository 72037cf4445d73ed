use std::io::read_to_string;

use super::*;
use crate::read::decode;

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
            assert_eq!(read_to_string(decode(bytes)).unwrap(), text);
        }
    }
}

#[test]
fn the_first_accent_may_come_anywhere() {
    for before in (65_530..65_540).chain(131_068..131_076).chain([1 << 20]) {
        let text = "1,a\n".repeat(before / 4) + &"caf"[..before % 4] + "é\n";
        for bytes in [text.as_bytes(), &encoding_rs::WINDOWS_1252.encode(&text).0] {
            assert!(
                read_to_string(decode(bytes)).unwrap() == text,
                "after {before} bytes"
            );
        }
    }
    assert_eq!(
        labels(&read(b"gr\xf6\xdfe,label\n1,caf\xe9\n2,\x80\n").unwrap()),
        ["café", "€"]
    );
}
