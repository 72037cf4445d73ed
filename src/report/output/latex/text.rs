//! Text and numbers as LaTeX, and how wide they are set. Users' text stays text.

use crate::record::exhibit::Cell;

const GREEK: &str = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma \
                     sigma tau upsilon varphi chi psi omega";
const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";
const NAMES: [(char, &str); 25] = [
    ('\\', "\\textbackslash{}"),
    ('~', "\\textasciitilde{}"),
    ('^', "\\textasciicircum{}"),
    ('<', "\\textless{}"),
    ('>', "\\textgreater{}"),
    ('|', "\\textbar{}"),
    ('"', "''"),
    ('–', "--"),
    ('“', "``"),
    ('”', "''"),
    ('…', "\\dots{}"),
    ('±', "$\\pm$"),
    ('×', "$\\times$"),
    ('·', "$\\cdot$"),
    ('−', "$-$"),
    ('∞', "$\\infty$"),
    ('≤', "$\\le$"),
    ('≥', "$\\ge$"),
    ('√', "$\\surd$"),
    ('‖', "$\\|$"),
    ('Σ', "$\\Sigma$"),
    ('Δ', "$\\Delta$"),
    ('⁻', "$^-$"),
    ('₁', "$_1$"),
    ('₂', "$_2$"),
];

/// For a character that LaTeX takes as it is, nothing.
fn command(character: char) -> Option<String> {
    let named = NAMES
        .iter()
        .find(|(named, _)| *named == character)
        .map(|(_, name)| (*name).to_owned());
    let raised = || {
        Some(format!(
            "$^{}$",
            RAISED.chars().position(|digit| digit == character)?
        ))
    };
    named.or_else(raised).or_else(|| match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => Some(format!("\\{character}")),
        'ο' => Some("$o$".into()),
        'α'..='ω' => GREEK
            .split(' ')
            .nth(character as usize - 'α' as usize)
            .map(|name| format!("$\\{name}$")),
        _ => character.is_control().then(|| " ".into()),
    })
}

/// Whether pdfLaTeX may lack the character, with its stock fonts.
fn is_foreign(character: char) -> bool {
    character > 'ž' && command(character).is_none()
}

pub(super) fn escaped(text: &str) -> String {
    let escape = |character: char| match is_foreign(character) {
        true => format!(
            "{{\\ifcsname u8:\\detokenize{{{character}}}\\endcsname {character}\\else\\ifdefined\\Umathcode {character}\
             \\else[U+{:04X}]\\fi\\fi}}",
            u32::from(character)
        ),
        false => command(character).unwrap_or_else(|| character.into()),
    };
    text.replace("--", "-\u{200c}-")
        .chars()
        .map(|c| {
            if c == '\u{200c}' {
                "{}".into()
            } else {
                escape(c)
            }
        })
        .collect()
}

/// In ems, and at least the width in Computer Modern, which is the widest of the usual fonts.
pub(super) fn width_of(text: &str) -> f64 {
    let width = |character: char| match character {
        'i' | 'l' | '.' | ',' | ':' | ';' | '\'' | '!' | '[' | ']' | '|' => 0.28,
        'f' | 'j' | ' ' | '-' => 0.34,
        'r' | 's' | 't' | '(' | ')' | 'I' => 0.4,
        'c' | 'e' | 'z' => 0.45,
        'a' | 'g' | 'o' | '0'..='9' | '/' | '*' | '–' => 0.5,
        'm' | '%' => 0.84,
        'w' => 0.73,
        'a'..='z' => 0.56,
        'M' | 'W' => 1.03,
        _ if is_foreign(character) => 5.7,
        _ if character.is_ascii() => 0.79,
        _ => 1.05,
    };
    text.chars().map(width).sum()
}

/// One line of a cell, ready to set.
#[derive(Clone, Default)]
pub(super) struct Line {
    pub latex: String,
    /// In ems.
    pub width: f64,
}

/// The cell in lines of at most `room` ems. A number is never broken.
pub(super) fn lines(cell: &Cell, room: f64) -> Vec<Line> {
    let is_number = cell.value.is_some() && cell.text.parse::<f64>().is_ok_and(f64::is_finite);
    let lines = if is_number {
        vec![number(&cell.text)]
    } else {
        wrapped(&cell.text, room)
    };
    let bold = |line: Line| Line {
        latex: format!("{{\\bfseries\\boldmath {}}}", line.latex),
        width: 1.16 * line.width,
    };
    lines
        .into_iter()
        .map(|line| if cell.is_best { bold(line) } else { line })
        .collect()
}

fn number(text: &str) -> Line {
    let width = |digits: &str| width_of(&digits.replace('-', "+"));
    let (latex, width) = match text.split_once('e') {
        Some(("1", exponent)) => (format!("$10^{{{exponent}}}$"), 1.1 + 0.9 * width(exponent)),
        Some((mantissa, exponent)) => (
            format!("${mantissa} \\times 10^{{{exponent}}}$"),
            width(mantissa) + 2.35 + 0.9 * width(exponent),
        ),
        None => (format!("${text}$"), width(text)),
    };
    Line { latex, width }
}

/// The pieces between which a line may break.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive([' ', '_', '/'])
}

fn wrapped(text: &str, room: f64) -> Vec<Line> {
    let fits = |text: &str| width_of(text.trim_end()) <= room + 1e-9;
    let parts = words(text)
        .flat_map(|word| word.split_inclusive(move |c| !fits(word) && "-(,=".contains(c)));
    let pieces = parts.flat_map(|part| {
        let is_too_long = !fits(part);
        part.split_inclusive(move |_| is_too_long)
    });
    let mut lines: Vec<String> = Vec::new();
    for piece in pieces {
        match lines.last_mut() {
            Some(line) if fits(&format!("{line}{piece}")) => line.push_str(piece),
            _ => lines.push(piece.into()),
        }
    }
    lines
        .iter()
        .map(|line| Line {
            latex: escaped(line.trim()),
            width: width_of(line.trim()),
        })
        .collect()
}
