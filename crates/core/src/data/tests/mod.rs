mod arff_and_workbooks;
mod generators;
mod graphs;
mod later_files;
mod libsvm;
mod round_trips;
mod scaling_and_splits;
mod tables;
mod texts;

use std::io::Cursor;

use super::input::Input;
use super::read::{Request, read_input};
use super::{Dataset, ReadOptions, Samples};
use crate::error::Result;

/// `options` are the fields of a config's `[[data]]`.
fn options(options: &str) -> ReadOptions {
    toml::from_str(options).unwrap()
}

fn read_with(content: impl AsRef<[u8]>, given: &str) -> Result<Dataset> {
    read_input(
        Input::new("file", Cursor::new(content.as_ref().to_vec()))?,
        Request { options: &options(given), like: None },
    )
}

fn read(content: impl AsRef<[u8]>) -> Result<Dataset> {
    read_with(content, "")
}

fn read_after(training: &Dataset, content: &str) -> Result<Dataset> {
    let request = Request { options: &ReadOptions::default(), like: Some(&training.schema) };
    read_input(Input::new("later", Cursor::new(content.to_owned()))?, request)
}

fn rows(data: &Dataset) -> Vec<Vec<f64>> {
    data.samples.as_vectors().unwrap().to_dense().rows().map(|row| row.values.to_vec()).collect()
}

fn strings(data: &Dataset) -> &[String] {
    let Samples::Texts(texts) = &data.samples else { panic!("these are {}", data.samples.kind()) };
    texts.strings()
}

fn labels(data: &Dataset) -> Vec<&str> {
    (0..data.len()).map(|i| data.labelled().unwrap().classes().unwrap().name_of_row(i)).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in {message:?}");
}

#[track_caller]
fn assert_noted(data: &Dataset, words: &str) {
    assert!(data.notes.iter().any(|note| note.contains(words)), "{words:?} is not in {:?}", data.notes);
}
