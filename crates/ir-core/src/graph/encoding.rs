//! Remembers the bytes that each node and region was read from.
//!
//! A format has documentation, metadata and fields that no pass needs. Rather than hold each in the graph, a reader
//! records where a node came from, and its writer takes from there whatever the graph does not say.

use std::ops::Range;

use bytes::Bytes;

use super::{Graph, GraphError, Node, NodeId, Region, RegionId, SourceId};

#[derive(Clone, Debug, Default)]
pub(super) struct Encodings {
    sources: Vec<Source>,
    /// By node and by region. Each is only as long as its last entry needs.
    nodes: Vec<Option<Excerpt>>,
    regions: Vec<Option<Excerpt>>,
    /// How many nodes there were when the reader finished.
    pub nodes_read: usize,
    /// Whether any of those has changed since, or any value has been renamed.
    pub is_edited: bool,
}

#[derive(Clone)]
struct Source {
    kind: &'static str,
    file: Bytes,
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.kind)
    }
}

#[derive(Clone, Copy, Debug)]
struct Excerpt {
    source: SourceId,
    start: usize,
    end: usize,
}

/// The bytes that a node or region was read from, held apart from its graph so that another can be given them.
#[derive(Clone, Debug)]
pub struct Encoding {
    source: Source,
    range: Range<usize>,
}

impl Encodings {
    pub(super) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(if self.sources.is_empty() { 0 } else { nodes });
    }

    #[inline]
    fn excerpt(&self, source: SourceId, Range { start, end }: Range<usize>) -> Result<Excerpt, GraphError> {
        let is_inside = self.sources.get(source.index()).is_some_and(|known| known.file.get(start..end).is_some());
        if is_inside { Ok(Excerpt { source, start, end }) } else { Err(GraphError::ForeignId) }
    }

    fn bytes(&self, excerpt: Option<&Option<Excerpt>>, kind: &str) -> Option<&[u8]> {
        let Excerpt { source, start, end } = (*excerpt?)?;
        Some(&self.sources[source.index()]).filter(|source| source.kind == kind).map(|source| &source.file[start..end])
    }

    fn detach(&self, excerpt: Option<&Option<Excerpt>>) -> Option<Encoding> {
        let Excerpt { source, start, end } = (*excerpt?)?;
        Some(Encoding { source: self.sources[source.index()].clone(), range: start..end })
    }
}

#[inline(always)]
fn put(table: &mut Vec<Option<Excerpt>>, index: usize, excerpt: Excerpt) {
    if table.len() == index {
        return table.push(Some(excerpt));
    }
    table.resize(table.len().max(index + 1), None);
    table[index] = Some(excerpt);
}

impl Graph {
    /// Keeps a file, parts of which are encodings of one `kind`, such as `onnx.NodeProto`.
    pub fn add_source(&mut self, kind: &'static str, file: &Bytes) -> SourceId {
        let sources = &mut self.encodings.sources;
        let known = sources.iter().position(|known| known.kind == kind && std::ptr::eq(&known.file[..], &file[..]));
        SourceId::new(known.unwrap_or_else(|| {
            sources.push(Source { kind, file: file.clone() });
            sources.len() - 1
        }))
    }

    /// Records that a node was read from these bytes of a source.
    #[inline(always)]
    pub fn set_encoding(&mut self, node: NodeId, source: SourceId, range: Range<usize>) -> Result<(), GraphError> {
        self.node(node)?;
        let excerpt = self.encodings.excerpt(source, range)?;
        put(&mut self.encodings.nodes, node.index(), excerpt);
        Ok(())
    }

    /// Records that a region was read from these bytes of a source. The main one stands for the whole model.
    pub fn set_region_encoding(
        &mut self,
        region: RegionId,
        source: SourceId,
        range: Range<usize>,
    ) -> Result<(), GraphError> {
        let excerpt = self.region(region).and(self.encodings.excerpt(source, range))?;
        put(&mut self.encodings.regions, region.index(), excerpt);
        Ok(())
    }

    /// Gives a node the encoding of one that it copies or replaces, and so that node's metadata.
    pub fn inherit_encoding(&mut self, node: NodeId, encoding: Option<Encoding>) -> Result<(), GraphError> {
        let Some(Encoding { source, range }) = encoding else { return Ok(()) };
        let source = self.add_source(source.kind, &source.file);
        self.set_encoding(node, source, range)
    }

    /// Gives a region the encoding of one that it copies.
    pub fn inherit_region_encoding(&mut self, region: RegionId, encoding: Option<Encoding>) -> Result<(), GraphError> {
        let Some(Encoding { source, range }) = encoding else { return Ok(()) };
        let source = self.add_source(source.kind, &source.file);
        self.set_region_encoding(region, source, range)
    }

    /// Records that the graph now matches its file. A reader calls this once, when it is done.
    pub fn mark_as_read(&mut self) {
        (self.encodings.nodes_read, self.encodings.is_edited) = (self.nodes.len(), false);
    }

    /// Whether no node has been added, changed or erased, and no value renamed, since [it was read](Self::mark_as_read).
    pub fn is_as_read(&self) -> bool {
        !self.encodings.is_edited && self.encodings.nodes_read == self.nodes.len()
    }

    #[inline]
    pub(super) fn note_edit(&mut self, node: NodeId) {
        self.encodings.is_edited = true;
        self.nodes[node.index()].is_edited |= node.index() < self.encodings.nodes_read;
    }
}

impl<'g> Node<'g> {
    /// The bytes that this node, or one that it stands for, was read from, if they are of this kind.
    pub fn encoded_as(self, kind: &str) -> Option<&'g [u8]> {
        self.graph.encodings.bytes(self.graph.encodings.nodes.get(self.id.index()), kind)
    }

    /// The same bytes, of any kind, for [`Graph::inherit_encoding`].
    pub fn encoding(self) -> Option<Encoding> {
        self.graph.encodings.detach(self.graph.encodings.nodes.get(self.id.index()))
    }

    /// Whether the node came from the file, and still has the name, operands and attributes that it had there.
    pub fn is_as_read(self) -> bool {
        self.id.index() < self.graph.encodings.nodes_read && !self.data.is_edited
    }
}

impl<'g> Region<'g> {
    /// The bytes that this region was read from, if they are of this kind.
    pub fn encoded_as(self, kind: &str) -> Option<&'g [u8]> {
        self.graph.encodings.bytes(self.graph.encodings.regions.get(self.id.index()), kind)
    }

    /// The same bytes, of any kind, for [`Graph::inherit_region_encoding`].
    pub fn encoding(self) -> Option<Encoding> {
        self.graph.encodings.detach(self.graph.encodings.regions.get(self.id.index()))
    }
}
