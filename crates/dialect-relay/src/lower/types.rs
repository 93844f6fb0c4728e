//! Written types and the definitions of data types.

use ir_core::{DType, Diagnostic, Dim, Limit, Span, TensorShape, Type};

use super::Lowering;
use crate::dtype;
use crate::module::DataType;
use crate::syntax::ast::{self, DimExpr, TypeExpr, TypeKind};
use crate::types::{self, FunctionType, any_size, counted};

impl<'a> Lowering<'a> {
    /// Types may mention each other in any order, so all are named before any constructor is read.
    pub(super) fn declare_data_types(&mut self) {
        for data in &self.ast.data_types {
            if let Some(first) = self.data_types.insert(self.text(data.name), data) {
                self.defined_twice("type", first.name, data.name);
            }
        }
        for data in &self.ast.data_types {
            let declared = self.with_type_parameters(&data.type_parameters, |lowering, type_parameters| {
                lowering.data_type(data, type_parameters)
            });
            self.extras.data_types.push(declared);
        }
    }

    fn data_type(&mut self, data: &'a ast::DataType, type_parameters: Vec<String>) -> DataType {
        let name = self.text(data.name);
        let made = types::data(name, type_parameters.iter().map(|name| Type::Variable(name.as_str().into())));
        let bound = ir_core::Attribute::from(type_parameters.clone());
        let mut constructors = Vec::new();
        for constructor in &data.constructors {
            let (name, fields) = (self.text(constructor.name), self.types_of(&constructor.fields));
            let ty = FunctionType::build(bound.clone(), fields.clone(), made.clone());
            if let Some((owner, _)) = self.constructors.insert(name, (data, ty)) {
                self.defined_twice("constructor", owner.name, constructor.name);
            }
            constructors.push((name.to_owned(), fields));
        }
        DataType { name: name.to_owned(), is_extern: data.is_extern, type_parameters, constructors }
    }

    fn defined_twice(&mut self, what: &str, first: Span, again: Span) {
        let error = Diagnostic::error(format!("the {what} `{}` is defined twice", self.text(again)));
        self.diagnostics.push(error.at(again).note(first, "the first is in this definition"));
    }

    /// Runs `inside` with type parameters in scope, and gives it their names. One that hides another is renamed.
    pub(super) fn with_type_parameters<T>(
        &mut self,
        parameters: &[Span],
        inside: impl FnOnce(&mut Self, Vec<String>) -> T,
    ) -> T {
        let (mut names, mut hidden) = (Vec::new(), Vec::new());
        for &parameter in parameters {
            let written = self.text(parameter);
            let hides = self.type_variables.contains_key(written);
            let name = if hides { format!("{written}_{}", parameter.start()) } else { written.to_owned() };
            hidden.push((written, self.type_variables.insert(written, Type::Variable(name.as_str().into()))));
            names.push(name);
        }
        let result = inside(self, names);
        for (written, outer) in hidden.into_iter().rev() {
            match outer {
                Some(variable) => self.type_variables.insert(written, variable),
                None => self.type_variables.remove(written),
            };
        }
        result
    }

    /// A written type, with a placeholder for each `?`. A faulty part is unknown.
    pub(super) fn type_of(&mut self, written: &TypeExpr) -> Type {
        match &written.kind {
            TypeKind::Hole => Type::Unknown,
            TypeKind::Tensor { dims, dtype } => {
                if let Err(exceeded) = self.limits.check(Limit::Rank, dims.len()) {
                    self.error(written.span, exceeded.to_string());
                    return Type::Unknown;
                }
                let shape: TensorShape = dims.iter().map(|&dim| self.dim(dim)).collect();
                Type::tensor(self.dtype(self.text(*dtype), *dtype), shape)
            }
            TypeKind::Tuple(fields) => Type::tuple(self.types_of(fields)),
            TypeKind::Reference(held) => types::reference(self.type_of(held)),
            TypeKind::Function { type_parameters, parameters, result } => {
                self.with_type_parameters(type_parameters, |lowering, names| {
                    FunctionType::build(names.into(), lowering.types_of(parameters), lowering.type_of(result))
                })
            }
            TypeKind::Named(name, arguments) => self.named_type(*name, arguments),
        }
    }

    fn types_of(&mut self, written: &[TypeExpr]) -> Vec<Type> {
        written.iter().map(|ty| self.type_of(ty)).collect()
    }

    fn named_type(&mut self, span: Span, arguments: &[TypeExpr]) -> Type {
        let name = self.text(span);
        let (ty, wanted) = if let Some(dtype) = dtype::parse(name) {
            (Type::tensor(dtype, TensorShape::scalar()), 0)
        } else if let Some(variable) = self.type_variables.get(name) {
            (variable.clone(), 0)
        } else if let Some(&data) = self.data_types.get(name) {
            (types::data(name, self.types_of(arguments)), data.type_parameters.len())
        } else {
            let data_types = |lowering: &Self| lowering.data_types.keys().copied().collect();
            self.unknown_name(span, format!("there is no type `{name}`"), data_types);
            return Type::Unknown;
        };
        if arguments.len() != wanted {
            self.error(span, format!("`{name}` takes {}, found {}", counted(wanted, "type argument"), arguments.len()));
            return Type::Unknown;
        }
        ty
    }

    pub(super) fn dtype(&mut self, name: &str, span: Span) -> Option<DType> {
        let dtype = dtype::parse(name);
        if dtype.is_none() {
            self.error(span, format!("`{name}` is not an element type"));
        }
        dtype
    }

    fn dim(&mut self, dim: DimExpr) -> Dim {
        match dim {
            DimExpr::Size { size, .. } => size.into(),
            DimExpr::Any => any_size(),
            DimExpr::Meta(reference) => {
                Some(self.size(reference)).filter(|size| !size.is_unknown()).unwrap_or_else(any_size)
            }
        }
    }
}
