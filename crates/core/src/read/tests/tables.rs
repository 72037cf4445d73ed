use super::*;

const ROWS: [[f64; 2]; 4] = [[0.5, 1.0], [2.5, 1.5], [0.0, 0.0], [-3.0, 4.0]];
const CLEAN: &str = "a,b,label\n0.5,1,no\n2.5,1.5,yes\n0,0,no\n-3,4,yes\n";

#[test]
fn every_dialect_gives_the_same_rows() {
    let body = CLEAN.split_once('\n').unwrap().1;
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let each_line = |text: &str, change: &dyn Fn(usize, &str) -> String| -> String {
        text.lines()
            .enumerate()
            .map(|(k, line)| change(k, line) + "\n")
            .collect()
    };
    let texts = [
        CLEAN.into(),
        body.into(),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('-', "\u{2212}"),
        CLEAN.replace("label", "class"),
        body.replace(',', " "),
        body.replace(',', " ").replace('.', ","),
        european.clone(),
        european.replace(';', "\t"),
        format!("\u{feff}{CLEAN}"),
        format!("sep=;\n{european};;\n;;\n"),
        format!("Survey of 2024\n{CLEAN}"),
        format!(
            "Survey,,\nExported,2024-01-01,\n,,\n{}",
            CLEAN.replace("label", "class")
        ),
        format!("Survey, March, 2024\n\n{CLEAN}"),
        format!("Survey, March\n{CLEAN}"),
        format!("# made by hand\n# a b c d e\n{body}"),
        format!("# {CLEAN}"),
        format!("0,1,label\n{body}"),
        " LABEL ,A, b\nno,0.5,1\nyes,2.5,1.5\nno,0,0\nyes,-3,4\n".into(),
        each_line(CLEAN, &|_, line| {
            format!("\"{}\"", line.replace(',', "\", \""))
        }),
        each_line(CLEAN, &|_, line| {
            format!("\"{}\"", line.replace(',', "\",\"").replace('.', ","))
        }),
        each_line(CLEAN, &|_, line| format!(",{line}")),
        each_line(CLEAN, &|k, line| {
            if k == 0 {
                format!(",{line}")
            } else {
                format!("{},{line}", 7 * k % 5)
            }
        }),
        each_line(CLEAN, &|k, line| {
            if k == 0 {
                format!("Unnamed: 0,{line}")
            } else {
                format!("{k},{line}")
            }
        }),
        each_line(CLEAN, &|k, line| {
            if k == 0 {
                format!("index,{line}")
            } else {
                format!("{k},{line}")
            }
        }),
        each_line(CLEAN, &|k, line| {
            if k == 0 {
                line.into()
            } else {
                format!("\"{k}\",{line}")
            }
        })
        .replace(',', " "),
    ];
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect()
    };
    for file in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        let shown = String::from_utf8_lossy(&file);
        let data = read(&file).unwrap_or_else(|error| panic!("{error} in {shown:?}"));
        assert_eq!(rows(&data), ROWS, "{shown:?}");
        assert_eq!(labels(&data), ["no", "yes", "no", "yes"], "{shown:?}");
    }
}

#[test]
fn damage_is_refused_by_line_and_column() {
    for (file, words) in [
        (
            "w,h,label\n1,2,a\n3,,b\n5,6,b\n",
            &["line 3", "`h`", "missing = "][..],
        ),
        (
            "w,h,label\n1,2,a\n3,NA,b\n5,6,b\n",
            &["line 3", "`h`", "missing"],
        ),
        (
            "w,h,label\n1,2,a\n3,4,\n5,6,b\n",
            &["line 3", "`label`", "missing"],
        ),
        ("w,h,label\n1,2,a\n3,b\n5,6,b\n", &["line 3", "2 fields"]),
        (
            "w,h,label\n1,2,a\n3,4,5,b\n5,6,b\n",
            &["line 3", "4 fields"],
        ),
        ("w,h,label\n1,2\n3,4\n5,6\n", &["line 2", "2 fields"]),
        ("1,a\n3,4,b\n5,6,b\n7,8,a\n", &["line 1"]),
        ("1,2\n3,4,b\n5,6,b\n7,8,a\n", &["line 1", "2 fields"]),
        ("red,1\nred,4,b\nblue,6,b\nred,8,a\n", &["line 1"]),
        (
            "w,h,label\n1,2,a\n\n3,tall,b\n5,6,b\n",
            &["line 4", "`h`", "`tall`"],
        ),
        (
            "w,h,label\n1,tall,a\n3,4,b\n5,6,b\n",
            &["line 2, column `h`: `tall`"],
        ),
        (
            "w,h,label\ncm,cm,kind\n3,4,b\n5,6,a\n",
            &["line 2, column `w`: `cm`"],
        ),
        ("w,h,label\n1,2,a\n3,1e999,b\n", &["line 3", "finite"]),
        (
            "w,h,label\n1,2,a\n3,4,\"b\n5,6,b\n",
            &["line 3", "never closed"],
        ),
        (
            "w,h,label\n1,2,\"a\n3,4,b\n5,6,\"b\"\n7,8,a\n9,9,a\n",
            &["line 2", "quote"],
        ),
        ("w,w,label\n1,2,a\n3,4,b\n", &["line 1", "`w`"]),
        ("w,h,label\n", &["no rows"]),
        ("1,x,a\n3,4,b\n5,6,b\n", &["line 1", "header = "]),
        ("w,label\n12%,a\n15%,b\n", &["`w`", "12%", "categories = "]),
        (
            "day,label\n2024-01-02,a\n2024-01-03,b\n",
            &["`day`", "dates"],
        ),
        (
            "w;h;label\n1,5;2;a\n3;4.5;b\n",
            &["line 3", "line 2", "decimal = "],
        ),
        (
            "w,label\n\"1,250\",a\n900,b\n",
            &["line 2", "1,250", "decimal = "],
        ),
        (
            "w;label\n1.250;a\n900;b\n",
            &["line 2", "1.250", "decimal = "],
        ),
    ] {
        assert_refused(read(file), words);
    }
}

#[test]
fn an_option_settles_what_is_ambiguous() {
    let grouped = "w,label\n\"1,250\",a\n900,b\n";
    assert_eq!(
        rows(&read_with(grouped, "decimal = 'point'").unwrap()),
        [[1250.0], [900.0]]
    );
    assert_eq!(
        rows(&read_with(grouped, "decimal = 'comma'").unwrap()),
        [[1.25], [900.0]]
    );
    assert_eq!(
        rows(&read("w;label\n1.250,5;a\n2 000;b\n").unwrap()),
        [[1250.5], [2000.0]]
    );
    assert_eq!(
        rows(&read_with("1,x,a\n3,4,b\n", "header = true").unwrap()),
        [[3.0, 4.0]]
    );
    let doors = "doors,label\n2,a\n5more,b\n";
    assert_eq!(
        rows(&read_with(doors, "categories = ['doors']").unwrap()),
        [[1.0, 0.0], [0.0, 1.0]]
    );
}

#[test]
fn columns_are_chosen_by_name_or_number() {
    let data = read_with(
        "Id No,y,w,x\n7,p,2,0.5\n9,q,0,1.5\n",
        "label = '2'\nweights = 'W'\nignore = ['id_no']",
    )
    .unwrap();
    assert_eq!(
        (rows(&data), labels(&data)),
        (vec![vec![0.5], vec![1.5]], vec!["p", "q"])
    );
    assert_eq!(data.weights, Some(vec![2.0, 0.0]));
    assert_noted(&data, "the label is column `y`");
    assert_refused(
        read_with(CLEAN, "label = 'lable'"),
        &["did you mean `label`"],
    );
    assert_refused(read_with(CLEAN, "weights = 'a'"), &["line 5", "weight"]);
    assert_eq!(
        rows(&read_with("x,y\n1,2\n3,4\n", "no_label = true").unwrap()),
        [[1.0, 2.0], [3.0, 4.0]]
    );
}

#[test]
fn categories_are_one_hot_in_sorted_order() {
    let data = read("colour,x,label\nred,1,a\nblue,2,b\nred ,3,a\ngreen,4,b\n").unwrap();
    assert_eq!(
        rows(&data),
        [
            [0., 0., 1., 1.],
            [1., 0., 0., 2.],
            [0., 0., 1., 3.],
            [0., 1., 0., 4.]
        ]
    );
    assert_eq!(data.schema.feature_name(1), "colour=green");
    assert_noted(&data, "`colour` (3)");
    assert_refused(
        read("c,label\nRed,a\nred,b\n"),
        &["`Red` and `red`", "categories = "],
    );
    let names: String = (0..30).map(|k| format!("name{k},1,a\n")).collect();
    assert_refused(
        read(format!("who,x,label\n{names}")),
        &["`who`", "ignore = "],
    );
}

#[test]
fn missing_values_are_dropped_or_imputed_on_request() {
    let file = "x,c,label\n1,u,a\n,v,b\n5,?,b\n9,u,\n";
    let dropped = read_with(file, "missing = 'drop'").unwrap();
    assert_eq!(rows(&dropped), [[1.0, 1.0]]);
    assert_noted(&dropped, "3, the first on line 3");
    assert_eq!(
        Vec::from_iter(dropped.notes().iter().filter_map(|note| note.warning())),
        [Warning::DroppedRows]
    );
    assert_eq!(
        rows(&read_with(file, "missing = 'impute'").unwrap()),
        [[1., 1., 0.], [3., 0., 1.], [5., 0., 0.]]
    );
}

#[test]
fn labels_are_ordered_by_value_or_spelling() {
    let names = |file: &str| {
        read(file)
            .unwrap()
            .labels
            .unwrap()
            .classes()
            .unwrap()
            .names
            .clone()
    };
    assert_eq!(names("x,label\n1,10\n2,9\n3,+10.0\n"), ["9", "10"]);
    assert_eq!(names("x,label\n1,b\n2,a\n"), ["a", "b"]);
    assert_noted(
        &read("x,label\n1,Yes\n2,yes\n3,no\n").unwrap(),
        "warning: the labels `Yes` and `yes`",
    );
    for other in ["caf\u{e9}.", "\u{ff43}af\u{e9}"] {
        assert_noted(
            &read(format!("x,label\n1,caf\u{e9}\n2,{other}\n")).unwrap(),
            "warning: the labels",
        );
    }
    let accents = read("c,label\n\u{e9},\u{e9}\ne\u{301},e\u{301}\n").unwrap();
    assert_eq!(
        (rows(&accents), labels(&accents)),
        (vec![vec![1.0]; 2], vec!["\u{e9}"; 2])
    );
    let measured: String = (0..40).map(|k| format!("1,{k}.5\n")).collect();
    assert_refused(read(measured + "1,n.d.\n"), &["line 41", "`n.d.`"]);
    let spaced = read("x,label\n1,yes \n2,yes\n3,no\n").unwrap();
    assert_eq!(labels(&spaced), ["yes", "yes", "no"]);
}

#[test]
fn a_long_table_keeps_every_row_and_its_numeric_labels() {
    let file: String = (0..30_000)
        .map(|k| format!("{},{k}.5\r\n", k % 7))
        .collect();
    let data = read(&file).unwrap();
    assert_eq!(
        data.labelled().unwrap().numbers().unwrap(),
        (0..30_000).map(|k| f64::from(k) + 0.5).collect::<Vec<_>>()
    );
    assert_refused(read(file + "x,1\r\n"), &["line 30001", "`x`"]);
}

#[test]
fn built_in_sets_have_their_published_sizes() {
    for (name, rows, width, counts) in [
        ("wdbc", 569, 30, &[357, 212][..]),
        ("ionosphere", 351, 34, &[126, 225]),
        ("iris", 150, 4, &[50, 50, 50]),
        ("wine", 178, 13, &[59, 71, 48]),
        ("promoters", 106, 0, &[53, 53]),
    ] {
        let data = crate::read::builtin(name).unwrap();
        assert_eq!((data.len(), data.schema.width()), (rows, width));
        assert_eq!(data.labelled().unwrap().classes().unwrap().counts(), counts);
    }
    let response = crate::read::builtin("diabetes")
        .unwrap()
        .labelled()
        .unwrap()
        .numbers()
        .unwrap();
    assert!((response.iter().sum::<f64>() / 442.0 - 152.133).abs() < 1e-3);
}

#[test]
fn a_category_or_a_label_may_be_called_na() {
    let file = "region,label\nNA,null\nEU,some\n";
    assert_refused(read(file), &["line 2", "`NA`", "keep"]);
    let data = read_with(file, "missing = 'keep'").unwrap();
    for data in [&data, &read_after(&data, file).unwrap()] {
        assert_eq!(
            (rows(data).concat(), labels(data)),
            (vec![0.0, 1.0, 1.0, 0.0], vec!["null", "some"])
        );
    }
    assert_eq!(
        read_with(file.replace("null", "a"), "categories = ['region']")
            .unwrap()
            .schema
            .width(),
        2
    );
    assert_refused(
        read_with("x,label\n1,a\nNA,b\n", "missing = 'keep'"),
        &["line 3", "`NA`"],
    );
    assert_refused(
        read_with("x,label\nu,a\n,b\n", "missing = 'keep'"),
        &["line 3", "missing"],
    );
}

#[test]
fn a_table_that_is_too_wide_throughout_is_refused() {
    let row = "1,".repeat(crate::data::limits::COLUMNS) + "a\n";
    assert_refused(read(row.repeat(2)), &["line 1", "limit of 1000000 columns"]);
}

#[test]
fn decimal_commas_are_no_delimiter_beside_columns_of_words() {
    let body = "u;p;0,5\nv;q;1,5\nu;q;2,5\nv;p;1,25\n";
    for file in [
        format!("first;second;price\n{body}"),
        body.into(),
        body.replace(';', "\t"),
    ] {
        assert_eq!(labels(&read(file).unwrap()), ["0.5", "1.5", "2.5", "1.25"]);
    }
}

#[test]
fn a_row_of_totals_is_no_sample() {
    let file = "site,x,y\nnorth,1,2\nsouth,3,4\nTotal,4,6\n";
    let ways = answers(read(file), OptionName::Categories);
    assert_eq!(read_with(file, &ways[0]).unwrap().len(), 3);
    assert_eq!(read(format!("{file}east,5,6\n")).unwrap().len(), 4);
}
