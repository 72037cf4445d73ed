//! Weka's ARFF: declared attributes, and then dense or sparse rows, each perhaps with a weight in braces.
//!
//! As in Weka, commas and spaces alike part values. Where that fails, a value may have spaces without quotes.
//! KEEL adds the lines `@inputs` and `@outputs`, and may write a missing value as `<null>`.

use rustc_hash::FxHashSet;

use super::record::{Declared, Record, Source, Use, Values};
use super::stream::read_table;
use crate::data::Dataset;
use crate::error::{Error, Result, refuse};
use crate::read::input::{Input, as_str, shown};
use crate::read::lines::Lines;
use crate::read::number;
use crate::read::options::{Context, Decimal};

fn is_skipped(line: &[u8]) -> bool {
    matches!(line.trim_ascii().first(), None | Some(b'%'))
}

/// What follows a keyword at the start of a line, in any letter case.
fn after<'a>(line: &'a [u8], keyword: &str) -> Option<&'a [u8]> {
    let (start, rest) = line.trim_ascii().split_at_checked(keyword.len())?;
    start
        .eq_ignore_ascii_case(keyword.as_bytes())
        .then(|| rest.trim_ascii())
}

pub(in crate::read) fn is_arff(head: &[u8]) -> bool {
    let first = head
        .split(|&byte| byte == b'\n')
        .find(|line| !is_skipped(line));
    first.map_or(head.starts_with(b"%"), |line| {
        after(line, "@relation").is_some()
    })
}

const WEKA: &[u8] = b", \t{}%";
const COMMAS: &[u8] = b",{}%";

fn skip_gaps(rest: &mut &[u8]) {
    *rest = &rest[rest
        .iter()
        .take_while(|byte| b", \t".contains(byte))
        .count()..];
}

/// Takes a name or a value from the front of `rest`, up to one of `stops` or between quotes. None is before a brace.
fn take(rest: &mut &[u8], stops: &[u8]) -> Result<Option<Vec<u8>>> {
    skip_gaps(rest);
    let Some(&quote @ (b'\'' | b'"')) = rest.first() else {
        let end = rest.iter().position(|byte| stops.contains(byte));
        let value = rest
            .split_off(..end.unwrap_or(rest.len()))
            .unwrap_or_default();
        return Ok(match value.trim_ascii() {
            b"" => None,
            b"<null>" => Some(b"?".to_vec()),
            value => Some(value.to_vec()),
        });
    };
    let mut value = Vec::new();
    let mut bytes = rest[1..].iter();
    loop {
        match bytes.next() {
            Some(&byte) if byte == quote => break,
            Some(b'\\') => value.extend(bytes.next().map(|&byte| match byte {
                b'n' | b'r' => b'\n',
                b't' => b'\t',
                other => other,
            })),
            Some(&byte) => value.push(byte),
            None => refuse!("a quote is never closed"),
        }
    }
    *rest = bytes.as_slice();
    // These keep their quotes, which are all that tells them from a missing value.
    Ok(Some(if matches!(&value[..], b"?" | b"") {
        [b"'", &value[..], b"'"].concat()
    } else {
        value
    }))
}

/// The names or values up to a closing brace, which commas part if there are any.
fn take_list(mut rest: &[u8]) -> Result<Vec<Vec<u8>>> {
    let stops: &[u8] = if rest.contains(&b',') { b",}" } else { b" \t}" };
    std::iter::from_fn(|| take(&mut rest, stops).transpose()).collect()
}

struct Attribute {
    name: Vec<u8>,
    declared: Declared,
    /// What a sparse row leaves out.
    default: Vec<u8>,
    levels: FxHashSet<Vec<u8>>,
}

impl Attribute {
    fn parse(mut rest: &[u8]) -> Result<Self> {
        let name = take(&mut rest, b" \t{")?.unwrap_or_default();
        let is = |kinds: &[&str]| kinds.iter().any(|kind| after(rest, kind).is_some());
        let mut levels = Vec::new();
        let values = if let Some(list) = after(rest, "{") {
            levels = take_list(list)?;
            Values::Nominal
        } else if is(&["numeric", "real", "integer"]) {
            Values::Any
        } else if is(&["string", "date"]) {
            Values::Text
        } else {
            refuse!(
                "an attribute of the type `{}` cannot be read",
                shown(rest.trim_ascii())
            )
        };
        Ok(Self {
            name,
            declared: Declared {
                values,
                usage: Use::Any,
            },
            default: levels.first().map_or(b"0".into(), Vec::clone),
            levels: levels.into_iter().collect(),
        })
    }

    fn admits(&self, value: &[u8]) -> bool {
        match self.declared.values {
            _ if value == b"?" => true,
            Values::Any => number::parse(value).is_some(),
            Values::Nominal => self.levels.contains(value),
            Values::Text => true,
        }
    }
}

/// Takes a line above the data, and says whether it is the last.
fn declare(line: &[u8], attributes: &mut Vec<Attribute>) -> Result<bool> {
    let list = |keyword: &str| after(line, &format!("{keyword}s")).or(after(line, keyword));
    if let Some(rest) = after(line, "@attribute") {
        attributes.push(Attribute::parse(rest)?);
    } else if let Some(names) = list("@input") {
        let inputs = named(names, attributes)?;
        for attribute in attributes {
            if !inputs.contains(&attribute.name) && attribute.declared.usage == Use::Any {
                attribute.declared.usage = Use::Unused;
            }
        }
    } else if let Some(names) = list("@output") {
        let outputs = named(names, attributes)?;
        for attribute in attributes {
            if outputs.contains(&attribute.name) {
                attribute.declared.usage = Use::Output;
            }
        }
    } else if after(line, "@data").is_some() && !attributes.is_empty() {
        return Ok(true);
    } else if !is_skipped(line) && after(line, "@relation").is_none() {
        refuse!("expected @attribute, or @data after the attributes");
    }
    Ok(false)
}

/// A list of names, each of which must be an attribute's.
fn named(list: &[u8], attributes: &[Attribute]) -> Result<FxHashSet<Vec<u8>>> {
    let names = take_list(list)?;
    let known: FxHashSet<&Vec<u8>> = attributes.iter().map(|own| &own.name).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        refuse!("there is no attribute `{}`", shown(name));
    }
    Ok(names.into_iter().collect())
}

fn split_row(
    mut rest: &[u8],
    stops: &[u8],
    attributes: &[Attribute],
    record: &mut Record,
) -> Result<()> {
    record.restart(record.line);
    if let Some(sparse) = after(rest, "{") {
        let fill_to = |end, record: &mut Record| {
            attributes[record.len()..end]
                .iter()
                .try_for_each(|a| record.push(&a.default))
        };
        rest = sparse;
        while let Some(index) = take(&mut rest, WEKA)? {
            let Some(j) = number::parse_whole(&index)
                .filter(|j| (record.len()..attributes.len()).contains(j))
            else {
                refuse!(
                    "the index `{}` does not rise, or is past the {} attributes",
                    shown(&index),
                    attributes.len()
                )
            };
            fill_to(j, record)?;
            record.push(&take(&mut rest, stops)?.unwrap_or_default())?;
        }
        fill_to(attributes.len(), record)?;
        rest = after(rest, "}").ok_or_else(|| Error::new("a sparse row must end with `}`"))?;
    }
    while let Some(value) = take(&mut rest, stops)? {
        record.push(&value)?;
    }
    if record.len() != attributes.len() {
        refuse!(
            "the row has {} values for {} attributes",
            record.len(),
            attributes.len()
        );
    }
    for (j, attribute) in attributes.iter().enumerate() {
        if !attribute.admits(record.untrimmed(j)) {
            let value = shown(record.field(j));
            refuse!(
                "`{value}` is not a value that `{}` is declared to take",
                shown(&attribute.name)
            );
        }
    }
    let weight =
        after(rest, "{").and_then(|rest| as_str(rest).split_once('}')?.0.trim().parse().ok());
    record.weight = weight.filter(|weight| (0.0..f64::INFINITY).contains(weight));
    if record.weight.is_none() && !is_skipped(rest) {
        refuse!(
            "`{}` is not a weight, 0 or above, such as `{{2}}`",
            shown(rest)
        );
    }
    Ok(())
}

fn next_row(lines: &mut Lines, attributes: &[Attribute], record: &mut Record) -> Result<bool> {
    loop {
        record.restart(lines.number() + 1);
        let Some(line) = lines.next()? else {
            return Ok(false);
        };
        if is_skipped(line) {
            continue;
        }
        if let Err(error) = split_row(line, WEKA, attributes, record)
            && split_row(line, COMMAS, attributes, record).is_err()
        {
            return Err(lines.locate(error));
        }
        return Ok(true);
    }
}

pub(in crate::read) fn read_arff(mut input: Input, context: Context) -> Result<Dataset> {
    let name = input.name().to_owned();
    let mut lines = input.lines()?;
    let mut attributes = Vec::new();
    let mut header = Record::default();
    loop {
        let Some(line) = lines.next()? else {
            refuse!("{name}: there is no @data line; is the file cut off?")
        };
        if declare(line, &mut attributes).map_err(|error| lines.locate(error))? {
            break;
        }
        if let Some(new) = attributes.get(header.len()) {
            header
                .push(&new.name)
                .map_err(|error| lines.locate(error))?;
        }
    }
    header.line = lines.number();
    let mut header = Some(header);
    let mut next = |record: &mut Record| match header.take() {
        Some(header) => {
            *record = header;
            Ok(true)
        }
        None => next_row(&mut lines, &attributes, record),
    };
    let declared: Vec<Declared> = attributes.iter().map(|own| own.declared).collect();
    let options = &context
        .options
        .clone()
        .with_header(true)
        .with_decimal(Decimal::Point);
    read_table(
        &name,
        &mut next,
        Source::Arff(&declared),
        Context { options, ..context },
    )
}
