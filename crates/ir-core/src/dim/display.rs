//! Prints sizes in Python's integer syntax, as a person would write them.
//!
//! The normal form is made for computing: products are multiplied out and remainders are spelled
//! with quotients. Printing undoes both where that is shorter.

use std::cell::RefCell;
use std::fmt;

use rustc_hash::FxHashMap;

use super::{Atom, AtomKind, Dim, Extremum, Term};

/// `{}` writes a broadcast as `broadcast(a, b)`. `{:#}` writes plain Python: `max(a, b) * min(1, a, b)`.
impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_constant() {
            Some(value) => write!(f, "{value}"),
            None => f.write_str(&Printer::new(f.alternate()).dim(self).text),
        }
    }
}

impl fmt::Debug for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl fmt::Debug for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::new(false).atom(self, 0).text)
    }
}

/// How tightly printed text holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Atom,
}

#[derive(Clone)]
struct Printed {
    text: String,
    binding: Binding,
}

impl Printed {
    fn new(text: String, binding: Binding) -> Self {
        Self { text, binding }
    }

    fn at_least(self, binding: Binding) -> String {
        if self.binding < binding { format!("({})", self.text) } else { self.text }
    }
}

/// A coefficient times factors.
type Summand = (i64, Vec<Printed>);

struct Printer {
    python: bool,
    /// Caches the text of compound atoms, since a long sum repeats a few of them in many terms.
    printed: RefCell<FxHashMap<Atom, Printed>>,
}

impl Printer {
    fn new(python: bool) -> Self {
        Self { python, printed: RefCell::default() }
    }

    fn factor(&self, atom: &Atom) -> Printed {
        if atom.as_symbol().is_some() {
            return self.atom(atom, 0);
        }
        let known = self.printed.borrow().get(atom).cloned();
        known.unwrap_or_else(|| {
            let printed = self.atom(atom, 0);
            self.printed.borrow_mut().insert(atom.clone(), printed.clone());
            printed
        })
    }

    fn dim(&self, dim: &Dim) -> Printed {
        if dim.is_unknown() {
            return Printed::new("?".into(), Binding::Atom);
        }
        if let Some(atom) = dim.as_shifted_atom().filter(|atom| dim.offset == 0 || absorbs(atom, dim.offset)) {
            return self.atom(atom, dim.offset);
        }
        let (mut summands, rest) = self.shortened(dim).unwrap_or_else(|| (Vec::new(), dim.clone()));
        let term = |term: &Term| (term.coefficient, term.factors().iter().map(|atom| self.factor(atom)).collect());
        summands.extend(rest.terms().iter().map(term));
        if rest.offset != 0 || summands.is_empty() {
            summands.push((rest.offset, Vec::new()));
        }
        sum(summands)
    }

    /// Takes a remainder or a product out of `dim`, and gives what is left.
    fn shortened(&self, dim: &Dim) -> Option<(Vec<Summand>, Dim)> {
        if let Some((times, dividend, divisor, rest)) = dim.take_remainder() {
            return Some((vec![(times, vec![self.binary(dividend, "%", &Dim::constant(divisor))])], rest));
        }
        let (factors, rest) = dim.take_product()?;
        let coefficient = factors.iter().filter_map(Dim::as_constant).product::<Dim>().as_constant()?;
        let factors = factors.iter().filter(|factor| factor.is_symbolic()).map(|factor| self.dim(factor));
        Some((vec![(coefficient, factors.collect())], rest))
    }

    /// Prints `atom + offset`, where the atom [`absorbs`] the offset.
    fn atom(&self, atom: &Atom, offset: i64) -> Printed {
        let list = || {
            let arguments = atom.arguments().iter().map(|argument| self.dim(&(argument + offset)).text);
            arguments.collect::<Vec<_>>().join(", ")
        };
        let text = match atom.kind() {
            AtomKind::Quotient([dividend, divisor]) => {
                return self.binary(&(dividend + divisor * offset), "//", divisor);
            }
            AtomKind::Remainder([dividend, divisor]) => return self.binary(dividend, "%", divisor),
            AtomKind::Broadcast(_) if self.python => {
                return Printed::new(format!("max({0}) * min(1, {0})", list()), Binding::Product);
            }
            AtomKind::Broadcast(_) => format!("broadcast({})", list()),
            AtomKind::Extremum(Extremum::Min, _) => format!("min({})", list()),
            AtomKind::Extremum(Extremum::Max, _) => format!("max({})", list()),
            AtomKind::Symbol(symbol) if self.python => format!("{symbol:#}"),
            AtomKind::Symbol(symbol) => symbol.to_string(),
        };
        Printed::new(text, Binding::Atom)
    }

    fn binary(&self, left: &Dim, operator: &str, right: &Dim) -> Printed {
        let (left, right) = (self.dim(left).at_least(Binding::Product), self.dim(right).at_least(Binding::Atom));
        Printed::new(format!("{left} {operator} {right}"), Binding::Product)
    }
}

/// Whether `atom + offset` reads better with the offset inside: `(h - 5) // 2`, `max(n - 3, 0)`.
fn absorbs(atom: &Atom, offset: i64) -> bool {
    match atom.kind() {
        AtomKind::Quotient([dividend, divisor]) => {
            dividend.offset != 0 && !divisor.is_symbolic() && !(dividend + divisor * offset).is_unknown()
        }
        AtomKind::Extremum(_, arguments) => arguments.iter().all(|argument| !(argument + offset).is_unknown()),
        _ => false,
    }
}

fn sum(mut summands: Vec<Summand>) -> Printed {
    // Something positive goes first: `6 - n`, not `-n + 6`.
    if let Some(positive) = summands.iter().position(|(coefficient, _)| *coefficient > 0) {
        summands[..=positive].rotate_right(1);
    }
    let is_single = summands.len() == 1 && summands[0].0 >= 0;
    let mut printed = Printed::new(String::new(), Binding::Sum);
    for (coefficient, factors) in summands {
        let product = product(coefficient.unsigned_abs(), factors);
        if is_single {
            return product;
        }
        printed.text += &match (printed.text.is_empty(), coefficient < 0) {
            (true, false) => product.text,
            // The magnitude alone is no integer of 64 bits, and would not be read back.
            (is_first, true) if coefficient == i64::MIN => {
                format!("{}-{}", if is_first { "" } else { " + " }, product.text)
            }
            (true, true) if product.text.contains(['/', '%']) => format!("-{}", product.at_least(Binding::Atom)),
            (true, true) => format!("-{}", product.text),
            (false, false) => format!(" + {}", product.text),
            (false, true) => format!(" - {}", product.text),
        };
    }
    printed
}

fn product(magnitude: u64, mut factors: Vec<Printed>) -> Printed {
    if magnitude != 1 || factors.is_empty() {
        factors.insert(0, Printed::new(magnitude.to_string(), Binding::Atom));
    }
    if factors.len() == 1 {
        let only = factors.remove(0);
        return if only.binding == Binding::Sum {
            Printed::new(only.at_least(Binding::Atom), Binding::Atom)
        } else {
            only
        };
    }
    let factors: Vec<String> = factors.into_iter().map(|factor| factor.at_least(Binding::Atom)).collect();
    Printed::new(factors.join("*"), Binding::Product)
}

impl Dim {
    /// Finds `times * (dividend % divisor) + rest`, where that takes away every term of the dividend.
    pub(crate) fn take_remainder(&self) -> Option<(i64, &Dim, i64, Dim)> {
        self.terms().iter().find_map(|term| {
            let (dividend, divisor) = term.as_atom()?.as_constant_quotient()?;
            let times = (term.coefficient % divisor == 0).then_some(-(term.coefficient / divisor))?;
            dividend.terms().iter().find(|part| self.terms().iter().any(|own| own.monomial == part.monomial))?;
            let rest = self - (dividend % divisor) * times;
            let shorter = !rest.is_unknown() && rest.terms().len() + dividend.terms().len() < self.terms().len();
            shorter.then_some((times, dividend, divisor, rest))
        })
    }

    /// Finds `product of factors + constant`, where multiplying out gave several terms.
    pub(crate) fn take_product(&self) -> Option<(Vec<Dim>, Dim)> {
        let leading = self.terms().first().filter(|term| term.factors().len() > 1 && self.terms().len() > 1)?;
        leading.factors().iter().find_map(|atom| {
            let (cofactor, _) = self.split(atom);
            let right = &cofactor / (cofactor.common_coefficient(cofactor.offset) * leading.coefficient.signum());
            let (left, rest) = self.long_division(&right).filter(|(_, rest)| !rest.is_symbolic())?;
            let scale = left.common_coefficient(left.offset) * leading.coefficient.signum();
            let mut factors = vec![Dim::constant(scale)];
            for factor in [left / scale, right] {
                match factor.take_product() {
                    Some((inner, rest)) if rest == 0 => factors.extend(inner),
                    _ if factor.terms().len() == 1 && factor.offset == 0 && factor.common_coefficient(0) == 1 => {
                        factors.extend(factor.atoms().cloned().map(Dim::from));
                    }
                    _ => factors.push(factor),
                }
            }
            factors.iter().all(|factor| !factor.is_unknown()).then_some((factors, rest))
        })
    }
}
