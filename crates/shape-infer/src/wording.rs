//! Phrases that errors and explanations share.

use ir_core::{Dim, Graph, NodeId, Symbol};

use crate::{Contents, Fact};

/// `size` with its fresh symbols named after their values. It keeps their numbers where a name is missing or huge.
pub(crate) fn shown_in_errors(graph: &Graph, size: &Dim) -> Dim {
    const LONGEST_NAME: usize = 200;
    let value_name = |symbol: &Symbol| graph.value(symbol.value()?).ok()?.name();
    let is_wordy = size.mentions(|symbol| value_name(symbol).is_some_and(|name| name.len() > LONGEST_NAME));
    (!is_wordy).then(|| graph.readable(size)).filter(|named| !named.is_unknown()).unwrap_or_else(|| size.clone())
}

/// The elements of a short list of integers, if any is known.
pub(crate) fn elements_in_words(fact: &Fact, shown: impl Fn(&Dim) -> Dim) -> Option<String> {
    const MOST_SHOWN: usize = 16;
    let Some(Contents::Ints(elements)) = &fact.contents else { return None };
    let words = || Vec::from_iter(elements.iter().map(|element| shown(element).to_string())).join(", ");
    (elements.len() <= MOST_SHOWN && !elements.iter().all(Dim::is_unknown)).then(|| format!("[{}]", words()))
}

pub(crate) fn demander(graph: &Graph, node: Option<NodeId>) -> String {
    node.and_then(|node| graph.node(node).ok()).map_or("a precondition".into(), |node| node.to_string())
}
