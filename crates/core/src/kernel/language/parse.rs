//! Recursive descent over the grammar
//!
//! ```text
//! sum     = product { "+" product }
//! product = power { "*" power }
//! power   = operand [ "^" whole number ]
//! operand = number | "(" sum ")" | rule "(" sum [ "," parameters ] ")" | name [ "(" parameters ")" ]
//! ```

use super::arguments::Arguments;
use super::catalogue::{self, Base, MAX_POWER, NAMES};
use super::expression::Expression;
use super::token::{self, Token};
use crate::error::{Error, Result, refuse};

const MAX_NESTING: usize = 32;
const MAX_OPERANDS: usize = 256;
const MAX_PARAMETERS: usize = 16;

/// Reads `text`, in which each of the `own` names stands for its expression.
pub fn parse(text: &str, own: &[(String, &Expression)]) -> Result<Expression> {
    let mut parser = Parser {
        text,
        own,
        token: Token::End,
        start: 0,
        end: 0,
        nesting: 0,
        operands: 0,
    };
    let shown = if text.chars().count() > 80 {
        format!("{text:.77}...")
    } else {
        text.to_string()
    };
    let expression = parser.whole().map_err(|error| {
        error.at(format_args!(
            "kernel `{shown}`, character {}",
            text[..parser.start].chars().count() + 1
        ))
    })?;
    check_inputs(&expression).map_err(|error| error.at(format_args!("kernel `{shown}`")))?;
    Ok(expression)
}

/// Refuses a name for a user's kernel that an expression could not refer to.
pub fn check_new_name(name: &str) -> Result<()> {
    if !name.starts_with(|first: char| first.is_ascii_alphabetic())
        || !name.chars().all(token::is_name_character)
    {
        refuse!(
            "a kernel's name is a letter and then letters, digits or `_`, but `{name:.40}` is not"
        );
    }
    if NAMES.contains(&name) {
        refuse!("`{name}` is the name of a built-in kernel");
    }
    Ok(())
}

fn check_inputs(expression: &Expression) -> Result<()> {
    let bases = expression.bases();
    let Some(&(first, first_written)) = bases.first() else {
        refuse!("it names no kernel, such as linear or rbf")
    };
    match bases.iter().find(|(base, _)| base.input() != first.input()) {
        Some((other, written)) => refuse!(
            "`{first_written}` takes {} and `{written}` takes {}, so they cannot be combined",
            first.input().name(),
            other.input().name()
        ),
        None => Ok(()),
    }
}

struct Parser<'a> {
    text: &'a str,
    own: &'a [(String, &'a Expression)],
    token: Token<'a>,
    /// Where `token` starts, which is also the place of an error.
    start: usize,
    end: usize,
    nesting: usize,
    operands: usize,
}

impl<'a> Parser<'a> {
    /// Moves on, and returns the token that was current.
    fn advance(&mut self) -> Result<Token<'a>> {
        self.start = self.text.len() - self.text[self.end..].trim_start().len();
        let (token, length) = token::first(&self.text[self.start..])?;
        self.end = self.start + length;
        Ok(std::mem::replace(&mut self.token, token))
    }

    fn takes(&mut self, symbol: char) -> Result<bool> {
        Ok(self.token == Token::Symbol(symbol) && self.advance().map(|_| true)?)
    }

    fn expect(&mut self, symbol: char) -> Result<()> {
        if self.takes(symbol)? {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{symbol}`")))
        }
    }

    fn unexpected(&self, expected: &str) -> Error {
        match self.token {
            Token::End => Error::new(format_args!("expected {expected}, but the expression ends")),
            token => Error::new(format_args!(
                "expected {expected}, but found `{:.40}`",
                token.to_string()
            )),
        }
    }

    fn whole(&mut self) -> Result<Expression> {
        self.advance()?;
        let expression = self.sum()?;
        if self.token == Token::End {
            Ok(expression)
        } else {
            Err(self.unexpected("`+`, `*` or the end"))
        }
    }

    fn sum(&mut self) -> Result<Expression> {
        let sum = self.series('+', Self::product, Expression::Sum)?;
        match self.token {
            Token::Symbol('-') => {
                refuse!("a difference of kernels need not be positive semi-definite")
            }
            Token::Symbol('/') => refuse!(
                "a quotient of kernels need not be positive semi-definite; multiply by a number, or use normalize(k)"
            ),
            _ => Ok(sum),
        }
    }

    fn product(&mut self) -> Result<Expression> {
        self.series('*', Self::power, Expression::Product)
    }

    fn series(
        &mut self,
        operator: char,
        part: fn(&mut Self) -> Result<Expression>,
        join: fn(Vec<Expression>) -> Expression,
    ) -> Result<Expression> {
        let mut parts = vec![part(self)?];
        while self.takes(operator)? {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 {
            parts.remove(0)
        } else {
            join(parts)
        })
    }

    fn power(&mut self) -> Result<Expression> {
        let operand = self.operand()?;
        if !self.takes('^')? {
            return Ok(operand);
        }
        match self.token {
            Token::Number(power)
                if power.fract() == 0.0 && (1.0..=MAX_POWER.into()).contains(&power) =>
            {
                self.advance()?;
                Ok(Expression::Power(Box::new(operand), power as u32))
            }
            _ => refuse!(
                "a power must be a whole number from 1 to {MAX_POWER}: \
                 a negative or fractional one need not be positive semi-definite"
            ),
        }
    }

    fn operand(&mut self) -> Result<Expression> {
        self.operands += 1;
        if self.operands > MAX_OPERANDS {
            refuse!("an expression may have at most {MAX_OPERANDS} parts");
        }
        match self.token {
            Token::Number(number) => self.advance().map(|_| Expression::Constant(number)),
            Token::Symbol('-') => {
                refuse!("a negative weight makes a kernel that need not be positive semi-definite")
            }
            Token::Symbol('(') => {
                let inner = self.opened()?;
                self.expect(')').map(|()| inner)
            }
            Token::Name(name) => self.call(name),
            _ => Err(self.unexpected("a kernel or a number")),
        }
    }

    /// An opening bracket and the sum after it.
    fn opened(&mut self) -> Result<Expression> {
        if self.nesting == MAX_NESTING {
            refuse!("brackets may be nested at most {MAX_NESTING} deep");
        }
        self.expect('(')?;
        self.nesting += 1;
        let inner = self.sum();
        self.nesting -= 1;
        inner
    }

    fn call(&mut self, name: &'a str) -> Result<Expression> {
        let place = self.start;
        if let Some(&(_, own)) = self.own.iter().find(|(other, _)| other == name) {
            return self.advance().map(|_| own.clone());
        }
        let name = if name == "normalise" {
            "normalize"
        } else {
            name
        };
        if !NAMES.contains(&name) {
            return Err(Error::unknown("kernel", name, &NAMES));
        }
        self.advance()?;
        let of = matches!(name, "exp" | "normalize" | "gaussian")
            .then(|| self.opened().map(Box::new))
            .transpose()?;
        let mut arguments = Arguments::default();
        if self.takes(if of.is_some() { ',' } else { '(' })? {
            self.parameters(&mut arguments)?;
        } else if of.is_some() {
            self.expect(')')?;
        }
        let built = build(name, of, &mut arguments)
            .and_then(|built| arguments.refuse_unknown().map(|()| built));
        built
            .map_err(|error| error.at(name))
            .inspect_err(|_| self.start = place)
    }

    /// Up to and with the closing bracket.
    fn parameters(&mut self, arguments: &mut Arguments<'a>) -> Result<()> {
        for _ in 0..MAX_PARAMETERS {
            if self.takes(')')? {
                return Ok(());
            }
            let Token::Name(name) = self.token else {
                return Err(self.unexpected("a parameter with its name, as in rbf(gamma=0.5)"));
            };
            self.advance()?;
            self.expect('=')?;
            arguments.add(name, self.value()?)?;
            if !self.takes(',')? {
                return self.expect(')');
            }
        }
        refuse!("no kernel has this many parameters")
    }

    /// A word, a quoted text, or a number, which may be a fraction such as 1/13 or a power such as 2^-5.
    fn value(&mut self) -> Result<Token<'a>> {
        if matches!(self.token, Token::Name(_) | Token::Quoted(_)) {
            return self.advance();
        }
        let mut number = self.signed_number()?;
        if self.takes('/')? {
            number /= self.signed_number()?;
        } else if self.takes('^')? {
            number = number.abs().powf(self.signed_number()?).copysign(number);
        }
        if number.is_finite() {
            Ok(Token::Number(number))
        } else {
            refuse!("the value is not a finite number")
        }
    }

    fn signed_number(&mut self) -> Result<f64> {
        let sign = if self.takes('-')? {
            -1.0
        } else {
            self.takes('+').map(|_| 1.0)?
        };
        match self.token {
            Token::Number(number) => self.advance().map(|_| sign * number),
            _ => Err(self.unexpected("a value")),
        }
    }
}

fn build(name: &str, of: Option<Box<Expression>>, arguments: &mut Arguments) -> Result<Expression> {
    Ok(match (name, of) {
        ("exp", Some(of)) => Expression::Exp(of),
        ("normalize", Some(of)) => Expression::Normalize(of),
        (_, Some(of)) => {
            let gamma = catalogue::gamma_of(arguments)?.unwrap_or(1.0);
            Expression::Gaussian {
                of,
                gamma,
                written: arguments.to_string(),
            }
        }
        (_, None) => {
            let written = if arguments.is_empty() {
                name.to_string()
            } else {
                format!("{name}({arguments})")
            };
            Expression::Base {
                base: Base::named(name, arguments)?,
                written,
            }
        }
    })
}
