//! A solver of your own in Rust, judged beside a built-in one: `cargo run --example own_solver`.

use dualgap::{
    Answer, Backend, Candidate, Control, Dataset, Limits, Loss, Problem, Result, Scaling, Spec,
    Status, Verdict, builtin_backend, certify,
};

/// Exact ascent along one dual coordinate at a time, which needs a problem without a bias.
struct CoordinateAscent;

impl Backend for CoordinateAscent {
    fn name(&self) -> &str {
        "coordinate-ascent"
    }

    fn decline(&self, problem: &Problem) -> Option<String> {
        let is_taken =
            problem.loss() == Loss::Hinge && problem.cost().is_finite() && !problem.has_bias();
        (!is_taken).then(|| "it takes only the soft margin without a bias".into())
    }

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        let all: Vec<usize> = (0..problem.len()).collect();
        let kernel = problem.kernel_block(&all, &all);
        // beta_i = y_i alpha_i, and values = K beta.
        let (mut beta, mut values) = (vec![0.0; all.len()], vec![0.0; all.len()]);
        let mut sweeps = 0;
        loop {
            let candidate = Candidate::new().with_beta(beta.clone());
            control.snapshot(sweeps, || candidate.clone());
            let is_solved =
                certify(problem, &candidate, control.gap()).verdict() == Verdict::Certified;
            if let Some(status) = is_solved
                .then_some(Status::Converged)
                .or(control.should_stop(sweeps))
            {
                return Ok(Answer::new(status, candidate, sweeps));
            }
            for (i, y) in problem.targets().iter().enumerate() {
                let alpha = y * (beta[i] + (y - values[i]) / kernel[(i, i)]);
                let change = y * alpha.clamp(0.0, problem.cost_of(i)) - beta[i];
                beta[i] += change;
                values
                    .iter_mut()
                    .zip(kernel.column(i))
                    .for_each(|(value, k)| *value += change * k);
            }
            sweeps += 1;
        }
    }
}

fn main() -> Result<()> {
    let spec = Spec::new("rbf(gamma=0.03)".parse()?)
        .with_scaling(Scaling::Standard)
        .without_bias();
    let posed = spec.pose(&Dataset::read("builtin:wdbc")?)?;
    let mut limits = Limits::default();
    limits.max_iterations = Some(10_000);
    for backend in [Box::new(CoordinateAscent), builtin_backend("smo")?] {
        let outcome = posed.solve(&*backend, &limits)?;
        let found = outcome.certificate();
        println!(
            "{:18} {}: P = {:.4}, gap {:.1e}",
            backend.name(),
            found.verdict(),
            found.primal(),
            found.gap()
        );
    }
    Ok(())
}
