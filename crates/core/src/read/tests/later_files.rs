//! Test files and files to predict are read as the training file was.

use super::*;
use crate::data::Split;

const TRAINING: &str = "x,colour,y,label\n1,red,10,a\n3,blue,20,b\n";

#[test]
fn columns_are_matched_by_name_and_else_by_order() {
    let training = read(TRAINING).unwrap();
    for file in [
        "Y ,note,COLOUR,x\n7,hi,red,5\n",
        "5,red,7\n",
        "5,red,7,b\n",
        "x;colour;y;label\n5;red;7;\n",
    ] {
        assert_eq!(
            rows(&read_after(&training, file).unwrap()),
            [[5.0, 0.0, 1.0, 7.0]],
            "{file:?}"
        );
    }
    assert_refused(
        read_after(&training, "x,colour,z\n5,red,7\n"),
        &["`y`", "training"],
    );
    assert_refused(read_after(&training, "5,7\n"), &["columns is 2"]);
    assert_refused(
        read_after(&training, "x,colour,y\nfive,red,7\n"),
        &["line 2", "`five`"],
    );
}

#[test]
fn an_unseen_category_is_none_of_the_known_ones() {
    let later = read_after(&read(TRAINING).unwrap(), "x,colour,y\n5,pink,7\n").unwrap();
    assert_eq!(rows(&later), [[5.0, 0.0, 0.0, 7.0]]);
    assert_noted(
        &later,
        "warning: line 2, column `colour`: training had no `pink`",
    );
}

#[test]
fn imputed_values_come_from_training_rows_alone() {
    let file = "x,colour,y\n,red,100\n50,red,\n";
    let later = read_after(&read_with(TRAINING, "missing = 'impute'").unwrap(), file).unwrap();
    assert_eq!(
        rows(&later),
        [[2.0, 0.0, 1.0, 100.0], [50.0, 0.0, 1.0, 15.0]]
    );
    assert_refused(
        read_after(&read_with(TRAINING, "missing = 'drop'").unwrap(), file),
        &["line 2", "missing"],
    );

    let all = read_with(
        "x,label\n1,a\nNA,b\n3,b\n1000,a\nNA,a\n",
        "missing = 'impute'",
    )
    .unwrap();
    let (train, test) = all.divide(&Split {
        train: vec![0, 1, 2],
        test: vec![3, 4],
    });
    assert_eq!(
        (rows(&train).concat(), rows(&test).concat()),
        (vec![1.0, 2.0, 3.0], vec![1000.0, 2.0])
    );
}

#[test]
fn the_first_index_is_the_training_files() {
    let (from_zero, from_one) = (
        read("1 0:1 1:2\n1 1:3\n1 1:4\n").unwrap(),
        read("1 1:1 2:2\n").unwrap(),
    );
    assert_eq!(
        rows(&read_after(&from_zero, "1 1:5\n").unwrap()),
        [[0.0, 5.0]]
    );
    assert_eq!(rows(&read_after(&from_one, "1:5\n").unwrap()), [[5.0, 0.0]]);
    assert_refused(
        read_after(&from_one, "1 1:5\n1 0:5\n"),
        &["line 2", "first_index"],
    );
}

#[test]
fn tables_and_libsvm_files_serve_each_other() {
    let (table, sparse) = (
        read("a,b,label\n1,2,1\n").unwrap(),
        read("1 1:1 2:2\n").unwrap(),
    );
    assert_eq!(rows(&read_after(&table, "1 2:5\n").unwrap()), [[0.0, 5.0]]);
    assert_eq!(
        rows(&read_after(&sparse, "label,p,q\n1,4,5\n").unwrap()),
        [[4.0, 5.0]]
    );
    assert_eq!(rows(&read_after(&sparse, "4,5\n").unwrap()), [[4.0, 5.0]]);
    assert_refused(read_after(&table, "1 3:5\n"), &["3 features"]);
    assert_eq!(
        rows(&read_after(&read("1 1:1\n").unwrap(), "4\n5\n").unwrap()),
        [[4.0], [5.0]]
    );
}

#[test]
fn a_file_that_seems_to_count_from_1_is_not_read_from_0() {
    let dense = read("1 0:1 1:2 2:3\n-1 0:2 1:1 2:1\n").unwrap();
    for file in ["1 1:7 2:8 3:9\n", "1 1:7 2:8\n"] {
        let ways = answers(read_after(&dense, file), OptionName::FirstIndex);
        assert_eq!(
            rows(&read_after_with(&dense, file, &ways[0]).unwrap())[0][..2],
            [7.0, 8.0]
        );
        assert_eq!(
            rows(&read_after_with(&dense, file, &ways[1]).unwrap())[0][..2],
            [0.0, 7.0]
        );
    }
    // Neither the first nor the last feature is in the later file, but a common one shows how it counts.
    let sparse = read(table("1 0:1 9:1", 50, |k| {
        format!("{} 3:1 {}:1", k % 2, 5 + k % 3)
    }))
    .unwrap();
    let later = |shift: usize| {
        read_after(
            &sparse,
            &table("", 5, |_| format!("1 {}:1 {}:1", 3 + shift, 5 + shift)),
        )
    };
    assert_eq!(rows(&later(0).unwrap())[0][3], 1.0);
    answers(later(1), OptionName::FirstIndex);
    // One option serves both files of a run.
    assert_eq!(
        rows(&read_with("1 0:4\n", "first_index = 1").unwrap()),
        [[4.0]]
    );
}

#[test]
fn a_row_of_empty_fields_is_a_row() {
    let training = read_with("a,b,label\n1,10,p\n3,30,q\n", "missing = 'impute'").unwrap();
    let means = vec![2.0, 20.0];
    let given = vec![5.0, 6.0];
    for (file, expected) in [
        ("a,b\n5,6\n,\n5,6\n", vec![&given, &means, &given]),
        ("a,b\n,\n\n5,6\n,\n", vec![&means, &given, &means]),
        ("\t\n5\t6\n", vec![&means, &given]),
        ("a,b,label\n5,6,p\n,,\n,,\n", vec![&given]),
    ] {
        let found = rows(&read_after(&training, file).unwrap());
        assert_eq!(Vec::from_iter(&found), expected, "{file:?}");
    }
    assert_eq!(
        rows(&read_after(&training, ",6,p\n").unwrap()),
        [[2.0, 6.0]]
    );
    let strict = read("a,b,label\n1,10,p\n3,30,q\n").unwrap();
    assert_refused(
        read_after(&strict, "a,b\n5,6\n,\n5,6\n"),
        &["line 3", "missing"],
    );
}

#[test]
fn a_class_may_have_a_columns_name() {
    let training = read("a,b,label\n1,2,a\n3,4,b\n").unwrap();
    assert_eq!(
        labels(&read_after(&training, "5,6,a\n7,8,b\n").unwrap()),
        ["a", "b"]
    );
}

#[test]
fn another_spelling_of_a_category_is_not_a_new_one() {
    let training = read(TRAINING).unwrap();
    assert_refused(
        read_after(&training, "x,colour,y\n5,Red,7\n"),
        &["line 2", "`Red`", "`red`"],
    );
}
