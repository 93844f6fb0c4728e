//! What a build may demand of a model, beyond its being valid.

use std::ops::RangeInclusive;

use ir_core::{Diagnostic, Severity, Symbol};
use shape_infer::{InferOptions, Shapes, infer_with};

use super::Report;
use crate::Error;

/// Further reasons to fail a model. At first there are none.
///
/// ```
/// use shapewright::{Checks, Loader};
///
/// let text = "swir 2\nrequire seq <= 512\ninput %x: f32[seq]\noutput %x";
/// let model = Loader::new().load_bytes("short.swir", text)?;
/// assert!(model.report().checked(&Checks::default().accepting("seq", 1..=512))?.is_valid());
/// let longer = model.report().checked(&Checks::default().accepting("seq", 1..=1024))?;
/// assert_eq!(longer.diagnostics()[0].message, "seq = 513 is not accepted");
/// # Ok::<(), shapewright::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Checks {
    is_strict: bool,
    is_exact: bool,
    ranges: Vec<(String, RangeInclusive<usize>)>,
}

impl Checks {
    /// Fails on any warning.
    pub fn strict(self) -> Self {
        Self { is_strict: true, ..self }
    }

    /// Fails on any value whose type is open.
    pub fn exact(self) -> Self {
        Self { is_exact: true, ..self }
    }

    /// Fails unless a symbol may take each of these sizes, beside any sizes in the other ranges.
    pub fn accepting(mut self, symbol: &str, sizes: RangeInclusive<usize>) -> Self {
        self.ranges.push((symbol.to_owned(), sizes));
        self
    }
}

impl Report<'_> {
    /// The report with an error for each check that a valid model fails.
    pub fn checked(mut self, checks: &Checks) -> Result<Self, Error> {
        if !self.is_valid() {
            return Ok(self);
        }
        let warnings = self.diagnostics.len();
        let strict = (checks.is_strict && warnings > 0)
            .then(|| Diagnostic::error(format!("a strict check allows no warning, and there are {warnings}")));
        let starts = if checks.is_exact { self.open_values() } else { Vec::new() };
        let open = starts
            .iter()
            .map(|(node, count)| node.diagnostic(Severity::Error, format!("{count} value(s) are open from here")));
        let errors: Vec<Diagnostic> = strict.into_iter().chain(open).chain(self.refused_size(checks)?).collect();
        self.diagnostics.extend(errors);
        Ok(self)
    }

    fn refused_size(&self, checks: &Checks) -> Result<Option<Diagnostic>, Error> {
        let (mut ranges, wide) = (Vec::new(), |size: &usize| i64::try_from(*size).unwrap_or(i64::MAX));
        for (name, sizes) in &checks.ranges {
            let is_missing = || !self.model.symbols().contains(name);
            match self.find_symbol(name) {
                Err(_) if self.model.loader.ignores_missing_symbols && is_missing() => {}
                found => ranges.push((found?.clone(), wide(sizes.start())..=wide(sizes.end()))),
            }
        }
        let Some(sizes) = self.refused_within(&self.shapes, &ranges, 0) else { return Ok(None) };
        let named: Vec<String> =
            sizes.iter().map(|(symbol, size)| format!("{} = {size}", self.name_of(symbol))).collect();
        let notes = self.sizes_in_words(|own| sizes.iter().any(|(symbol, _)| *symbol == own.symbol), true);
        let error = Diagnostic::error(format!("{} is not accepted", named.join(" with ")));
        Ok(Some(notes.iter().fold(error, |error, note| error.note(None, note.trim()))))
    }

    /// Several joint constraints may together refuse what none does alone, which inference at the ranges' ends can show.
    fn refused_end(&self, shapes: &Shapes<'_>, ranges: &[(Symbol, RangeInclusive<i64>)]) -> Option<Vec<(Symbol, i64)>> {
        let named = || ranges.iter().filter(|(symbol, _)| !symbol.is_fresh());
        let least = named().map(|(symbol, sizes)| (symbol.clone(), *sizes.start().max(&1))).collect();
        let most = named().map(|(symbol, sizes)| (symbol.clone(), *sizes.end())).collect();
        [least, most].into_iter().find(|sizes: &Vec<(Symbol, i64)>| {
            let fix = |options: InferOptions, (symbol, size): &(Symbol, i64)| {
                options.with_size(symbol.name().unwrap_or_default(), *size as usize)
            };
            !sizes.is_empty()
                && !infer_with(self.graph(), self.model.rules(), &sizes.iter().fold(shapes.options().clone(), fix))
                    .is_valid()
        })
    }

    /// Accepted sizes start at 1, so the model is inferred again for each way of making the ranges from `first` on empty.
    fn refused_within(
        &self,
        shapes: &Shapes<'_>,
        ranges: &[(Symbol, RangeInclusive<i64>)],
        first: usize,
    ) -> Option<Vec<(Symbol, i64)>> {
        if !shapes.is_valid() {
            return Some(Vec::new());
        }
        let all_filled = !ranges.is_empty() && ranges.iter().all(|(_, sizes)| *sizes.end() > 0);
        let filled = all_filled.then(|| shapes.accepted_sizes(self.model.rules()).refused_within(ranges)).flatten();
        filled.or_else(|| self.refused_end(shapes, ranges).filter(|_| all_filled)).or_else(|| {
            (first..ranges.len()).filter(|&at| ranges[at].1.contains(&0)).find_map(|at| {
                let (mut others, symbol) = (ranges.to_vec(), ranges[at].0.clone());
                others.remove(at);
                let empty = infer_with(
                    self.graph(),
                    self.model.rules(),
                    &shapes.options().clone().with_size(symbol.name()?, 0),
                );
                Some([(symbol, 0)].into_iter().chain(self.refused_within(&empty, &others, at)?).collect())
            })
        })
    }
}
