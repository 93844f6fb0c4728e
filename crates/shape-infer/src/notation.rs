//! A node written as a call, such as `split@13(f32[n, 4], i64[2] {1, 3}, axis = 1) -> 2`.
//!
//! Table tests read calls, and the laws make them up and print them, so a failure can be pasted into a table.
//! The notation is described in [`testing`](crate::testing).

use std::error::Error;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use ir_core::internal::Scanner;
use ir_core::{
    AttrKind, Attribute, DType, Dialect, Dim, Graph, GraphError, Limits, NodeId, OpDecl, ParseError, RegionId, Tensor,
    Type, ValueId,
};

use crate::{Contents, FoldBudget, NodeContext, Real, RuleTable, ShapeError, ShapeRule};

pub(crate) type Malformed = Box<dyn Error>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Call {
    pub op: String,
    pub version: Option<u32>,
    pub operands: Vec<Operand>,
    pub attributes: Vec<(String, Attribute)>,
    pub bodies: Vec<Body>,
    /// `None` is the least number that the operation declares.
    pub results: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operand {
    Absent,
    /// An input of the graph, with its elements if they are known.
    Given(Type, Option<Vec<Attribute>>),
    /// A result of an earlier call.
    #[cfg_attr(not(feature = "proptest"), allow(dead_code, reason = "a table has one call a case"))]
    Result {
        call: usize,
        index: usize,
    },
}

/// A region without nodes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Body {
    pub parameters: usize,
    /// Positions among the parameters and then the operands of the call.
    pub results: Vec<usize>,
}

/// An input has a type and no more, so known elements come from this dialect of one operation.
static GIVEN: LazyLock<RuleTable> = LazyLock::new(|| {
    RuleTable::new("given").op(OpDecl::new("elements").operands(1).attr("are", AttrKind::Any), |cx| {
        let contents = match cx.dtype(0).is_some_and(DType::is_float) {
            true => Contents::Reals(cx.attr::<Vec<f64>>("are")?.into_iter().map(Real::Constant).collect()),
            false => Contents::ints(cx.attr::<Vec<Dim>>("are")?),
        };
        cx.set_contents(0, contents);
        cx.same_type(0, 0)
    })
});

/// A rule, and beside it the one that the graphs of [`build`] need.
pub(crate) struct WithGiven<'r>(pub &'r dyn ShapeRule);

impl ShapeRule for WithGiven<'_> {
    fn recognizes(&self, dialect: &str) -> bool {
        dialect == GIVEN.name() || self.0.recognizes(dialect)
    }

    fn infer(&self, cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
        if cx.node().op().dialect() == GIVEN.name() { GIVEN.infer(cx) } else { self.0.infer(cx) }
    }
}

/// The graph of these calls in the version of the first, and the node of each.
pub(crate) fn build(dialect: &(impl Dialect + ?Sized), calls: &[Call]) -> Result<(Graph, Vec<NodeId>), Malformed> {
    let (mut graph, mut nodes) = (Graph::new(), Vec::new());
    let dialect = graph.add_dialect(dialect, calls.first().and_then(|call| call.version));
    for call in calls {
        let operands = call.operands.iter().map(|operand| operand.add_to(&mut graph, &nodes));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        let regions = call.bodies.iter().map(|body| body.add_to(&mut graph, &operands));
        let regions = regions.collect::<Result<Vec<_>, _>>()?;
        let op = graph.op_id(dialect, &call.op)?;
        let attributes = call.attributes.iter().map(|(name, value)| (name.as_str(), value.clone()));
        let mut node = graph.build(op).operands(operands).attrs(attributes);
        if let Some(count) = call.results {
            node = node.results(count);
        }
        nodes.push(regions.into_iter().fold(node, |node, region| node.region(region)).finish()?);
    }
    Ok((graph, nodes))
}

impl Call {
    /// What the call folds to. The elements of every operand must be known.
    pub(crate) fn fold(
        &self,
        dialect: &(impl Dialect + ?Sized),
        rule: &dyn ShapeRule,
        budget: &mut FoldBudget,
    ) -> Result<Option<Vec<Tensor>>, Malformed> {
        let constant = |operand: &Operand| match operand {
            Operand::Absent => Ok(None),
            _ => operand.tensor().map(Some).ok_or("an operand is not a tensor with its elements"),
        };
        let operands = self.operands.iter().map(constant).collect::<Result<Vec<_>, _>>()?;
        let (graph, nodes) = build(dialect, std::slice::from_ref(self))?;
        Ok(crate::fold(rule, graph.node(nodes[0])?, &operands, budget))
    }
}

impl Operand {
    fn tensor(&self) -> Option<Tensor> {
        let Self::Given(ty, Some(elements)) = self else { return None };
        let (dtype, shape) = (ty.dtype()?, ty.as_tensor()?.shape());
        if dtype.is_float() {
            return Tensor::from_floats(dtype, shape, elements.iter().filter_map(Attribute::get)).ok();
        }
        Tensor::from_ints(dtype, shape, elements.iter().filter_map(|item| item.get::<Dim>()?.as_constant())).ok()
    }

    fn add_to(&self, graph: &mut Graph, earlier: &[NodeId]) -> Result<Option<ValueId>, GraphError> {
        match self {
            Self::Absent => Ok(None),
            Self::Result { call, index } => Ok(graph.node(earlier[*call])?.result(*index).map(|value| value.id())),
            Self::Given(ty, elements) => {
                let input = graph.input(&format!("x{}", graph.inputs().count()), ty.clone());
                let Some(elements) = elements else { return Ok(Some(input)) };
                graph.op(&*GIVEN, "elements", [input]).attr("are", elements.as_slice()).value().map(Some)
            }
        }
    }
}

impl Body {
    fn add_to(&self, graph: &mut Graph, operands: &[Option<ValueId>]) -> Result<RegionId, GraphError> {
        let region = graph.add_region();
        let parameters = (0..self.parameters).map(|_| graph.add_parameter(region, Type::Unknown).map(Some));
        let visible = [&parameters.collect::<Result<Vec<_>, _>>()?, operands].concat();
        graph.set_results(region, self.results.iter().filter_map(|&at| *visible.get(at)?)).map(|_| region)
    }
}

/// The part of a call that is still to be read.
struct Rest<'t>(&'t str);

impl<'t> Rest<'t> {
    fn eat(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).inspect(|&rest| self.0 = rest).is_some()
    }

    fn scan<T>(&mut self, item: impl FnOnce(&mut Scanner<'t>) -> Result<T, ParseError>) -> Result<T, ParseError> {
        let mut scanner = Scanner::new(self.0, 0, &Limits::default());
        item(&mut scanner).inspect(|_| self.0 = &self.0[scanner.offset()..])
    }

    fn attribute_name(&mut self) -> Option<&'t str> {
        let (name, rest) = self.0.split_once('=')?;
        name.trim().chars().all(|c| c.is_alphanumeric() || c == '_').then(|| self.0 = rest)?;
        Some(name.trim())
    }

    /// Reads sizes, or numbers if they `are_floats`, between braces if there are any.
    fn braced(&mut self, are_floats: bool) -> Result<Option<Vec<Attribute>>, ParseError> {
        if !self.eat("{") {
            return Ok(None);
        }
        let mut items = Vec::new();
        while !self.eat("}") {
            items.push(if are_floats { self.scan(Scanner::attribute)? } else { self.scan(Scanner::dim)?.into() });
            self.eat(",");
        }
        Ok(Some(items))
    }

    fn body(&mut self) -> Option<Body> {
        let parameters = self.scan(Scanner::attribute).ok()?.get().filter(|_| self.eat(")"))?;
        Some(Body { parameters, results: Attribute::from(self.braced(false).ok()??).get()? })
    }
}

impl FromStr for Call {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let (head, arguments) = text.split_once('(').ok_or("expected `(`")?;
        let (op, version) = head.split_once('@').map_or((head, None), |(op, version)| (op, Some(version)));
        let mut call = Call { op: op.trim().into(), version: version.map(str::parse).transpose()?, ..Call::default() };
        let mut rest = Rest(arguments);
        while !rest.eat(")") {
            if let Some(name) = rest.attribute_name() {
                call.attributes.push((name.into(), rest.scan(Scanner::attribute)?));
            } else if rest.eat("region(") {
                call.bodies.push(rest.body().ok_or("expected a region such as `region(2) {0, 1}`")?);
            } else if rest.eat("none") {
                call.operands.push(Operand::Absent);
            } else {
                let ty = rest.scan(Scanner::ty)?;
                let elements = rest.braced(ty.dtype().is_some_and(DType::is_float))?;
                call.operands.push(Operand::Given(ty, elements));
            }
            rest.eat(",");
        }
        if !rest.0.trim().is_empty() {
            call.results = Some(rest.0.trim().strip_prefix("->").ok_or("expected `->` or the end")?.trim().parse()?);
        }
        Ok(call)
    }
}

/// `{1, 2}`.
pub(crate) fn braced(items: impl IntoIterator<Item = impl ToString>) -> String {
    format!("{{{}}}", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = |item: &Attribute| item.get::<Dim>().map_or_else(|| item.to_string(), |size| size.to_string());
        let operands = self.operands.iter().map(|operand| match operand {
            Operand::Absent => "none".into(),
            Operand::Given(ty, None) => ty.to_string(),
            Operand::Given(ty, Some(elements)) => format!("{ty} {}", braced(elements.iter().map(element))),
            Operand::Result { call, index } => format!("%{call}.{index}"),
        });
        let attributes = self.attributes.iter().map(|(name, value)| format!("{name} = {value}"));
        let bodies = self.bodies.iter().map(|body| format!("region({}) {}", body.parameters, braced(&body.results)));
        let arguments: Vec<String> = operands.chain(attributes).chain(bodies).collect();
        let version = self.version.map(|version| format!("@{version}")).unwrap_or_default();
        let results = self.results.map(|count| format!(" -> {count}")).unwrap_or_default();
        write!(f, "{}{version}({}){results}", self.op, arguments.join(", "))
    }
}
