//! Reads a LIBSVM model file for two classes or for regression.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result, refuse};
use crate::read::decode;

const KEYS: [&str; 13] = [
    "svm_type",
    "kernel_type",
    "degree",
    "gamma",
    "coef0",
    "nr_class",
    "total_sv",
    "rho",
    "label",
    "probA",
    "probB",
    "prob_density_marks",
    "nr_sv",
];

/// f(x) = sum coefficient k(support vector, x) + bias
#[derive(Debug)]
pub struct LibsvmModel {
    pub(super) path: PathBuf,
    /// In the kernel language.
    pub kernel: String,
    /// The label where f > 0, then the other. Regression has none.
    pub labels: Option<[f64; 2]>,
    pub(super) bias: f64,
    pub(super) support: Vec<SupportVector>,
}

#[derive(Debug)]
pub(super) struct SupportVector {
    pub line: usize,
    pub coefficient: f64,
    /// The nonzero ones, in rising order of index. Under a precomputed kernel, index 0 holds the row's number.
    pub entries: Vec<(usize, f64)>,
}

/// The lines above `SV`: for each key, its line and its words.
struct Header<'a> {
    path: &'a Path,
    fields: BTreeMap<&'a str, (usize, Vec<&'a str>)>,
}

impl LibsvmModel {
    pub fn read(path: &Path) -> Result<Self> {
        let text = File::open(path).and_then(|file| io::read_to_string(decode(file)));
        Self::parse(path, &text.map_err(|cause| Error::io(path, "read", cause))?)
    }

    /// `path` is for messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let text = text.replace("\r\n", "\n");
        let mut lines = (1..).zip(text.split(['\n', '\r'])).filter(|(_, line)| !line.trim().is_empty());
        let header = Header::parse(path, &mut lines)?;
        let labels = match header.word("svm_type", &["c_svc", "nu_svc", "epsilon_svr", "nu_svr"])? {
            "c_svc" | "nu_svc" => Some(header.labels()?),
            _ => None,
        };
        let (kernel, [rho], [total]) = (header.kernel()?, header.numbers("rho")?, header.numbers("total_sv")?);
        let parse = |(line, text)| SupportVector::parse(line, text).map_err(|cause| Error::at_line(path, line, cause));
        let support = lines.map(parse).collect::<Result<Vec<_>>>()?;
        if support.len() as f64 != total {
            let cause = format!("total_sv is {total}, but {} support vectors follow", support.len());
            return Err(header.fault("total_sv", cause));
        }
        Ok(Self { path: path.into(), kernel, labels, bias: -rho, support })
    }
}

impl<'a> Header<'a> {
    fn parse(path: &'a Path, lines: &mut impl Iterator<Item = (usize, &'a str)>) -> Result<Self> {
        let mut fields = BTreeMap::new();
        for (line, text) in lines {
            let mut words = text.split_whitespace();
            let cause = match words.next().unwrap_or_default() {
                "SV" => return Ok(Self { path, fields }),
                key if !KEYS.contains(&key) => Error::unknown("key of a LIBSVM model", key, &KEYS).to_string(),
                key if fields.insert(key, (line, words.collect())).is_some() => format!("`{key}` is given twice"),
                _ => continue,
            };
            return Err(Error::at_line(path, line, cause));
        }
        Err(Error::in_file(path, "there is no line `SV`: this is not a LIBSVM model, or it is cut off"))
    }

    fn fault(&self, key: &str, cause: impl std::fmt::Display) -> Error {
        match self.fields.get(key) {
            Some(&(line, _)) => Error::at_line(self.path, line, cause),
            None => Error::in_file(self.path, format_args!("the model has no line `{key}`")),
        }
    }

    fn words<const N: usize>(&self, key: &str) -> Result<[&'a str; N]> {
        let words = self.fields.get(key).map_or(&[][..], |(_, words)| words);
        words.try_into().map_err(|_| self.fault(key, format_args!("`{key}` has {} values, not {N}", words.len())))
    }

    fn word(&self, key: &str, known: &[&str]) -> Result<&'a str> {
        let [word] = self.words(key)?;
        let unknown = || self.fault(key, format_args!("only a {key} among {} can be judged", known.join(", ")));
        known.contains(&word).then_some(word).ok_or_else(unknown)
    }

    fn numbers<const N: usize>(&self, key: &str) -> Result<[f64; N]> {
        let mut numbers = [0.0; N];
        for (slot, word) in numbers.iter_mut().zip(self.words::<N>(key)?) {
            *slot = number(word).map_err(|cause| self.fault(key, cause))?;
        }
        Ok(numbers)
    }

    fn labels(&self) -> Result<[f64; 2]> {
        match self.numbers("nr_class")? {
            [2.0] => self.numbers("label"),
            [count] => {
                Err(self.fault("nr_class", format_args!("the model has {count} classes; a certificate is for two")))
            }
        }
    }

    fn kernel(&self) -> Result<String> {
        let value = |key: &str| self.numbers(key).map(|[value]| format!("{key}={value}"));
        Ok(match self.word("kernel_type", &["linear", "polynomial", "rbf", "sigmoid", "precomputed"])? {
            "polynomial" => format!("poly({}, {}, {})", value("degree")?, value("gamma")?, value("coef0")?),
            "rbf" => format!("rbf({})", value("gamma")?),
            "sigmoid" => format!("sigmoid({}, {})", value("gamma")?, value("coef0")?),
            plain => plain.into(),
        })
    }
}

impl SupportVector {
    fn parse(line: usize, text: &str) -> Result<Self> {
        let mut words = text.split_whitespace();
        let coefficient = number(words.next().unwrap_or_default())?;
        let mut entries = Vec::new();
        for word in words {
            let Some((Ok(index), value)) = word.split_once(':').map(|(index, value)| (index.parse(), value)) else {
                refuse!("`{word:.40}` is not index:value")
            };
            entries.push((index, number(value)?));
        }
        entries.sort_by_key(|&(index, _)| index);
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            refuse!("index {} is given twice", pair[0].0);
        }
        entries.retain(|&(_, value)| value != 0.0);
        Ok(Self { line, coefficient, entries })
    }
}

fn number(word: &str) -> Result<f64> {
    match word.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        _ => refuse!("`{word:.40}` is not a finite number"),
    }
}
