use super::*;

const BODY: &str =
    "0.5,1.25,no\n2.5,1.5,yes\n0.25,0.75,no\n1.5,4.5,yes\n1.75,0.5,no\n3.5,2.25,yes\n";

#[track_caller]
fn assert_is_body(data: Result<Dataset>) {
    let (data, clean) = (data.unwrap(), read(BODY).unwrap());
    assert_eq!((rows(&data), labels(&data)), (rows(&clean), labels(&clean)));
}

fn label_first(delimiter: &str) -> String {
    let turned = |line: &str| {
        line.rsplit_once(',')
            .map(|(x, label)| format!("{label},{x}\n"))
            .unwrap()
    };
    BODY.lines()
        .map(turned)
        .collect::<String>()
        .replace(',', delimiter)
}

#[test]
fn a_header_of_numbers_is_a_header_or_a_question() {
    for header in ["1100,1102,variety", "7157,672,type", "0,1,2"] {
        assert_is_body(read(format!("{header}\n{BODY}")));
    }
    let numeric = BODY.replace("no", "0").replace("yes", "1");
    assert_eq!(read(format!("1100,1102,fat\n{numeric}")).unwrap().len(), 6);
    for file in [
        format!("1,2,variety\n{BODY}"),
        format!("1,2,3\n{numeric}"),
        format!("1100,1150,1170\n{numeric}"),
    ] {
        assert_refused(read(&file), &["line 1", "--header"]);
        assert_eq!(
            [true, false].map(|is| read_with(&file, &format!("header = {is}")).unwrap().len()),
            [6, 7]
        );
    }
    assert_refused(
        read("1100,1102,variety\n0.1,0.2,a\n0.3,0.1,b\n"),
        &["--header"],
    );
    // Counts in the range of the wavelengths.
    let line = |value: &dyn Fn(usize) -> usize| {
        (0..12)
            .map(|j| format!("{},", value(j)))
            .collect::<String>()
            + "1\n"
    };
    let spectra: String = (1..7)
        .map(|i| line(&|j| 400 + (7 * i + 5 * j * j) % 23))
        .collect();
    assert_eq!(read(line(&|j| 400 + 2 * j) + &spectra).unwrap().len(), 6);
    assert_eq!(read(spectra).unwrap().len(), 6);
}

#[test]
fn a_first_row_that_is_merely_large_or_rising_is_a_row() {
    for first in ["1100,1102,no", "1,2,yes"] {
        assert_eq!(read(format!("{first}\n{BODY}")).unwrap().len(), 7);
    }
    assert_eq!(
        read("1,2,3\n2,3,4\n3,4,5.5\n4,5,6\n5,6,7\n").unwrap().len(),
        5
    );
}

#[test]
fn a_later_file_knows_the_training_files_header_of_numbers() {
    let training = read(format!("1100,1102,variety\n{BODY}")).unwrap();
    for file in ["1100,1102,variety\n1,2,no\n", "1100,1102\n1,2\n", "1,2\n"] {
        assert_eq!(rows(&read_after(&training, file).unwrap()), [[1.0, 2.0]]);
    }
}

#[test]
fn a_header_in_a_comment_names_the_label() {
    for header in [
        "# label a b",
        "#label,a,b",
        "# label, a, b",
        "# Survey data\n# label a b",
        "# label\ta\tb",
    ] {
        for delimiter in [" ", ",", "\t"] {
            assert_is_body(read(format!("{header}\n{}", label_first(delimiter))));
        }
    }
    assert_is_body(read_with(
        format!("# kind a b\n{}", label_first(" ")),
        "label = 'kind'",
    ));
    assert_is_body(read(format!(
        "# made by hand\na b kind\n{}",
        BODY.replace(',', " ")
    )));
}

#[test]
fn a_header_may_leave_the_label_unnamed() {
    for body in [BODY.into(), label_first(",")] {
        let training = read(format!("a,b\n{body}")).unwrap();
        assert_noted(&training, "warning: the header has 2 names for 3 columns");
        assert_is_body(read_after(&training, &format!("a,b\n{body}")));
        assert_is_body(Ok(training));
    }
    let either = "a,b\nu,1,p\nu,2,q\nv,3,p\nv,4,q\n";
    assert_refused(read(either), &["line 1", "--label 1 or --label 3"]);
    assert_eq!(
        labels(&read_with(either, "label = '1'").unwrap()),
        ["u", "u", "v", "v"]
    );
}

#[test]
fn a_run_of_tabs_lines_columns_up_or_holds_a_missing_value() {
    let tabbed = BODY.replace(',', "\t");
    assert_is_body(read(tabbed.replace("0.25\t", "0.25\t\t")));
    assert_is_body(read(format!(
        "Title\npetal width\tb\t\t\tkind\n{}",
        tabbed.replace(".5\t", ".5\t\t")
    )));
    assert_eq!(
        read(tabbed.repeat(300) + "1\t\t2\tno\n").unwrap().len(),
        1801
    );
    assert_refused(read(tabbed.replace("0.75", "")), &["line 3", "missing"]);
    assert_refused(
        read(tabbed.repeat(300) + "1\t\tno\n"),
        &["line 1801", "missing"],
    );
}
