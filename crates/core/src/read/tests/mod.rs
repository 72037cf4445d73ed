mod arff_and_workbooks;
mod encodings;
mod graphs;
mod headers;
mod labels;
mod later_files;
mod libsvm;
mod round_trips;
mod row_names;
mod tables;
mod texts;

use std::io::Cursor;

use super::input::Input;
use super::{Context, ReadOptions, read_input};
use crate::data::tests::{assert_refused, rows};
use crate::data::{Dataset, Samples, Warning};
use crate::error::Result;
use crate::remedy::{Change, OptionName};

/// `options` are the fields of a config's `[[data]]`.
fn options(options: &str) -> ReadOptions {
    toml::from_str(options).unwrap()
}

fn read_with(content: impl AsRef<[u8]>, given: &str) -> Result<Dataset> {
    read_input(
        Input::new("file", Cursor::new(content.as_ref().to_vec()))?,
        Context {
            options: &options(given),
            training: None,
        },
    )
}

fn read(content: impl AsRef<[u8]>) -> Result<Dataset> {
    read_with(content, "")
}

fn read_after(training: &Dataset, content: &str) -> Result<Dataset> {
    read_after_with(training, content, "")
}

fn read_after_with(training: &Dataset, content: &str, given: &str) -> Result<Dataset> {
    let context = Context {
        options: &options(given),
        training: Some(&training.schema),
    };
    read_input(
        Input::new("later", Cursor::new(content.to_owned()))?,
        context,
    )
}

/// A table with a row for each k below `count`.
fn table(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    let rows = (0..count).map(row);
    Vec::from_iter([header.to_owned()].into_iter().chain(rows)).join("\n")
}

/// A measurement that is not whole, differs for each k below 97, and follows no order.
fn noise(k: usize) -> f64 {
    (k * 37 % 97) as f64 / 8.0 + 0.0625
}

/// Each answer to the reader's question on `option`, as a config would give it.
#[track_caller]
fn answers<T: std::fmt::Debug>(result: Result<T>, option: OptionName) -> Vec<String> {
    let error = result.unwrap_err();
    assert!(
        error
            .remedies()
            .iter()
            .any(|remedy| remedy.option == option),
        "{error}"
    );
    let answer = |remedy: &crate::Remedy| match &remedy.change {
        Change::Set(value) => remedy.option.as_key(Some(value)),
        _ => remedy.option.as_key(Some("yes")),
    };
    error
        .remedies()
        .iter()
        .filter_map(answer)
        .map(|key| key.replace('`', ""))
        .collect()
}

fn strings(data: &Dataset) -> &[String] {
    let Samples::Texts(texts) = &data.samples else {
        panic!("these are {}", data.samples.kind())
    };
    texts.strings()
}

fn labels(data: &Dataset) -> Vec<&str> {
    (0..data.len())
        .map(|i| data.labelled().unwrap().classes().unwrap().name_of_row(i))
        .collect()
}

#[track_caller]
fn assert_noted(data: &Dataset, words: &str) {
    assert!(
        data.notes
            .iter()
            .any(|note| note.to_string().contains(words)),
        "{words:?} is not in {:?}",
        data.notes
    );
}
