use super::*;

const HEADER: &str = "% weather\n@RELATION w\n\n@attribute 'air temp' REAL\n@attribute gear {5, 4}\n@Attribute play {no,'yes, do'}\n@DATA\n";

#[test]
fn arff_rows_are_dense_or_sparse() {
    for body in ["1.5, 4, 'yes, do' % warm\n% next\n0,5,no\n", "{0 1.5, 1 4, 2 \"yes, do\"}\n{}\n"] {
        let data = read(format!("{HEADER}{body}")).unwrap();
        assert_eq!(rows(&data), [[1.5, 1.0, 0.0], [0.0, 0.0, 1.0]]);
        assert_eq!(labels(&data), ["yes, do", "no"]);
    }
}

#[test]
fn arff_is_held_to_its_declarations() {
    for (row, cause) in
        [("1,3,no", "`gear`"), ("1,4", "2 values"), ("?,4,no", "missing"), ("{7 1}", "index"), ("{0 1", "}")]
    {
        assert_refused(read(format!("{HEADER}0,5,no\n{row}\n")), &["line 9", cause]);
    }
    assert_refused(read(&HEADER[..40]), &["file"]);
}

/// Written by openpyxl: a sheet with a title and a table that starts at B3, and one with a stray far cell.
const WORKBOOK: &[u8] = include_bytes!("../../../../../tests/fixtures/data/two-sheets.xlsx");

#[test]
fn a_workbook_is_read_by_sheet() {
    let data = read(WORKBOOK).unwrap();
    assert_eq!(rows(&data), [[0.1, 1e-7], [2.0, -3.5], [1234.5, 0.0]]);
    assert_eq!(labels(&data), ["no", "yes", "no"]);
    assert_refused(read_with(WORKBOOK, "sheet = 'far'"), &["line 1048576"]);
    assert_refused(read_with(WORKBOOK, "sheet = 'nope'"), &["unknown sheet"]);
    assert_refused(read(&WORKBOOK[..WORKBOOK.len() / 2]), &["workbook"]);
}
