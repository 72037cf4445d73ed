//! Decides what each column of a training file is for, from the options and the first rows.

use super::label;
use super::layout::{Heading, Layout, Lookup};
use super::names::folded;
use super::profile::Profile;
use super::record::{Record, Source, Use};
use super::row_names::{self, RowNames};
use crate::data::schema::{Column, Role};
use crate::data::{Note, excerpt, listed};
use crate::error::{Result, refuse};
use crate::read::options::ReadOptions;
use crate::remedy::OptionName;

/// Each column with its place in a record. In a training file, a `Number` may yet turn out to be a category.
#[derive(Default)]
pub(super) struct Roles {
    pub columns: Vec<(usize, Column)>,
    /// Nothing but its place makes the label's column the label.
    pub is_label_guessed: bool,
}

/// The roles so far.
struct Casting<'a> {
    layout: &'a Layout,
    rows: &'a [Record],
    options: &'a ReadOptions,
    /// By place in a record.
    roles: Vec<Option<Role>>,
    notes: &'a mut Vec<Note>,
}

pub(super) fn assign(
    layout: &Layout,
    rows: &[Record],
    source: Source,
    options: &ReadOptions,
    notes: &mut Vec<Note>,
) -> Result<Roles> {
    let mut casting = Casting {
        layout,
        rows,
        options,
        roles: vec![None; layout.width],
        notes,
    };
    casting.follow_options()?;
    casting.follow_declarations(source)?;
    casting.leave_out_row_names();
    let is_label_guessed = casting.find_label()?;
    if options.wants_text {
        casting.find_texts()?;
    } else {
        casting.ask_about_row_numbers()?;
    }
    let mut columns = Vec::new();
    for Heading { place, name } in &layout.columns {
        let role = match casting.roles[*place].take() {
            None | Some(Role::Number { .. } | Role::Category { .. }) if options.wants_text => {
                Role::Ignored
            }
            role => role.unwrap_or(Role::Number { fill: None }),
        };
        if role == Role::Label {
            casting
                .notes
                .push(format!("the label is column `{}`", excerpt(name)).into());
        }
        let name = name.clone();
        columns.push((*place, Column { name, role }));
    }
    if !columns.iter().any(|(_, column)| column.role.is_input()) {
        refuse!([OptionName::Delimiter.give().saying("if the fields were not told apart")]
            "no column is left for features");
    }
    Ok(Roles {
        columns,
        is_label_guessed,
    })
}

impl<'a> Casting<'a> {
    fn free(&self) -> Vec<&'a Heading> {
        let columns = self.layout.columns.iter();
        columns
            .filter(|column| self.roles[column.place].is_none())
            .collect()
    }

    fn lacks_label(&self) -> bool {
        !self.options.no_label && !self.roles.contains(&Some(Role::Label))
    }

    fn row_names(&self, column: &Heading) -> RowNames {
        let name = self.layout.is_named().then_some(&*column.name);
        let is_first = column.place == self.layout.columns[0].place;
        row_names::judge(name, is_first, Profile::of(self.rows, column.place))
    }

    fn follow_options(&mut self) -> Result<()> {
        let options = self.options;
        if options.groups.is_some() && options.fold_column.is_some() {
            refuse!([OptionName::Ignore.give().saying("in its place, to leave the groups' column out")]
                "a column fixes the folds, so there are no groups to deal");
        }
        if options.column.is_some() && !options.wants_text {
            refuse!([OptionName::Kernel.set("bow").saying("or another kernel on texts")]
                "a column of texts is named, but the kernel takes vectors");
        }
        let lookup = Lookup::of(self.layout);
        for (option, role, names) in options.columns() {
            for name in names {
                let remedy = option.give().saying("with a column's name or number");
                let k = lookup
                    .given(name)
                    .map_err(|error| error.with_remedy(remedy))?;
                let column = &self.layout.columns[k];
                let earlier = self.roles[column.place].replace(role.clone());
                if earlier.is_some_and(|earlier| earlier != role) {
                    refuse!("two options name the column `{}`", excerpt(&column.name));
                }
            }
        }
        Ok(())
    }

    fn follow_declarations(&mut self, source: Source) -> Result<()> {
        let mut outputs = self.free();
        outputs.retain(|column| source.declared(column.place).usage == Use::Output);
        match outputs[..] {
            _ if !self.lacks_label() => {}
            [] => {}
            [only] => self.roles[only.place] = Some(Role::Label),
            _ => refuse!([OptionName::Label.give().saying("to choose one")]
                "the file declares the outputs {}", listed(outputs.iter().map(|own| &own.name))),
        }
        for column in self.free() {
            if source.declared(column.place).usage != Use::Any {
                self.roles[column.place] = Some(Role::Ignored);
            }
        }
        Ok(())
    }

    fn leave_out_row_names(&mut self) {
        for column in self.free() {
            // In a few rows, the classes of a last column may all differ.
            let could_be_label = label::is_named_as_label(&column.name)
                || (column.place + 1 == self.layout.width && self.rows.len() < 10);
            if !could_be_label && self.row_names(column) == RowNames::Surely {
                self.roles[column.place] = Some(Role::Ignored);
                let number = column.place + 1;
                let note =
                    format!("column {number} only numbers or names the rows, and is left out");
                self.notes.push(note.into());
            }
        }
    }

    /// Says whether the label is a guess.
    fn find_label(&mut self) -> Result<bool> {
        if !self.lacks_label() {
            return Ok(false);
        }
        let named = Lookup::of(self.layout)
            .find("label")
            .map(|k| &self.layout.columns[k]);
        let free = self.free();
        let has_inputs = self.roles.iter().flatten().any(Role::is_input);
        let label = match named.filter(|column| self.roles[column.place].is_none()) {
            None if free.len() + usize::from(has_inputs) < 2 => None,
            None => label::choose(&free, self.rows, self.options)?,
            named => named,
        };
        let Some(label) = label else { return Ok(false) };
        self.roles[label.place] = Some(Role::Label);
        Ok(!label::is_named_as_label(&label.name))
    }

    fn find_texts(&mut self) -> Result<()> {
        if self.options.column.is_some() {
            return Ok(());
        }
        let mut texts = self.free();
        let has_choice = self.layout.columns.len() > 2;
        if has_choice || texts.len() > 1 {
            texts.retain(|column| !Profile::of(self.rows, column.place).is_numbers());
        }
        if texts.iter().any(|column| folded(&column.name) == "text") {
            texts.retain(|column| folded(&column.name) == "text");
        }
        let names = listed(texts.iter().map(|column| &column.name));
        match texts[..] {
            [only] => self.roles[only.place] = Some(Role::Text),
            [] => refuse!([OptionName::Column.give().saying("to name one")]
                "the kernel takes texts, but no column holds any"),
            _ => refuse!([OptionName::Column.give().saying("to choose one")]
                "the columns {names} all hold texts"),
        }
        if has_choice {
            self.notes
                .push(format!("the texts are column {names}").into());
        }
        Ok(())
    }

    fn ask_about_row_numbers(&self) -> Result<()> {
        let free = self.free();
        let suspect = free
            .iter()
            .find(|column| self.row_names(column) == RowNames::Perhaps);
        if let Some(Heading { name, .. }) = suspect
            && free.len() > 1
        {
            let leave = OptionName::Ignore.set(name).saying("to leave it out");
            let keep = OptionName::Numbers.set(name).saying("to keep it");
            refuse!([leave, keep]
                "cannot tell if the column `{}` is a feature or only numbers the rows", excerpt(name));
        }
        Ok(())
    }
}
