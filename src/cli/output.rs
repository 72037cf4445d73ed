//! Everything that goes to stdout, and the layout of text.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Args;
use dualgap_core::internal::data::Note;
use dualgap_core::internal::error::{Error, Result};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::record::exhibit::Table;

/// Options that every command takes.
#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "General", about = None, long_about = None)]
pub(super) struct Global {
    /// Print one JSON object in place of text
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
    /// Threads to work with [default: all cores]
    #[arg(long, global = true, value_name = "N", display_order = 100, value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

/// 1 is for a command that ran, and found against: not certified, not PSD, a contradiction.
pub(super) fn success_if(is_good: bool) -> ExitCode {
    ExitCode::from(u8::from(!is_good))
}

impl Global {
    /// Prints a command's result, as the one or the other. The object gets its `schema` field here.
    pub(super) fn print(
        self,
        json: impl FnOnce() -> Value,
        text: impl FnOnce() -> String,
    ) -> Result<()> {
        if !self.json {
            return print_text(&text());
        }
        let mut object = Map::from_iter([("schema".into(), 1.into())]);
        if let Value::Object(fields) = json() {
            object.extend(fields);
        }
        print_json(&object)
    }
}

pub(super) fn print_json(object: &impl Serialize) -> Result<()> {
    to_stdout(|out| {
        // Through a buffer of a known type, each of the many small writes is a copy and no call.
        let mut out = BufWriter::with_capacity(1 << 16, out);
        serde_json::to_writer(&mut out, object)?;
        writeln!(out).and_then(|()| out.flush())
    })
}

/// Prints text, ending it with one line break.
pub(super) fn print_text(text: &str) -> Result<()> {
    to_stdout(|out| writeln!(out, "{}", printable(text.trim_end_matches('\n'))))
}

/// A reader that has had enough, as `head` does, is no error.
pub(super) fn to_stdout(fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match fill(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(cause
            .downcast()
            .unwrap_or_else(|cause| Error::new(cause).at("standard output"))),
        _ => Ok(()),
    }
}

/// Prints a line on stderr, which keeps it out of the result.
pub(super) fn remark(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&text.to_string()));
}

/// Keeps a name from a file from steering the terminal.
pub(super) fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    if text.contains(steers) {
        text.replace(steers, "\u{fffd}").into()
    } else {
        text.into()
    }
}

/// Lines of a name and a value, with the values in one column. A line with no value is left out.
pub(super) fn fields(lines: &[(&str, String)]) -> String {
    let shown = lines.iter().filter(|(_, value)| !value.is_empty());
    shown
        .map(|(name, value)| format!("{name:<13} {}\n", value.replace('\n', "\n              ")))
        .collect()
}

/// The notes as a value for [`fields`], without the warnings, which went to stderr when they arose.
pub(super) fn notes(notes: &[Note]) -> String {
    notes
        .iter()
        .filter(|note| note.warning().is_none())
        .map(Note::text)
        .collect::<Vec<_>>()
        .join("\n")
}

/// A table in aligned columns. A column whose cells all start as numbers do is set to the right.
pub(super) fn table(header: &[impl AsRef<str>], rows: &[Vec<String>]) -> String {
    let header: Vec<String> = header.iter().map(|name| name.as_ref().to_owned()).collect();
    let lines = || std::iter::once(&header).chain(rows);
    let is_figure = |cell: &String| {
        cell.is_empty()
            || cell == "inf"
            || cell.starts_with(|c: char| c.is_ascii_digit() || c == '-')
    };
    let layout = |j: usize| {
        let width = lines()
            .filter_map(|row| row.get(j))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0);
        (
            width.min(100),
            rows.iter().filter_map(|row| row.get(j)).all(is_figure),
        )
    };
    let layouts: Vec<(usize, bool)> = (0..header.len()).map(layout).collect();
    let pad = |(cell, &(width, to_right)): (&String, &(usize, bool))| {
        if to_right {
            format!("{cell:>width$}")
        } else {
            format!("{cell:<width$}")
        }
    };
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&layouts)
            .map(pad)
            .collect::<Vec<_>>()
            .join("  ")
    };
    lines()
        .map(|row| line(row).trim_end().to_owned() + "\n")
        .collect()
}

pub(super) fn table_text(table: &Table) -> String {
    let rows = table
        .rows
        .iter()
        .map(|row| row.iter().map(|cell| cell.text.clone()).collect());
    self::table(&table.columns, &rows.collect::<Vec<_>>())
}
