//! Whether the arms of a `match` leave a case out.
//!
//! The patterns are rows of a matrix, which is split on its last column until a part has no rows, and so is not
//! covered, or has a row of wildcards. The parts wait on a list, so a wide tuple costs no stack.

use std::collections::HashMap;

use ir_core::{LimitExceeded, Span};

use crate::syntax::ast::{Constructor, Pattern};

/// The patterns that one arm has left to match.
type Row<'p> = Vec<&'p Pattern>;

/// A constructor that some value can hold and still match no pattern. There must be at least one pattern.
///
/// `siblings` gives every constructor of the type that a constructor belongs to, and `spend` bounds the work.
pub(super) fn unhandled<'p, 'c>(
    patterns: impl Iterator<Item = &'p Pattern>,
    text: &'c str,
    siblings: impl Fn(&str) -> &'c [Constructor],
    mut spend: impl FnMut(usize) -> Result<(), LimitExceeded>,
) -> Result<Option<&'c str>, LimitExceeded> {
    let spelling = |name: Span| &text[name.range()];
    let mut parts: Vec<(Vec<Row>, Option<&str>)> = vec![(patterns.map(|pattern| vec![pattern]).collect(), None)];
    while let Some((rows, chosen)) = parts.pop() {
        if rows.is_empty() {
            return Ok(chosen);
        }
        spend(rows.len())?;
        if rows.iter().any(|row| row.iter().rev().all(|pattern| matches_anything(pattern))) {
            continue;
        }
        let cases = match rows.iter().filter_map(|row| row.last()).find(|pattern| !matches_anything(pattern)) {
            Some(Pattern::Constructor(name, _)) => {
                siblings(spelling(*name)).iter().map(|case| (Some(spelling(case.name)), case.fields.len())).collect()
            }
            Some(Pattern::Tuple(fields)) => vec![(None, fields.len())],
            _ => vec![(None, 0)],
        };
        // Sorted by constructor, so that a case looks only at the rows that can match it.
        let mut by_case: HashMap<Option<&str>, Vec<&Row>> = HashMap::new();
        for row in &rows {
            let case = if let Some(Pattern::Constructor(name, _)) = row.last() { Some(spelling(*name)) } else { None };
            by_case.entry(case).or_default().push(row);
        }
        for &(case, width) in cases.iter().rev() {
            let specialize = |row: &&Row<'p>| {
                let (last, rest) = row.split_last()?;
                let fields: &[Pattern] = match last {
                    Pattern::Constructor(_, fields) | Pattern::Tuple(fields) => fields,
                    Pattern::Wildcard | Pattern::Variable(_) => &[],
                };
                let fields = (0..width).map(|index| fields.get(index).unwrap_or(&Pattern::Wildcard));
                Some(rest.iter().copied().chain(fields).collect())
            };
            let matching = by_case.get(&None).into_iter().chain(case.and_then(|_| by_case.get(&case))).flatten();
            spend(1 + matching.clone().map(|row| row.len() + width).sum::<usize>())?;
            let part: Vec<Row> = matching.filter_map(specialize).collect();
            parts.push((part, case.or(chosen)));
        }
    }
    Ok(None)
}

fn matches_anything(pattern: &Pattern) -> bool {
    matches!(pattern, Pattern::Wildcard | Pattern::Variable(_))
}
