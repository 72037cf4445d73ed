//! Decides what each column is for: from the options and the first rows, or from the training file's schema.

use rustc_hash::FxHashMap;

use super::header::{distinct, folded, has_fractions, is_numeric};
use super::layout::{Layout, counts_rows};
use super::record::Record;
use crate::data::schema::{Column, Role, TableSchema};
use crate::data::{Note, Schema, Warning, excerpt};
use crate::error::{Error, Result, refuse};
use crate::read::options::{Context, ReadOptions};

/// Where no label is needed, a last column with more values than this is a feature.
const MOST_GUESSED_CLASSES: usize = 30;

/// Each column with its place in a record. In a training file, a `Number` may yet turn out to be a category.
pub(super) type Roles = Vec<(usize, Column)>;

pub(super) fn assign(
    layout: &Layout,
    rows: &[Record],
    context: Context,
    notes: &mut Vec<Note>,
) -> Result<Roles> {
    match context.training {
        None => for_training(layout, rows, context.options, notes),
        Some(Schema::Table(trained)) if trained.named && layout.named => {
            by_name(layout, trained, notes)
        }
        Some(Schema::Table(trained)) => by_position(layout, rows, &trained.columns, notes),
        Some(&Schema::Indexed { width, .. }) => by_count(layout, width),
        Some(Schema::Graphs) => refuse!("this is a table, but the training data are graphs"),
    }
}

/// Looks up a layout's columns by name: as spelt, or else folded, where that leaves only one.
struct Names<'a> {
    layout: &'a Layout,
    exact: FxHashMap<&'a str, usize>,
    folded: FxHashMap<String, Option<usize>>,
}

impl<'a> Names<'a> {
    fn of(layout: &'a Layout) -> Self {
        let mut names = Self {
            layout,
            exact: FxHashMap::default(),
            folded: FxHashMap::default(),
        };
        for (k, (_, name)) in layout.columns.iter().enumerate() {
            names.exact.insert(name, k);
            names
                .folded
                .entry(folded(name))
                .and_modify(|only| *only = None)
                .or_insert(Some(k));
        }
        names
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.exact
            .get(name)
            .copied()
            .or_else(|| *self.folded.get(&folded(name))?)
    }

    /// The column that an option gives by name, or by its number in the file.
    fn given(&self, option: &str, name: &str) -> Result<usize> {
        let columns = &self.layout.columns;
        let by_number = || {
            columns
                .iter()
                .position(|(j, _)| Ok(j + 1) == name.trim().parse())
        };
        let known = || {
            columns
                .iter()
                .map(|(_, name)| excerpt(name))
                .collect::<Vec<_>>()
        };
        self.find(name)
            .or_else(by_number)
            .ok_or_else(|| Error::unknown("column", name, &known()).at(option))
    }
}

fn for_training(
    layout: &Layout,
    rows: &[Record],
    options: &ReadOptions,
    notes: &mut Vec<Note>,
) -> Result<Roles> {
    let names = Names::of(layout);
    let place = |k: usize| layout.columns[k].0;
    let called = |k: usize| format!("`{}`", excerpt(&layout.columns[k].1));
    let mut roles: Vec<Option<Role>> = vec![None; layout.columns.len()];
    let given = [
        ("--label", options.label.as_slice(), Role::Label),
        ("--weights", options.weights.as_slice(), Role::Weight),
        ("--groups", options.groups.as_slice(), Role::Group),
        ("--fold-column", options.fold_column.as_slice(), Role::Fold),
        ("--column", options.column.as_slice(), Role::Text),
        ("--ignore", &options.ignore[..], Role::Ignored),
        (
            "--categories",
            &options.categories[..],
            Role::Category { levels: Vec::new() },
        ),
    ];
    for (option, columns, role) in given {
        for name in columns {
            let k = names.given(option, name)?;
            if roles[k]
                .replace(role.clone())
                .is_some_and(|earlier| earlier != role)
            {
                refuse!(
                    "{option}: the column {} is already named by another option",
                    called(k)
                );
            }
        }
    }
    if options.groups.is_some() && options.fold_column.is_some() {
        refuse!(
            "--fold-column fixes the folds, so --groups has nothing to deal; --ignore leaves its column out"
        );
    }
    if options.column.is_some() && !options.wants_text {
        refuse!(
            "--column names a column of texts, but the kernel takes vectors; pass one such as --kernel bow"
        );
    }
    let free = |roles: &[Option<Role>]| {
        (0..roles.len())
            .filter(|&k| roles[k].is_none())
            .collect::<Vec<_>>()
    };
    if options.label.is_none() && !options.no_label {
        let others = roles
            .iter()
            .flatten()
            .any(|role| matches!(role, Role::Text | Role::Category { .. }));
        let label = match (
            names.find("label").filter(|&k| roles[k].is_none()),
            &free(&roles)[..],
        ) {
            (Some(k), _) => Some(k),
            (None, []) => None,
            (None, [_]) if !others => None,
            (None, &[first, last])
                if is_text_beside_label(rows, place(last), place(first), options.wants_text) =>
            {
                Some(first)
            }
            (None, &[.., last]) if options.optional_label && !options.wants_text => {
                let (values, name) = (distinct(rows, place(last)), called(last));
                let is_label = !has_fractions(rows, place(last))
                    && values <= (rows.len() / 5).clamp(1, MOST_GUESSED_CLASSES);
                let text = format!(
                    "column {name} looks like labels, so it is no feature; pass --no-label or --label to say"
                );
                notes.extend(is_label.then(|| Warning::Layout.note(text)));
                is_label.then_some(last)
            }
            (None, [.., last]) => Some(*last),
        };
        label.into_iter().for_each(|k| roles[k] = Some(Role::Label));
    }
    if let Some(k) = roles.iter().position(|role| *role == Some(Role::Label)) {
        notes.push(format!("the label is column {}", called(k)).into());
    }
    if options.wants_text && options.column.is_none() {
        let mut texts = free(&roles);
        if texts.len() > 1 {
            texts.retain(|&k| !is_numeric(rows, place(k)));
        }
        match texts[..] {
            [k] if !is_numeric(rows, place(k)) || roles.len() <= 2 => roles[k] = Some(Role::Text),
            [] | [_] => {
                refuse!("the kernel takes texts, but no column holds any; name one with --column")
            }
            _ => {
                let listed: Vec<String> = texts.iter().take(10).map(|&k| called(k)).collect();
                refuse!(
                    "the columns {} all hold texts; choose one with --column",
                    listed.join(", ")
                )
            }
        }
        notes.extend(
            (roles.len() > 2).then(|| format!("the texts are column {}", called(texts[0])).into()),
        );
    }
    if !options.wants_text
        && rows.len() >= 10
        && roles.first() == Some(&None)
        && counts_rows(rows, place(0))
    {
        let text = format!(
            "column {} counts the rows, yet is a feature; --ignore leaves it out",
            called(0)
        );
        notes.push(Warning::Layout.note(text));
    }
    let role = |role: Option<Role>| match role {
        None | Some(Role::Category { .. }) if options.wants_text => Role::Ignored,
        role => role.unwrap_or(Role::Number { fill: None }),
    };
    let column = |((j, name), own): (&(usize, String), _)| {
        (
            *j,
            Column {
                name: name.clone(),
                role: role(own),
            },
        )
    };
    let columns: Roles = layout.columns.iter().zip(roles).map(column).collect();
    if !columns.iter().any(|(_, column)| column.role.is_input()) {
        refuse!(
            "no column is left for features; if the fields were not told apart, pass --delimiter"
        );
    }
    Ok(columns)
}

/// Whether, of two columns, `text` is the free text and `label` the one with few values.
fn is_text_beside_label(rows: &[Record], text: usize, label: usize, wants_text: bool) -> bool {
    let spread = |j: usize| {
        (
            distinct(rows, j),
            rows.iter().map(|row| row.field(j).len()).sum::<usize>(),
        )
    };
    let is_free_text = wants_text || 2 * distinct(rows, text) > rows.len().max(20);
    is_free_text && !is_numeric(rows, text) && spread(text) > spread(label)
        || (wants_text && is_numeric(rows, label) && !is_numeric(rows, text))
}

fn by_name(layout: &Layout, trained: &TableSchema, notes: &mut Vec<Note>) -> Result<Roles> {
    let (names, mut columns) = (Names::of(layout), Vec::new());
    let mut taken = vec![false; layout.columns.len()];
    for column in trained
        .columns
        .iter()
        .filter(|column| column.role != Role::Ignored)
    {
        match names
            .find(&column.name)
            .filter(|&k| !std::mem::replace(&mut taken[k], true))
        {
            Some(k) => columns.push((layout.columns[k].0, column.clone())),
            None if column.role.is_input() => {
                refuse!(
                    "the column `{}` of the training file is not here",
                    excerpt(&column.name)
                )
            }
            None => {}
        }
    }
    trained
        .columns
        .iter()
        .filter_map(|column| names.find(&column.name))
        .for_each(|k| taken[k] = true);
    let unused: Vec<String> = (0..taken.len())
        .filter(|&k| !taken[k])
        .map(|k| excerpt(&layout.columns[k].1))
        .collect();
    let listed = unused[..unused.len().min(10)].join(", ");
    let note = format!("columns that the training file did not have are left out: {listed}");
    notes.extend((!unused.is_empty()).then_some(note.into()));
    Ok(columns)
}

/// Without names on both sides, the file has the training file's columns in order: all, or all that are needed.
fn by_position(
    layout: &Layout,
    rows: &[Record],
    trained: &[Column],
    notes: &mut Vec<Note>,
) -> Result<Roles> {
    let choices: [fn(&Role) -> bool; 4] = [
        |_| true,
        Role::is_input,
        |role| *role != Role::Label,
        |role| role.is_input() || *role == Role::Label,
    ];
    let chosen =
        |keeps: fn(&Role) -> bool| trained.iter().filter(move |column| keeps(&column.role));
    let Some(keeps) = choices
        .into_iter()
        .find(|&keeps| chosen(keeps).count() == layout.columns.len())
    else {
        let (own, inputs) = (layout.columns.len(), chosen(Role::is_input).count());
        refuse!(
            "the number of columns is {own}, but the training file had {}, and {inputs} in use",
            trained.len()
        )
    };
    let mut columns: Roles = layout
        .columns
        .iter()
        .map(|(j, _)| *j)
        .zip(chosen(keeps).cloned())
        .collect();
    let place = |role: Role| {
        columns
            .iter()
            .find(|(_, column)| column.role == role)
            .map(|(j, _)| *j)
    };
    // A corpus may have its label on either side, in this file as in the training file. Only more variety
    // overrules the training file's order: lengths, by which training breaks a tie, would swap `spam` and `ok`.
    if let (2, Some(text), Some(label)) = (columns.len(), place(Role::Text), place(Role::Label)) {
        let named = Names::of(layout).find("label").map(|k| layout.columns[k].0);
        let looks_swapped =
            distinct(rows, label) > distinct(rows, text) && !is_numeric(rows, label);
        if named.map_or(looks_swapped, |j| j == text) {
            (columns[0].0, columns[1].0) = (columns[1].0, columns[0].0);
            notes.push(
                Warning::Layout.note(
                    "the texts and the labels are on the other sides than in the training file",
                ),
            );
            return Ok(columns);
        }
    }
    notes.push("columns are matched to the training file's by their order".into());
    Ok(columns)
}

/// The training features have only numbers, so the table has that many columns, and perhaps a label.
fn by_count(layout: &Layout, width: usize) -> Result<Roles> {
    let count = layout.columns.len();
    let label = Names::of(layout)
        .find("label")
        .or((count > width).then(|| count - 1));
    if count - usize::from(label.is_some()) != width {
        refuse!("there are {count} columns, but the training data have {width} features");
    }
    let role = |k: usize| {
        if Some(k) == label {
            Role::Label
        } else {
            Role::Number { fill: None }
        }
    };
    let column = |(k, (j, name)): (usize, &(usize, String))| {
        (
            *j,
            Column {
                name: name.clone(),
                role: role(k),
            },
        )
    };
    Ok(layout.columns.iter().enumerate().map(column).collect())
}
