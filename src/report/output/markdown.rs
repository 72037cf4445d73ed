//! The report as a Markdown summary, for a code host.

use super::tables::{markdown, markdown_text};
use crate::report::document::{Document, Section};

/// The sections that the summary shows, each with its heading's depth.
pub(super) fn parts(document: &Document) -> impl Iterator<Item = (usize, &Section)> {
    let nested = document.sections.iter().flat_map(|section| {
        std::iter::once((2, section)).chain(section.folds.iter().map(|fold| (3, fold)))
    });
    nested.filter(|(_, section)| !section.is_appendix)
}

pub(super) fn summary(document: &Document) -> String {
    let mut blocks = vec![format!("# {}", markdown_text(&document.title))];
    blocks.extend(
        (!document.question.is_empty())
            .then(|| format!("**Question.** {}", markdown_text(&document.question))),
    );
    blocks.push("## Findings".into());
    blocks.push(
        document
            .findings
            .iter()
            .map(|finding| format!("- {}\n", markdown_text(finding)))
            .collect(),
    );
    for (depth, section) in parts(document) {
        let title = markdown_text(&section.title);
        blocks.push(if depth == 2 {
            format!("## {title}")
        } else {
            format!(
                "<details{}><summary>{}</summary>",
                if section.is_open { " open" } else { "" },
                html_text(&section.title)
            )
        });
        blocks.extend(
            section
                .paragraphs
                .iter()
                .map(|paragraph| markdown_text(paragraph)),
        );
        let mut tables = section
            .tables
            .iter()
            .map(|table| format!("**{}**\n\n{}", markdown_text(&table.title), markdown(table)));
        blocks.extend(tables.next());
        for figure in &section.figures {
            blocks.push(format!(
                "![{}](figures/{}.svg)",
                markdown_text(&figure.title),
                figure.name
            ));
            blocks.extend((!figure.caption.is_empty()).then(|| markdown_text(&figure.caption)));
        }
        blocks.extend(tables);
        blocks.extend((depth == 3).then(|| "</details>".into()));
    }
    for config in &document.configs {
        let longest_run = config.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        blocks.push(format!(
            "<details><summary>The config</summary>\n\n{fence}toml\n{}\n{fence}\n\n</details>",
            config.trim()
        ));
    }
    blocks
        .iter()
        .map(|block| block.trim_end())
        .collect::<Vec<_>>()
        .join("\n\n")
        + "\n"
}

fn html_text(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace(char::is_control, " ")
}
