//! Expands calls of a model's own functions in place, as runtimes do.
//!
//! A function's shapes may turn on its attributes, on the contents of its operands and on which of them are
//! left out, so each call is inferred as a copy of the body. The copy's values have no names.

use std::borrow::Cow;

use ir_core::{Dialect, Limit, RegionId, ValueId};
use rustc_hash::FxHashMap;

use super::opsets::dialect_name;
use super::{Reader, Step, Stop};
use crate::Domain;
use crate::proto::{AttributeProto, FunctionProto, NodeProto};

/// A node counts once against the expansion limit, and once more for each this many bytes of it.
const BYTES_PER_STEP: usize = 64;

pub(super) struct Functions<'a> {
    /// By dialect, name and overload.
    by_name: FxHashMap<[&'a str; 3], &'a FunctionProto<'a>>,
    /// The calls being expanded, outermost first.
    calls: Vec<Call<'a>>,
    steps: usize,
}

struct Call<'a> {
    function: &'a FunctionProto<'a>,
    label: &'a str,
    /// The encoded value of each attribute that the call gives, or that has a default.
    attributes: FxHashMap<&'a str, &'a [u8]>,
}

impl<'a> Functions<'a> {
    pub(super) fn new(functions: &'a [FunctionProto<'a>]) -> Self {
        let key = |function: &FunctionProto<'a>| [dialect_name(function.domain), function.name, function.overload];
        Self {
            by_name: functions.iter().map(|function| (key(function), function)).collect(),
            calls: Vec::new(),
            steps: 0,
        }
    }

    #[inline]
    pub(super) fn is_expanding(&self) -> bool {
        !self.calls.is_empty()
    }

    /// The encoded attribute that the innermost call supplies under `name`.
    pub(super) fn argument(&self, name: &str) -> Step<Option<&'a [u8]>> {
        let outside = || Stop::invalid(format_args!("an attribute refers to `{name}` outside any function"));
        Ok(self.calls.last().ok_or_else(outside)?.attributes.get(name).copied())
    }

    /// The node's name. A copy's also says which call in the file led to it, and through which function.
    #[inline]
    pub(super) fn name_in_call(&self, node: &NodeProto<'a>) -> Cow<'a, str> {
        match (self.calls.first(), self.calls.last()) {
            (Some(first), Some(last)) => {
                format!("{:.64}/{:.64}/{}", first.label, last.function.name, node.label()).into()
            }
            _ => node.name.into(),
        }
    }
}

impl<'a> Reader<'a> {
    /// The function that a node calls. A standard operator is never replaced by one.
    #[inline]
    pub(super) fn callee(&self, node: &NodeProto<'a>) -> Option<&'a FunctionProto<'a>> {
        if self.functions.by_name.is_empty() {
            return None;
        }
        let dialect = dialect_name(node.domain);
        let function = self.functions.by_name.get(&[dialect, node.op_type, node.overload])?;
        let version = self.opsets.version(dialect);
        let is_standard = |domain: Domain| domain.operations().find(node.op_type, version).is_some();
        (!Domain::of_dialect(dialect).is_some_and(is_standard)).then_some(function)
    }

    /// Counts a message that is read once for each call.
    #[inline]
    pub(super) fn charge_expansion(&mut self, message: &[u8]) -> Step<()> {
        if self.functions.is_expanding() { self.charge_steps(1 + message.len() / BYTES_PER_STEP) } else { Ok(()) }
    }

    /// Counts the operands, results or attribute elements of a copy, which take far more memory than bytes.
    #[inline]
    pub(super) fn charge_elements(&mut self, count: usize) -> Step<()> {
        const ELEMENTS_PER_STEP: usize = 4;
        if self.functions.is_expanding() { self.charge_steps(count / ELEMENTS_PER_STEP) } else { Ok(()) }
    }

    fn charge_steps(&mut self, steps: usize) -> Step<()> {
        self.functions.steps = self.functions.steps.saturating_add(steps);
        Ok(self.limits.check(Limit::Expansion, self.functions.steps)?)
    }

    pub(super) fn expand_call(
        &mut self,
        call: &NodeProto<'a>,
        function: &'a FunctionProto<'a>,
        region: RegionId,
    ) -> Step<()> {
        self.enter_call(call, function)?;
        for node in &function.nodes {
            self.node(node, region)?;
        }
        let results = function.outputs.iter().map(|name| self.resolve(name.as_bytes())).collect::<Step<Vec<_>>>()?;
        self.close_scope()?;
        self.functions.calls.pop();
        self.name_results(call, &results, region)
    }

    /// Opens the scope of a function's body, with the call's operands and attributes in it.
    fn enter_call(&mut self, call: &NodeProto<'a>, function: &'a FunctionProto<'a>) -> Step<()> {
        if self.functions.calls.iter().any(|outer| std::ptr::eq(outer.function, function)) {
            return Err(Stop::invalid("the function calls itself"));
        }
        for (kind, given, most) in [
            ("operands", call.inputs.len(), function.inputs.len()),
            ("results", call.outputs.len(), function.outputs.len()),
        ] {
            if given > most {
                return Err(Stop::invalid(format_args!("the call has {given} {kind}, and the function only {most}")));
            }
        }
        self.charge_steps(function.inputs.len() + function.outputs.len() + function.attribute_defaults.len())?;

        let mut attributes = FxHashMap::default();
        for &message in function.attribute_defaults.iter().chain(&call.attributes) {
            self.charge_expansion(message)?;
            let attribute = AttributeProto::decode(message)?;
            if let Some(value) = attribute.refers_to.map_or(Ok(Some(message)), |name| self.functions.argument(name))? {
                attributes.insert(attribute.name, value);
            }
        }
        let operands = call.inputs.iter().map(|name| self.resolve(name)).collect::<Step<Vec<_>>>()?;
        self.open_scope(false)?;
        self.functions.calls.push(Call { function, label: call.label(), attributes });
        let operands = operands.into_iter().chain(std::iter::repeat(None));
        function.inputs.iter().zip(operands).try_for_each(|(name, operand)| self.bind(name, operand))
    }

    /// Each result goes through an Identity, since a function may give back one value twice, or its own operand.
    fn name_results(&mut self, call: &NodeProto<'a>, results: &[Option<ValueId>], region: RegionId) -> Step<()> {
        let identity = self.default_operator("Identity")?;
        for (name, &result) in call.outputs.iter().zip(results).filter(|(name, _)| !name.is_empty()) {
            let value = self.graph.build(identity).within(region).operands([result]).value()?;
            self.define(name, value)?;
        }
        Ok(())
    }
}
