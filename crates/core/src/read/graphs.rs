//! A folder of graphs in the TU format (Morris et al., TUDataset, 2020). Nodes and graphs count from 1.
//!
//! `NAME_A.txt` has an edge a line, and `NAME_graph_indicator.txt` the graph of each node.
//! `NAME_graph_labels.txt` and `NAME_node_labels.txt` may be absent. The graphs' numbers may skip some.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::input::{Input, as_str, shown};
use super::number;
use crate::data::labels::LabelsBuilder;
use crate::data::{Dataset, Graph, Labels, Note, Warning, limits};
use crate::error::{Error, Result, refuse};

const EDGES: &str = "_A.txt";

pub(super) fn read(folder: &Path, label: Option<&str>) -> Result<Dataset> {
    let entries = fs::read_dir(folder).map_err(|cause| Error::io(folder, "open", cause))?;
    let mut names: Vec<String> = entries
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    // A leading dot marks the copies that macOS leaves in archives.
    names.retain(|name| !name.starts_with('.'));
    let stems: Vec<&str> = names
        .iter()
        .filter_map(|name| name.strip_suffix(EDGES))
        .collect();
    let [stem] = stems[..] else {
        let cause = format!(
            "a folder must hold graphs in the TU format, with one NAME{EDGES}, but has {}",
            stems.len()
        );
        return Err(Error::in_file(folder, cause));
    };
    let path = |part: &str| folder.join(format!("{stem}{part}"));
    let optional = |part: &str| {
        path(part)
            .exists()
            .then(|| Input::open(&path(part)))
            .transpose()
    };
    let (mut edge_file, mut indicator) = (
        Input::open(&path(EDGES))?,
        Input::open(&path("_graph_indicator.txt"))?,
    );
    let mut graph_of_node = Vec::new();
    each_line(&mut indicator, |_, line| match number::parse_whole(line) {
        Some(graph @ ..=limits::ROWS) => {
            limits::reserve(&mut graph_of_node, 1).map(|()| graph_of_node.push(graph))
        }
        _ => refuse!(
            "expected a graph's number from 1 to {}, but found `{}`",
            limits::ROWS,
            shown(line)
        ),
    })?;
    let numbers = Vec::from_iter(BTreeSet::from_iter(graph_of_node.iter().copied()));
    if numbers.is_empty() {
        refuse!("{}: the file is empty", indicator.name());
    }
    // The node labels of each graph, and for each node its graph and its place there.
    let (mut node_labels, mut nodes) = (vec![Vec::new(); numbers.len()], Vec::new());
    for graph in graph_of_node
        .into_iter()
        .map(|graph| numbers.partition_point(|&other| other < graph))
    {
        nodes.push((graph, node_labels[graph].len() as u32));
        node_labels[graph].push(0);
    }
    let (mut edges, mut notes) = (vec![Vec::new(); node_labels.len()], Vec::new());
    each_line(&mut edge_file, |_, line| {
        edge(line, &nodes, &numbers).map(|(graph, edge)| edges[graph].push(edge))
    })?;
    if edges.iter().all(Vec::is_empty) {
        notes.push(Warning::Layout.note(format!(
            "{} is empty, so no graph has an edge",
            edge_file.name()
        )));
    }
    match optional("_node_labels.txt")? {
        None => notes.push("there are no node labels, so all nodes start alike".into()),
        Some(mut input) => {
            let mut width = None;
            let count = each_line(&mut input, |k, line| {
                let Some(&(graph, place)) = nodes.get(k) else {
                    refuse!("there are only {} nodes", nodes.len())
                };
                node_label(line, &mut width).map(|label| node_labels[graph][place as usize] = label)
            })?;
            if count < nodes.len() {
                refuse!(
                    "{}: there are {count} lines for {} nodes",
                    input.name(),
                    nodes.len()
                );
            }
        }
    }
    let input = optional("_graph_labels.txt")?
        .map_or_else(|| optional("_graph_attributes.txt"), |f| Ok(Some(f)))?;
    let labels = input
        .map(|input| graph_labels(input, &numbers, label, &mut notes))
        .transpose()?;
    if [
        "_edge_labels.txt",
        "_edge_attributes.txt",
        "_node_attributes.txt",
    ]
    .iter()
    .any(|part| path(part).exists())
    {
        notes.push("edge labels and attributes are not used".into());
    }
    let graphs: Vec<Graph> = node_labels
        .into_iter()
        .zip(edges)
        .map(|(labels, edges)| Graph::new(labels, &edges))
        .collect();
    Ok(Dataset {
        notes,
        ..Dataset::new(folder.display().to_string(), graphs.into(), labels)
    })
}

/// Hands over each line that is not blank, and returns their number.
fn each_line(input: &mut Input, mut take: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<usize> {
    let (mut lines, mut count) = (input.lines()?, 0);
    while let Some(line) = lines.next()? {
        if !line.trim_ascii().is_empty() {
            limits::admit_row(count)
                .and_then(|()| take(count, line.trim_ascii()))
                .map_err(|error| lines.locate(error))?;
            count += 1;
        }
    }
    Ok(count)
}

fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|byte| b", \t".contains(byte))
        .filter(|field| !field.is_empty())
}

/// Several columns make one label: their digest, which is the same in every folder.
fn node_label(line: &[u8], width: &mut Option<usize>) -> Result<i64> {
    let Ok(labels) = fields(line)
        .map(|field| as_str(field).parse())
        .collect::<std::result::Result<Vec<i64>, _>>()
    else {
        refuse!("the label `{}` is not a whole number", shown(line))
    };
    match (&labels[..], *width.get_or_insert(labels.len())) {
        (_, width) if width != labels.len() => {
            refuse!(
                "there are {} labels, but the first node has {width}",
                labels.len()
            )
        }
        (&[label], _) => Ok(label),
        _ => {
            let digest = Sha256::digest(
                labels
                    .iter()
                    .flat_map(|label| label.to_le_bytes())
                    .collect::<Vec<_>>(),
            );
            Ok(i64::from_le_bytes(digest.as_chunks().0[0]))
        }
    }
}

/// The file has a line for each of the graphs with these `numbers`, or for the skipped numbers too.
fn graph_labels(
    mut input: Input,
    numbers: &[usize],
    column: Option<&str>,
    notes: &mut Vec<Note>,
) -> Result<Labels> {
    let (lines, graphs, last) = (
        each_line(&mut input, |_, _| Ok(()))?,
        numbers.len(),
        numbers[numbers.len() - 1],
    );
    let is_by_number = lines == last && numbers[0] > 0;
    let (mut builder, mut has_columns) = (LabelsBuilder::default(), false);
    each_line(&mut input, |k, line| {
        let own = column.map(|column| {
            column
                .parse::<usize>()
                .ok()
                .and_then(|j| fields(line).nth(j.checked_sub(1)?))
        });
        has_columns |= column.is_none() && line.contains(&b',');
        match own.unwrap_or(Some(line)) {
            _ if is_by_number && numbers.binary_search(&(k + 1)).is_err() => Ok(()),
            _ if !is_by_number && k == graphs => refuse!("there are only {graphs} graphs"),
            Some(label) => builder.push(as_str(label)),
            None => refuse!(
                "--label must be the number of one of the {} columns here",
                fields(line).count()
            ),
        }
    })?;
    if lines < graphs {
        refuse!(
            "{}: there are {lines} lines for {graphs} graphs",
            input.name()
        );
    }
    let several = "the graphs have several labels, and each combination is a class; --label picks one by its number";
    notes.extend(has_columns.then(|| Warning::Layout.note(several)));
    notes.extend((last > graphs).then(|| {
        format!(
            "numbers of graphs that have no nodes, and are left out: {}",
            last - graphs
        )
        .into()
    }));
    Ok(builder.finish(notes))
}

/// The graph of a line's edge, and the places of its ends there.
fn edge(line: &[u8], nodes: &[(usize, u32)], numbers: &[usize]) -> Result<(usize, (u32, u32))> {
    let mut ends = fields(line).map(number::parse_whole);
    let (Some(Some(from)), Some(Some(to)), None) = (ends.next(), ends.next(), ends.next()) else {
        refuse!(
            "expected two node numbers, as in `1, 2`, but found `{}`",
            shown(line)
        )
    };
    let node = |number: usize| match number.checked_sub(1).and_then(|k| nodes.get(k)) {
        Some(&node) => Ok(node),
        None => refuse!(
            "there is no node {number}: they run from 1 to {}",
            nodes.len()
        ),
    };
    let ((graph, a), (other, b)) = (node(from)?, node(to)?);
    if graph != other {
        refuse!(
            "the edge joins node {from} of graph {} to node {to} of graph {}",
            numbers[graph],
            numbers[other]
        );
    }
    Ok((graph, (a, b)))
}
