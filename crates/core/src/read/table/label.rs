//! Which column of a training file is the label, where no option says.

use super::layout::Heading;
use super::names::folded;
use super::profile::Profile;
use super::record::Record;
use crate::data::excerpt;
use crate::error::{Result, refuse};
use crate::read::options::ReadOptions;
use crate::remedy::OptionName;

/// Where no label is needed, a last column with more values than this is a feature.
const MOST_CLASSES: usize = 30;

/// How much a column's name says for its being the label.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    None,
    Hint,
    Name,
}

fn claim(name: &str, has_x: bool) -> Claim {
    const NAMES: [&str; 6] = ["label", "labels", "class", "classes", "target", "targets"];
    let name = folded(name);
    let is_hint = |word| NAMES.contains(&word) || ["outcome", "response"].contains(&word);
    if NAMES.contains(&&*name) || (name == "y" && !has_x) {
        Claim::Name
    } else if name.split([' ', '.']).any(is_hint) {
        Claim::Hint
    } else {
        Claim::None
    }
}

pub(super) fn is_named_as_label(name: &str) -> bool {
    claim(name, true) > Claim::None
}

/// One of the `free` columns, of which there is at least one.
pub(super) fn choose<'a>(
    free: &[&'a Heading],
    rows: &[Record],
    options: &ReadOptions,
) -> Result<Option<&'a Heading>> {
    let profile = |column: &Heading| Profile::of(rows, column.place);
    let has_x = free.iter().any(|column| folded(&column.name) == "x");
    let claim = |column: &Heading| claim(&column.name, has_x);
    let last = free[free.len() - 1];
    let best = free
        .iter()
        .copied()
        .max_by_key(|column| claim(column))
        .unwrap_or(last);
    if options.wants_text && claim(best) == Claim::Name {
        return Ok(Some(best));
    }
    if let [first, _] = *free
        && is_text_beside_label(profile(last), profile(first), options.wants_text)
    {
        return Ok(Some(first));
    }
    let name = excerpt(&best.name);
    let take_best = OptionName::Label.set(&best.name);
    if options.optional_label && !options.wants_text {
        let values = profile(best);
        let has_classes =
            values.fractions() == 0 && values.repeats() && values.distinct() <= MOST_CLASSES;
        return match (claim(best), has_classes) {
            (Claim::Name, true) => Ok(Some(best)),
            (Claim::None | Claim::Hint, false) => Ok(None),
            _ => {
                refuse!([take_best.saying("to leave it out"), OptionName::NoLabel.give().saying("to keep it")]
                "cannot tell if the column `{name}` is a feature or holds labels")
            }
        };
    }
    if best.place != last.place {
        refuse!([take_best, OptionName::Label.set(&last.name)]
            "cannot tell if the label is the column `{name}` or the last one, `{}`", excerpt(&last.name));
    }
    Ok(Some(last))
}

/// Whether, of two columns, `text` is the free text and `label` the one with few values.
fn is_text_beside_label(text: Profile, label: Profile, wants_text: bool) -> bool {
    let spread = |column: Profile| {
        (
            column.distinct(),
            column.fields().map(<[u8]>::len).sum::<usize>(),
        )
    };
    if text.is_numbers() {
        false
    } else if wants_text {
        label.is_numbers() || spread(text) > spread(label)
    } else {
        2 * text.distinct() > text.len().max(20) && label.is_words() && spread(text) > spread(label)
    }
}
