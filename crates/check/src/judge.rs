//! Judges a file's claims, with more bits for as long as one is open.

use std::collections::BTreeSet;

use crate::file::{Kernel, Part, Proof, Verdict};
use crate::number::{Big, End, Exact, Finest, Interval, point};
use crate::report::{Claim, Finding, PartReport, Proved, Report};
use crate::space::Space;
use crate::work::{Meter, Work};
use crate::{Error, least_squares, psd, require};

struct Judge<'a> {
    proof: &'a Proof,
    work: &'a Work<'a>,
    /// The rows of all parts.
    rows: Vec<usize>,
    groups: Vec<usize>,
    /// None if K is PSD by construction, or no bound is claimed.
    psd: Option<Finding>,
    parts: Vec<PartReport>,
}

pub fn judge(proof: &Proof, work: &Work) -> Result<Report, Error> {
    let rows = Vec::from_iter(
        proof
            .parts
            .iter()
            .flat_map(|part| part.rows.iter().copied())
            .collect::<BTreeSet<_>>(),
    );
    let psd = match psd::asymmetry(proof) {
        _ if proof
            .parts
            .iter()
            .all(|part| part.lower.or(part.upper).is_none()) =>
        {
            None
        }
        Some((i, j)) => Some(Finding::False(format!(
            "a given matrix is not symmetric at [{i}][{j}]"
        ))),
        None => proof
            .kernel
            .needs_psd_proof()
            .then(|| Finding::Open(String::new())),
    };
    require!(
        !matches!(psd, Some(Finding::Open(_))) || rows.len() <= psd::MAX_ROWS,
        "a PSD proof is over the limit of 10,000 rows"
    );
    let has_least_squares = proof
        .parts
        .iter()
        .any(|part| part.problem.is_least_squares());
    let groups = if has_least_squares {
        least_squares::groups(proof)
    } else {
        Vec::new()
    };
    let mut judge = Judge {
        proof,
        work,
        rows,
        groups,
        psd,
        parts: proof.parts.iter().map(opening).collect(),
    };

    judge.pass::<f64>()?;
    let stop = judge
        .pass::<Big<256>>()
        .and_then(|()| judge.pass::<Finest>())
        .err();

    let Judge { psd, mut parts, .. } = judge;
    let is_psd = psd
        .as_ref()
        .is_none_or(|finding| *finding == Finding::Holds);
    for (report, part) in parts.iter_mut().zip(&proof.parts) {
        for claim in [&mut report.lower, &mut report.upper].into_iter().flatten() {
            match (&mut claim.finding, &stop) {
                (finding, _) if !is_psd => {
                    *finding = Finding::NotProved("K is not proved to be PSD".into())
                }
                (Finding::Open(reason), Some(stop)) => *reason += &format!(", and {stop}"),
                _ => {}
            }
        }
        if !is_psd {
            (report.proved, report.bits) = (Proved::default(), 0);
        }
        conclude(report, part);
    }
    let holds = parts
        .iter()
        .flat_map(PartReport::claims)
        .all(|(_, claim)| claim.finding == Finding::Holds);
    let kernel = serde_json::to_string(&proof.kernel).map_err(Error::new)?;
    Ok(Report {
        holds,
        kernel,
        shift: proof.shift,
        psd,
        trusted: trusted(&proof.kernel),
        parts,
    })
}

fn is_open(claim: &Option<Claim>) -> bool {
    matches!(
        claim,
        Some(Claim {
            finding: Finding::Open(_),
            ..
        })
    )
}

fn opening(part: &Part) -> PartReport {
    let open = |stated| Claim {
        stated,
        finding: Finding::Open(String::new()),
    };
    let (name, problem) = (part.name.clone(), part.problem.to_string());
    PartReport {
        name,
        problem,
        lower: part.lower.map(open),
        upper: part.upper.map(open),
        ..PartReport::default()
    }
}

impl Judge<'_> {
    /// Takes up all that is open, in intervals of T. Fails at once if that is over the limits.
    fn pass<T: End>(&mut self) -> Result<(), Error> {
        let (proof, work) = (self.proof, self.work);
        let is_hopeless =
            |psd: &Option<Finding>| matches!(psd, Some(Finding::False(_) | Finding::NotProved(_)));
        let needs_space = |(report, part): &(&mut PartReport, &Part)| {
            is_open(&report.upper) || (is_open(&report.lower) && !part.problem.is_least_squares())
        };
        let (reports, parts): (Vec<_>, Vec<_>) = self
            .parts
            .iter_mut()
            .zip(&proof.parts)
            .filter(needs_space)
            .unzip();
        if !is_hopeless(&self.psd) && !parts.is_empty() {
            work.spend::<T>(Space::<T>::cost(proof, &parts))?;
        }
        if matches!(self.psd, Some(Finding::Open(_))) {
            work.spend::<T>(psd::cost::<T>(proof, &self.rows))?;
            self.psd = Some(psd::prove::<T>(proof, &self.rows, work));
        }
        if is_hopeless(&self.psd) {
            return Ok(());
        }
        if !parts.is_empty() {
            let meter =
                work.meter::<T>("the bounds", parts.iter().map(|part| part.rows.len()).sum());
            let space = Space::<T>::of(proof);
            reports
                .into_iter()
                .zip(parts)
                .for_each(|(report, part)| bound(report, part, &space, &meter));
        }
        for (report, part) in self.parts.iter_mut().zip(&proof.parts) {
            if part.problem.is_least_squares() && is_open(&report.lower) {
                judge_lower(
                    report,
                    &least_squares::lower::<T>(proof, part, &self.groups, work).positive_part(),
                    None,
                );
            }
        }
        Ok(())
    }
}

/// Judges the part by its function and its dual point.
fn bound<T: End>(report: &mut PartReport, part: &Part, space: &Space<T>, meter: &Meter) {
    let (problem, solution) = (&part.problem, &part.solution);
    let dual_point = problem.dual_point(solution.alpha.as_deref());
    let [function, dual_vector] =
        space.vectors(part, dual_point.as_ref().map_or(&[], |at| &at.beta), meter);
    let diagonal = |k: usize| space.diagonal(part.rows[k]);
    if solution.weights.is_some() || solution.coefficients.is_some() {
        judge_upper(report, &problem.primal(&function, solution, diagonal));
    }
    match dual_point {
        Ok(at) => judge_lower(report, &problem.dual(&at, &dual_vector, diagonal), None),
        Err(_) if problem.is_least_squares() => {}
        Err(obstacle) => match problem.floor() {
            Some(floor) => judge_lower(report, &point::<T>(floor), Some(obstacle)),
            None => settle(&mut report.lower, |_| Finding::NotProved(obstacle)),
        },
    }
}

/// `bound` is at most the optimum. An `obstacle` is why it is only 0.
fn judge_lower<T: End>(report: &mut PartReport, bound: &Interval<T>, obstacle: Option<String>) {
    let Interval { lo, hi } = bound.to_f64();
    let best = lo.max(report.proved.lower.unwrap_or(lo));
    (report.proved.lower, report.bits) = (best.is_finite().then_some(best), T::BITS);
    settle(&mut report.lower, |stated| {
        match point(stated).at_most(bound) {
            Some(true) => Finding::Holds,
            Some(false) => Finding::NotProved(
                obstacle.unwrap_or(format!("the file's evidence gives at most {hi:?}")),
            ),
            None => Finding::Open(format!(
                "{} bits put the bound between {lo:?} and {hi:?}",
                T::BITS
            )),
        }
    });
}

fn judge_upper<T: End>(report: &mut PartReport, primal: &Interval<T>) {
    let Interval { lo, hi } = primal.to_f64();
    (report.proved.upper, report.bits) = (hi.is_finite().then_some(hi), T::BITS);
    settle(&mut report.upper, |stated| {
        match primal.at_most(&point(stated)) {
            Some(true) => Finding::Holds,
            Some(false) if primal.lo == T::from_f64(f64::INFINITY) => {
                Finding::False("a margin is below 1".into())
            }
            Some(false) => Finding::False(format!("P is greater, and at least {lo:?}")),
            None => Finding::Open(format!("{} bits put P between {lo:?} and {hi:?}", T::BITS)),
        }
    });
}

fn settle(claim: &mut Option<Claim>, finding: impl FnOnce(f64) -> Finding) {
    if let Some(Claim {
        stated,
        finding: open @ Finding::Open(_),
    }) = claim
    {
        *open = finding(*stated);
    }
}

/// Adds what follows from the bounds.
fn conclude(report: &mut PartReport, part: &Part) {
    let problem = &part.problem;
    // Such a claim can have held so far only through a matrix that was trusted wrongly.
    if let (Some(claim), Some(upper)) = (&mut report.lower, report.proved.upper)
        && claim.stated > upper
    {
        let also = if let Finding::NotProved(reason) = &claim.finding {
            format!(", and {reason}")
        } else {
            "".into()
        };
        claim.finding = Finding::False(format!("the function's P is less{also}"));
    }
    let held = |claim: &Option<Claim>| {
        claim
            .as_ref()
            .filter(|it| it.finding == Finding::Holds)
            .map(|it| it.stated)
    };
    let (lower, upper) = (held(&report.lower), held(&report.upper));
    report.certified = part
        .gap
        .filter(|_| part.verdict == Some(Verdict::Certified))
        .map(|gap| {
            let is_near = |(lower, upper)| {
                (point::<Exact>(upper) - point(lower))
                    .at_most(&(problem.gap_scale(lower, upper) * point(gap)))
                    == Some(true)
            };
            let finding = match lower.zip(upper).map(is_near) {
                Some(true) => Finding::Holds,
                Some(false) => Finding::NotProved("the bounds are further apart".into()),
                None => Finding::NotProved("it needs both bounds to hold".into()),
            };
            Claim {
                stated: gap,
                finding,
            }
        });
    if let Proved {
        lower: Some(lower),
        upper: Some(upper),
    } = report.proved
    {
        report.gap = Some(if upper == lower {
            0.0
        } else {
            (upper - lower) / problem.gap_scale(lower, upper).to_f64().lo
        });
    }
    let ceiling = |lower| (point::<f64>(0.5).sqrt() / point(lower).sqrt()).hi;
    report.margin_ceiling = lower
        .filter(|&lower| problem.is_hard_margin() && lower > 0.0)
        .map(ceiling);
}

fn trusted(kernel: &Kernel) -> Vec<String> {
    let described = kernel.nodes().into_iter().filter_map(|node| match node {
        Kernel::Features(given) => Some(format!(
            "the given features are those of {:?}",
            given.source
        )),
        Kernel::Matrix(given) if node.needs_psd_proof() => {
            Some(format!("the given matrix is that of {:?}", given.source))
        }
        Kernel::Matrix(given) => Some(format!(
            "the given matrix is that of {:?}, and is PSD",
            given.source
        )),
        _ => None,
    });
    described.collect()
}
