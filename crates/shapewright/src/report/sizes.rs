//! The sizes that a model accepts, for people and for programs.

use ir_core::Symbol;
use serde_json::{Value as Json, json};
use shape_infer::{AcceptedSizes, SymbolSizes};

use super::Report;
use super::json::as_plain_text;
use super::text::sections;
use crate::Error;

impl Report<'_> {
    /// The sizes that the model accepts, with those that the loader fixed left out.
    pub fn accepted_sizes(&self) -> &AcceptedSizes {
        self.accepted.get_or_init(|| self.shapes.accepted_sizes(self.model.rules()))
    }

    /// What a symbol of the inputs is called: its own name, or one like `?x.0` for an unnamed axis.
    pub fn name_of(&self, symbol: &Symbol) -> String {
        let readable = self.shapes.readable(&symbol.clone().into());
        readable.as_symbol().and_then(Symbol::name).map_or_else(|| symbol.to_string(), str::to_owned)
    }

    /// The free symbol of the inputs that has this name.
    pub fn find_symbol(&self, name: &str) -> Result<&Symbol, Error> {
        if self.shapes.fixed_size(name).is_some() {
            return Err(Error::no_such("free symbol", name, []));
        }
        let symbols = || self.accepted_sizes().symbols.iter().map(|it| &it.symbol);
        let names: Vec<String> = symbols().map(|symbol| self.name_of(symbol)).collect();
        let found = symbols().zip(&names).find(|(_, own)| *own == name);
        found
            .map(|(symbol, _)| symbol)
            .ok_or_else(|| Error::no_such("free symbol", name, names.iter().map(String::as_str)))
    }

    /// The accepted size of the symbol with this name that is closest to `size`.
    pub fn nearest_size(&self, name: &str, size: usize) -> Result<Option<i64>, Error> {
        Ok(self.accepted_sizes().nearest(self.find_symbol(name)?, size.try_into().unwrap_or(i64::MAX)))
    }

    /// A line for each symbol in `shown` and each joint constraint. `with_causes` adds the node that sets each limit.
    pub(super) fn sizes_in_words(&self, shown: impl Fn(&SymbolSizes) -> bool, with_causes: bool) -> Vec<String> {
        let (accepted, mut lines) = (self.accepted_sizes(), Vec::new());
        for own in accepted.symbols.iter().filter(|own| shown(own)) {
            lines.push(format!("{}: {}", self.name_of(&own.symbol), own.sizes));
            lines
                .extend(own.causes(self.graph()).into_iter().filter(|_| with_causes).map(|cause| format!("  {cause}")));
        }
        let joint = accepted.joint.iter().map(|demand| match with_causes {
            true => self.demand_in_words(demand),
            false => self.shapes.readable_constraint(&demand.constraint).to_string(),
        });
        lines.into_iter().chain(joint).collect()
    }

    /// The accepted sizes in words, and the nearest one to each of `near`.
    pub fn sizes_to_text(&self, near: &[(String, usize)]) -> Result<String, Error> {
        self.printable_conditions().map_err(Error::OutputSize)?;
        let nearest = |(name, size): &(String, usize)| {
            Ok(format!(
                "{name} = {size}: {}",
                self.nearest_size(name, *size)?.map_or("none".to_owned(), |it| it.to_string())
            ))
        };
        let nearest = near.iter().map(nearest).collect::<Result<_, Error>>()?;
        let lines = self.sizes_in_words(|_| true, true);
        if lines.is_empty() {
            return Ok("the inputs have no free size\n".to_owned());
        }
        let assumed = self.accepted_sizes().assumptions.iter().map(|it| self.assumption_in_words(it)).collect();
        let text = sections([("accepted sizes", lines), ("assumptions", assumed), ("nearest", nearest)]);
        Ok(text + "The shapes allow these sizes. A run may still fail on its data.\n")
    }

    /// The same as one JSON object.
    pub fn sizes_to_json(&self, near: &[(String, usize)]) -> Result<String, Error> {
        self.printable_conditions().map_err(Error::OutputSize)?;
        let accepted = self.accepted_sizes();
        let node = |id: Option<_>| id.and_then(|id| self.graph().node(id).ok()).map(|node| node.to_string());
        let symbol = |SymbolSizes { symbol, sizes, min_by, max_by, period_by, .. }: &SymbolSizes| {
            let form = json!({
                "min": sizes.min, "max": sizes.max, "modulus": sizes.modulus, "residues": sizes.residues,
                "except": sizes.except, "also": sizes.also, "words": sizes.to_string(),
                "min_by": node(*min_by), "max_by": node(*max_by), "period_by": node(*period_by),
            });
            (self.name_of(symbol), form)
        };
        let nearest = near.iter().map(|(name, size)| Ok((name.as_str(), self.nearest_size(name, *size)?)));
        let joint = accepted.joint.iter().map(|it| format!("{:#}", self.shapes.readable_constraint(&it.constraint)));
        let json = json!({
            "version": 1,
            "symbols": accepted.symbols.iter().map(symbol).collect::<Json>(),
            "joint": joint.collect::<Json>(),
            "assumptions": accepted.assumptions.iter().map(|it| self.assumption_json(it)).collect::<Json>(),
            "nearest": nearest.collect::<Result<Json, Error>>()?,
        });
        Ok(as_plain_text(json.to_string()))
    }
}
