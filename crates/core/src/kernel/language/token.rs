//! The words of the kernel language.

use std::fmt::{self, Display};

use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    Number(f64),
    Quoted(&'a str),
    Symbol(char),
    End,
}

impl Display for Token<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Name(name) => formatter.write_str(name),
            Self::Number(number) => {
                formatter.write_str(format!("{number:?}").trim_end_matches(".0"))
            }
            Self::Quoted(text) if text.contains('"') => write!(formatter, "'{text}'"),
            Self::Quoted(text) => write!(formatter, "\"{text}\""),
            Self::Symbol(symbol) => write!(formatter, "{symbol}"),
            Self::End => formatter.write_str("the end"),
        }
    }
}

pub(super) fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The first token of `text`, which starts with no space, and its length in bytes.
pub(super) fn first(text: &str) -> Result<(Token<'_>, usize)> {
    let span = |belongs: fn(char) -> bool| {
        text.find(|character| !belongs(character))
            .unwrap_or(text.len())
    };
    Ok(match text.chars().next() {
        None => (Token::End, 0),
        Some(quote @ ('"' | '\'')) => {
            let (inside, _) = text[1..]
                .split_once(quote)
                .ok_or_else(|| Error::new("this quote is never closed"))?;
            (Token::Quoted(inside), inside.len() + 2)
        }
        Some('0'..='9' | '.') => {
            let mut length = span(|character| character.is_ascii_digit() || character == '.');
            if let Some(exponent) = text[length..].strip_prefix(['e', 'E']) {
                let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
                let rest = digits.trim_start_matches(|character: char| character.is_ascii_digit());
                if rest.len() < digits.len() {
                    length = text.len() - rest.len();
                }
            }
            match text[..length].parse::<f64>() {
                Ok(number) if number.is_finite() => (Token::Number(number), length),
                _ => {
                    return Err(Error::new(format_args!(
                        "`{:.40}` is not a finite number",
                        &text[..length]
                    )));
                }
            }
        }
        Some(character) if is_name_character(character) => {
            let length = span(is_name_character);
            (Token::Name(&text[..length]), length)
        }
        Some('*') if text.starts_with("**") => (Token::Symbol('^'), 2),
        Some(symbol) => (Token::Symbol(symbol), symbol.len_utf8()),
    })
}
