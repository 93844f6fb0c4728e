//! The graph's own body: its inputs, its statements and the names that they give, and its outputs.

use ir_core::{Constraint, DType, Diagnostic, Dim, Graph, Span, Type, ValueId};

use super::Expander;
use super::value::Value;
use crate::ast::{Assignment, ExprKind, Name, Pattern, Primitive};
use crate::constants::QUANTIZED;
use crate::family::Special;
use crate::fault::{Fault, Outcome};
use crate::library::Invocation;
use crate::tract::dtype::parse_dtype;

impl<'a, 's> Expander<'a, 's> {
    /// Makes the inputs first, so that their order is that of the declaration.
    pub(super) fn add_inputs(&mut self) {
        for name in self.setting.head.graph.iter().flat_map(|graph| &graph.inputs) {
            if self.pending_inputs.contains_key(&name.node) {
                self.report(Fault::at(name.span, format!("the input `{name}` is listed twice")));
            } else {
                self.pending_inputs.insert(name.node.clone(), self.graph.input(&name.node, Type::Unknown));
            }
        }
    }

    fn report(&mut self, fault: Fault) {
        self.diagnostics.extend(fault.into_diagnostic());
    }

    /// Checks and expands one statement. If it fails, its names stand for nothing, and their uses are skipped.
    pub(crate) fn statement(&mut self, assignment: &Assignment<'s>) {
        const STEPS_PER_BYTE: usize = 2;
        self.allowance = STEPS_PER_BYTE * assignment.target.span().to(assignment.value.span).range().len();
        if let Err(fault) = self.check_and_expand(assignment) {
            self.report(fault);
            self.abandon(assignment);
        }
    }

    /// Marks the names of a faulty statement as faulty.
    fn abandon(&mut self, Assignment { target, value }: &Assignment<'s>) {
        self.checker.iter_mut().for_each(|checker| checker.abandon(target));
        // Only tract assigns a name again, and after a syntax error the names are a guess.
        if self.is_lenient() && value.node != ExprKind::Invalid {
            target.for_each_name(&mut |name| self.bind(name, Value::Faulty).unwrap_or_else(|fault| self.report(fault)));
        } else {
            target.for_each_name(&mut |name| self.scope.bind_if_new(name.node.clone(), Value::Faulty));
        }
    }

    fn check_and_expand(&mut self, assignment: &Assignment<'s>) -> Outcome<()> {
        let Assignment { target, value } = assignment;
        let invocation = if let ExprKind::Call(call) = &value.node { self.resolve(call)? } else { None };
        if let Some(checker) = &mut self.checker {
            checker.statement(assignment, invocation.as_ref())?;
        }
        let value = match (target, &invocation) {
            (Pattern::Name(name), Some(input)) if input.callee.special() == Some(Special::Input) => {
                return self.external(name, input);
            }
            (_, Some(invocation)) => self.invoke(invocation, Some(target))?,
            (_, None) => self.right_side(target, value)?,
        };
        match target {
            Pattern::Name(name) => self.name_tensor(name, value),
            _ => self.destructure(target, value, Self::name_tensor),
        }
    }

    fn name_tensor(&mut self, name: &Name<'s>, value: Value) -> Outcome<()> {
        if !self.pending_inputs.is_empty() && self.pending_inputs.remove(&name.node).is_some() {
            return Err(Fault::at(
                name.span,
                format!("`{name}` is an input of the graph, so it must be an `external`"),
            ));
        }
        let mut tensor = self.tensor(&value, name.span)?;
        if let Some(dtype) = self.quantized_type(name) {
            tensor = self.cast(tensor, dtype, name.span)?;
            if let Some(cast) = self.graph.value(tensor)?.producer().map(|cast| cast.id()) {
                self.graph.set_attr(cast, QUANTIZED, name.node.as_ref())?;
            }
        } else if self.graph.value(tensor)?.name().is_some() {
            // A value has one name, and `y = x;` must give `y` a type too.
            let original = tensor;
            tensor = self.single("copy", [original], name.span)?;
            self.literals.extend(self.literals.get(&original).cloned().map(|literal| (tensor, literal)));
        }
        self.graph.set_name(tensor, &name.node)?;
        self.bind(name, Value::Tensor(tensor))
    }

    /// tract lets a name be assigned again, and then it names only the later tensor.
    fn bind(&mut self, name: &Name<'s>, value: Value) -> Outcome<()> {
        if let Some(Value::Tensor(earlier)) = self.scope.bind(name.node.clone(), value) {
            self.graph.set_name(earlier, "")?;
        }
        Ok(())
    }

    /// In tract, quantization changes a tensor's element type. In the standard it is only a hint.
    fn quantized_type(&self, name: &Name<'_>) -> Option<DType> {
        self.has_tract_meaning().then(|| self.setting.quantizations.storage(&name.node)).flatten()
    }

    fn external(&mut self, name: &Name<'s>, invocation: &Invocation<'a, '_, 's>) -> Outcome<()> {
        let input = match self.pending_inputs.remove(&name.node) {
            Some(input) => input,
            None if self.setting.head.graph.is_none() => self.graph.input(&name.node, Type::Unknown),
            None if self.is_lenient() => self.add_unlisted_input(name),
            None => return Err(Fault::at(name.span, format!("`{name}` is an `external`, but no input of the graph"))),
        };
        self.describe_input(input, name, invocation)?;
        self.bind(name, Value::Tensor(input))
    }

    /// An `external` that is not assigned straight to a name in the graph's body.
    pub(super) fn unlisted_input(&mut self, invocation: &Invocation<'a, '_, 's>) -> Outcome<Value> {
        const STEPS_PER_INPUT: usize = 16;
        let span = invocation.span();
        self.spend(STEPS_PER_INPUT, span)?;
        self.nameless_inputs += 1;
        let name = Name { node: format!("external.{}", self.nameless_inputs).into(), span };
        let input = self.add_unlisted_input(&name);
        self.describe_input(input, &name, invocation).map(|()| Value::Tensor(input))
    }

    /// tract makes an input of every `external`, whatever the graph's declaration lists.
    fn add_unlisted_input(&mut self, name: &Name<'_>) -> ValueId {
        let warning = Diagnostic::warning(format!("`{name}` is an input that the graph does not list"));
        self.diagnostics.push(warning.at(name.span));
        self.graph.input(&name.node, Type::Unknown)
    }

    fn describe_input(&mut self, input: ValueId, name: &Name<'s>, invocation: &Invocation<'a, '_, 's>) -> Outcome<()> {
        let mut dtype = invocation.signature().stated_generic(invocation.call).and_then(Primitive::dtype);
        let mut declared = Vec::new();
        for (parameter, argument) in invocation.given() {
            let spreads = !self.has_tract_meaning();
            let attribute = self.with_new_symbols(true, |this| this.attribute(argument, &parameter.ty, spreads))?;
            match attribute.get::<&str>() {
                Some(text) => dtype = Some(parse_dtype(text).map_err(|unknown| Fault::at(argument.span, unknown))?),
                None => declared = self.extents(attribute.get().unwrap_or_default(), argument.span)?,
            }
        }
        let shape = match self.setting.options.inputs.get(name.node.as_ref()) {
            Some(replacement) => {
                self.tie_symbols(&declared, replacement.dims().unwrap_or_default());
                replacement.clone()
            }
            None => declared.into(),
        };
        self.graph.declare_type(input, Type::tensor(self.quantized_type(name).or(dtype), shape))?;
        if let Some(pull) = self.graph.value(input)?.producer().map(|pull| pull.id()) {
            self.graph.set_span(pull, name.span)?;
        }
        Ok(())
    }

    /// The standard has no empty tensors. tract does.
    fn extents(&self, shape: Vec<Dim>, span: Span) -> Outcome<Vec<Dim>> {
        let least = i64::from(!self.is_lenient());
        match shape.iter().filter_map(Dim::as_constant).find(|&extent| extent < least) {
            Some(extent) => Err(Fault::at(span, format!("an extent must be at least {least}, but one is {extent}"))),
            None => Ok(shape),
        }
    }

    /// Attributes may mention the symbols of an input's shape, so those must follow when the caller replaces it.
    fn tie_symbols(&mut self, declared: &[Dim], replacement: &[Dim]) {
        for (old, new) in declared.iter().zip(replacement).filter(|_| declared.len() == replacement.len()) {
            let is_declared = |symbol: &ir_core::Symbol| symbol.name().is_some_and(|name| self.symbols.contains(name));
            if old.is_symbolic() && !new.mentions(is_declared) {
                self.graph.add_precondition(Constraint::equal(old, new));
            }
        }
    }

    /// Adds the outputs, and gives the graph with everything that was reported.
    pub(crate) fn finish(mut self) -> (Graph, Vec<Diagnostic>) {
        let declaration = self.setting.head.graph.as_ref();
        for name in declaration.iter().flat_map(|graph| &graph.inputs) {
            if self.pending_inputs.remove(&name.node).is_some() && self.scope.get(&name.node).is_none() {
                self.report(Fault::unassigned(name));
            }
        }
        for name in declaration.iter().flat_map(|graph| &graph.outputs) {
            self.output(name).unwrap_or_else(|fault| self.report(fault));
        }
        let unmatched = self.setting.quantizations.tensors().filter(|name| self.scope.get(name).is_none());
        let warnings = unmatched.map(|name| format!("graph.quant describes `{name}`, which is no tensor"));
        self.diagnostics.extend(warnings.map(Diagnostic::warning));
        (self.graph, self.diagnostics)
    }

    fn output(&mut self, name: &Name<'s>) -> Outcome<()> {
        match self.scope.get(&name.node) {
            Some(&Value::Tensor(tensor)) => {
                let push = self.graph.output(&name.node, tensor)?;
                Ok(self.graph.set_span(push, name.span)?)
            }
            Some(_) => Err(Fault::AlreadyReported),
            None => Err(Fault::unassigned(name)),
        }
    }
}
