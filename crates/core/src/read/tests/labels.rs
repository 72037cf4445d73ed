//! Which column is the label, and whether its values are classes.

use super::*;

fn label_column(data: &Dataset) -> Option<&str> {
    let crate::data::Schema::Table(table) = &data.schema else {
        panic!("it is no table")
    };
    let label = table
        .columns
        .iter()
        .find(|column| column.role == crate::data::schema::Role::Label);
    label.map(|column| &*column.name)
}

fn classes(data: &Dataset) -> &[String] {
    &data.labelled().unwrap().classes().unwrap().names
}

#[test]
fn a_column_with_a_labels_name_is_not_passed_over() {
    for name in ["target", "Class", "y", "true_label", "Outcome"] {
        let file = table(&format!("{name},age,smoker"), 12, |k| {
            format!("{},{},{}", k / 6, noise(k), k % 2)
        });
        let ways = answers(read(&file), OptionName::Label);
        let chosen = ways.iter().map(|way| read_with(&file, way).unwrap());
        let chosen = Vec::from_iter(chosen.map(|data| label_column(&data).unwrap().to_owned()));
        assert_eq!(chosen, [name, "smoker"]);
    }
    for (header, label) in [
        ("x,y,kind", "kind"),
        ("class,age,target", "target"),
        ("label,class,target", "label"),
    ] {
        let data = read(table(header, 12, |k| {
            format!("{},{},{}", k / 6, noise(k), k % 2)
        }))
        .unwrap();
        assert_eq!(label_column(&data), Some(label));
    }
    let corpus = read_with(
        "target,words,score\na,so so,1\nb,very good,5\n",
        "wants_text = true",
    )
    .unwrap();
    assert_eq!(labels(&corpus), ["a", "b"]);
}

#[test]
fn a_last_column_that_holds_no_classes_is_not_taken_for_them() {
    let lasts: [fn(usize) -> String; 5] = [
        |_| "checked".into(),
        |k| noise(k).to_string(),
        |k| (noise(k % 12) * 2.0).to_string(),
        |k| (18 + k * 7 % 40).to_string(),
        |k| format!("name {k}"),
    ];
    for (k, last) in lasts.into_iter().enumerate() {
        let file = table("diagnosis,radius,other", 90, |k| {
            format!("{},{},{}", ["b", "m"][k % 2], noise(k), last(k))
        });
        let data = read(&file).unwrap();
        for are_asked_for in [false, true] {
            assert_refused(
                data.doubts.check_classes(are_asked_for),
                &["`other`", "`label`"],
            );
        }
        let named = read_with(&file, "label = 'other'").unwrap();
        assert!(named.doubts.check_classes(true).is_ok(), "{k}");
    }
    let thinning = table("a,count", 200, |k| {
        format!(
            "{},{}",
            noise(k),
            (k as f64).powi(8).div_euclid(2e17).min(11.0)
        )
    });
    assert!(read(thinning).unwrap().doubts.check_classes(false).is_err());
    for count in [2, 10, 26] {
        let numbered = table("a,letter", 260, |k| {
            format!("{},{}", noise(k), 1 + k % count)
        });
        assert!(read(numbered).unwrap().doubts.check_classes(false).is_ok());
    }
    let responses = table("", 30, |k| format!("{} 1:{k}", noise(k)));
    assert_refused(
        read(responses).unwrap().doubts.check_classes(false),
        &["fractions", "squared"],
    );
}

#[test]
fn codes_that_are_one_number_stay_apart_and_are_asked_about() {
    for [a, b] in [
        ["1.1", "1.10"],
        ["007", "7"],
        ["Yes", "yes"],
        ["it's", "it’s"],
        ["café", "café."],
    ] {
        let data = read(format!("x,label\n1,{a}\n2,{b}\n3,{a}\n")).unwrap();
        assert_eq!(labels(&data), [a, b, a]);
        assert_refused(data.doubts.check_classes(false), &[a, b, "classes"]);
        assert!(data.doubts.check_classes(true).is_ok());
    }
    let long = read("x,label\n1,9007199254740992\n2,9007199254740993\n").unwrap();
    assert_eq!(classes(&long).len(), 2);
    assert_eq!(
        classes(&read("x;label\n1,5;1,1\n2;1,10\n").unwrap()),
        ["1.1", "1.10"]
    );
    let one = read("x,label\n1,1\n2,+1\n3,1.00\n4,1.0e+00\n5,.5\n6,5e-1\n").unwrap();
    assert_eq!(classes(&one), [".5", "1"]);
    let responses = read("x,label\n1,1.1\n2,1.10\n").unwrap();
    assert_eq!(responses.labelled().unwrap().numbers().unwrap(), [1.1, 1.1]);
}

#[test]
fn a_test_label_is_found_by_its_code_and_else_by_its_value() {
    let places = |known: &[&str], file: &str| {
        let known = Vec::from_iter(known.iter().map(|name| name.to_string()));
        read(file).unwrap().places_among(&known).unwrap()
    };
    assert_eq!(places(&["1.1", "1.10"], "x,label\n1,1.10\n"), [Some(1)]);
    assert_eq!(
        places(&["0.5", "1"], "x,label\n1,0.50\n2,1.0\n"),
        [Some(0), Some(1)]
    );
    assert_eq!(
        places(&["1.1", "1.2"], "x,label\n1,1.1\n2,1.10\n"),
        [Some(0), None]
    );
}

#[test]
fn where_no_label_is_needed_only_a_name_makes_one() {
    let file = |name: &str| {
        table(&format!("bytes,{name}"), 30, |k| {
            format!("{},{}", noise(k), k % 3)
        })
    };
    let read = |file: &str, more: &str| read_with(file, &format!("optional_label = true\n{more}"));
    let counts = file("failed_logins");
    let ways = answers(read(&counts, ""), OptionName::NoLabel);
    let widths = ways
        .iter()
        .map(|way| read(&counts, way).unwrap().schema.width());
    assert_eq!(Vec::from_iter(widths), [1, 2]);
    for name in ["label", "class"] {
        assert_eq!(label_column(&read(&file(name), "").unwrap()), Some(name));
    }
    let measured = table("a,b", 30, |k| format!("{},{}", noise(k), noise(k + 9)));
    assert_eq!(label_column(&read(&measured, "").unwrap()), None);
}
