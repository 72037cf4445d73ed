//! A table as CSV and Markdown. In both, users' text stays text.

use crate::record::exhibit::{Cell, Table};
use crate::report::words::ABSENT;

/// Whether each column holds numbers, which are set flush right.
pub(super) fn numeric_columns(table: &Table) -> Vec<bool> {
    let has_number = |column| {
        table.rows.iter().any(|row| {
            row.get(column)
                .is_some_and(|cell: &Cell| cell.value.is_some())
        })
    };
    (0..table.columns.len()).map(has_number).collect()
}

/// A CSV field. Text that a spreadsheet would run as a formula gets an apostrophe in front; a number or a lone sign is none.
pub(crate) fn inert(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@'])
        && text.trim().len() > 1
        && text.parse::<f64>().is_err();
    if is_formula {
        format!("'{text}")
    } else {
        text.into()
    }
}

/// Numbers are written in full.
pub(super) fn csv(table: &Table) -> Vec<u8> {
    let inert = |text: &str| {
        if text == ABSENT {
            String::new()
        } else {
            inert(text)
        }
    };
    let field = |cell: &Cell| {
        cell.value.map_or_else(
            || inert(&cell.text),
            |value| crate::record::Level::of_number(value).0,
        )
    };
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .from_writer(Vec::new());
    let header: Vec<String> = table.columns.iter().map(|name| inert(name)).collect();
    for line in
        std::iter::once(header).chain(table.rows.iter().map(|row| row.iter().map(field).collect()))
    {
        writer.write_record(line).expect("memory takes any row");
    }
    writer.into_inner().expect("memory takes any row")
}

pub(super) fn markdown(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let shown = |cell: &Cell| {
        format!(
            "{0}{1}{0}",
            if cell.is_best { "**" } else { "" },
            markdown_text(&cell.text)
        )
    };
    let mut text = line(
        table
            .columns
            .iter()
            .map(|name| markdown_text(name))
            .collect(),
    );
    text += &line(
        numeric_columns(table)
            .iter()
            .map(|&right| if right { "--:" } else { ":--" }.into())
            .collect(),
    );
    text.extend(
        table
            .rows
            .iter()
            .map(|row| line(row.iter().map(shown).collect())),
    );
    text
}

pub(super) fn markdown_text(text: &str) -> String {
    let mut escaped = String::new();
    let marks_a_list = |at: usize| {
        text[..at].chars().all(|c| c.is_ascii_digit() || c == ' ')
            && text[at + 1..].starts_with(' ')
    };
    for (at, character) in text.char_indices() {
        match character {
            '<' => escaped += "&lt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '>' | '|' | '#' | '~' | '$' => {
                escaped.extend(['\\', character])
            }
            '-' | '+' | '.' | ')' if marks_a_list(at) => escaped.extend(['\\', character]),
            control if control.is_control() => escaped.push(' '),
            plain => escaped.push(plain),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(text: &str) -> Table {
        Table::new(
            "t",
            "a\ntitle",
            &["name", "gap"],
            vec![vec![Cell::text(text), Cell::shown(-1.25e-7, "-1.3e-7")]],
        )
    }

    #[test]
    fn csv_keeps_full_numbers_and_disarms_formulas() {
        assert_eq!(
            csv(&table("=1+1,\"x\"")),
            b"name,gap\n\"'=1+1,\"\"x\"\"\",-1.25e-7\n"
        );
        assert_eq!(csv(&table("+1")), b"name,gap\n+1,-1.25e-7\n");
    }

    #[test]
    fn markdown_keeps_markup_as_text() {
        let expected = "| name | gap |\n| :-- | --: |\n| a\\|b &lt;i\\> \\[x\\](y) | -1.3e-7 |\n";
        assert_eq!(markdown(&table("a|b\n<i> [x](y)")), expected);
    }
}
