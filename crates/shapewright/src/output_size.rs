//! Refuses to spell out more than [`Limit::OutputSize`].
//!
//! Values share their types, so a short file can have a huge report.

use ir_core::{Attribute, Dim, Limit, LimitExceeded, Limits, Symbol, Type, Value};
use shape_infer::{Demand, Shapes};

/// What an element type and its brackets are taken to print as.
const BYTES_A_PART: usize = 4;

/// A running estimate of the bytes that types print as, which is far cheaper than printing them.
pub(crate) struct OutputSize<'a> {
    shapes: &'a Shapes<'a>,
    limits: &'a Limits,
    bytes: usize,
}

type Counted = Result<(), LimitExceeded>;

impl<'a> OutputSize<'a> {
    pub(crate) fn new(shapes: &'a Shapes<'a>, limits: &'a Limits) -> Self {
        Self { shapes, limits, bytes: 0 }
    }

    pub(crate) fn add_values<'v>(&mut self, mut values: impl Iterator<Item = Value<'v>>) -> Counted {
        values.try_for_each(|value| self.add_type(self.shapes.type_of(value.id())))
    }

    pub(crate) fn add_constraints(&mut self, demands: &[Demand]) -> Counted {
        demands.iter().flat_map(|demand| demand.constraint.sizes()).try_for_each(|side| self.add_size(side))
    }

    pub(crate) fn add_type(&mut self, ty: &Type) -> Counted {
        self.add(BYTES_A_PART)?;
        match ty {
            Type::Variable(name) => self.add(name.len())?,
            Type::Dialect(custom) => {
                let others = custom.parameters().iter().filter(|parameter| !matches!(parameter, Attribute::Type(_)));
                self.add(custom.name().len() + others.map(|parameter| parameter.to_string().len()).sum::<usize>())?;
            }
            _ => {}
        }
        ty.dims().unwrap_or_default().iter().try_for_each(|size| self.add_size(size))?;
        ty.parts().try_for_each(|part| self.add_type(part))
    }

    pub(crate) fn add_size(&mut self, size: &Dim) -> Counted {
        let graph = self.shapes.graph();
        let value_name = |symbol: &Symbol| graph.value(symbol.value()?).ok()?.name();
        self.add(size.printed_length(|fresh| value_name(fresh).map_or(0, str::len)))
    }

    fn add(&mut self, bytes: usize) -> Counted {
        self.bytes = self.bytes.saturating_add(bytes);
        self.limits.check(Limit::OutputSize, self.bytes)
    }
}
