//! A judged answer as its report, and a stored report as an answer that is judged afresh.

use dualgap_core::internal::certify::{Verdict, certify};
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::inside::EditOutcome;
use dualgap_core::internal::problem::{Candidate, Problem};
use dualgap_core::internal::report::SolveReport;
use dualgap_core::internal::solver::{Answer, Outcome};
use dualgap_core::internal::train::Posed;

pub(crate) fn report_of(posed: &Posed, outcome: &Outcome) -> SolveReport {
    SolveReport::of(posed.problem(), outcome)
        .with_labels(posed.positive_label(), posed.negative_label())
}

/// The solver's claim, work and time are taken as stored.
pub(crate) fn judge_stored(problem: &Problem, stored: &SolveReport, gap: f64) -> Result<Outcome> {
    let Some(solution) = &stored.solution else {
        refuse!("its solution's file holds no answer")
    };
    let run = &stored.run;
    let mut answer = Answer::new(
        run.status,
        Candidate::from_json(problem, solution)?,
        run.iterations,
    );
    answer.detail.clone_from(&run.detail);
    let seconds = run.seconds.solve.unwrap_or(f64::NAN);
    let mut outcome = Outcome::judge(problem, &run.solver, answer, gap, seconds);
    if let Some(own) = &stored.own_solution
        && outcome.certificate().verdict() != Verdict::Failed
    {
        let beta = Candidate::from_json(problem, own)?
            .beta()
            .unwrap_or_default()
            .to_vec();
        let unaided = certify(
            problem,
            &outcome.certificate().candidate().with_beta(beta),
            gap,
        );
        outcome.credit_own(&unaided);
    }
    outcome.credit_scaling(stored.findings.feasibility_factor);
    Ok(outcome)
}
