//! A column that numbers the rows gives away how the file is sorted, and must not pass for a feature.

use super::*;

fn numbered(name: &str, number: fn(usize) -> usize) -> String {
    table(&format!("{name},size,label"), 40, |k| {
        format!("{},{},{}", number(k), noise(k), k / 20)
    })
}

#[test]
fn a_column_whose_name_and_values_agree_is_left_out() {
    let clean = Vec::from_iter((0..40).map(|k| vec![noise(k)]));
    for file in [
        numbered("id", |k| 1001 + k),
        numbered("ID", |k| 5000 + k * k),
        numbered("PassengerId", |k| 1 + k * 7 % 41),
        numbered("patient_id", |k| 90 - k),
        numbered("Serial No.", |k| 17 + k),
        numbered("", |k| k % 25),
        table("size,label,id", 40, |k| {
            format!("{},{},P{k}", noise(k), k / 20)
        }),
        table("size,kind,row", 40, |k| {
            format!("{},{},{k}", noise(k), k / 20)
        }),
    ] {
        let data = read(&file).unwrap();
        assert_eq!(rows(&data), clean, "{file}");
        assert_eq!(rows(&read_after(&data, &file).unwrap()), clean);
    }
}

#[test]
fn a_column_that_may_number_the_rows_is_asked_about() {
    let unnamed = numbered("", |k| 1 + k)
        .split_once('\n')
        .unwrap()
        .1
        .to_owned();
    for file in [
        numbered("mouse", |k| 1001 + k),
        numbered("index", |k| k * 7 % 41),
        numbered("site_id", |k| k / 2),
        unnamed,
    ] {
        let ways = answers(read(&file), OptionName::Ignore);
        let widths = ways
            .iter()
            .map(|way| read_with(&file, way).unwrap().schema.width());
        assert_eq!(Vec::from_iter(widths), [1, 2], "{file}");
    }
}

#[test]
fn a_variable_may_rise_by_one() {
    for name in ["x", "year", "acid"] {
        let file = numbered(
            name,
            if name == "acid" {
                |k| k * k
            } else {
                |k| 1990 + k
            },
        );
        assert_eq!(read(file).unwrap().schema.width(), 2);
    }
}

#[test]
fn a_file_without_a_header_lacks_the_label_or_the_row_numbers() {
    let training = read("id,a,b,label\n7,1,2,no\n8,3,4,yes\n").unwrap();
    for file in ["9,5,6,no\n", "5,6,no\n", "5,6\n"] {
        assert_eq!(rows(&read_after(&training, file).unwrap()), [[5.0, 6.0]]);
    }
    assert_refused(read_after(&training, "9,5,6\n"), &["give it a header"]);
}
