use std::io::Write;

use super::*;
use crate::data::limits;
use crate::read::lines::Lines;

const CLEAN: &str = "-1 1:0.5 2:1\n1 1:2.5 2:1.5\n-1\n1 2:4\n";

fn gzip(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

fn bzip2(text: &str) -> Vec<u8> {
    let mut packer = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

/// `CLEAN`, as two streams.
const XZ: &[u8] = include_bytes!("../../../../../tests/fixtures/data/two-streams.svm.xz");

#[test]
fn every_dialect_gives_the_same_rows() {
    let (start, end) = CLEAN.split_at(17);
    for file in [
        CLEAN.into(),
        "-1 0:0.5 1:1\n1 0:2.5 1:1.5\n-1\n1 1:4\n".into(),
        "0 1:0.5 2:1\r1 1:2.5 2:1.5\r0 1:0\r1 2:4".into(),
        "\u{feff}# a, b\r\n-1 qid:7 2:1\t1:.5 # a:b\r\n+1.0  1:2.5e0 2:+1.5 \r\n\r\n -1\r\n1 2:4."
            .into(),
        "-1  1: .50  2: 1\n1  1: 2.5  2:1.5\n-1\n1  2: 4\n".into(),
        [gzip(start), gzip(end)].concat(),
        [bzip2(start), bzip2(end)].concat(),
        XZ.to_vec(),
    ] {
        let data = read(file).unwrap();
        assert_eq!(
            rows(&data),
            [[0.5, 1.0], [2.5, 1.5], [0.0, 0.0], [0.0, 4.0]]
        );
        assert_eq!(
            data.labelled().unwrap().classes().unwrap().of_row,
            [0, 1, 0, 1]
        );
    }
}

#[test]
fn a_bad_line_is_refused_by_number_and_cause() {
    for (line, cause) in [
        ("1 2:1 2:5", "repeated"),
        ("1 2:0 1:1 2:0", "repeated"),
        ("1 4:", "cut off"),
        ("1 4: 5:1", "no value"),
        ("1 1:1 4", "cut off"),
        ("1 1:nan", "nan"),
        ("1 1:1e999", "finite"),
        ("1 1:1,5", "finite"),
        ("1 -1:1", "whole number"),
        ("1 99999999999999999999999:1", "limit"),
        ("nan 1:1", "label"),
        ("1,2 1:1", "multi-label"),
        ("1:1 2:1", "label is missing"),
        ("1 1:\0", "zero byte"),
    ] {
        assert_refused(
            read(format!("-1 1:1\n\n{line}\n")),
            &["file, line 3", cause],
        );
    }
    assert_refused(read(" \n\n"), &["empty"]);
    assert_refused(read("# nothing\n"), &["no rows"]);
    assert_refused(read_with(CLEAN, "weights = 'w'"), &["`w`", "LIBSVM"]);
}

#[test]
fn a_compressed_file_that_is_cut_anywhere_is_refused() {
    let first_stream = XZ.windows(2).position(|footer| footer == b"YZ").unwrap() + 2;
    for packed in [&gzip(CLEAN)[..], &bzip2(CLEAN), &XZ[..first_stream]] {
        (1..packed.len())
            .for_each(|end| assert!(read(&packed[..end]).is_err(), "{:?}", &packed[..end]));
    }
}

#[test]
fn a_huge_index_costs_no_memory() {
    let data = read("-1 1:1\n1 2147483647:1\n").unwrap();
    let vectors = data.samples.as_vectors().unwrap();
    assert_eq!(
        (vectors.width(), vectors.values().len()),
        (2_147_483_647, 2)
    );
}

#[test]
fn limits_end_what_would_not_end() {
    assert_refused(
        Lines::new("endless".into(), std::io::repeat(b'1'))
            .unwrap()
            .next(),
        &["line 1", "64 MiB"],
    );
    assert_refused(
        read(format!("a,b\n1,2\n1,2\n{}\n", "1,".repeat(limits::COLUMNS))),
        &["line 4", "columns"],
    );
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    packer
        .write_all(("#".repeat(1 << 20) + "\n").as_bytes())
        .unwrap();
    assert_refused(
        read(packer.finish().unwrap().repeat(10_000)),
        &["200 times its packed size"],
    );
}
