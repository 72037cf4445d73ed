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
fn a_first_row_of_numbers_that_is_unlike_the_rest_is_asked_about() {
    let numeric = BODY.replace("no", "0").replace("yes", "1");
    let measured = table("", 40, |k| {
        format!(
            "{},{},{}",
            noise(k),
            noise(3 * k * k + 5),
            noise(k * k * k + 50)
        )
    });
    let wavy = |i: usize| {
        Vec::from_iter((0..12).map(|j| (400 + (7 * i + 5 * j * j) % 23).to_string())).join(",")
    };
    let spectra = table("", 6, wavy);
    let rising = "400,401,403,404,407,410,411,413,415,416,420,421";
    for (first, body) in [
        ("1100,1102,variety", BODY),
        ("1,2,variety", BODY),
        ("1100,1102,fat", &numeric),
        ("1,2,3", &numeric),
        ("0.75,1.5,10", &numeric),
        ("1100,1150,1170", &measured),
        ("2,5,10", &measured),
        ("0.5,1.5,2.5", &measured),
        (rising, &spectra),
    ] {
        let file = format!("{first}\n{body}");
        let count = read(body).unwrap().len();
        let ways = answers(read(&file), OptionName::Header);
        let lengths = ways.iter().map(|way| read_with(&file, way).unwrap().len());
        assert_eq!(Vec::from_iter(lengths), [count, count + 1], "{first}");
    }
}

#[test]
fn numbers_are_a_header_on_clear_evidence() {
    for header in ["0,1,2", "1100,1102,class"] {
        assert_is_body(read(format!("{header}\n{BODY}")));
    }
    let row = |i: usize| Vec::from_iter((0..13).map(|j| noise(i + j * j).to_string())).join(",");
    let header = "400,401,403,404,407,410,411,413,415,416,420,421,fat";
    assert_eq!(read(table(header, 6, row)).unwrap().len(), 6);
}

#[test]
fn a_first_row_that_is_merely_large_or_rising_is_a_row() {
    for first in ["1100,1102,no", "1,2,yes", "0,1,no"] {
        assert_eq!(read(format!("{first}\n{BODY}")).unwrap().len(), 7);
    }
    assert_eq!(
        read("1,2,3\n2,3,4\n3,4,5.5\n4,5,6\n5,6,7\n").unwrap().len(),
        5
    );
    let row = |i: usize| {
        Vec::from_iter((0..12).map(|j| noise(i + j * j).to_string())).join(",")
            + [",a", ",b"][i % 2]
    };
    assert_eq!(
        read(table("1,2,3,5,8,13,21,34,55,89,144,233,a", 6, row))
            .unwrap()
            .len(),
        7
    );
    assert_eq!(
        read("0.1,0.2,target\n0.3,0.1,clutter\n0.2,0.4,target\n")
            .unwrap()
            .len(),
        3
    );
}

#[test]
fn words_above_words_are_a_header_only_if_most_are_unlike_their_columns() {
    let body = "ham,see you\nspam,win cash\nham,at noon\nspam,free prize\n";
    let texts = |first: &str| read_with(format!("{first}\n{body}"), "wants_text = true");
    assert_eq!(texts("v1,v2").unwrap().len(), 4);
    assert_eq!(texts("ham,ok").unwrap().len(), 5);
    answers(texts("fraud,send money"), OptionName::Header);
    assert_refused(
        read_with(format!("label,text\n{body}").repeat(2), "wants_text = true"),
        &["line 6", "header comes again"],
    );
}

#[test]
fn spaces_and_tabs_line_columns_up_together() {
    for gaps in [["   ", "\t"], ["\t", "  "], [" ", "\t"], [" \t ", " \t"]] {
        let line = |line: &str| line.replacen(',', gaps[0], 1).replacen(',', gaps[1], 1) + "\n";
        for file in [BODY.to_owned(), format!("a,b,label\n{BODY}")] {
            assert_is_body(read(String::from_iter(file.lines().map(line))));
        }
    }
    assert_is_body(read(BODY.replacen(',', " ", 3).replace(',', "\t")));
    let kinds = read("Type 1\t0.5\ta\nType 2\t1.5\tb\nType 1\t2.5\tb\n").unwrap();
    assert_eq!(kinds.schema.feature_name(0), "1=Type 1");
}

#[test]
fn a_later_file_knows_the_training_files_header_of_numbers() {
    let training = read_with(format!("1100,1102,variety\n{BODY}"), "header = true").unwrap();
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
        assert_noted(&training, "the header has 2 names for 3 columns");
        assert_is_body(read_after(&training, &format!("a,b\n{body}")));
        assert_is_body(Ok(training));
    }
    let either = "a,b\nu,1,p\nu,2,q\nv,3,p\nv,4,q\n";
    assert_refused(read(either), &["line 1", "label = \"1\"", "label = \"3\""]);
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
