//! Judges a file's claims, with more bits for as long as one is open.

use std::collections::BTreeSet;

use super::cost;
use super::file::{Proof, Remarks};
use super::report::{Claim, Demand, PartReport, Proved, Report, describe};
use super::work::{Watch, Work};
use crate::error::{Error, require};
use crate::extensions::features::FeatureMap;
use crate::extensions::supervisor::Supervisor;
use crate::extensions::{given, least_squares, psd, space};
use crate::finding::Finding;
use crate::trusted::big::Big;
use crate::trusted::check::{self, Bounds};
use crate::trusted::interval::End;
use crate::trusted::kernel::Kernel;
use crate::trusted::problem::{Form, Part};

/// The last precision. It holds any sum of f64 exactly.
type Finest = Big<2200>;

struct Judge<'a> {
    proof: &'a Proof,
    bytes: usize,
    watch: Watch<'a>,
    is_stopped: bool,
    /// The extension that `trusted` needs for this kernel, if any.
    space: Option<&'static str>,
    /// None if K is PSD by construction or on trust, or if nothing is asked of it.
    psd: Option<Finding>,
    parts: Vec<PartReport>,
}

/// Checks the contents of a proof file.
///
/// # Errors
/// If the file is malformed or past a limit, or if `watch` stops the check. A claim that does not hold is no error: see
/// [`Report::passes`].
pub fn check(bytes: &[u8], demand: Demand, watch: Watch) -> Result<Report, Error> {
    let proof = Proof::parse(bytes)?;
    let mut judge = Judge::new(&proof, demand, bytes.len(), watch);
    judge.pass::<f64>().map_err(Error::new)?;
    let further = judge.pass::<Big<256>>();
    let limit = further.and_then(|()| judge.pass::<Finest>()).err();
    require!(!judge.is_stopped, "the check was stopped");
    Ok(judge.report(demand, limit))
}

fn is_open(part: &mut PartReport) -> bool {
    part.claims_mut().any(|claim| claim.finding.is_open())
}

impl<'a> Judge<'a> {
    fn new(proof: &'a Proof, demand: Demand, bytes: usize, watch: Watch<'a>) -> Self {
        let open = |stated: f64| Claim {
            stated,
            finding: Finding::Open("it was not checked".into()),
        };
        let opening = |(part, remarks): (&Part, &Remarks)| PartReport {
            name: remarks.name.clone(),
            feasibility_factor: remarks.feasibility_factor,
            problem: describe(&part.problem),
            rows: part.problem.counted().count(),
            holds: part.lower.or(part.upper).or(part.gap).is_none(),
            lower: part.lower.map(open),
            upper: part.upper.map(open),
            certified: part.gap.map(open),
            asked: match demand {
                Demand::Gap(gap) => Some(open(gap)),
                _ => None,
            },
            ..PartReport::default()
        };
        let mut parts = Vec::from_iter(proof.parts.iter().zip(&proof.remarks).map(opening));
        let kernel = &proof.setting.kernel;
        let psd = match given::refutation(kernel) {
            _ if !parts.iter_mut().any(is_open) => None,
            Some(reason) => Some(Finding::False(reason)),
            None => {
                given::needs_psd_proof(kernel).then(|| Finding::Open("it was not checked".into()))
            }
        };
        let space = match FeatureMap::<f64>::explicit(kernel, &proof.setting.samples) {
            Some(_) if !matches!(kernel, Kernel::Linear) => Some("explicit features"),
            _ if given::needs_psd_proof(kernel) => Some("PSD proof"),
            _ if !kernel.is_psd_by_construction() => Some("trusted matrix"),
            _ => None,
        };
        Self {
            proof,
            bytes,
            watch,
            is_stopped: false,
            space,
            psd,
            parts,
        }
    }

    /// Takes up all that is open, in intervals of T. Fails at once if that is over the limits.
    fn pass<T: End>(&mut self) -> Result<(), String> {
        let open = Vec::from_iter((0..self.parts.len()).filter(|&p| is_open(&mut self.parts[p])));
        let is_psd_open = self.psd.as_ref().is_some_and(Finding::is_open);
        if self.is_stopped || self.is_hopeless() || (open.is_empty() && !is_psd_open) {
            return Ok(());
        }
        let setting = &self.proof.setting;
        let work = Work::new::<T>(self.bytes, self.watch);
        let parts: Vec<&Part> = open.iter().map(|&p| &self.proof.parts[p]).collect();
        work.spend::<T>(cost::of_bounds::<T>(setting, &parts))?;
        if is_psd_open {
            self.psd = Some(self.prove_psd::<T>(&work)?);
        }
        if !self.is_hopeless() {
            work.begin(
                "the bounds",
                parts.iter().map(|part| part.problem.rows.len()).sum(),
            );
            let bounds = match self.space {
                None => check::bounds::<T>(setting, &parts, &work),
                Some(_) => space::bounds(setting, self.proof.shift, &parts, &work),
            };
            self.record(&open, bounds.unwrap_or_default(), &work);
        }
        self.is_stopped = work.is_stopped();
        Ok(())
    }

    fn is_hopeless(&self) -> bool {
        matches!(self.psd, Some(Finding::False(_) | Finding::NotProved(_)))
    }

    /// On the rows of all parts together.
    fn prove_psd<T: End>(&self, work: &Work) -> Result<Finding, String> {
        let Proof {
            setting,
            shift,
            parts,
            ..
        } = self.proof;
        let rows = parts.iter().flat_map(|part| &part.problem.rows).copied();
        let rows = Vec::from_iter(BTreeSet::from_iter(rows));
        if rows.len() > psd::MAX_ROWS {
            return Err("a PSD proof is over the limit of 10,000 rows".into());
        }
        work.spend::<T>(cost::of_psd_proof::<T>(setting, &rows))?;
        Ok(psd::prove::<T>(setting, *shift, &rows, work))
    }

    fn record<T: End>(&mut self, open: &[usize], bounds: Vec<Bounds<T>>, work: &Work) {
        let Proof {
            setting,
            shift,
            parts,
            ..
        } = self.proof;
        let mut groups = None;
        for (&p, mut bounds) in open.iter().zip(bounds) {
            let problem = &parts[p].problem;
            if problem.form == Form::LeastSquares {
                let groups = groups.get_or_insert_with(|| least_squares::groups(setting, *shift));
                let mut wanted = parts[p].lower.unwrap_or(0.0);
                if let Some(gap) = &self.parts[p].asked {
                    let allowed = gap.stated * check::scale(problem, 0.0, 0.0).to_f64().lo;
                    wanted = wanted.max(bounds.upper.to_f64().hi - allowed);
                }
                bounds.lower = least_squares::lower(setting, problem, groups, wanted, work);
            }
            // Weak duality can fail only for a matrix that was trusted wrongly.
            if bounds.lower.lo > bounds.upper.hi && given::has_trusted_matrix(&setting.kernel) {
                let reason =
                    "a dual point's D is above its function's P, which refutes the trusted matrix";
                self.psd = Some(Finding::False(reason.into()));
            }
            self.parts[p].record(&parts[p], &bounds);
        }
    }

    /// `limit` is what kept a further pass from starting.
    fn report(self, demand: Demand, limit: Option<String>) -> Report {
        let Self {
            proof,
            psd,
            mut parts,
            space,
            ..
        } = self;
        let is_psd = psd.as_ref().is_none_or(Finding::holds);
        for part in &mut parts {
            for claim in part.claims_mut() {
                match (&mut claim.finding, &limit) {
                    (finding, _) if !is_psd => {
                        *finding = Finding::NotProved("K is not proved to be PSD".into())
                    }
                    (Finding::Open(reason), Some(limit)) => *reason += &format!(", and {limit}"),
                    _ => {}
                }
            }
            if !is_psd {
                part.holds = false;
                part.proved = Proved::default();
                part.gap = None;
                part.margin_ceiling = None;
                part.bits = 0;
            }
        }
        let holds = parts.iter().all(|part| part.holds);
        let gaps = Vec::from_iter(parts.iter().filter_map(PartReport::certified_gap));
        let mut extensions = Vec::from_iter(space);
        if proof
            .parts
            .iter()
            .any(|part| part.problem.form == Form::LeastSquares)
        {
            extensions.push("least squares");
        }
        let kernel = &proof.setting.kernel;
        Report {
            passes: holds && (demand == Demand::BoundsOnly || gaps.len() == parts.len()),
            holds,
            certified_parts: gaps.len(),
            certified_gap: gaps.into_iter().reduce(f64::max),
            samples: proof.setting.len,
            has_origin: proof.has_origin,
            kernel: serde_json::to_string(kernel).expect("a tree has only numbers and names"),
            shift: proof.shift,
            psd,
            extensions,
            trusted: given::trusted(kernel),
            parts,
        }
    }
}
