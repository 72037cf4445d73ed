//! A table that fits the line on which it is set, with booktabs as the only package.
//!
//! Headings and long text wrap. If that is not enough, the columns are dealt into blocks, one under another, each with
//! the columns that name the rows. The file has a layout for each usual width that needs its own, and TeX picks one.

use std::collections::HashSet;

use super::super::tables::numeric_columns;
use super::text::{Line, escaped, lines, width_of, words};
use crate::record::exhibit::{Cell, Table};

/// In ems of the table's font: both columns of a two-column article, a one-column article, and one column of two.
pub(super) const PAGE: f64 = 55.0;
const TEXT: f64 = 40.0;
pub(super) const COLUMN: f64 = 26.5;
/// Between two columns.
const APART: f64 = 0.9;
/// A `tabular` cannot break across pages, so none has more.
pub(super) const MOST_LINES: usize = 44;

pub(in crate::report::output) fn table(table: &Table) -> String {
    let mut layouts: Vec<(f64, String)> = Vec::new();
    for room in [PAGE, TEXT, COLUMN] {
        if layouts.last().is_none_or(|(width, _)| *width > room) {
            let layout = Layout::of(table, room);
            layouts.push(((10.0 * layout.width()).ceil() / 10.0, layout.latex()));
        }
    }
    let mut text = format!(
        "% {}\n\\begingroup\\fontsize{{8}}{{9.6}}\\selectfont\\setlength\\tabcolsep{{{}em}}\\noindent%\n",
        escaped(&table.title),
        APART / 2.0
    );
    let (_, narrowest) = layouts.pop().unwrap_or_default();
    text.extend(
        layouts
            .iter()
            .map(|(width, latex)| format!("\\ifdim\\linewidth>{width:.1}em\n{latex}\\else\n")),
    );
    text + &narrowest + &"\\fi".repeat(layouts.len()) + "\\endgroup\n"
}

/// A column with its text broken into lines.
#[derive(Clone)]
struct Column {
    heading: Vec<Line>,
    cells: Vec<Vec<Line>>,
    is_numeric: bool,
    width: f64,
}

impl Column {
    /// Its lines have at most `room` ems. The heading wraps as far as that narrows the column.
    fn new(heading: &str, cells: &[Cell], is_numeric: bool, room: f64) -> Self {
        let cells: Vec<Vec<Line>> = cells.iter().map(|cell| lines(cell, room)).collect();
        let widest = |lines: &[Line]| lines.iter().map(|line| line.width).fold(0.0, f64::max);
        let body = cells.iter().map(|lines| widest(lines)).fold(0.0, f64::max);
        let longest_word = words(heading)
            .flat_map(|word| word.split_inclusive(move |c| c == '-' && word.len() > 10))
            .map(|word| width_of(word.trim_end()))
            .fold(0.0, f64::max);
        let heading = lines(
            &Cell::text(heading),
            longest_word
                .max(width_of(heading) / 2.5)
                .min(room)
                .max(body),
        );
        Self {
            width: body.max(widest(&heading)),
            heading,
            cells,
            is_numeric,
        }
    }
}

fn total(columns: &[Column]) -> f64 {
    columns
        .iter()
        .map(|column| column.width + APART)
        .sum::<f64>()
        - APART
}

pub(super) struct Layout {
    blocks: Vec<Vec<Column>>,
}

impl Layout {
    pub fn of(table: &Table, room: f64) -> Self {
        let cells = |k: usize| -> Vec<Cell> {
            table
                .rows
                .iter()
                .map(|row| row.get(k).cloned().unwrap_or_else(|| Cell::text("")))
                .collect()
        };
        let numeric = numeric_columns(table);
        let columns = |longest: f64| -> Vec<Column> {
            let column = |(k, heading): (usize, &String)| {
                Column::new(heading, &cells(k), numeric[k], longest)
            };
            table.columns.iter().enumerate().map(column).collect()
        };
        let mut choices = [
            room,
            0.75 * room,
            0.6 * room,
            0.45 * room,
            12.0,
            9.0,
            7.0,
            5.5,
        ]
        .into_iter()
        .map(columns);
        if let Some(whole) = choices.find(|columns| total(columns) <= room) {
            return Self {
                blocks: vec![whole],
            };
        }
        let mut rest = columns(0.38 * room);
        let count = naming_columns(table).min(rest.len());
        let names: Vec<Column> = if total(&rest[..count]) <= 0.58 * room {
            rest.drain(..count).collect()
        } else {
            vec![Column::new(
                "row",
                &(1..=table.rows.len()).map(Cell::count).collect::<Vec<_>>(),
                true,
                room,
            )]
        };
        let dealt = |room: f64| {
            let mut blocks: Vec<Vec<Column>> = Vec::new();
            for column in &rest {
                match blocks.last_mut() {
                    Some(block) if total(block) + APART + column.width <= room => {
                        block.push(column.clone())
                    }
                    _ => blocks.push([&names[..], std::slice::from_ref(column)].concat()),
                }
            }
            blocks
        };
        // As few blocks as fit, and those of about one width.
        let fewest = dealt(room);
        let even = [0.7, 0.8, 0.9]
            .into_iter()
            .map(|share| dealt(share * room))
            .find(|even| even.len() == fewest.len());
        Self {
            blocks: even.unwrap_or(fewest),
        }
    }

    pub fn is_whole(&self) -> bool {
        self.blocks.len() == 1
    }

    fn width(&self) -> f64 {
        self.blocks
            .iter()
            .map(|block| total(block))
            .fold(0.0, f64::max)
    }

    /// In lines, with the rules and the spaces.
    pub fn height(&self) -> usize {
        self.latex().lines().count() - 2 * self.blocks.len()
    }

    fn latex(&self) -> String {
        self.blocks
            .iter()
            .flat_map(|block| tabulars(block))
            .collect::<Vec<_>>()
            .join("\\par\\medskip\\noindent\n")
    }
}

/// How many of the first columns it takes to tell the rows apart.
fn naming_columns(table: &Table) -> usize {
    let tell_apart = |&count: &usize| {
        let mut seen = HashSet::new();
        table.rows.iter().all(|row| {
            seen.insert(
                row.iter()
                    .take(count)
                    .map(|cell| &cell.text)
                    .collect::<Vec<_>>(),
            )
        })
    };
    (1..table.columns.len()).find(tell_apart).unwrap_or(1)
}

/// Cells side by side, as one row of the `tabular` for each line of the tallest.
fn rows(cells: Vec<&Vec<Line>>, at_bottom: bool) -> Vec<String> {
    let height = cells
        .iter()
        .map(|lines| lines.len())
        .max()
        .unwrap_or(0)
        .max(1);
    let row = |k: usize| {
        let line = |lines: &&Vec<Line>| {
            let place = k.checked_sub(if at_bottom { height - lines.len() } else { 0 });
            place
                .and_then(|place| lines.get(place))
                .cloned()
                .unwrap_or_default()
                .latex
        };
        // The empty group keeps a leading [ or * from being read as an argument of the line break before it.
        format!(
            "{{}}{} \\\\\n",
            cells.iter().map(line).collect::<Vec<_>>().join(" & ")
        )
    };
    (0..height).map(row).collect()
}

fn tabulars(block: &[Column]) -> Vec<String> {
    let alignment: String = block
        .iter()
        .map(|column| if column.is_numeric { 'r' } else { 'l' })
        .collect();
    let head = rows(block.iter().map(|column| &column.heading).collect(), true).concat();
    let mut bodies = vec![Vec::new()];
    for k in 0..block.first().map_or(0, |column| column.cells.len()) {
        for lines in
            rows(block.iter().map(|column| &column.cells[k]).collect(), false).chunks(MOST_LINES)
        {
            match bodies.last_mut() {
                Some(body) if body.len() + lines.len() <= MOST_LINES => {
                    body.extend_from_slice(lines)
                }
                _ => bodies.push(lines.to_vec()),
            }
        }
    }
    let tabular = |body: &Vec<String>| {
        let body = body.concat();
        format!(
            "\\begin{{tabular}}{{@{{}}{alignment}@{{}}}}\n\\toprule\n{head}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}%\n"
        )
    };
    bodies.iter().map(tabular).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_stay_text() {
        let cells = vec![
            Cell::text("\\input{a_b} 5% &"),
            Cell::shown(-1.25e-7, "-1.3e-7"),
        ];
        let text = table(&Table::new("t", "a\ntitle", &["name", "τ"], vec![cells]));
        let expected = "{}name & $\\tau$ \\\\\n\\midrule\n\
                        {}\\textbackslash{}input\\{a\\_b\\} 5\\% \\& & $-1.3 \\times 10^{-7}$ \\\\\n\\bottomrule\n";
        assert!(
            text.starts_with("% a title\n") && text.contains(expected) && !text.contains("\\ifdim"),
            "{text}"
        );
    }

    #[test]
    fn a_wide_table_keeps_each_number_once_and_names_its_rows_in_every_block() {
        let columns: Vec<String> = (0..25).map(|k| format!("a long heading {k}")).collect();
        let row = |i: usize| (0..25).map(|k| Cell::count(10_000 + 100 * i + k)).collect();
        let wide = Table::new("t", "", &columns, (0..60).map(row).collect());
        for room in [PAGE, TEXT, COLUMN] {
            let layout = Layout::of(&wide, room);
            let text = layout.latex();
            let blocks = layout.blocks.len();
            assert!(layout.width() <= room && blocks > 1);
            assert_eq!(text.matches("\\toprule").count(), 2 * blocks);
            for (k, cell) in wide.rows.iter().flat_map(|row| row.iter().enumerate()) {
                assert_eq!(
                    text.matches(&cell.text).count(),
                    if k == 0 { blocks } else { 1 }
                );
            }
        }
    }
}
