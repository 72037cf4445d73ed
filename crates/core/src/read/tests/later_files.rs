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
    let (from_zero, from_one) = (read("1 0:1 1:2\n").unwrap(), read("1 1:1 2:2\n").unwrap());
    assert_eq!(
        rows(&read_after(&from_zero, "1 1:5\n").unwrap()),
        [[0.0, 5.0]]
    );
    assert_eq!(rows(&read_after(&from_one, "1:5\n").unwrap()), [[5.0, 0.0]]);
    assert_refused(
        read_after(&from_one, "1 1:5\n1 0:5\n"),
        &["line 2", "--first-index"],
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
