//! The accepted sizes against inference at each concrete size.

use proptest::prelude::*;
use shapewright::infer::{InferOptions, infer_with};
use shapewright::ir::Symbol;

use crate::generate::{flat_graphs, model};

proptest! {
    #![proptest_config(crate::config(120))]

    #[test]
    fn the_accepted_sizes_are_those_that_infer(steps in flat_graphs()) {
        let (model, text) = model(&steps);
        let shapes = model.infer();
        let Some(accepted) = shapes.is_valid().then(|| shapes.accepted_sizes(model.rules())) else { return Ok(()) };
        let is_exact = |shapes: &shapewright::infer::Shapes<'_>| model.graph().values().all(|it| shapes.type_of(it.id()).is_exact());
        for (n, m) in (1..10).flat_map(|n| (1..10).map(move |m| (n, m))) {
            let concrete = infer_with(model.graph(), model.rules(), &InferOptions::default().with_size("n", n).with_size("m", m));
            let size_of = |symbol: &Symbol| Some(if symbol.name()? == "n" { n } else { m } as i64);
            let context = format!("at n = {n}, m = {m}: {accepted:?} of\n{text}");
            if concrete.is_valid() {
                prop_assert!(accepted.admits(size_of) || !is_exact(&concrete), "left out {}", context);
            } else if is_exact(&shapes) && shapes.assumptions().iter().all(|it| it.size.evaluate(size_of) >= Some(1)) {
                prop_assert!(!accepted.admits(size_of), "let in {}", context);
            }
        }
    }
}
