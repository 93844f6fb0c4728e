//! Calls of the functions in a graph's table.
//!
//! A function is inferred once. Its type variables and size symbols are its own, so each call takes what they stand
//! for from its arguments, and no call constrains another.

use std::sync::Arc;

use ir_core::{Dim, Symbol, Type};
use rustc_hash::FxHashMap;

use crate::{About, NodeContext, ShapeError};

/// What a signature's type variables and size symbols stand for in one call.
#[derive(Default)]
pub(crate) struct Instance {
    types: FxHashMap<Arc<str>, Type>,
    sizes: FxHashMap<Symbol, Dim>,
}

impl Instance {
    /// The first argument that says anything about a variable or a symbol decides it.
    pub(crate) fn learn(&mut self, parameter: &Type, argument: &Type) {
        if let Type::Variable(name) = parameter
            && *argument != Type::Unknown
        {
            self.types.entry(name.clone()).or_insert_with(|| argument.clone());
        }
        let sizes = parameter.dims().unwrap_or_default().iter().zip(argument.dims().unwrap_or_default());
        for (symbol, size) in sizes.filter_map(|(own, given)| Some((own.as_symbol()?, given))) {
            self.sizes.entry(symbol.clone()).or_insert_with(|| size.clone());
        }
        parameter.parts().zip(argument.parts()).for_each(|(parameter, argument)| self.learn(parameter, argument));
    }

    /// `ty` in this call. What the arguments do not decide is unknown.
    fn of(&self, ty: &Type) -> Type {
        self.with_types(&ty.map_dims(|dim| self.size(dim)))
    }

    pub(crate) fn size(&self, own: &Dim) -> Dim {
        own.substitute(|symbol| Some(self.sizes.get(symbol).cloned().unwrap_or(Dim::unknown())))
    }

    /// Like [`size`](Self::size), but a symbol that no argument decides stays.
    pub(crate) fn size_in_scope(&self, own: &Dim) -> Dim {
        own.substitute(|symbol| self.sizes.get(symbol).cloned())
    }

    fn with_types(&self, ty: &Type) -> Type {
        match ty {
            Type::Variable(name) => self.types.get(name).cloned().unwrap_or_default(),
            _ => ty.map_parts(|part| self.with_types(part)),
        }
    }
}

/// Calling functions.
impl NodeContext<'_> {
    /// Infers the node as a call of a function of the graph's table: the operands are its arguments, and the
    /// results its results. For a language with typing rules of its own, there is [`signature`](Self::signature).
    ///
    /// ```
    /// use ir_core::{AttrKind, Attribute, Graph, OpDecl};
    /// use shape_infer::{RuleTable, infer};
    ///
    /// let call = OpDecl::new("call").operands(0..).attr("callee", AttrKind::Function);
    /// let mine = RuleTable::new("mine").op(call, |cx| cx.call(cx.attr("callee")?));
    ///
    /// let mut graph = Graph::new();
    /// let body = graph.add_region();
    /// let rows = graph.add_parameter(body, "f32[n, 4]".parse()?)?;
    /// graph.set_results(body, [rows])?;
    /// graph.add_function("same", body, Vec::new(), None)?;
    /// let x = graph.input("x", "f32[batch, ?]".parse()?);
    /// let y = graph.op(&mine, "call", [x]).attr("callee", Attribute::function("same")).value()?;
    ///
    /// assert_eq!(infer(&graph, &mine).type_of(y).to_string(), "f32[batch, 4]");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn call(&mut self, function: &str) -> Result<(), ShapeError> {
        let absent = || ShapeError::invalid(format!("there is no function `{function}`"));
        let signature = self.signature(function).ok_or_else(absent)?.clone();
        let (wanted, found) = (signature.parameters.len(), self.operand_count());
        if wanted != found {
            return Err(ShapeError::invalid(format!("`{function}` has {wanted} parameter(s), found {found}")));
        }
        let mut instance = Instance::default();
        for (operand, parameter) in signature.parameters.iter().enumerate() {
            instance.learn(parameter, self.operand(operand));
        }
        for (operand, parameter) in signature.parameters.iter().enumerate() {
            let expected = instance.of(parameter);
            expected.check_limits(self.limits())?;
            self.require_type(operand, &expected).about(format!("argument {operand}"))?;
        }
        self.require_demands_of(function, 0)?;
        // The results' sizes rest on what the body assumed, so they hold only if the call can assume the same.
        let mut assumed = signature.assumed.iter().map(|own| instance.size(own));
        let sizes_hold = assumed.all(|size| !size.is_unknown() && self.assume_positive(&size).is_ok());
        let open = |ty: &Type| ty.map_dims(|_| Dim::unknown());
        signature.results.iter().enumerate().try_for_each(|(result, ty)| {
            self.set_type(result, if sizes_hold { instance.of(ty) } else { instance.of(&open(ty)) })
        })
    }

    /// Requires of a call's arguments, the operands from `first` on, what a function's body demands of its named sizes.
    ///
    /// [`call`](Self::call) does this itself.
    pub fn require_demands_of(&mut self, function: &str, first: usize) -> Result<(), ShapeError> {
        let Some(signature) = self.signature(function).filter(|it| !it.demands.is_empty()) else { return Ok(()) };
        let mut instance = Instance::default();
        for (operand, parameter) in (first..self.operand_count()).zip(&signature.parameters) {
            instance.learn(parameter, self.operand(operand));
        }
        for own in signature.demands.clone() {
            self.spend(1)?;
            let demand = own.map_sizes(|size| instance.size(size));
            if !demand.sizes().any(Dim::is_unknown) {
                let given = |symbol: Symbol| format!("{symbol} = {}", instance.size(&symbol.clone().into()));
                let given = || Vec::from_iter(own.symbols().into_iter().map(given)).join(" and ");
                self.require_or(demand, || {
                    ShapeError::invalid(format!("`{function}` demands {own}, but {}", given()))
                })?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use ir_core::{AttrKind, Attribute, Graph, OpDecl};

    use crate::{RuleTable, infer};

    /// The result of each call, or its error, of a function that gives back its first parameter.
    fn check(parameters: &[&str], calls: &[(&[&str], &str)]) {
        let call = OpDecl::new("call").operands(0..).attr("callee", AttrKind::Function);
        let mine = RuleTable::new("mine").op(call, |cx| cx.call(cx.attr("callee")?));
        let mut graph = Graph::new();
        let body = graph.add_region();
        let parameters = Vec::from_iter(parameters.iter().map(|ty| graph.add_parameter(body, ty.parse().unwrap())));
        graph.set_results(body, parameters[0].clone()).unwrap();
        graph.add_function("first", body, Vec::new(), None).unwrap();
        for (arguments, expected) in calls {
            let inputs = Vec::from_iter(arguments.iter().map(|ty| graph.input("x", ty.parse().unwrap())));
            let y = graph.op(&mine, "call", inputs).attr("callee", Attribute::function("first")).value().unwrap();
            let shapes = infer(&graph, &mine);
            let error = shapes.diagnostics().pop().map(|error| error.message);
            let found = error.unwrap_or_else(|| shapes.type_of(y).to_string());
            assert!(found.ends_with(expected), "{arguments:?}: {found}");
        }
    }

    #[test]
    fn each_call_has_its_own_sizes() {
        let calls: &[(&[&str], &str)] = &[
            (&["f32[2, 7]", "f32[2]"], "f32[2, 7]"),
            (&["f32[m, n]", "f32[m]"], "f32[m, n]"), // The caller's `n` is not the function's.
            (&["f32[2, 7]", "f32[3]"], "argument 1: sizes 3 and 2 must be equal"),
            (&["f32[2, 7]"], "has 2 parameter(s), found 1"),
        ];
        check(&["f32[n, ?]", "f32[n]"], calls);
    }

    #[test]
    fn each_call_has_its_own_types() {
        let calls: &[(&[&str], &str)] = &[
            (&["i8[2]", "(i8[2], bool[])"], "i8[2]"),
            (&["_", "(f32[3], bool[])"], "f32[3]"),
            (&["i8[2]", "(f32[2], bool[])"], "element types f32 and i8 must be equal"),
        ];
        check(&["$T", "($T, $U)"], calls);
    }
}
