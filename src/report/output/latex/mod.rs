//! The report for a paper: each table as LaTeX, and an article that sets the main tables and figures with captions.

mod table;
mod text;

pub(super) use table::table;

use super::markdown;
use crate::record::exhibit::{Figure, Table};
use crate::report::document::Document;
use table::{COLUMN, Layout, MOST_LINES, PAGE};
use text::escaped;

/// LaTeX holds only so many floats that wait for their place.
const MOST_WAITING: usize = 16;

/// What the Markdown summary shows, in two columns.
pub(super) fn article(document: &Document) -> String {
    let mut text = format!(
        "% Run pdflatex on this file in its folder, or copy its floats into a paper.\n\
         \\documentclass[twocolumn]{{article}}\n\\usepackage{{booktabs,graphicx}}\n\
         \\IfFileExists{{lmodern.sty}}{{\\usepackage{{lmodern}}\\usepackage[T1]{{fontenc}}}}{{}}\n\
         \\begin{{document}}\n\\raggedright\\raggedbottom\n\\section*{{{}}}\n{}\n\n",
        prose(&document.title),
        prose(&document.question)
    );
    text.extend(
        document
            .findings
            .iter()
            .map(|finding| format!("\\smallskip{{}}{}\n\n", prose(finding))),
    );
    let floats = markdown::parts(document).flat_map(|(depth, section)| {
        // A fold's title may be all that says which problem is meant.
        let is_said = |table: &Table| {
            table
                .title
                .to_lowercase()
                .ends_with(&section.title.to_lowercase())
        };
        let is_needed = depth > 2 && !section.tables.iter().any(is_said);
        let of = if is_needed {
            format!(" ({})", section.title)
        } else {
            String::new()
        };
        let tables: Vec<String> = section
            .tables
            .iter()
            .map(|table| set_table(table, &of))
            .collect();
        tables.into_iter().chain(
            section
                .figures
                .iter()
                .map(move |figure| set_figure(figure, &of)),
        )
    });
    let groups: Vec<String> = floats
        .collect::<Vec<_>>()
        .chunks(MOST_WAITING)
        .map(<[String]>::concat)
        .collect();
    text + &groups.join("\\clearpage\n") + "\\end{document}\n"
}

/// Running text, in which a name too long for a line may break.
fn prose(text: &str) -> String {
    let word = |word: &str| {
        let characters: Vec<char> = word.chars().collect();
        let pieces = characters.chunks(if text::width_of(word) > 12.0 {
            3
        } else {
            usize::MAX
        });
        pieces
            .map(|piece| escaped(&String::from_iter(piece)))
            .collect::<Vec<_>>()
            .join("\\hfil\\penalty500\\hfilneg{}")
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn caption(text: &str, label: &str) -> String {
    format!(
        "\\caption[]{{\\raggedright {}}}\\label{{{label}}}\n",
        prose(text.trim())
    )
}

fn set_table(table: &Table, of: &str) -> String {
    let title = format!("{}{of}.", table.title);
    let input = format!("\\input{{tables/{}}}\n", table.name);
    let narrow = Layout::of(table, COLUMN);
    let wide = Layout::of(table, PAGE);
    let float = match narrow.is_whole() && narrow.height() <= MOST_LINES {
        true => "table",
        false if wide.height() <= MOST_LINES + 6 => "table*",
        // Too tall for a float, so it runs on over the columns.
        false => {
            return format!(
                "\\bigskip\\textbf{{{}}}\\par\\nopagebreak\\smallskip\n{input}\n",
                prose(&title)
            );
        }
    };
    let caption = caption(&title, &format!("tab:{}", table.name));
    format!("\\begin{{{float}}}[tp]\n\\centering\n{caption}\\smallskip\n{input}\\end{{{float}}}\n")
}

fn set_figure(figure: &Figure, of: &str) -> String {
    let title = format!("{}{of}", figure.title);
    let text = if title.is_empty() {
        figure.caption.clone()
    } else {
        format!("{title}. {}", figure.caption)
    };
    format!(
        "\\begin{{figure}}[htbp]\n\\centering\n\\includegraphics[width=\\linewidth,height=0.85\\textheight,keepaspectratio]{{figures/{}.pdf}}\n{}\\end{{figure}}\n",
        figure.name,
        caption(&text, &format!("fig:{}", figure.name))
    )
}
