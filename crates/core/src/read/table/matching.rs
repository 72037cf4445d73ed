//! Matches the columns of a later file to those of the training file.

use super::label::is_named_as_label;
use super::layout::{Heading, Layout, Lookup};
use super::profile::Profile;
use super::record::Record;
use super::row_names::{self, RowNames};
use crate::data::schema::{Column, Role, TableSchema};
use crate::data::{Note, Schema, excerpt, listed};
use crate::error::{Result, refuse};

/// Each column with its place in a record.
type Placed = Vec<(usize, Column)>;

pub(super) fn columns(
    layout: &Layout,
    rows: &[Record],
    training: &Schema,
    notes: &mut Vec<Note>,
) -> Result<Placed> {
    match training {
        Schema::Table(trained) if trained.named && layout.is_named() => {
            by_name(layout, trained, notes)
        }
        Schema::Table(trained) => by_position(layout, rows, trained, notes),
        Schema::Indexed { width, .. } => by_count(&without_row_names(layout, rows), rows, *width),
        Schema::Graphs => refuse!("this is a table, but the training data are graphs"),
    }
}

fn without_row_names<'a>(layout: &'a Layout, rows: &[Record]) -> Vec<&'a Heading> {
    let is_row_names = |column: &&Heading| {
        let below = Profile::of(rows, column.place);
        layout.is_named() && row_names::judge(Some(&column.name), true, below) == RowNames::Surely
    };
    layout.columns.iter().skip_while(is_row_names).collect()
}

fn by_name(layout: &Layout, trained: &TableSchema, notes: &mut Vec<Note>) -> Result<Placed> {
    let lookup = Lookup::of(layout);
    let mut placed = Vec::new();
    let mut unused: Vec<Option<&Heading>> = layout.columns.iter().map(Some).collect();
    for column in &trained.columns {
        match lookup.find(&column.name).and_then(|k| unused[k].take()) {
            Some(heading) => placed.push((heading.place, column.clone())),
            None if column.role.is_input() => {
                refuse!(
                    "the column `{}` of the training file is not here",
                    excerpt(&column.name)
                )
            }
            None => {}
        }
    }
    let names = unused.iter().flatten().map(|column| &column.name);
    let names = listed(names.filter(|name| !name.is_empty()));
    if !names.is_empty() {
        notes.push(
            format!("columns that the training file did not have are left out: {names}").into(),
        );
    }
    Ok(placed)
}

/// Without names on both sides, the file has the training file's columns in order: all, or all that are needed.
fn by_position(
    layout: &Layout,
    rows: &[Record],
    trained: &TableSchema,
    notes: &mut Vec<Note>,
) -> Result<Placed> {
    const SELECTIONS: [fn(&Role) -> bool; 4] = [
        |_| true,
        Role::is_input,
        |role| *role != Role::Label,
        |role| role.is_input() || *role == Role::Label,
    ];
    let own = match trained.columns.first() {
        Some(first) if first.role == Role::Ignored => layout.columns.iter().collect(),
        _ => without_row_names(layout, rows),
    };
    let mut readings: Vec<Placed> = Vec::new();
    for keeps in SELECTIONS {
        let kept = trained.columns.iter().filter(|column| keeps(&column.role));
        if kept.clone().count() == own.len() {
            readings.push(own.iter().map(|own| own.place).zip(kept.cloned()).collect());
        }
    }
    readings.dedup();
    let is_misfit = |(place, column): &(usize, Column)| match column.role {
        Role::Number { .. } => Profile::of(rows, *place).is_words(),
        _ => column.name.is_empty() && Profile::of(rows, *place).fractions() > 0,
    };
    if let [first, second] = &readings[..] {
        if first.iter().any(is_misfit) {
            readings.remove(0);
        } else if trained.named && !second.iter().any(is_misfit) {
            refuse!(
                "cannot tell if this file lacks the label or a column that training left out; give it a header"
            );
        }
    }
    let Some(mut placed) = readings.into_iter().next() else {
        let inputs = trained.columns.iter().filter(|own| own.role.is_input());
        refuse!(
            "the number of columns is {}, but the training file had {}, and {} in use",
            own.len(),
            trained.columns.len(),
            inputs.count()
        )
    };
    if has_sides_swapped(&placed, layout, rows) {
        let [first, second] = [placed[0].0, placed[1].0];
        placed[0].0 = second;
        placed[1].0 = first;
        notes.push(
            "the texts and the labels are on the other sides than in the training file".into(),
        );
    } else {
        notes.push("columns are matched to the training file's by their order".into());
    }
    Ok(placed)
}

/// A corpus may have its label on either side. Only more variety overrules the training file's order: lengths, by which
/// training breaks a tie, would swap `spam` and `ok`.
fn has_sides_swapped(placed: &Placed, layout: &Layout, rows: &[Record]) -> bool {
    let place = |role: Role| {
        placed
            .iter()
            .find(|own| own.1.role == role)
            .map(|own| own.0)
    };
    let (2, Some(text), Some(label)) = (placed.len(), place(Role::Text), place(Role::Label)) else {
        return false;
    };
    if let Some(named) = layout
        .columns
        .iter()
        .find(|own| is_named_as_label(&own.name))
    {
        return named.place == text;
    }
    let labels = Profile::of(rows, label);
    labels.distinct() > Profile::of(rows, text).distinct() && !labels.is_numbers()
}

/// The training features have only numbers, so the table has that many columns, and perhaps a label.
fn by_count(own: &[&Heading], rows: &[Record], width: usize) -> Result<Placed> {
    let count = own.len();
    let mut label = own
        .iter()
        .rposition(|column| is_named_as_label(&column.name));
    if label.is_none() && count == width + 1 {
        let holds_classes = |k: usize| {
            let column = Profile::of(rows, own[k].place);
            column.repeats() && column.fractions() == 0
        };
        if holds_classes(0) && !holds_classes(width) {
            refuse!(
                "cannot tell if the first or the last column is the label; name it `label` in a header"
            );
        }
        label = Some(width);
    }
    if count - usize::from(label.is_some()) != width {
        refuse!("there are {count} columns, but the training data have {width} features");
    }
    let mut placed = Vec::new();
    for (k, heading) in own.iter().enumerate() {
        let name = heading.name.clone();
        let role = if Some(k) == label {
            Role::Label
        } else {
            Role::Number { fill: None }
        };
        placed.push((heading.place, Column { name, role }));
    }
    Ok(placed)
}
