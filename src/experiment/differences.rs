//! Stored values beside those that they should be.

use serde::Serialize;
use serde_json::{Value, json};

const MOST_NAMED: usize = 4;

/// A clause for each value that differs, such as `gap = 0, not 0.5`.
#[derive(Default)]
pub(super) struct Differences(Vec<String>);

impl Differences {
    pub fn add(&mut self, clause: String) {
        self.0.push(clause);
    }

    pub fn same<T: PartialEq + Serialize>(&mut self, name: &str, stored: T, expected: T) {
        if stored != expected {
            self.unlike(name, &json!(stored), &json!(expected));
        }
    }

    /// The two may be `slack` apart. One may be absent only if that is infinite.
    pub fn near(&mut self, name: &str, stored: Option<f64>, expected: Option<f64>, slack: f64) {
        let is_near = stored
            .zip(expected)
            .is_some_and(|(a, b)| (a - b).abs() <= slack);
        if !is_near && slack != f64::INFINITY {
            self.same(name, stored, expected);
        }
    }

    /// Two trees of one shape. A number may be off by `share` of itself, or of the largest in its list.
    pub fn alike(&mut self, name: &str, stored: &Value, expected: &Value, share: f64) {
        let size = |value: &Value| value.as_f64().map_or(0.0, f64::abs);
        match (stored, expected) {
            (Value::Object(ours), Value::Object(theirs)) => {
                let missing = theirs.keys().filter(|key| !ours.contains_key(*key));
                for key in ours.keys().chain(missing) {
                    self.alike(
                        &format!("{name}.{key}"),
                        &stored[key],
                        &expected[key],
                        share,
                    );
                }
            }
            (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
                let slack = share * theirs.iter().map(size).fold(0.0, f64::max);
                for (k, (a, b)) in ours.iter().zip(theirs).enumerate() {
                    let is_near = a
                        .as_f64()
                        .zip(b.as_f64())
                        .is_some_and(|(a, b)| (a - b).abs() <= slack);
                    if !is_near {
                        self.alike(&format!("{name}.{k}"), a, b, share);
                    }
                }
            }
            (Value::Number(a), Value::Number(b)) => {
                self.near(name, a.as_f64(), b.as_f64(), share * size(expected))
            }
            _ => self.same(name, stored, expected),
        }
    }

    fn unlike(&mut self, name: &str, stored: &Value, expected: &Value) {
        let [stored, expected] = [stored, expected].map(Value::to_string);
        self.add(format!("{name} = {stored:.80}, not {expected:.80}"));
    }

    /// The end of a sentence, if anything differs.
    pub fn sentence(mut self) -> Option<String> {
        if self.0.len() > MOST_NAMED {
            let more = self.0.split_off(MOST_NAMED).len();
            self.add(format!("and {more} more"));
        }
        (!self.0.is_empty()).then(|| format!("stores {}", self.0.join("; ")))
    }
}
