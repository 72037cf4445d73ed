//! What the checker found, as text and as JSON.

use std::fmt;

use serde::Serialize;

/// What became of a claim. All but the first come with a reason.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "finding", content = "reason", rename_all = "snake_case")]
pub(crate) enum Finding {
    Holds,
    False(String),
    NotProved(String),
    /// Not proved, though more bits might do it.
    #[serde(rename = "not_proved")]
    Open(String),
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Claim {
    pub stated: f64,
    #[serde(flatten)]
    pub finding: Finding,
}

/// The checker's own bounds.
#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Proved {
    pub lower: Option<f64>,
    pub upper: Option<f64>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct PartReport {
    pub name: String,
    pub problem: String,
    pub lower: Option<Claim>,
    pub upper: Option<Claim>,
    /// Its stated number is the gap.
    pub certified: Option<Claim>,
    pub proved: Proved,
    /// The relative gap between the checker's own bounds.
    pub gap: Option<f64>,
    pub margin_ceiling: Option<f64>,
    /// The last precision that was used.
    pub bits: u64,
}

impl PartReport {
    pub fn claims(&self) -> impl Iterator<Item = (&'static str, &Claim)> {
        [
            ("lower bound", &self.lower),
            ("upper bound", &self.upper),
            ("certified to", &self.certified),
        ]
        .into_iter()
        .filter_map(|(name, claim)| Some((name, claim.as_ref()?)))
    }
}

/// The findings on a well-formed file. `Display` gives them as text, and `Serialize` as JSON.
#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub(crate) holds: bool,
    pub(crate) kernel: String,
    pub(crate) shift: f64,
    pub(crate) psd: Option<Finding>,
    pub(crate) trusted: Vec<String>,
    pub(crate) parts: Vec<PartReport>,
}

impl Report {
    /// Whether every claim of the file was proved, given what was taken on trust.
    pub fn holds(&self) -> bool {
        self.holds
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Holds => write!(out, "holds"),
            Self::False(reason) => write!(out, "FALSE: {reason}"),
            Self::NotProved(reason) | Self::Open(reason) => write!(out, "NOT PROVED: {reason}"),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut line = |name: &str, text: &dyn fmt::Display| writeln!(out, "{name:<16}{text}");
        let shown =
            |number: Option<f64>| number.map_or("none".to_owned(), |number| format!("{number:?}"));
        line("kernel", &self.kernel)?;
        if self.shift > 0.0 {
            line(
                "shift",
                &format_args!("the problem is that of K + {:e} Diag(K)", self.shift),
            )?;
        }
        self.psd
            .iter()
            .try_for_each(|finding| line("K is PSD", finding))?;
        self.trusted
            .iter()
            .try_for_each(|what| line("taken on trust", what))?;
        for part in &self.parts {
            if !part.name.is_empty() {
                line("\npart", &format_args!(" {:?}", part.name))?;
            }
            line("problem", &part.problem)?;
            for (name, claim) in part.claims() {
                line(name, &format_args!("{:?} {}", claim.stated, claim.finding))?;
            }
            if part.bits > 0 {
                let (lower, upper) = (shown(part.proved.lower), shown(part.proved.upper));
                let gap = part
                    .gap
                    .map_or(String::new(), |gap| format!(", a gap of {gap:.2e}"));
                line(
                    "own bounds",
                    &format_args!("{lower} and {upper}{gap}, at {} bits", part.bits),
                )?;
            }
            part.margin_ceiling
                .iter()
                .try_for_each(|ceiling| line("margin", &format_args!("at most {ceiling:?}")))?;
        }
        out.write_str(match self.holds {
            false => "\nThe proof does not hold.",
            true if self.parts.iter().all(|part| part.claims().next().is_none()) => {
                "\nThe file claims nothing."
            }
            true if self.trusted.is_empty() => "\nEvery claim holds.",
            true => "\nEvery claim holds, given what was taken on trust.",
        })
    }
}
