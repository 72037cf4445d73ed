//! Slurm's own commands: what to ask of this site, and how to read its answer.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use dualgap_core::internal::error::{Error, Result, refuse};

use crate::experiment::config::SlurmEntry;
use crate::experiment::isolation::launch_words;
use crate::system::os_string;

pub(super) const SCRIPT_NAME: &str = "task.sh";

pub(super) struct Sbatch<'a> {
    /// Jobs start here, and their logs go here.
    folder: &'a Path,
    /// What the config says.
    given: Vec<String>,
    /// What we ask where it says nothing, each with the words by which a site's refusal of it is known.
    defaults: Vec<(String, &'static [&'static str])>,
    pub notes: Vec<String>,
}

impl<'a> Sbatch<'a> {
    pub fn new(
        folder: &'a Path,
        slurm: &SlurmEntry,
        threads: usize,
        memory_mb: u64,
        minutes: u64,
    ) -> Self {
        let mut given = vec![format!("--cpus-per-task={threads}")];
        given.extend(
            slurm
                .memory_mb
                .map(|memory_mb| format!("--mem={memory_mb}M")),
        );
        for (option, value) in [
            ("time", &slurm.time),
            ("partition", &slurm.partition),
            ("account", &slurm.account),
        ] {
            given.extend(value.iter().map(|value| format!("--{option}={value}")));
        }
        given.extend_from_slice(&slurm.options);
        let mut sbatch = Self {
            folder,
            given,
            defaults: Vec::new(),
            notes: Vec::new(),
        };
        // The ways of asking for memory exclude each other.
        let memory = [
            ("--mem", "SBATCH_MEM_PER_NODE"),
            ("--mem-per-cpu", "SBATCH_MEM_PER_CPU"),
            ("--mem-per-gpu", "SBATCH_MEM_PER_GPU"),
        ];
        if memory
            .iter()
            .all(|(option, variable)| sbatch.value_of(&[option], variable).is_none())
        {
            sbatch
                .defaults
                .push((format!("--mem={memory_mb}M"), &["mem"]));
        }
        if sbatch
            .value_of(&["--time", "-t"], "SBATCH_TIMELIMIT")
            .is_none()
        {
            let most =
                partition_minutes(sbatch.value_of(&["--partition", "-p"], "SBATCH_PARTITION"))
                    .filter(|&most| most < minutes);
            sbatch.notes.extend(most.map(|most| {
                format!("a task may need {minutes} minutes, and the partition allows {most}; if Slurm ends one, submit again")
            }));
            sbatch.defaults.push((
                format!("--time={}", most.unwrap_or(minutes)),
                &["time limit", "--time", "wall"],
            ));
        }
        sbatch
    }

    /// What sbatch will take for an option: its last value among the arguments, or else this variable's.
    fn value_of(&self, spellings: &[&str], variable: &str) -> Option<String> {
        let value_at = |k: usize, spelling: &str| match self.given[k].strip_prefix(spelling)? {
            "" => self.given.get(k + 1).map(String::as_str),
            rest if spelling.starts_with("--") => rest.strip_prefix('='),
            rest => Some(rest),
        };
        let last = (0..self.given.len())
            .rev()
            .find_map(|k| spellings.iter().find_map(|spelling| value_at(k, spelling)));
        last.map(String::from).or_else(|| env::var(variable).ok())
    }

    /// Submits `dualgap internal COMMAND`, and gives the new job's id.
    pub fn submit(&mut self, own: &[String], log: &str, command: &str) -> Result<String> {
        let mut sbatch = Command::new("sbatch");
        sbatch
            .arg("--parsable")
            .args(self.defaults.iter().map(|(option, _)| option))
            .args(&self.given)
            .args(own);
        sbatch
            .args(["--open-mode=append".into(), output_option(self.folder, log)])
            .arg(SCRIPT_NAME);
        sbatch
            .args(launch_words().map_err(Error::new)?)
            .args(["internal", command])
            .arg(self.folder);
        let output = sbatch
            .current_dir(self.folder)
            .stdin(Stdio::null())
            .output()
            .map_err(|cause| {
                Error::new(format_args!(
                    "cannot run sbatch: {cause}; --slurm is for a machine that can submit to Slurm"
                ))
            })?;
        let [printed, complaint] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let id = printed.lines().rev().find_map(job_id);
        let words = if complaint.trim().is_empty() {
            &printed
        } else {
            &complaint
        }
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
        let refused = self
            .defaults
            .iter()
            .position(|(_, signs)| signs.iter().any(|sign| words.to_lowercase().contains(sign)));
        match (id, output.status.success(), refused) {
            (Some(id), true, _) => Ok(id.into()),
            (None, true, _) => refuse!(
                "sbatch gave no job's id, so look in squeue before you submit again: {words}"
            ),
            (Some(id), false, _) if own.iter().any(|option| option == "--wait") => {
                refuse!(
                    "Slurm's job {id} ended with {}; its log is in {}",
                    output.status,
                    self.folder.display()
                )
            }
            (_, false, Some(place)) => {
                let (option, _) = self.defaults.remove(place);
                self.notes.push(format!(
                    "the cluster's own default takes the place of {option}, after this refusal: {words}"
                ));
                self.submit(own, log, command)
            }
            (_, false, None) => refuse!("sbatch refused the job: {words}"),
        }
    }
}

/// A line that is `ID` or `ID;CLUSTER`. A site may print others around it, and its wrapper may drop `--parsable`.
fn job_id(line: &str) -> Option<&str> {
    let line = line.trim();
    let id = line
        .strip_prefix("Submitted batch job ")
        .map_or_else(|| line.split(';').next(), |rest| rest.split(' ').next())?;
    (!id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit())).then_some(id)
}

/// Slurm reads the log's whole path as a pattern. `%` is doubled in it, unless it has a backslash, which is doubled
/// instead and turns patterns off: the tasks then share one log.
fn output_option(folder: &Path, log: &str) -> OsString {
    let folder = folder.as_os_str().as_encoded_bytes();
    let special = if folder.contains(&b'\\') { b'\\' } else { b'%' };
    let escaped = folder
        .iter()
        .flat_map(|&byte| std::iter::repeat_n(byte, 1 + usize::from(byte == special)));
    os_string(
        b"--output="
            .iter()
            .copied()
            .chain(escaped)
            .chain([b'/'])
            .chain(log.bytes())
            .collect(),
    )
}

/// The least time limit of these partitions, or the default partition's.
fn partition_minutes(partitions: Option<String>) -> Option<u64> {
    let listing = Command::new("sinfo")
        .args(["--noheader", "--all", "--format=%P %l"])
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let is_asked = |name: &str| match &partitions {
        Some(asked) => asked
            .split(',')
            .any(|asked| asked == name.trim_end_matches('*')),
        None => name.ends_with('*'),
    };
    let listing = String::from_utf8_lossy(&listing.stdout);
    listing
        .lines()
        .filter_map(|line| line.split_once(' '))
        .filter(|(name, _)| is_asked(name))
        .filter_map(|(_, limit)| minutes_of(limit.trim()))
        .min()
}

/// `[DAYS-][HOURS:]MINUTES:SECONDS`, as sinfo prints a limit that is not `infinite`.
fn minutes_of(limit: &str) -> Option<u64> {
    let parts = limit.rsplit([':', '-']).zip([0, 1, 60, 24 * 60]);
    parts
        .map(|(part, minutes)| {
            part.parse::<u32>()
                .ok()
                .map(|part| u64::from(part) * minutes)
        })
        .sum::<Option<u64>>()
        .filter(|&sum| sum > 0)
}
