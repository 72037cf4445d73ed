//! A folder of graphs in the TU format (Morris et al., TUDataset, 2020). Nodes and graphs count from 1.
//!
//! `NAME_A.txt` has an edge a line, and `NAME_graph_indicator.txt` the graph of each node.
//! `NAME_graph_labels.txt` and `NAME_node_labels.txt` may be absent.

use std::fs;
use std::path::Path;

use super::input::{Input, as_str, shown};
use super::number;
use crate::data::labels::LabelsBuilder;
use crate::data::{Dataset, Graph, limits};
use crate::error::{Error, Result, refuse};

const EDGES: &str = "_A.txt";

pub(super) fn read(folder: &Path) -> Result<Dataset> {
    let entries = fs::read_dir(folder).map_err(|cause| Error::io(folder, "open", cause))?;
    let mut names: Vec<String> = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
    // A leading dot marks the copies that macOS leaves in archives.
    names.retain(|name| !name.starts_with('.'));
    let stems: Vec<&str> = names.iter().filter_map(|name| name.strip_suffix(EDGES)).collect();
    let [stem] = stems[..] else {
        let cause =
            format!("a folder must hold graphs in the TU format, with one NAME{EDGES}, but has {}", stems.len());
        return Err(Error::in_file(folder, cause));
    };
    let path = |part: &str| folder.join(format!("{stem}{part}"));
    let optional = |part: &str| path(part).exists().then(|| Input::open(&path(part))).transpose();
    let (mut edge_file, mut indicator) = (Input::open(&path(EDGES))?, Input::open(&path("_graph_indicator.txt"))?);
    // The node labels of each graph, and for each node its graph and its place there.
    let (mut node_labels, mut nodes) = (Vec::<Vec<i64>>::new(), Vec::new());
    each_line(&mut indicator, |_, line| {
        let next = node_labels.len() + 1;
        let Some(graph) = number::parse_whole(line).filter(|graph| (1..=next).contains(graph)) else {
            refuse!("expected a graph's number from 1 to {next}, but found `{}`", shown(line))
        };
        node_labels.resize_with(node_labels.len().max(graph), Vec::new);
        nodes.push((graph - 1, node_labels[graph - 1].len() as u32));
        node_labels[graph - 1].push(0);
        Ok(())
    })?;
    if nodes.is_empty() {
        refuse!("{}: the file is empty", indicator.name());
    }
    let (mut edges, mut notes) = (vec![Vec::new(); node_labels.len()], Vec::new());
    each_line(&mut edge_file, |_, line| edge(line, &nodes).map(|(graph, edge)| edges[graph].push(edge)))?;
    match optional("_node_labels.txt")? {
        None => notes.push("there are no node labels, so all nodes start alike".into()),
        Some(input) => one_line_each(input, nodes.len(), "nodes", |k, line| {
            let Ok(label) = as_str(line).parse() else { refuse!("the label `{}` is not a whole number", shown(line)) };
            node_labels[nodes[k].0][nodes[k].1 as usize] = label;
            Ok(())
        })?,
    }
    let mut labels = None;
    if let Some(input) =
        optional("_graph_labels.txt")?.map_or_else(|| optional("_graph_attributes.txt"), |f| Ok(Some(f)))?
    {
        let mut builder = LabelsBuilder::default();
        one_line_each(input, edges.len(), "graphs", |_, line| builder.push(as_str(line)))?;
        labels = Some(builder.finish(&mut notes));
    }
    if ["_edge_labels.txt", "_edge_attributes.txt", "_node_attributes.txt"].iter().any(|part| path(part).exists()) {
        notes.push("edge labels and attributes are not used".into());
    }
    let graphs: Vec<Graph> =
        node_labels.into_iter().zip(edges).map(|(labels, edges)| Graph::new(labels, &edges)).collect();
    Ok(Dataset { notes, ..Dataset::new(folder.display().to_string(), graphs.into(), labels) })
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

/// [`each_line`] of a file that has one line for each of `expected` things.
fn one_line_each(
    mut input: Input,
    expected: usize,
    things: &str,
    mut take: impl FnMut(usize, &[u8]) -> Result<()>,
) -> Result<()> {
    let within =
        |k, line: &[u8]| if k < expected { take(k, line) } else { refuse!("there are only {expected} {things}") };
    match each_line(&mut input, within)? {
        count if count < expected => refuse!("{}: there are {count} lines for {expected} {things}", input.name()),
        _ => Ok(()),
    }
}

/// The graph of a line's edge, and the places of its ends there.
fn edge(line: &[u8], nodes: &[(usize, u32)]) -> Result<(usize, (u32, u32))> {
    let mut ends = line.split(|byte| b", \t".contains(byte)).filter(|end| !end.is_empty()).map(number::parse_whole);
    let (Some(Some(from)), Some(Some(to)), None) = (ends.next(), ends.next(), ends.next()) else {
        refuse!("expected two node numbers, as in `1, 2`, but found `{}`", shown(line))
    };
    let node = |number: usize| match number.checked_sub(1).and_then(|k| nodes.get(k)) {
        Some(&node) => Ok(node),
        None => refuse!("there is no node {number}: they run from 1 to {}", nodes.len()),
    };
    let ((graph, a), (other, b)) = (node(from)?, node(to)?);
    if graph != other {
        refuse!("the edge joins node {from} of graph {} to node {to} of graph {}", graph + 1, other + 1);
    }
    Ok((graph, (a, b)))
}
