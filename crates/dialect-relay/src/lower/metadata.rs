//! Parses the metadata section, and follows `meta[KEY][N]` into it.

use std::sync::Arc;

use ir_core::{Bytes, Diagnostic, Span};

use super::Lowering;
use crate::metadata::{Metadata, MetadataError, Node};
use crate::syntax::ast::MetaRef;

impl<'a> Lowering<'a> {
    pub(super) fn read_metadata(&mut self) {
        let Some(span) = self.ast.metadata else { return };
        let json = self.text(span);
        let shared = Arc::<str>::from(json);
        self.extras.metadata = Some(shared.clone());
        match Metadata::parse(json, Bytes::from_owner(Arc::<[u8]>::from(shared))) {
            Ok(metadata) => {
                self.has_wide_sizes |= metadata.has_wide_variables();
                self.metadata = Some(metadata);
            }
            Err(error) => {
                let lines_before = json.split_inclusive('\n').take(error.line().saturating_sub(1));
                let at = span.start() + lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
                // The library's own place counts from the start of the JSON.
                let cause = error.to_string();
                let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
                self.error(Span::new(at, at + 1), format!("the metadata is not valid: {cause}"));
            }
        }
    }

    pub(super) fn spelling(&self, reference: MetaRef) -> String {
        format!("meta[{}][{}]", self.text(reference.key), reference.index)
    }

    /// Reads the node that `reference` stands for. A fault is reported, but missing metadata is not.
    pub(super) fn resolve<T>(
        &mut self,
        reference: MetaRef,
        read: impl FnOnce(&mut Self, &Metadata<'a>, usize) -> Result<T, MetadataError>,
    ) -> Option<T> {
        self.extras.lacks_metadata |= self.ast.metadata.is_none();
        let metadata = self.metadata.take()?;
        let entry = metadata.entry(self.text(reference.key), reference.index as usize);
        let read = entry.and_then(|index| read(self, &metadata, index));
        self.metadata = Some(metadata);
        read.map_err(|error| self.error(reference.span, error.to_string())).ok()
    }

    /// A node, charged to the budget at each reading, since any number of references may lead to it.
    pub(super) fn read_node<'m, 's>(
        &mut self,
        metadata: &'m Metadata<'s>,
        index: usize,
    ) -> Result<&'m Node<'s>, MetadataError> {
        // Measuring a node takes time too, so it is not done once the budget is spent.
        self.budget.spend(1)?;
        let node = metadata.node(index)?;
        self.budget.spend(node.steps_to_read())?;
        Ok(node)
    }

    /// Warns that a type is left open for want of metadata, unless the file has a section for it.
    pub(super) fn missing_metadata(&mut self, span: Span, consequence: &str) {
        if self.ast.metadata.is_none() {
            self.diagnostics.push(Diagnostic::warning(format!("the file has no metadata, so {consequence}")).at(span));
        }
    }
}
