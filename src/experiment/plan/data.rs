//! The `[[data]]` tables.

use dualgap_core::internal::data::Generator;
use dualgap_core::internal::error::{Error, Result, refuse};
use dualgap_core::internal::read::{self, ReadOptions};
use serde::Deserialize;

use super::axis::{Points, cross, level_of_toml};
use crate::experiment::config::{DataEntry, Many, Source, key_named_in, reworded};
use crate::experiment::download;
use crate::experiment::inputs::{Content, Inputs, stem};
use crate::experiment::samples::{Data, Origin, Test};
use crate::record::{Level, Place};

/// One data set, or one for each point of its generator's parameters.
pub(super) fn points(
    entry: &DataEntry,
    path: &str,
    source: &Source,
    inputs: &mut Inputs,
) -> Result<Points<Data>> {
    let at = |key: &str| {
        let path = format!("{path}.{key}");
        move |cause: Error| source.error(&path, cause)
    };
    let reading = reading(entry).map_err(|(key, cause)| at(&key)(cause))?;
    let (name, origin) = match (&entry.path, &entry.builtin, &entry.generator, &entry.url) {
        (Some(file), None, None, None) => {
            let content = inputs
                .find(file)
                .and_then(|found| inputs.register(&found))
                .map_err(at("path"))?;
            let content = pinned(entry, content).map_err(at("sha256"))?;
            (
                stem(
                    file.trim_end_matches('/')
                        .rsplit('/')
                        .next()
                        .unwrap_or(file),
                ),
                Origin::File(content),
            )
        }
        (None, Some(name), None, None) => {
            read::builtin(name).map_err(at("builtin"))?;
            (name.as_str(), Origin::Builtin(name.clone()))
        }
        (None, None, Some(text), None) => (
            text.as_str(),
            Origin::Generator(text.parse::<Generator>().map_err(at("generator"))?),
        ),
        (None, None, None, Some(url)) => {
            let sha256 = sha256(entry).and_then(|given| {
                given.ok_or_else(|| Error::new("a url needs its file's `sha256`"))
            });
            let sha256 = sha256.map_err(at("url"))?;
            let file = match inputs.is_unread {
                true => download::place_in_cache(url, &sha256),
                false => download::fetch(url, &sha256),
            };
            let content = inputs.register(&file.map_err(at("url"))?)?;
            (
                stem(download::file_name(url)),
                Origin::File(Content { sha256, ..content }),
            )
        }
        _ => {
            return Err(source.error(
                path,
                "a data set has exactly one of `path`, `builtin`, `generator` and `url`",
            ));
        }
    };
    let test = test(entry, inputs).map_err(|(key, cause)| at(key)(cause))?;
    let unused = [
        (
            "sha256",
            entry.sha256.is_some() && !matches!(origin, Origin::File(_)),
        ),
        (
            "classes",
            entry.generator.is_some() && !entry.classes.0.is_empty(),
        ),
        (
            "positive",
            entry.generator.is_some() && !entry.positive.0.is_empty(),
        ),
    ];
    let reading_keys = entry
        .reading
        .keys()
        .map(|key| (key.as_str(), entry.generator.is_some()));
    if let Some((key, _)) = unused
        .into_iter()
        .chain(reading_keys)
        .find(|(_, is_unused)| *is_unused)
    {
        return Err(at(key)(Error::new(format_args!(
            "`{key}` is for data from a file"
        ))));
    }
    let labels = |values: &Many<toml::Value>| {
        values
            .0
            .iter()
            .map(|value| level_of_toml(value).0)
            .collect()
    };
    let data = Data {
        origin,
        reading,
        classes: labels(&entry.classes),
        positive: labels(&entry.positive),
        test,
        n: None,
    };
    let mut points = vec![(
        Place::default().with("data", Level(entry.name.as_deref().unwrap_or(name).into())),
        data,
    )];
    for (key, values) in &entry.parameters {
        let set = |data: &mut Data, _, &value: &f64| match &mut data.origin {
            Origin::Generator(generator) => {
                *generator = generator.clone().with(key, value)?;
                Ok(Some(Level::of_number(value)))
            }
            _ => refuse!("`parameters` are for a generator"),
        };
        let axis = if key == "seed" { "generator_seed" } else { key };
        points = cross(points, axis, &values.0, set).map_err(at(&format!("parameters.{key}")))?;
    }
    Ok(points)
}

/// An error comes with its key.
fn reading(entry: &DataEntry) -> std::result::Result<ReadOptions, (String, Error)> {
    for (key, value) in &entry.reading {
        let alone = serde_json::Map::from_iter([(key.clone(), value.clone())]);
        let Err(failure) = ReadOptions::deserialize(alone) else {
            continue;
        };
        let message = failure.to_string();
        if key_named_in(&message).is_empty() {
            return Err((key.clone(), reworded(&message).at(key)));
        }
        let schema = schemars::schema_for!(DataEntry).to_value();
        let known: Vec<&String> = schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|keys| keys.keys())
            .collect();
        return Err((key.clone(), Error::unknown("key", key, &known)));
    }
    ReadOptions::deserialize(&entry.reading).map_err(|cause| (String::new(), Error::new(cause)))
}

fn test(
    entry: &DataEntry,
    inputs: &mut Inputs,
) -> std::result::Result<Option<Test>, (&'static str, Error)> {
    let refused = |key, cause: &str| Err((key, Error::new(cause)));
    match (
        &entry.test,
        entry.test_fraction,
        entry.test_rows,
        entry.generator.is_some(),
    ) {
        (None, None | Some(0.0), None, _) => Ok(None),
        (Some(_), None, None, true) => refused(
            "test",
            "a generator holds out `test_rows` or a `test_fraction`, not a file",
        ),
        (Some(file), None, None, false) => {
            let content = inputs
                .find(file)
                .and_then(|found| inputs.register(&found))
                .map_err(|cause| ("test", cause))?;
            Ok(Some(Test::File(content)))
        }
        (None, Some(fraction), None, _) if fraction > 0.0 && fraction < 1.0 => {
            Ok(Some(Test::Fraction(fraction)))
        }
        (None, Some(_), None, _) => {
            refused("test_fraction", "test_fraction must be from 0 to below 1")
        }
        (None, None, Some(rows), true) => Ok(Some(Test::Rows(rows))),
        (None, None, Some(_), false) => refused(
            "test_rows",
            "`test_rows` is for a generator; use `test_fraction`",
        ),
        _ => refused(
            "",
            "give only one of `test`, `test_fraction` and `test_rows`",
        ),
    }
}

fn sha256(entry: &DataEntry) -> Result<Option<String>> {
    match &entry.sha256 {
        Some(text) if text.len() != 64 || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            refuse!("`sha256` is 64 hexadecimal digits, as sha256sum prints them")
        }
        given => Ok(given.as_ref().map(|text| text.to_ascii_lowercase())),
    }
}

/// Refuses a content that is not the one that the config names by its digest.
fn pinned(entry: &DataEntry, content: Content) -> Result<Content> {
    match sha256(entry)? {
        Some(sha256) if content.unread_name().is_some() => Ok(Content { sha256, ..content }),
        Some(expected) if expected != content.sha256 => {
            refuse!("the file's SHA-256 is {}, not {expected}", content.sha256)
        }
        _ => Ok(content),
    }
}
