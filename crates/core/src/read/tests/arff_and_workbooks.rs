use super::*;

const HEADER: &str = "% weather\n@RELATION w\n\n@attribute 'air temp' REAL\n@attribute gear {5, 4}\n@Attribute play {no,'yes, do'}\n@DATA\n";

#[test]
fn arff_rows_are_dense_or_sparse() {
    for body in [
        "1.5, 4, 'yes, do' % warm\n% next\n0,5,no\n",
        "{0 1.5, 1 4, 2 \"yes, do\"}\n{}\n",
    ] {
        let data = read(format!("{HEADER}{body}")).unwrap();
        assert_eq!(rows(&data), [[1.5, 1.0, 0.0], [0.0, 0.0, 1.0]]);
        assert_eq!(labels(&data), ["yes, do", "no"]);
    }
}

#[test]
fn arff_is_held_to_its_declarations() {
    for (row, cause) in [
        ("1,3,no", "`gear`"),
        ("1,4", "2 values"),
        ("?,4,no", "missing"),
        ("{7 1}", "index"),
        ("{0 1", "}"),
    ] {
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

/// Written by openpyxl: a chart, a sheet that is only styled, and a table with one number stored as the text `2,5`.
const CHART_FIRST: &[u8] = include_bytes!("../../../../../tests/fixtures/data/chart-first.xlsx");

#[test]
fn a_workbooks_table_is_found_and_its_numbers_stay_as_they_are() {
    assert_eq!(
        rows(&read_with(CHART_FIRST, "decimal = 'comma'").unwrap()),
        [[1.125], [2.5], [0.5]]
    );
    assert_refused(read(CHART_FIRST), &["decimal = ", "`data`"]);
}

#[test]
fn arff_values_are_parted_as_weka_parts_them() {
    for row in [
        "1.5,4,no,",
        "1.5 4 no",
        "1.5\t4\t'no'",
        " 1.5 ,, 4 no%",
        "{0 1.5 1 4}",
        "{0 1.5,1 4,}",
    ] {
        assert_eq!(
            rows(&read(format!("{HEADER}{row}\n")).unwrap()),
            [[1.5, 1.0]],
            "{row}"
        );
    }
    for (levels, label) in [("a b, c", "a b"), ("a b", "b")] {
        let file = format!(
            "@relation r\n@attribute x real\n@attribute y {{{levels}}}\n@data\n1,{label}\n"
        );
        assert_eq!(labels(&read(file).unwrap()), [label]);
    }
}

#[test]
fn arff_rows_may_have_weights() {
    let data = read(format!(
        "{HEADER}1,4,no\n1,4,no,{{2}}\n{{0 1}}, {{ 0.5 }}\n1 5 no\n"
    ))
    .unwrap();
    assert_eq!(data.weights, Some(vec![1.0, 2.0, 0.5, 1.0]));
    assert_refused(
        read(format!("{HEADER}1,4,no,{{-2}}\n")),
        &["line 8", "weight"],
    );
}

#[test]
fn arff_declarations_say_what_is_missing_and_what_is_a_number() {
    let file = |kind: &str, body: &str| {
        format!("@relation r\n@attribute x {kind}\n@attribute y {{NA,b}}\n@data\n{body}")
    };
    let data = read_with(
        file("{NA,'?',nan}", "NA,NA\n'?',b\nnan,b\n?,b\n"),
        "missing = 'drop'",
    )
    .unwrap();
    assert_eq!(
        (data.schema.width(), labels(&data)),
        (3, vec!["NA", "b", "b"])
    );
    for kind in ["string", "date yyyyMMdd"] {
        let dates = file(kind, "20240101,NA\n20240102,b\n");
        assert_refused(read(&dates), &["`x`", "categories = "]);
        assert_eq!(
            rows(&read_with(&dates, "categories = ['x']").unwrap()),
            [[1.0, 0.0], [0.0, 1.0]]
        );
    }
}

#[test]
fn keel_names_its_inputs_and_its_output() {
    let file = |uses: &str| {
        format!(
            "@relation pond\n@attribute Kind{{pos, neg}}\n@attribute Depth real[0.5, 4.0]\n@attribute Fish integer [1, 9]\n\
             {uses}\n@data\nneg, 0.5, 1\npos, 4.0, 9\npos, <null>, 3\n"
        )
    };
    let read = |uses| read_with(file(uses), "missing = 'drop'");
    let both = read("@inputs Depth, Fish\n@outputs Kind").unwrap();
    assert_eq!(rows(&both), [[0.5, 1.0], [4.0, 9.0]]);
    assert_eq!(labels(&both), ["neg", "pos"]);
    assert_eq!(
        rows(&read("@output Kind\n@input Fish").unwrap()),
        [[1.0], [9.0], [3.0]]
    );
    assert_refused(read("@outputs Kind, Fish"), &["`Kind`, `Fish`", "`label`"]);
    assert_refused(read("@inputs Width"), &["line 5", "`Width`"]);
}
