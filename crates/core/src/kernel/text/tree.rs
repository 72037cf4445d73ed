//! Bracketed trees, such as `(S (NP (D the) (N dog)) (VP (V barks)))`. A leaf is `word` or `(word)`.

use crate::error::{Error, Result, refuse};

const MAX_DEPTH: usize = 1000;
const MAX_NODES: usize = 10_000;

#[derive(Debug, PartialEq)]
pub(super) struct Node<'a> {
    pub label: &'a str,
    /// Their places among the tree's nodes.
    pub children: Vec<usize>,
}

/// The nodes, each after its children.
pub(super) fn parse(text: &str) -> Result<Vec<Node<'_>>> {
    let mut rest = text.trim_start();
    if !rest.starts_with('(') {
        refuse!(
            "a tree starts with `(`, as in (S (NP dogs) (VP bark)), but this text is `{text:.40}`"
        );
    }
    let mut nodes = Vec::new();
    let mut open = Vec::new();
    while !rest.is_empty() {
        rest = step(rest, &mut nodes, &mut open)
            .map(str::trim_start)
            .map_err(|error| {
                error.at(format_args!(
                    "character {} of the tree",
                    text[..text.len() - rest.len()].chars().count() + 1
                ))
            })?;
    }
    if !open.is_empty() {
        refuse!("the tree ends with {} `(` not closed", open.len());
    }
    Ok(nodes)
}

/// Reads one bracket or leaf, and returns what follows it.
fn step<'a>(text: &'a str, nodes: &mut Vec<Node<'a>>, open: &mut Vec<Node<'a>>) -> Result<&'a str> {
    if open.is_empty() && !nodes.is_empty() {
        refuse!("`{text:.20}` follows the end of the tree");
    }
    if nodes.len() + open.len() > MAX_NODES {
        refuse!("a tree may have at most {MAX_NODES} nodes");
    }
    if let Some(inside) = text.strip_prefix('(') {
        if open.len() == MAX_DEPTH {
            refuse!("a tree may be nested at most {MAX_DEPTH} deep");
        }
        let (label, rest) = word(inside.trim_start());
        if label.is_empty() && !open.is_empty() {
            refuse!("this node has no label");
        }
        open.push(Node {
            label,
            children: Vec::new(),
        });
        return Ok(rest);
    }
    let (node, rest) = match text.strip_prefix(')') {
        Some(rest) => (
            open.pop()
                .ok_or_else(|| Error::new("this `)` closes nothing"))?,
            rest,
        ),
        None => (
            Node {
                label: word(text).0,
                children: Vec::new(),
            },
            word(text).1,
        ),
    };
    match (node.label, node.children.len()) {
        // The Penn Treebank puts a pair of bare brackets around each tree.
        ("", 1) => {}
        ("", _) => refuse!("the root has no label"),
        _ => {
            if let Some(parent) = open.last_mut() {
                parent.children.push(nodes.len());
            }
            nodes.push(node);
        }
    }
    Ok(rest)
}

fn word(text: &str) -> (&str, &str) {
    text.split_at(
        text.find(|next: char| next.is_whitespace() || next == '(' || next == ')')
            .unwrap_or(text.len()),
    )
}
