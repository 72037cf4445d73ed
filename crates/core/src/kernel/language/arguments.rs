//! The named parameters of one kernel, such as `degree=3, gamma=1`.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use super::token::Token;
use crate::error::{Error, Result, refuse};

#[derive(Default)]
pub(super) struct Arguments<'a> {
    given: Vec<(&'a str, Token<'a>)>,
    /// The names that the kernel has looked for. Any other is a misspelling.
    known: Vec<&'static str>,
}

impl<'a> Arguments<'a> {
    pub fn add(&mut self, name: &'a str, value: Token<'a>) -> Result<()> {
        if self.given.iter().any(|&(other, _)| other == name) {
            refuse!("`{name:.40}` is given twice");
        }
        self.given.push((name, value));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.given.is_empty()
    }

    pub fn get(&mut self, name: &'static str) -> Option<Token<'a>> {
        self.known.push(name);
        self.given
            .iter()
            .find(|&&(other, _)| other == name)
            .map(|&(_, value)| value)
    }

    /// A number that is `allowed`, which `rule` puts in words.
    pub fn number(
        &mut self,
        name: &'static str,
        default: f64,
        rule: &str,
        allowed: impl Fn(f64) -> bool,
    ) -> Result<f64> {
        match self.get(name) {
            None => Ok(default),
            Some(Token::Number(number)) if allowed(number) => Ok(number),
            Some(other) => refuse!("{name} must be {rule}, but is {:.40}", other.to_string()),
        }
    }

    pub fn positive(&mut self, name: &'static str, default: f64) -> Result<f64> {
        self.number(name, default, "a number above 0", |number| number > 0.0)
    }

    pub fn whole(
        &mut self,
        name: &'static str,
        default: u32,
        range: RangeInclusive<u32>,
    ) -> Result<u32> {
        let rule = format!("a whole number from {} to {}", range.start(), range.end());
        let allowed =
            |number: f64| f64::from(number as u32) == number && range.contains(&(number as u32));
        Ok(self.number(name, default.into(), &rule, allowed)? as u32)
    }

    /// One of the `choices`, or the first where none is given.
    pub fn choice<T: Copy>(&mut self, name: &'static str, choices: &[(&str, T)]) -> Result<T> {
        let word = match self.get(name) {
            None => return Ok(choices[0].1),
            Some(Token::Name(word) | Token::Quoted(word)) => word.to_string(),
            Some(other) => other.to_string(),
        };
        let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
        let chosen = choices
            .iter()
            .find(|choice| choice.0.eq_ignore_ascii_case(&word));
        chosen
            .map(|choice| choice.1)
            .ok_or_else(|| Error::unknown(&format!("value of {name}"), &word, &names))
    }

    pub fn flag(&mut self, name: &'static str, default: bool) -> Result<bool> {
        self.choice(
            name,
            &[
                (&default.to_string(), default),
                (&(!default).to_string(), !default),
            ],
        )
    }

    pub fn refuse_unknown(&mut self) -> Result<()> {
        self.known.sort_unstable();
        self.known.dedup();
        match self
            .given
            .iter()
            .find(|(name, _)| !self.known.contains(name))
        {
            Some((name, _)) => Err(Error::unknown("parameter", name, &self.known)),
            None => Ok(()),
        }
    }
}

impl Display for Arguments<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<String> = self
            .given
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        formatter.write_str(&pairs.join(", "))
    }
}
