//! The manifest beside its jobs and its configs. It holds the names and the gaps that the report shows.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use dualgap_core::internal::error::Result;
use serde_json::{Value, json};

use super::findings::Verification;
use super::search::Search;
use crate::experiment::config::Source;
use crate::experiment::differences::Differences;
use crate::experiment::inputs::Content;
use crate::experiment::job::{Job, Solver};
use crate::experiment::plan::Plan;
use crate::record::{Case, Key, Manifest, Place, Results, Review, Slot};

/// The stored jobs, by their keys.
type Jobs = HashMap<Key, Job>;

pub(super) fn check(found: &mut Verification, results: &Results, jobs: &Jobs, search: &Search) {
    let manifest = &results.manifest;
    let mut add = |subject: &str, differences: Differences| {
        let sentence = differences
            .sentence()
            .map(|end| format!("experiment.json{subject} {end}"));
        found.differences.extend(sentence);
    };
    let about = |case: &Case| format!(", for {},", case.place.describe());
    let mut solvers = HashMap::new();
    for case in &manifest.cases {
        add(
            &about(case),
            against_jobs(manifest, case, jobs, &mut solvers),
        );
    }
    let plans: Result<Vec<Plan>> = manifest
        .configs
        .iter()
        .map(|text| outline(text, &manifest.name))
        .collect();
    match plans {
        Ok(plans) if !plans.is_empty() => {
            let mut planned = Planned::of(&plans);
            for case in &manifest.cases {
                add(&about(case), planned.against(case, jobs));
            }
            add("", planned.whole(manifest, search));
        }
        // Before it had a config, `compare --out` stored its command line.
        _ if !results.is_of_this_version()
            && manifest
                .configs
                .iter()
                .any(|text| text.starts_with("# dualgap ")) =>
        {
            found.trust(
                "the names of the solvers and of the problem, since the folder has no config",
            );
        }
        Ok(_) => found
            .unchecked
            .push("experiment.json: it has no config".into()),
        Err(cause) => found
            .unchecked
            .push(format!("experiment.json: its config: {cause}")),
    }
}

/// A config without a name has that of its file.
fn outline(text: &str, name: &str) -> Result<Plan> {
    Plan::outline(&Source::from_text(&format!("{name}.toml"), text)?)
}

/// `solvers` has what each name stood for in the cases before.
fn against_jobs<'a>(
    manifest: &Manifest,
    case: &'a Case,
    jobs: &Jobs,
    solvers: &mut HashMap<&'a str, Value>,
) -> Differences {
    let mut found = Differences::default();
    let mut problem = None;
    for Slot { solver, repeats } in &case.slots {
        for (repeat, key) in repeats.iter().enumerate() {
            let Some(job) = jobs.get(key) else { continue };
            found.same("task", &manifest.task, &job.task);
            found.same("asked_gap", case.asked_gap, job.gap);
            found.same("time_limit", case.time_limit, job.limits.seconds);
            found.same(&format!("the repeat of job {key}"), repeat, job.repeat);
            if *problem.get_or_insert_with(|| job.problem_key()) != job.problem_key() {
                found.add(format!("the job {key}, which is on another problem"));
            }
            // Merged configs may each have their own use of a name.
            let earlier = solvers.entry(solver).or_insert_with(|| json!(job.solver));
            if manifest.configs.len() == 1 && *earlier != json!(job.solver) {
                found.add(format!(
                    "the job {key} as `{solver}`, which is another solver elsewhere"
                ));
            }
        }
    }
    found
}

/// What the configs ask for. A merged folder has several.
struct Planned<'a> {
    plans: &'a [Plan],
    /// Those that the manifest has not yet been seen to have.
    cases: HashMap<Place, Vec<(&'a Plan, &'a Case)>>,
    /// The contents that each config's name of a file has stood for.
    files: BTreeMap<(&'a [String], &'a Path), Vec<Content>>,
}

impl<'a> Planned<'a> {
    fn of(plans: &'a [Plan]) -> Self {
        let mut cases: HashMap<Place, Vec<_>> = HashMap::new();
        for plan in plans {
            for case in &plan.manifest.cases {
                cases
                    .entry(case.place.sorted())
                    .or_default()
                    .push((plan, case));
            }
        }
        Self {
            plans,
            cases,
            files: BTreeMap::new(),
        }
    }

    fn against(&mut self, case: &Case, jobs: &Jobs) -> Differences {
        let Case {
            place,
            asked_gap,
            time_limit,
            detailed,
            slots,
            review,
        } = case;
        let mut found = Differences::default();
        let Some(planned) = self.cases.remove(&place.sorted()) else {
            found.add("a problem that its config does not have, or has once".into());
            return found;
        };
        let (_, first) = planned[0];
        found.same("asked_gap", *asked_gap, first.asked_gap);
        found.same("time_limit", *time_limit, first.time_limit);
        found.same("detailed", *detailed, first.detailed);
        if let [_] = planned[..] {
            let key = Review::key_of(&case.reviewed(), first.detailed);
            found.same(
                "review",
                review.as_ref(),
                first.review.as_ref().and(Some(&key)),
            );
        }

        // As in a merge, a solver is the first config's that has it, with the most repeats of any.
        let mut expected: Vec<(&Plan, &Slot)> = Vec::new();
        for (plan, case) in planned {
            for slot in &case.slots {
                match expected
                    .iter_mut()
                    .find(|(_, known)| known.solver == slot.solver)
                {
                    Some(known) if known.1.repeats.len() < slot.repeats.len() => {
                        *known = (plan, slot)
                    }
                    Some(_) => {}
                    None => expected.push((plan, slot)),
                }
            }
        }
        let shape = |slot: &Slot| (slot.solver.clone(), slot.repeats.len());
        found.same(
            "solvers and their repeats",
            Vec::from_iter(slots.iter().map(shape)),
            Vec::from_iter(expected.iter().map(|(_, slot)| shape(slot))),
        );
        for (slot, (plan, planned)) in slots.iter().zip(expected) {
            for (key, planned) in slot.repeats.iter().zip(&planned.repeats) {
                if let Some(job) = jobs.get(key) {
                    self.compare_jobs(&mut found, &slot.solver, job, plan, &plan.jobs[planned]);
                }
            }
        }
        found
    }

    fn compare_jobs(
        &mut self,
        found: &mut Differences,
        name: &str,
        job: &Job,
        plan: &'a Plan,
        planned: &'a Job,
    ) {
        let subject = format!("as `{name}` a job with ");
        found.alike(
            &format!("{subject}job"),
            &as_in_a_config(job),
            &as_in_a_config(planned),
            0.0,
        );
        for (content, planned) in job.data.files().zip(planned.data.files()) {
            let Some(name) = planned.unread_name() else {
                found.same(
                    &format!("{subject}sha256"),
                    &content.sha256,
                    &planned.sha256,
                );
                continue;
            };
            let contents = self
                .files
                .entry((&plan.manifest.configs, name))
                .or_default();
            if !contents.contains(content) {
                contents.push(content.clone());
            }
        }
    }

    /// What is not about one case. It comes after them all.
    fn whole(self, manifest: &Manifest, search: &Search) -> Differences {
        let Manifest {
            schema: _,
            versions: _,
            name,
            question,
            task,
            configs: _,
            solvers,
            presentation,
            cases: _,
        } = manifest;
        let mut expected = self.plans[0].manifest.clone();
        for plan in &self.plans[1..] {
            expected.absorb_all_but_cases(&plan.manifest);
        }
        let mut found = Differences::default();
        found.same("name", name, &expected.name);
        found.same("question", question, &expected.question);
        found.same("task", task, &expected.task);
        found.same("solvers", solvers, &expected.solvers);
        found.same("presentation", presentation, &expected.presentation);
        for place in BTreeSet::from_iter(self.cases.keys().map(Place::describe)) {
            found.add(format!("nothing of {place}, which its config has"));
        }

        let names: BTreeSet<_> = self
            .files
            .keys()
            .filter_map(|(_, name)| name.file_name())
            .collect();
        for ((_, name), contents) in &self.files {
            let lies_at = search.path_of(&contents[0]).and_then(Path::file_name);
            if contents.len() > 1 {
                found.add(format!(
                    "jobs on {} different files as `{}`",
                    contents.len(),
                    name.display()
                ));
            } else if let Some(other) =
                lies_at.filter(|&other| Some(other) != name.file_name() && names.contains(other))
                && search.file_named(name, &contents[0]).is_none()
            {
                found.add(format!(
                    "the jobs on `{}` as those on `{}`",
                    other.display(),
                    name.display()
                ));
            }
        }
        found
    }
}

/// A job without what its config's text does not give: the digests of files, the version, and `--threads`.
fn as_in_a_config(job: &Job) -> Value {
    let mut job = job.clone();
    job.version.clear();
    job.files.clear();
    job.limits.threads = 1;
    match &mut job.solver {
        Solver::External { files, .. } => files.clear(),
        Solver::Peer { version, .. } => version.clear(),
        Solver::Builtin { .. } => {}
    }
    let mut job = job.to_json();
    for file in ["/data/origin/file", "/data/test/file"] {
        job.pointer_mut(file).map(Value::take);
    }
    job
}
