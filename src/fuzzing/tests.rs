use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "", "0", "1", "-1", "0.5", "1e308", "-1e-320", "4294967296", "18446744073709551615", "nan", "null", "\"", "'", ",",
    ";", "\t", " ", "\n", "\r", ":", "(", ")", "[", "]", "{", "}", "#", "=", "\\", "\0", "é", "\u{feff}", "[]", "^9",
];

#[derive(Debug, Clone)]
enum Edit {
    /// This many bytes give way to a piece.
    Replace(usize, &'static str),
    /// The next number gives way to a piece, which mostly leaves the syntax whole.
    Number(&'static str),
    Repeat(usize),
    Cut,
}

impl Edit {
    fn apply(&self, at: usize, bytes: &mut Vec<u8>) {
        let until = |length: usize| (at + length).min(bytes.len());
        let (range, new) = match *self {
            Self::Replace(length, piece) => (at..until(length), piece.into()),
            Self::Repeat(length) => (at..at, bytes[at..until(length)].to_vec()),
            Self::Cut => (at..bytes.len(), Vec::new()),
            Self::Number(piece) => {
                let start = at
                    + bytes[at..]
                        .iter()
                        .take_while(|byte| !byte.is_ascii_digit())
                        .count();
                let length = bytes[start..]
                    .iter()
                    .take_while(|byte| b"0123456789.e-".contains(byte))
                    .count();
                (start..start + length, piece.into())
            }
        };
        bytes.splice(range, new);
    }
}

fn files_in(path: PathBuf) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(&path) else {
        return vec![path];
    };
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// Each of the fixtures is accepted, and no few edits of one bring the parser down.
fn survives_edits(parser: fn(&[u8]) -> bool, fixtures: &[&str], cases: u32) {
    let mut samples = Vec::new();
    for path in fixtures
        .iter()
        .flat_map(|name| files_in(super::fixture(name)))
    {
        samples.push(fs::read(&path).unwrap());
        assert!(
            parser(&samples[samples.len() - 1]),
            "{} is refused",
            path.display()
        );
    }
    let edit = prop_oneof![
        4 => (0..4_usize, select(PIECES)).prop_map(|(length, piece)| Edit::Replace(length, piece)),
        4 => select(&PIECES[1..11]).prop_map(Edit::Number),
        2 => (1..40_usize).prop_map(Edit::Repeat),
        1 => Just(Edit::Cut),
    ];
    let inputs = (
        0..samples.len(),
        prop::collection::vec((any::<Index>(), edit), 1..4),
    );
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Default::default()
    };
    let outcome = TestRunner::new(config).run(&inputs, |(sample, edits)| {
        let mut bytes = samples[sample].clone();
        edits
            .iter()
            .for_each(|(at, edit)| edit.apply(at.index(bytes.len() + 1), &mut bytes));
        parser(&bytes);
        Ok(())
    });
    outcome.unwrap();
}

macro_rules! parsers {
    ($($parser:ident: $cases:literal, $fixtures:expr;)*) => {$(
        #[test]
        fn $parser() {
            survives_edits(super::$parser, &$fixtures, $cases);
        }
    )*};
}

parsers! {
    table: 1500, ["seeds/table", "data/two-sheets.xlsx"];
    libsvm_data: 1000, ["seeds/libsvm_data", "data/two-streams.svm.xz"];
    libsvm_model: 1000, ["libsvm/poly.model", "libsvm/rbf.model", "libsvm/tube.model", "libsvm/three.model", "liblinear/three.model"];
    graphs: 500, ["seeds/graphs"];
    kernel: 3000, ["seeds/kernel"];
    tree: 1000, ["seeds/tree"];
    affinities: 500, ["seeds/affinities"];
    config: 300, ["seeds/config", "results-1/config.toml"];
    record: 200, ["results-1/experiment.json", "results-1/records", "results-1/reviews"];
    model: 1500, ["model-1.json"];
    solution: 1000, ["seeds/solution"];
    tie: 500, ["tied/proof-3.json", "seeds/proof"];
}
