//! Weka's ARFF: declared attributes, and then dense or sparse rows.

use super::builder::read_records;
use super::record::{Record, Records};
use crate::data::{Dataset, limits};
use crate::error::{Result, refuse};
use crate::read::input::{Input, shown};
use crate::read::lines::Lines;
use crate::read::number;
use crate::read::options::Context;
use crate::read::options::{Decimal, ReadOptions};

fn is_skipped(line: &[u8]) -> bool {
    matches!(line.trim_ascii().first(), None | Some(b'%'))
}

/// What follows a keyword at the start of a line, in any letter case.
fn after<'a>(line: &'a [u8], keyword: &str) -> Option<&'a [u8]> {
    let (start, rest) = line.trim_ascii().split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword.as_bytes()).then(|| rest.trim_ascii())
}

pub(in crate::read) fn is_arff(head: &[u8]) -> bool {
    let first = head.split(|&byte| byte == b'\n').find(|line| !is_skipped(line));
    first.map_or(head.starts_with(b"%"), |line| after(line, "@relation").is_some())
}

/// Takes one name or value from the front of `rest`, up to one of `stops` or between quotes.
fn take(rest: &mut &[u8], stops: &[u8]) -> Result<Vec<u8>> {
    let text = rest.trim_ascii_start();
    let Some(&quote @ (b'\'' | b'"')) = text.first() else {
        let (value, after) = text.split_at(text.iter().position(|byte| stops.contains(byte)).unwrap_or(text.len()));
        *rest = after.trim_ascii_start();
        return Ok(value.trim_ascii().to_vec());
    };
    let (mut value, mut bytes) = (Vec::new(), text[1..].iter());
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
    *rest = bytes.as_slice().trim_ascii_start();
    Ok(value)
}

/// Steps over the comma after a value, and says whether another follows.
fn has_more(rest: &mut &[u8], ends: &[u8]) -> Result<bool> {
    match rest.split_first() {
        Some((b',', after)) => *rest = after,
        Some((byte, _)) if !ends.contains(byte) => refuse!("expected a comma before `{}`", shown(rest)),
        _ => return Ok(false),
    }
    Ok(true)
}

struct Attribute {
    name: Vec<u8>,
    /// A nominal attribute's values.
    levels: Option<Vec<Vec<u8>>>,
    is_numeric: bool,
}

impl Attribute {
    fn parse(mut rest: &[u8]) -> Result<Self> {
        let name = take(&mut rest, b" \t{")?;
        let Some(mut rest) = rest.strip_prefix(b"{") else {
            let is = |kinds: &[&str]| kinds.iter().any(|kind| after(rest, kind).is_some());
            if !is(&["numeric", "real", "integer", "string", "date"]) {
                refuse!("an attribute of the type `{}` cannot be read", shown(rest));
            }
            return Ok(Self { name, levels: None, is_numeric: !is(&["string", "date"]) });
        };
        let mut levels = vec![take(&mut rest, b",}")?];
        while has_more(&mut rest, b"}")? {
            levels.push(take(&mut rest, b",}")?);
        }
        // The first is what a sparse row leaves out; the others are only looked up.
        levels[1..].sort_unstable();
        Ok(Self { name, levels: Some(levels), is_numeric: false })
    }

    fn admits(&self, value: &[u8]) -> bool {
        match &self.levels {
            _ if value == b"?" => true,
            Some(levels) => levels[0] == value || levels[1..].binary_search_by(|level| level[..].cmp(value)).is_ok(),
            None => !self.is_numeric || number::parse(value).is_some(),
        }
    }
}

struct Arff<'a> {
    lines: Lines<'a>,
    attributes: Vec<Attribute>,
    has_given_header: bool,
}

fn split_row(mut rest: &[u8], attributes: &[Attribute], record: &mut Record) -> Result<()> {
    if let Some(sparse) = rest.strip_prefix(b"{") {
        return split_sparse_row(sparse.trim_ascii_start(), attributes, record);
    }
    record.push(&take(&mut rest, b",%")?)?;
    while has_more(&mut rest, b"%")? {
        record.push(&take(&mut rest, b",%")?)?;
    }
    Ok(())
}

fn split_sparse_row(mut rest: &[u8], attributes: &[Attribute], record: &mut Record) -> Result<()> {
    let fill_to = |end: usize, record: &mut Record| {
        let mut left_out = attributes[record.len()..end].iter();
        left_out.try_for_each(|attribute| record.push(attribute.levels.as_ref().map_or(b"0", |levels| &levels[0])))
    };
    let mut goes_on = !rest.starts_with(b"}");
    while goes_on {
        let index = take(&mut rest, b" \t,}")?;
        let Some(index) = number::parse_whole(&index).filter(|j| (record.len()..attributes.len()).contains(j)) else {
            refuse!("the index `{}` does not rise, or is past the {} attributes", shown(&index), attributes.len())
        };
        fill_to(index, record)?;
        record.push(&take(&mut rest, b",}")?)?;
        goes_on = has_more(&mut rest, b"}")?;
    }
    if !rest.strip_prefix(b"}").is_some_and(is_skipped) {
        refuse!("a sparse row must end with `}}`");
    }
    fill_to(attributes.len(), record)
}

impl Records for Arff<'_> {
    fn declares_category(&self, j: usize) -> bool {
        self.attributes[j].levels.is_some()
    }

    fn next(&mut self, record: &mut Record) -> Result<bool> {
        if !std::mem::replace(&mut self.has_given_header, true) {
            record.restart(self.lines.number());
            return self.attributes.iter().try_for_each(|attribute| record.push(&attribute.name)).map(|()| true);
        }
        record.restart(self.lines.number() + 1);
        let Some(line) = self.lines.next()? else { return Ok(false) };
        if is_skipped(line) {
            return Ok(true);
        }
        split_row(line.trim_ascii(), &self.attributes, record).map_err(|error| self.lines.error(error))?;
        let (count, declared) = (record.len(), self.attributes.len());
        if count != declared {
            return Err(self.lines.error(format_args!("the row has {count} values for {declared} attributes")));
        }
        match self.attributes.iter().enumerate().find(|(j, attribute)| !attribute.admits(record.untrimmed(*j))) {
            Some((j, Attribute { name, .. })) => {
                let (value, name) = (shown(record.field(j)), shown(name));
                Err(self.lines.error(format_args!("`{value}` is not a value that `{name}` is declared to take")))
            }
            None => Ok(true),
        }
    }
}

pub(in crate::read) fn read_arff(mut input: Input, context: Context) -> Result<Dataset> {
    let name = input.name().to_owned();
    let (mut lines, mut attributes) = (input.lines()?, Vec::new());
    loop {
        let Some(line) = lines.next()? else { refuse!("{name}: there is no @data line; is the file cut off?") };
        match after(line, "@attribute").map(Attribute::parse) {
            Some(_) if attributes.len() == limits::COLUMNS => return Err(lines.error("over the limit on columns")),
            Some(attribute) => attributes.push(attribute.map_err(|error| lines.error(error))?),
            None if after(line, "@data").is_some() && !attributes.is_empty() => break,
            None if is_skipped(line) || after(line, "@relation").is_some() => {}
            None => return Err(lines.error("expected @attribute, or @data after the attributes")),
        }
    }
    let options = ReadOptions { header: Some(true), decimal: Some(Decimal::Point), ..context.options.clone() };
    let mut rows = Arff { lines, attributes, has_given_header: false };
    read_records(&name, &mut rows, Context { options: &options, ..context })
}
