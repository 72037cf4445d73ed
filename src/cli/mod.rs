//! Arguments and printing. Each command has a file, with its arguments and a `run`.

mod assessment_text;
mod baseline;
mod certificate_text;
mod certify;
mod certify_parts;
mod cluster;
mod compare;
mod comparison;
mod completions;
mod curve_args;
mod data_args;
mod describe;
mod dry_run;
mod export;
mod external_args;
mod files;
mod finished;
mod flags;
mod foreign_model;
mod gram;
mod instance;
mod internal;
mod interrupt;
mod matrix_args;
mod output;
mod pack;
mod path;
mod predict;
mod prediction_output;
mod problem_args;
mod progress;
mod proof_args;
mod report;
mod run;
mod solve;
mod solve_args;
mod testset;
mod testset_export;
mod train;
mod training;
mod tune;
mod verify;
mod verify_folder;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{self, ExitCode};
use std::sync::Once;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use dualgap_core::{ErrorKind, Result, Threads};

use output::{Global, success_if};

const AFTER_HELP: &str = "\
Examples:
  dualgap run
  dualgap compare builtin:wdbc --scale standard --kernel 'rbf(gamma=0.03)'

Exit status: 0 done; 1 a negative finding, such as an answer that is not certified; 2 bad input or usage.";

/// Solves support vector machines by several routes, and certifies every answer.
#[derive(Parser)]
#[command(name = "dualgap", version, after_help = AFTER_HELP, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    Run(run::RunCommand),
    Report(report::ReportCommand),
    Testset(testset::TestsetCommand),
    Train(train::TrainCommand),
    Predict(predict::PredictCommand),
    Tune(tune::TuneCommand),
    Compare(compare::CompareCommand),
    Solve(solve::SolveCommand),
    Certify(certify::CertifyCommand),
    Verify(verify::VerifyCommand),
    Pack(pack::PackCommand),
    Gram(gram::GramCommand),
    Cluster(cluster::ClusterCommand),
    Baseline(baseline::BaselineCommand),
    Path(path::PathCommand),
    Export(export::ExportCommand),
    Describe(describe::DescribeCommand),
    Completions(completions::CompletionsCommand),
    #[command(subcommand, hide = true)]
    Internal(internal::Internal),
}

impl Arguments {
    fn of(words: impl IntoIterator<Item = OsString>) -> Self {
        let mut program = Self::command();
        let matches = program
            .try_get_matches_from_mut(words)
            .unwrap_or_else(|error| error.exit());
        if let Some(command) = matches
            .subcommand_name()
            .and_then(|name| program.find_subcommand(name))
        {
            flags::belong_to(command);
        }
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    fn run(self) -> Result<ExitCode> {
        let threads = Threads::new(self.global.threads.map_or(0, usize::from), &interrupt::STOP);
        threads
            .map_err(|error| error.at("cannot start the threads; try fewer --threads"))?
            .run(|| self.dispatch())
    }

    fn dispatch(self) -> Result<ExitCode> {
        let global = self.global;
        match self.command {
            Command::Run(command) => command.run(global),
            Command::Report(command) => command.run(global),
            Command::Testset(command) => command.run(global),
            Command::Internal(command) => command.run(),
            Command::Train(command) => command.run(global),
            Command::Predict(command) => command.run(global),
            Command::Tune(command) => command.run(global),
            Command::Compare(command) => command.run(global),
            Command::Solve(command) => command.run(global),
            Command::Certify(command) => command.run(global),
            Command::Verify(command) => command.run(global),
            Command::Pack(command) => command.run(global),
            Command::Gram(command) => command.run(global),
            Command::Cluster(command) => command.run(global),
            Command::Baseline(command) => command.run(global),
            Command::Path(command) => command.run(global),
            Command::Export(command) => command.run(global),
            Command::Describe(command) => command.run(global),
            Command::Completions(command) => command.run(Self::command(), global),
        }
    }
}

/// Runs the `dualgap` program on this process's arguments, and returns its exit status.
pub fn run_program() -> ExitCode {
    exit_status(Arguments::of(std::env::args_os()).run())
}

/// Runs the program inside another executable, whose whole process it then takes. `launcher` starts it again.
pub fn run_hosted(launcher: Vec<OsString>, arguments: Vec<OsString>) -> ExitCode {
    crate::experiment::launch_by(launcher);
    exit_status(Arguments::of(["dualgap".into()].into_iter().chain(arguments)).run())
}

/// Ends the program when the system refuses it memory. A job's supervisor knows this ending by its first words.
pub fn out_of_memory(bytes: usize) {
    // Other threads that fail wait here for the end.
    static FIRST: Once = Once::new();
    FIRST.call_once(|| {
        let _ = writeln!(
            io::stderr(),
            "error: there is not enough memory: a memory allocation of {bytes} bytes ({:.1} MB) failed; try fewer rows, \
             a smaller --cache-mb, fewer --threads, or the solver `auto`, which does not store the kernel matrix",
            bytes as f64 / 1e6
        );
        process::exit(2)
    });
}

fn exit_status(result: Result<ExitCode>) -> ExitCode {
    match result {
        Ok(status) => status,
        Err(error) => {
            // With stderr closed too, the status is all that is left to say it.
            let _ = writeln!(
                io::stderr(),
                "error: {}",
                output::printable(&error.worded(&flags::as_flag))
            );
            ExitCode::from(if error.kind() == ErrorKind::Interrupted {
                130
            } else {
                2
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::Arguments;

    #[test]
    fn every_command_is_well_formed_and_has_an_example() {
        Arguments::command().debug_assert();
        for command in Arguments::command()
            .get_subcommands()
            .filter(|command| !command.is_hide_set())
        {
            let help = command.clone().render_long_help().to_string();
            assert!(
                help.contains(&format!("dualgap {}", command.get_name())),
                "{} has no example",
                command.get_name()
            );
        }
    }
}
