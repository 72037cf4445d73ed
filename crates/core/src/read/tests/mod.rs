mod arff_and_workbooks;
mod encodings;
mod graphs;
mod headers;
mod later_files;
mod libsvm;
mod round_trips;
mod tables;
mod texts;

use std::io::Cursor;

use super::input::Input;
use super::{Context, ReadOptions, read_input};
use crate::data::tests::{assert_refused, rows};
use crate::data::{Dataset, Samples, Warning};
use crate::error::Result;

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
    let context = Context {
        options: &ReadOptions::default(),
        training: Some(&training.schema),
    };
    read_input(
        Input::new("later", Cursor::new(content.to_owned()))?,
        context,
    )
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
