//! What a conversion must arrive at: which operations and types are legal.

use std::fmt;
use std::sync::Arc;

use ir_core::{Dialect, Node, Role, Type};
use shape_infer::Shapes;
use smol_str::SmolStr;

type NodeTest = Arc<dyn Fn(Node<'_>, &Shapes<'_>) -> Option<bool> + Send + Sync>;
type TypeTest = Arc<dyn Fn(&Type) -> bool + Send + Sync>;

/// The operations and types that a backend accepts. At first no operation is legal, and every type is.
///
/// Where several statements speak of one node, the last one counts.
#[derive(Clone, Default)]
#[must_use]
pub struct Target {
    operations: Vec<NodeTest>,
    types: Vec<TypeTest>,
}

impl Target {
    /// A target with no legal operation.
    pub fn new() -> Self {
        Self::default()
    }

    fn stating(mut self, test: impl Fn(Node<'_>, &Shapes<'_>) -> Option<bool> + Send + Sync + 'static) -> Self {
        self.operations.push(Arc::new(test));
        self
    }

    /// Makes every operation of a dialect legal.
    pub fn with_dialect(self, dialect: &(impl Dialect + ?Sized)) -> Self {
        let name = SmolStr::new(dialect.name());
        self.stating(move |node, _| (node.op().dialect() == name).then_some(true))
    }

    /// Makes one operation legal.
    pub fn with_op(self, dialect: &(impl Dialect + ?Sized), op: &str) -> Self {
        self.with_op_if(dialect, op, |_, _| true)
    }

    /// Makes the nodes of one operation legal if they pass `test`, and illegal if they do not.
    pub fn with_op_if(
        self,
        dialect: &(impl Dialect + ?Sized),
        op: &str,
        test: impl Fn(Node<'_>, &Shapes<'_>) -> bool + Send + Sync + 'static,
    ) -> Self {
        let names = [dialect.name(), op].map(SmolStr::new);
        self.stating(move |node, shapes| (names == [node.op().dialect(), node.op().name()]).then(|| test(node, shapes)))
    }

    /// Makes a node illegal if the type of one of its operands or results fails `test`.
    pub fn with_types(mut self, test: impl Fn(&Type) -> bool + Send + Sync + 'static) -> Self {
        self.types.push(Arc::new(test));
        self
    }

    /// Whether the target accepts a node. Inputs, outputs and yields are always legal.
    pub fn is_legal(&self, node: Node<'_>, shapes: &Shapes<'_>) -> bool {
        node.role() != Role::Operation
            || (self.has_operation(node, shapes) && self.illegal_type(node, shapes).is_none())
    }

    pub(super) fn has_operation(&self, node: Node<'_>, shapes: &Shapes<'_>) -> bool {
        self.operations.iter().rev().find_map(|test| test(node, shapes)).unwrap_or(false)
    }

    pub(super) fn illegal_type<'s>(&self, node: Node<'_>, shapes: &'s Shapes<'_>) -> Option<&'s Type> {
        let mut types = node.operands().flatten().chain(node.results()).map(|value| shapes.type_of(value.id()));
        types.find(|ty| !self.types.iter().all(|is_legal| is_legal(ty)))
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Target").finish_non_exhaustive()
    }
}
