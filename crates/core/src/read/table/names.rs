//! Columns' names: how they are compared, and which are known before a file is read.

use unicode_normalization::UnicodeNormalization;

use super::cell::{Kind, kind};
use crate::read::input::as_str;
use crate::read::options::Context;

const CUSTOMARY: [&str; 5] = ["label", "class", "target", "text", "sequence"];
/// The first few of a training file's names are enough to know its header by.
const MOST_TRAINED: usize = 20;

/// A name without what people vary: letter case, Unicode form, a `#` in front, and the gaps between its words.
pub(super) fn folded(name: &str) -> String {
    let name: String = name.strip_prefix('#').unwrap_or(name).nfkc().collect();
    let words = name.split(|c: char| c.is_whitespace() || matches!(c, '_' | '-'));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase()
}

/// The words that custom, the user or the training file give as columns' names.
pub(super) struct KnownNames(Vec<String>);

impl KnownNames {
    /// Without the training file's.
    pub fn given(context: Context) -> Self {
        let mut names = CUSTOMARY.map(String::from).to_vec();
        for (_, _, columns) in context.options.columns() {
            names.extend(columns.iter().map(|name| folded(name)));
        }
        Self(names)
    }

    pub fn all(context: Context) -> Self {
        let mut names = Self::given(context).0;
        if let Some(table) = context.trained_table().filter(|table| table.named) {
            let first = table.columns.iter().take(MOST_TRAINED);
            names.extend(first.map(|column| folded(&column.name)));
        }
        Self(names)
    }

    pub fn has(&self, field: &[u8]) -> bool {
        kind(field) == Kind::Word && self.0.contains(&folded(as_str(field)))
    }
}
