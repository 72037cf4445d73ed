//! Stored numbers beside fresh ones. Whatever a file holds is compared, under its own name.

use std::fs;

use serde_json::{Map, Value, json};

use crate::record::{Metrics, Record, Results, ReviewedPair, Store};
use crate::report;

/// What no stored answer can bear out: the clock, the solver's point before its repair, and sentences.
const UNCHECKABLE: [&str; 9] = [
    "seconds",
    "_mb",
    "box_violation",
    "equality_violation",
    "primal_violation",
    "solution",
    "note",
    "notes",
    "trace",
];
/// What an estimate of rounding gave, where a proof gives something else.
const ESTIMATED: [&str; 3] = ["allowance", "bound", "certified_signs"];
/// What is in the objective's units. The rest is a share of it, a count, or of the size of the margin, 1.
const OBJECTIVES: [&str; 6] = [
    "primal",
    "dual",
    "primal_lambda",
    "dual_lambda",
    "lower",
    "upper",
];
const MOST_NAMED: usize = 4;

/// How far two evaluations of one answer may differ, as they do between processors.
#[derive(Clone, Copy, Default)]
pub(super) struct Tolerance {
    relative: f64,
    /// The part of that which owes nothing to the stored allowance.
    own: f64,
    /// The objective's size, in its two forms.
    primal: f64,
    primal_lambda: f64,
    /// How far rounding can move the radius sqrt(2 (upper - lower)), or the sum of two.
    radius: f64,
    pub is_estimate: bool,
}

impl Tolerance {
    pub fn of(record: &Record, stored: &Value, fresh: &Value) -> Self {
        let is_estimate = !record.proved || stored.get("proved").is_none();
        // Without a bound on the rounding, the first digits must agree.
        let allowance = |file: &Value| {
            file["allowance"]
                .as_f64()
                .map_or(1e-3, |allowance| allowance.clamp(0.0, 0.1))
        };
        // A hard margin's function is divided by its least margin again, which rounding has left a little off 1.
        let margins = stored["margin"]
            .as_f64()
            .zip(fresh["margin"].as_f64())
            .filter(|_| fresh["lambda_form"].is_null());
        let rescaling = margins.map_or(0.0, |(stored, fresh)| {
            (stored / fresh - 1.0).abs().min(1e-6)
        });
        let own = 1e-11 + 4.0 * (allowance(fresh) + rescaling);
        // Each stored number is a claim give or take the stored allowance, which in a certified answer is below the gap.
        let most = fresh["asked_gap"]
            .as_f64()
            .filter(|_| record.is_settled())
            .unwrap_or(1.0);
        let relative = own + 4.0 * allowance(stored).min(most);
        let [primal, primal_lambda] = [fresh, &fresh["lambda_form"]]
            .map(|form| form["primal"].as_f64().map_or(1.0, f64::abs));
        // Where r^2 moves by d, r moves by at most d / r, and by at most sqrt(d).
        let [lower, upper] =
            ["lower", "upper"].map(|side| fresh["proved"][side].as_f64().unwrap_or(primal));
        let of_square = 4.0 * relative * primal;
        let radius = of_square
            / (2.0 * (upper - lower))
                .max(of_square)
                .max(f64::MIN_POSITIVE)
                .sqrt();
        Self {
            relative,
            own,
            primal,
            primal_lambda,
            radius,
            is_estimate,
        }
    }

    pub fn and(&self, other: &Self) -> Self {
        Self {
            relative: self.relative.max(other.relative),
            own: self.own.max(other.own),
            primal: self.primal.max(other.primal),
            primal_lambda: self.primal_lambda.max(other.primal_lambda),
            radius: self.radius + other.radius,
            is_estimate: self.is_estimate || other.is_estimate,
        }
    }

    /// What differs in a job's record or its solution's file, as the end of a sentence.
    pub fn of_job(
        &self,
        record: &Record,
        stored: &Value,
        fresh: &Value,
        metrics: &Metrics,
    ) -> Option<String> {
        let verdict = fresh["verdict"].as_str().unwrap_or_default();
        if record.conclusion().to_string() != verdict {
            return Some(format!("was {}, and is now {verdict}", record.conclusion()));
        }
        // A proved bound has no give: it may be weaker than the fresh one, but not stronger.
        for (side, sign) in [("lower", 1.0), ("upper", -1.0)] {
            let [claimed, proved] = [stored, fresh].map(|file| file["proved"][side].as_f64());
            let is_stronger = |(claimed, proved): &(f64, f64)| {
                sign * (claimed - proved) > self.own * self.primal.max(proved.abs())
            };
            if let Some((claimed, proved)) = claimed
                .zip(proved)
                .filter(|_| verdict != "not_separable")
                .filter(is_stronger)
            {
                return Some(format!(
                    "stores proved.{side} = {claimed}, and its answer proves only {proved}"
                ));
            }
        }
        let (measured, is_refereed) = (&record.measured, stored.get("dual_source").is_some());
        if is_refereed
            && json!([measured.dual_source, measured.own_verdict])
                != json!([fresh["dual_source"], fresh["own_verdict"]])
        {
            return Some(format!(
                "misstates what it proved by itself, which is {}",
                fresh["own_verdict"]
            ));
        }
        let claims = |file: &Value, claim: Value, metrics: &Metrics| {
            // A witness has no objective, and is stored on another scale than it was judged on.
            let file = if verdict == "not_separable" {
                json!({"verdict": file["verdict"]})
            } else {
                file.clone()
            };
            json!({"solutions/": file, "records/": {"claim": claim, "metrics": metrics}})
        };
        let stored = claims(
            stored,
            json!(record.measured.claim),
            &record.measured.metrics,
        );
        self.sentence(&stored, &claims(fresh, fresh["status"].clone(), metrics))
    }

    pub fn of_pair(&self, stored: &ReviewedPair, fresh: &ReviewedPair) -> Option<String> {
        // Rounding acts on the square of a length, in the objective's units. Where it moves the bound, it moves the signs.
        let bounds = stored.bound.zip(fresh.bound);
        let has_same_bound =
            bounds.is_none_or(|(stored, fresh)| (stored - fresh).abs() <= 1e-3 * fresh);
        // The bound is a sum of two radii, and the smaller one may be all rounding.
        let is_bound_borne_out =
            bounds.is_some_and(|(stored, fresh)| (stored - fresh).abs() <= self.radius);
        let squared = |pair: &ReviewedPair| {
            let square = |length: Option<f64>| {
                length.map(|length| length * length / self.primal.max(f64::MIN_POSITIVE) / 16.0)
            };
            let certified_signs = pair.certified_signs.filter(|_| has_same_bound);
            json!(ReviewedPair {
                certified_signs,
                distance: square(pair.distance),
                bound: square(pair.bound).filter(|_| !is_bound_borne_out),
                ..pair.clone()
            })
        };
        let mut found = Vec::new();
        self.walk("", &squared(stored), &squared(fresh), &mut found);
        let (stored, fresh) = (json!(stored), json!(fresh));
        sentence(
            found
                .into_iter()
                .map(|(name, ..)| (name.clone(), stored[&name].clone(), fresh[&name].clone()))
                .collect(),
        )
    }

    fn sentence(&self, stored: &Value, fresh: &Value) -> Option<String> {
        let mut found = Vec::new();
        self.walk("", stored, fresh, &mut found);
        sentence(found)
    }

    /// Adds the path, the stored and the fresh value of each leaf that differs.
    fn walk(
        &self,
        path: &str,
        stored: &Value,
        fresh: &Value,
        found: &mut Vec<(String, Value, Value)>,
    ) {
        let name = path.rsplit(['.', '/']).next().unwrap_or(path);
        let is_uncheckable = UNCHECKABLE.iter().any(|end| name.ends_with(end));
        if is_uncheckable || (self.is_estimate && ESTIMATED.contains(&name)) {
            return;
        }
        let inner = |key: &str| format!("{path}{}{key}", if name.is_empty() { "" } else { "." });
        match (stored, fresh) {
            // Rounding ranks the worst points where they are alike, so in another row only the slackness must be the same.
            (Value::Object(point), _)
                if path.contains("worst_points") && point.get("row") != fresh.get("row") =>
            {
                self.walk(
                    &inner("slackness"),
                    &stored["slackness"],
                    fresh.get("slackness").unwrap_or(&json!(0)),
                    found,
                );
            }
            (Value::Object(fields), _) => fields
                .iter()
                .for_each(|(key, field)| self.walk(&inner(key), field, &fresh[key], found)),
            (Value::Array(items), _) => {
                items.iter().enumerate().for_each(|(k, item)| {
                    self.walk(&inner(&k.to_string()), item, &fresh[k], found)
                });
            }
            (Value::Number(a), Value::Number(b)) => {
                let (a, b) = (
                    a.as_f64().unwrap_or(f64::NAN),
                    b.as_f64().unwrap_or(f64::NAN),
                );
                // An allowance is a share of the primal, however much smaller the dual is.
                let primal = if path.contains("lambda") {
                    self.primal_lambda
                } else {
                    self.primal
                };
                let unit = match name {
                    _ if OBJECTIVES.contains(&name) => primal,
                    // It is 1 / |w|, and rounding acts on |w|^2 / 2 as on the primal.
                    "margin" => (primal * b.abs().powi(3)).max(1.0),
                    _ => 1.0,
                };
                if (a - b).abs() > self.relative * b.abs().max(unit) {
                    found.push((path.into(), stored.clone(), fresh.clone()));
                }
            }
            _ => found
                .extend((stored != fresh).then(|| (path.into(), stored.clone(), fresh.clone()))),
        }
    }
}

fn sentence(found: Vec<(String, Value, Value)>) -> Option<String> {
    let named = found.iter().take(MOST_NAMED).map(|(path, stored, fresh)| {
        format!(
            "{path} = {:.80}, not {:.80}",
            stored.to_string(),
            fresh.to_string()
        )
    });
    let more = (found.len() > MOST_NAMED).then(|| format!("and {} more", found.len() - MOST_NAMED));
    (!found.is_empty()).then(|| {
        format!(
            "stores {}",
            named.chain(more).collect::<Vec<_>>().join("; ")
        )
    })
}

/// A sentence for each of `results.json` and `results.csv` whose jobs are not those of the records.
pub(super) fn of_tables(store: &Store, results: &Results) -> Vec<String> {
    let compare = |(name, fresh): (String, Vec<u8>)| {
        let stored = fs::read(store.folder().join(&name)).ok()?;
        let what = match (jobs_by_key(&name, &stored), jobs_by_key(&name, &fresh)) {
            (Some(stored), Some(fresh)) => Tolerance::default().sentence(&stored, &fresh)?,
            _ => "is damaged".into(),
        };
        Some(format!(
            "{name} {what}; `dualgap report` rebuilds it from the records"
        ))
    };
    report::numbers_of(results, &[])
        .into_iter()
        .filter_map(compare)
        .collect()
}

fn jobs_by_key(name: &str, bytes: &[u8]) -> Option<Value> {
    let jobs: Vec<Value> = if name.ends_with(".json") {
        serde_json::from_value(
            serde_json::from_slice::<Value>(bytes)
                .ok()?
                .get_mut("jobs")?
                .take(),
        )
        .ok()?
    } else {
        let mut table = csv::Reader::from_reader(bytes);
        let columns = table.headers().ok()?.clone();
        let job = |row: csv::StringRecord| {
            columns
                .iter()
                .zip(&row)
                .filter(|(_, cell)| !cell.is_empty())
                .collect::<Value>()
        };
        table
            .records()
            .map(|row| row.ok().map(job))
            .collect::<Option<_>>()?
    };
    let mut by_key = Map::new();
    for job in jobs {
        // Two names for one solver give a key twice.
        by_key
            .entry(job["key"].as_str()?)
            .or_insert(json!([]))
            .as_array_mut()?
            .push(job);
    }
    Some(by_key.into())
}
