//! What the checker found, as text and as JSON.

use std::fmt;

use serde::Serialize;

use crate::error::{Error, require};
use crate::finding::Finding;
use crate::trusted::problem::{Form, Problem};

/// What a reader asks of a file, beyond that its claims hold.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Demand {
    /// Every part is certified, to the gap that it states.
    #[default]
    Certified,
    /// Nothing more.
    BoundsOnly,
    /// The checker's own bounds are within this gap in every part, whatever its verdict. See [`Demand::gap`].
    #[non_exhaustive]
    Gap(f64),
}

impl Demand {
    /// Asks for a gap.
    ///
    /// # Errors
    /// Unless it is at least 0, and below 1.
    pub fn gap(gap: f64) -> Result<Self, Error> {
        require!(
            (0.0..1.0).contains(&gap),
            "the gap must be at least 0 and below 1, but is {gap}"
        );
        Ok(Self::Gap(gap))
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Claim {
    pub stated: f64,
    #[serde(flatten)]
    pub finding: Finding,
}

/// The checker's own bounds.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Proved {
    pub lower: Option<f64>,
    pub upper: Option<f64>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct PartReport {
    pub name: String,
    pub problem: String,
    /// How many of the samples it has with a weight above 0.
    pub rows: usize,
    /// Whether `trusted` confirmed all of its claims. The findings only say that in detail.
    pub holds: bool,
    pub lower: Option<Claim>,
    pub upper: Option<Claim>,
    /// Its stated number is the gap.
    pub certified: Option<Claim>,
    /// The gap that the reader asked for.
    pub asked: Option<Claim>,
    pub proved: Proved,
    /// The relative gap between the checker's own bounds.
    pub gap: Option<f64>,
    pub margin_ceiling: Option<f64>,
    /// What the writer says that it multiplied a given function by, to meet a hard margin.
    pub feasibility_factor: Option<f64>,
    /// The last precision that was used.
    pub bits: u64,
}

impl PartReport {
    pub fn claims_mut(&mut self) -> impl Iterator<Item = &mut Claim> {
        [
            &mut self.lower,
            &mut self.upper,
            &mut self.certified,
            &mut self.asked,
        ]
        .into_iter()
        .flatten()
    }

    /// The gap to which it is certified: the reader's, or else its own. One of 1 would say nothing of the function.
    pub fn certified_gap(&self) -> Option<f64> {
        let claim = self.asked.as_ref().or(self.certified.as_ref())?;
        let is_as_given = self.feasibility_factor.unwrap_or(1.0) - 1.0 <= claim.stated;
        (self.holds && claim.finding.holds() && claim.stated < 1.0 && is_as_given)
            .then_some(claim.stated)
    }
}

pub fn describe(problem: &Problem) -> String {
    let Problem {
        cost, nu, epsilon, ..
    } = problem;
    let form = match problem.form {
        Form::Hinge => format!("hinge loss, C = {cost:?}"),
        Form::SquaredHinge => format!("squared hinge loss, C = {cost:?}"),
        Form::Squared if *epsilon > 0.0 => {
            format!("squared {epsilon:?}-insensitive loss, C = {cost:?}")
        }
        Form::Squared => format!("squared loss, C = {cost:?}"),
        Form::EpsilonInsensitive => format!("{epsilon:?}-insensitive loss, C = {cost:?}"),
        Form::Huber => format!("Huber loss, delta = {:?}, C = {cost:?}", problem.delta),
        Form::Quantile => format!("{:?}-quantile loss, C = {cost:?}", problem.quantile),
        Form::HardMargin => "hard margin".into(),
        Form::LeastSquares => "least squares".into(),
        Form::NuSvc => format!("nu-SVC, nu = {nu:?}"),
        Form::NuSvr => format!("nu-SVR, nu = {nu:?}, C = {cost:?}"),
        Form::OneClass => format!("one-class, nu = {nu:?}"),
        Form::Svdd => format!("SVDD, nu = {nu:?}"),
    };
    let bias = if problem.has_bias { "a" } else { "no" };
    let weights = || problem.counted().map(|i| problem.weights[i]);
    let least = weights().fold(f64::INFINITY, f64::min);
    match weights().fold(0.0, f64::max) {
        1.0 if least == 1.0 => format!("{form}, {bias} bias"),
        most => format!("{form}, {bias} bias, row weights from {least:?} to {most:?}"),
    }
}

/// The findings on a well-formed file. `Display` gives them as text, and `Serialize` as JSON.
#[derive(Debug, Clone, Serialize)]
pub struct Report {
    /// Whoever prints it adds this, since more may have been asked.
    #[serde(skip)]
    pub(super) passes: bool,
    pub(super) holds: bool,
    /// How many parts are, and the largest gap of those.
    pub(super) certified_parts: usize,
    pub(super) certified_gap: Option<f64>,
    pub(super) samples: usize,
    pub(super) has_origin: bool,
    pub(super) kernel: String,
    pub(super) shift: f64,
    pub(super) psd: Option<Finding>,
    pub(super) extensions: Vec<&'static str>,
    pub(super) trusted: Vec<String>,
    pub(super) parts: Vec<PartReport>,
}

impl Report {
    /// Whether every claim holds and the [`Demand`] is met: what the exit status 0 means.
    pub fn passes(&self) -> bool {
        self.passes
    }

    /// Whether every claim of the file was proved, given what was taken on trust. A file may claim little, or nothing.
    pub fn holds(&self) -> bool {
        self.holds
    }

    /// Whether every claim holds, and every part is certified.
    pub fn is_certified(&self) -> bool {
        self.holds && self.certified_parts == self.parts.len()
    }

    /// How many samples the file has.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// Whether the file says how its rows were made. The checker does not read that.
    pub fn has_origin(&self) -> bool {
        self.has_origin
    }

    /// One line: whether the claims hold, how many parts are certified and to what gap, and what was taken on trust.
    pub fn conclusion(&self) -> String {
        let is_silent = |part: &PartReport| part.lower.is_none() && part.upper.is_none();
        let opening = match self.holds {
            false => "The proof does not hold",
            true if self.parts.iter().all(is_silent) => "The file claims nothing",
            true => "Every claim holds",
        };
        let noun = if self.parts.len() == 1 {
            "part"
        } else {
            "parts"
        };
        let mut text = format!(
            "{opening}. Certified: {} of {} {noun}",
            self.certified_parts,
            self.parts.len()
        );
        let asked = self.parts[0].asked.as_ref().map(|asked| asked.stated);
        if let Some(gap) = asked.or(self.certified_gap) {
            text += &format!(", to a gap of {gap:e}");
        }
        if self.shift > 0.0 {
            text += &format!(", for K + {:e} Diag(K)", self.shift);
        }
        match &self.trusted[..] {
            [] => text + ". Nothing is taken on trust.",
            trusted => format!("{text}. Taken on trust: {}.", trusted.join("; ")),
        }
    }

    /// The lines before the conclusion.
    pub fn details(&self) -> String {
        let mut text = String::new();
        let mut line = |name: &str, value: String| text += &format!("{name:<16}{value}\n");
        line("kernel", self.kernel.clone());
        if self.shift > 0.0 {
            line(
                "shift",
                format!("the problem is that of K + {:e} Diag(K)", self.shift),
            );
        }
        if let Some(finding) = &self.psd {
            line("K is PSD", finding.to_string());
        }
        if !self.extensions.is_empty() {
            line("extensions", self.extensions.join(", "));
        }
        for part in &self.parts {
            if !part.name.is_empty() {
                line("\npart", format!(" {:?}", part.name));
            }
            line("problem", part.problem.clone());
            line(
                "rows",
                format!("{} of the file's {}", part.rows, self.samples),
            );
            if let Some(factor) = part.feasibility_factor.filter(|&factor| factor > 1.0) {
                line(
                    "function",
                    format!("a given one times {factor:?}, which must be within the gap of 1 too"),
                );
            }
            for (name, claim) in [
                ("lower bound", &part.lower),
                ("upper bound", &part.upper),
                ("certified to", &part.certified),
                ("asked gap", &part.asked),
            ] {
                if let Some(Claim { stated, finding }) = claim {
                    line(name, format!("{stated:?} {finding}"));
                }
            }
            if part.certified.as_ref().is_some_and(|gap| gap.stated >= 1.0) {
                line("", "a gap of 1 or more certifies nothing".into());
            }
            if part.bits > 0 {
                let shown =
                    |bound: Option<f64>| bound.map_or("none".into(), |it| format!("{it:?}"));
                let bounds = [part.proved.lower, part.proved.upper]
                    .map(shown)
                    .join(" and ");
                let gap = part.gap.map(|gap| format!(", a gap of {gap:.2e}"));
                line(
                    "own bounds",
                    format!("{bounds}{}, at {} bits", gap.unwrap_or_default(), part.bits),
                );
            }
            if let Some(ceiling) = part.margin_ceiling {
                line("margin", format!("at most {ceiling:?}"));
            }
        }
        text
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}\n{}", self.details(), self.conclusion())
    }
}
