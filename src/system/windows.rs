//! The console's Ctrl-C, and job objects.

use std::ffi::OsString;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::{self, Child, Command, ExitStatus};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver};

use win32job::utils::{get_current_process, get_process_memory_info};
use win32job::{ExtendedLimitInfo, Job};

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
/// The status of a process that a shutdown or a logoff has ended.
const DBG_TERMINATE_PROCESS: u32 = 0x4001_0004;

/// The usual name of the interpreter.
pub(crate) const PYTHON: &str = "python";

/// Splits a command as a Unix shell would, except that a backslash is a part of a path and escapes nothing.
pub(crate) fn split_words(line: &str) -> Option<Vec<String>> {
    // No argument can hold a NUL.
    let words = shlex::split(&line.replace('\\', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

/// Takes Ctrl-C, which from now on no longer ends the process.
pub(crate) struct Interrupts(Receiver<()>);

impl Interrupts {
    pub fn catch() -> io::Result<Self> {
        let (sender, receiver) = mpsc::channel();
        ctrlc::set_handler(move || sender.send(()).unwrap_or_default())
            .map_err(io::Error::other)?;
        Ok(Self(receiver))
    }

    pub fn wait(&mut self) {
        // The handler keeps its sender for good.
        let _ = self.0.recv();
    }

    pub fn forget_pending(&mut self) {
        self.0.try_iter().for_each(drop);
    }

    /// Ends the process as Ctrl-C would have.
    pub fn give_way(self) {
        process::exit(STATUS_CONTROL_C_EXIT as i32)
    }
}

/// The job that holds this process. It is never closed, since that would end this process too.
static OWN_JOB: OnceLock<Option<Job>> = OnceLock::new();

fn own_job() -> Option<&'static Job> {
    OWN_JOB.get()?.as_ref()
}

/// This process's descendants, which all end with the process, however that ends.
pub(crate) struct Descendants;

impl Descendants {
    /// Where that is refused, each external solver still has a job of its own.
    pub fn adopt() -> Self {
        OWN_JOB.get_or_init(|| {
            let job =
                Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close());
            job.ok().filter(|job| job.assign_current_process().is_ok())
        });
        Self
    }

    pub fn list() -> Vec<u32> {
        let mut members = own_job()
            .and_then(|job| members_of(job).ok())
            .unwrap_or_default();
        members.retain(|&member| member != process::id());
        members
    }

    /// Cleans up, and ends this process with its descendants.
    pub fn end_with_leader(self, clean_up: impl FnOnce()) {
        clean_up();
        process::exit(1)
    }
}

/// A child with its descendants, which the console's Ctrl-C does not reach.
pub(crate) struct Family {
    pub leader: Child,
    /// It ends nobody if this process is killed, so that the leader can first remove its files.
    job: Job,
}

impl Family {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let job = Job::create()?;
        let mut leader = command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        if let Err(cause) = job.assign_process(leader.as_raw_handle() as isize)
            && leader.try_wait()?.is_none()
        {
            leader.kill()?;
            return Err(cause.into());
        }
        Ok(Self { leader, job })
    }

    pub fn members(&mut self) -> io::Result<Vec<u32>> {
        members_of(&self.job)
    }

    /// Ends them all, and gives the leader's status. A job keeps its members whatever becomes of their parents.
    pub fn end(self, _has_leader_vanished: bool) -> io::Result<ExitStatus> {
        let Self { mut leader, job } = self;
        job.set_extended_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        drop(job);
        leader.wait()
    }
}

fn members_of(job: &Job) -> io::Result<Vec<u32>> {
    let ids = job.query_process_id_list()?;
    Ok(ids.into_iter().map(|id| id as u32).collect())
}

/// How a process ended, in words. There are none if a shutdown or a user asked it to, which says nothing about it.
pub(crate) fn ending_of(status: ExitStatus) -> Option<String> {
    match status.code().map(|code| code as u32) {
        Some(STATUS_CONTROL_C_EXIT | DBG_TERMINATE_PROCESS) => None,
        _ => Some(status.to_string()),
    }
}

/// The file of a running program cannot be overwritten, so its path does as well.
pub(crate) fn running_image() -> Option<Command> {
    None
}

/// The processor's time so far, of this process and of the descendants that it has adopted. It is counted in ticks of 16 ms.
pub(crate) fn cpu_seconds() -> f64 {
    let account = own_job().and_then(|job| job.query_basic_and_io_accounting_info().ok());
    account.map_or(f64::NAN, |used| {
        (used.total_user_time + used.total_kernel_time).as_secs_f64()
    })
}

pub(crate) fn own_peak_mb() -> f64 {
    get_process_memory_info(get_current_process()).map_or(f64::NAN, |memory| {
        memory.peak_working_set_size as f64 / (1024.0 * 1024.0)
    })
}

/// A job keeps no account of resident memory.
pub(crate) fn peak_of_ended_children_mb() -> Option<f64> {
    None
}

/// The inverse of [`OsString::into_encoded_bytes`], for a name that is Unicode.
pub(crate) fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
