//! What a build may demand of a model, beyond its being valid.

use std::ops::RangeInclusive;

use ir_core::{Diagnostic, Severity, Symbol};
use shape_infer::{AcceptedSizes, InferOptions, Shapes, infer_with};

use super::Report;
use crate::Error;
use crate::inputs::name_axes;

type Ranges = [(Symbol, RangeInclusive<i64>)];
/// A size for each of some symbols.
type Sizes = Vec<(Symbol, i64)>;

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
            .then(|| Diagnostic::error(format!("a strict check allows no warning, and found {warnings}")));
        let starts = if checks.is_exact { self.open_values() } else { Vec::new() };
        let open = starts.iter().map(|(node, count)| {
            let values = if *count == 1 { "value is" } else { "values are" };
            node.diagnostic(Severity::Error, format!("{count} {values} open from here"))
        });
        let errors: Vec<Diagnostic> = strict.into_iter().chain(open).chain(self.refused_size(checks)?).collect();
        self.diagnostics.extend(errors);
        Ok(self)
    }

    /// An error that names sizes within the ranges of `checks` which the model refuses.
    fn refused_size(&self, checks: &Checks) -> Result<Option<Diagnostic>, Error> {
        let (mut ranges, wide) = (Vec::new(), |size: &usize| i64::try_from(*size).unwrap_or(i64::MAX));
        for (name, sizes) in &checks.ranges {
            let is_missing = || !self.model.symbols().contains(name);
            match self.find_symbol(name) {
                Err(_) if self.model.loader.ignores_missing_symbols && is_missing() => {}
                found => ranges.push((found?.clone(), wide(sizes.start())..=wide(sizes.end()))),
            }
        }
        if ranges.is_empty() {
            return Ok(None);
        }
        if ranges.iter().any(|(symbol, _)| symbol.is_fresh()) {
            let mut named = self.model.clone();
            if name_axes(&mut named.loaded.graph, checks.ranges.iter().map(|(name, _)| name))? {
                return named.report().refused_size(checks);
            }
        }
        let refused = self.refused_from_one(&self.shapes, self.accepted_sizes(), &ranges);
        let Some(sizes) = refused.or_else(|| self.refused_at_zero(&self.shapes, &ranges, 0)) else { return Ok(None) };
        let named: Vec<String> =
            sizes.iter().map(|(symbol, size)| format!("{} = {size}", self.name_of(symbol))).collect();
        let notes = self.sizes_in_words(|own| sizes.iter().any(|(symbol, _)| *symbol == own.symbol), true);
        let error = Diagnostic::error(format!("{} is not accepted", named.join(" with ")));
        Ok(Some(notes.iter().fold(error, |error, note| error.note(None, note.trim()))))
    }

    /// Refused sizes of at least 1. `accepted` are those of `shapes`.
    fn refused_from_one(&self, shapes: &Shapes<'_>, accepted: &AcceptedSizes, ranges: &Ranges) -> Option<Sizes> {
        if ranges.iter().any(|(_, sizes)| *sizes.end() == 0) {
            return None;
        }
        accepted.refused_within(ranges).or_else(|| self.refused_end(shapes, ranges))
    }

    /// Several joint constraints may together refuse what none does alone, which inference at the ranges' ends can show.
    fn refused_end(&self, shapes: &Shapes<'_>, ranges: &Ranges) -> Option<Sizes> {
        let named = || ranges.iter().filter(|(symbol, _)| !symbol.is_fresh());
        let least = named().map(|(symbol, sizes)| (symbol.clone(), *sizes.start().max(&1))).collect();
        let most = named().map(|(symbol, sizes)| (symbol.clone(), *sizes.end())).collect();
        [least, most].into_iter().find(|sizes: &Sizes| !sizes.is_empty() && !self.infer_at(shapes, sizes).is_valid())
    }

    /// Refused sizes of which one is 0, in a range from `first` on.
    ///
    /// Accepted sizes start at 1, so the model is inferred again for each set of symbols that may be 0.
    fn refused_at_zero(&self, shapes: &Shapes<'_>, ranges: &Ranges, first: usize) -> Option<Sizes> {
        let may_be_zero = |&at: &usize| ranges[at].1.contains(&0) && !ranges[at].0.is_fresh();
        (first..ranges.len()).filter(may_be_zero).find_map(|at| {
            let mut others = ranges.to_vec();
            let mut sizes = vec![(others.remove(at).0, 0)];
            let at_zero = self.infer_at(shapes, &sizes);
            if at_zero.is_valid() {
                let refused = self.refused_from_one(&at_zero, &at_zero.accepted_sizes(self.model.rules()), &others);
                sizes.extend(refused.or_else(|| self.refused_at_zero(&at_zero, &others, at))?);
            }
            Some(sizes)
        })
    }

    /// Infers as for `shapes`, with these named symbols fixed too.
    fn infer_at(&self, shapes: &Shapes<'_>, sizes: &[(Symbol, i64)]) -> Shapes<'_> {
        let fix = |options: InferOptions, (symbol, size): &(Symbol, i64)| {
            options.with_size(symbol.name().unwrap_or_default(), *size as usize)
        };
        infer_with(self.graph(), self.model.rules(), &sizes.iter().fold(shapes.options().clone(), fix))
    }
}
