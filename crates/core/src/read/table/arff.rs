//! Weka's ARFF: declared attributes, and then dense or sparse rows, each perhaps with a weight in braces.
//!
//! As in Weka, commas and spaces alike part values. Where that fails, a value may have spaces without quotes.

use rustc_hash::FxHashSet;

use super::builder::read_records;
use super::record::{Declared, Record, Source};
use crate::data::Dataset;
use crate::error::{Error, Result, refuse};
use crate::read::input::{Input, as_str, shown};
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
        let value;
        (value, *rest) = rest.split_at(
            rest.iter()
                .position(|byte| stops.contains(byte))
                .unwrap_or(rest.len()),
        );
        return Ok((!value.is_empty()).then(|| value.trim_ascii().to_vec()));
    };
    let (mut value, mut bytes) = (Vec::new(), rest[1..].iter());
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
        let (declared, levels) = match after(rest, "{") {
            Some(mut rest) => {
                let stops: &[u8] = if rest.contains(&b',') { b",}" } else { b" \t}" };
                (
                    Declared::Nominal,
                    std::iter::from_fn(|| take(&mut rest, stops).transpose())
                        .collect::<Result<_>>()?,
                )
            }
            None if is(&["numeric", "real", "integer"]) => (Declared::Nothing, Vec::new()),
            None if is(&["string", "date"]) => (Declared::Text, Vec::new()),
            None => refuse!(
                "an attribute of the type `{}` cannot be read",
                shown(rest.trim_ascii())
            ),
        };
        Ok(Self {
            name,
            declared,
            default: levels.first().map_or(b"0".into(), Vec::clone),
            levels: levels.into_iter().collect(),
        })
    }

    fn admits(&self, value: &[u8]) -> bool {
        let is_number = || self.declared == Declared::Nothing && number::parse(value).is_some();
        value == b"?"
            || self.declared == Declared::Text
            || self.levels.contains(value)
            || is_number()
    }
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
    if let Some((j, Attribute { name, .. })) = attributes
        .iter()
        .enumerate()
        .find(|(j, a)| !a.admits(record.untrimmed(*j)))
    {
        refuse!(
            "`{}` is not a value that `{}` is declared to take",
            shown(record.field(j)),
            shown(name)
        );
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

pub(in crate::read) fn read_arff(mut input: Input, context: Context) -> Result<Dataset> {
    let name = input.name().to_owned();
    let (mut lines, mut attributes, mut header) = (input.lines()?, Vec::new(), Record::default());
    loop {
        let Some(line) = lines.next()? else {
            refuse!("{name}: there is no @data line; is the file cut off?")
        };
        match after(line, "@attribute").map(Attribute::parse) {
            Some(parsed) => attributes.push(
                parsed
                    .and_then(|a| header.push(&a.name).map(|()| a))
                    .map_err(|e| lines.locate(e))?,
            ),
            None if after(line, "@data").is_some() && !attributes.is_empty() => break,
            None if is_skipped(line) || after(line, "@relation").is_some() => {}
            None => return Err(lines.error("expected @attribute, or @data after the attributes")),
        }
    }
    header.line = lines.number();
    let mut header = Some(header);
    let mut next = |record: &mut Record| {
        if let Some(header) = header.take() {
            *record = header;
            return Ok(true);
        }
        record.restart(lines.number() + 1);
        let Some(line) = lines.next()? else {
            return Ok(false);
        };
        let mut split = |stops| {
            if is_skipped(line) {
                Ok(())
            } else {
                split_row(line, stops, &attributes, record)
            }
        };
        let split = split(WEKA).or_else(|error| split(COMMAS).map_err(|_| error));
        split.map(|()| true).map_err(|error| lines.locate(error))
    };
    let types: Vec<Declared> = attributes
        .iter()
        .map(|attribute| attribute.declared)
        .collect();
    let options = context
        .options
        .clone()
        .with_header(true)
        .with_decimal(Decimal::Point);
    read_records(
        &name,
        &mut next,
        Source::Arff(&types),
        Context {
            options: &options,
            ..context
        },
    )
}
