//! A folder of graphs in the TU format (Morris et al., TUDataset, 2020). Nodes and graphs count from 1.
//!
//! `NAME_A.txt` has an edge a line, and `NAME_graph_indicator.txt` the graph of each node.
//! `NAME_graph_labels.txt` and `NAME_node_labels.txt` may be absent.

use std::fs;
use std::path::Path;

use super::input::{Input, decode, shown};
use super::labels::LabelsBuilder;
use super::{Dataset, Graph, limits, number};
use crate::error::{Error, Result, refuse};

const EDGES: &str = "_A.txt";

pub(super) struct Files {
    pub edges: Input,
    pub indicator: Input,
    pub node_labels: Option<Input>,
    pub graph_labels: Option<Input>,
}

pub(super) fn read(folder: &Path) -> Result<Dataset> {
    let entries = fs::read_dir(folder).map_err(|cause| Error::in_file(folder, format_args!("cannot open: {cause}")))?;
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
    let files = Files {
        edges: Input::open(&path(EDGES))?,
        indicator: Input::open(&path("_graph_indicator.txt"))?,
        node_labels: optional("_node_labels.txt")?,
        graph_labels: optional("_graph_labels.txt")?
            .map_or_else(|| optional("_graph_attributes.txt"), |f| Ok(Some(f)))?,
    };
    let mut data = files.read(&folder.display().to_string())?;
    if ["_edge_labels.txt", "_edge_attributes.txt", "_node_attributes.txt"].iter().any(|part| path(part).exists()) {
        data.notes.push("edge labels and attributes are not used".into());
    }
    Ok(data)
}

/// Hands over each line that is not blank, and returns their number.
fn each_line(input: &mut Input, mut take: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<usize> {
    let (mut lines, mut count) = (input.lines()?, 0);
    while let Some(line) = lines.next()? {
        if !line.trim_ascii().is_empty() {
            limits::admit_row(count)
                .and_then(|()| take(count, line.trim_ascii()))
                .map_err(|error| lines.error(error))?;
            count += 1;
        }
    }
    Ok(count)
}

/// [`each_line`] of a file that has one line for each of `expected` things.
fn one_line_each(
    input: &mut Input,
    expected: usize,
    things: &str,
    mut take: impl FnMut(usize, &[u8]) -> Result<()>,
) -> Result<()> {
    let within =
        |k, line: &[u8]| if k < expected { take(k, line) } else { refuse!("there are only {expected} {things}") };
    match each_line(input, within)? {
        count if count < expected => refuse!("{}: there are {count} lines for {expected} {things}", input.name()),
        _ => Ok(()),
    }
}

impl Files {
    pub fn read(mut self, name: &str) -> Result<Dataset> {
        let mut graphs: Vec<Graph> = Vec::new();
        // The graph of each node, and its place there.
        let mut nodes: Vec<(usize, usize)> = Vec::new();
        each_line(&mut self.indicator, |_, line| {
            let next = graphs.len() + 1;
            let Some(graph) = number::parse_whole(line).filter(|graph| (1..=next).contains(graph)) else {
                refuse!("expected a graph's number from 1 to {next}, but found `{}`", shown(line))
            };
            graphs.resize_with(graphs.len().max(graph), Graph::default);
            let Graph { node_labels, neighbours } = &mut graphs[graph - 1];
            nodes.push((graph - 1, node_labels.len()));
            node_labels.push(0);
            neighbours.push(Vec::new());
            Ok(())
        })?;
        if graphs.is_empty() {
            refuse!("{}: the file is empty", self.indicator.name());
        }
        each_line(&mut self.edges, |_, line| add_edge(line, &nodes, &mut graphs))?;
        for neighbours in graphs.iter_mut().flat_map(|graph| &mut graph.neighbours) {
            neighbours.sort_unstable();
            neighbours.dedup();
        }
        let mut notes = Vec::new();
        match &mut self.node_labels {
            None => notes.push("there are no node labels, so all nodes start alike".into()),
            Some(input) => one_line_each(input, nodes.len(), "nodes", |k, line| {
                let Ok(label) = decode(line).parse() else {
                    refuse!("the label `{}` is not a whole number", shown(line))
                };
                graphs[nodes[k].0].node_labels[nodes[k].1] = label;
                Ok(())
            })?,
        }
        let mut labels = None;
        if let Some(input) = &mut self.graph_labels {
            let mut builder = LabelsBuilder::default();
            one_line_each(input, graphs.len(), "graphs", |_, line| builder.push(&decode(line)))?;
            labels = Some(builder.finish(&mut notes));
        }
        Ok(Dataset { notes, ..Dataset::new(name, graphs.into(), labels) })
    }
}

fn add_edge(line: &[u8], nodes: &[(usize, usize)], graphs: &mut [Graph]) -> Result<()> {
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
    graphs[graph].neighbours[a].push(b as u32);
    graphs[graph].neighbours[b].push(a as u32);
    Ok(())
}
