//! Symbolic inference never says what inference at some concrete sizes refutes, unless it lists an assumption.

use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;
use shapewright::infer::{InferOptions, Shapes, Status, infer_with};
use shapewright::ir::{Dim, RegionId, Symbol};

use crate::generate::{graphs, model};

/// Holds the facts of `general` against those of a concrete run that succeeded.
fn check(general: &Shapes<'_>, concrete: &Shapes<'_>, context: &str) -> TestCaseResult {
    let size_of = |symbol: &Symbol| match symbol.name() {
        Some(name) => concrete.fixed_size(name).map(|size| size as i64),
        None => concrete.type_of(symbol.value()?).dims()?.get(symbol.axis()?)?.as_constant(),
    };
    if general.assumptions().iter().any(|assumed| assumed.size.evaluate(size_of) < Some(1)) {
        return Ok(());
    }
    for demand in general.constraints() {
        prop_assert_ne!(demand.constraint.evaluate(size_of), Some(false), "{} {}", demand.constraint, context);
    }
    for value in general.graph().values().filter(|value| value.region().id() == RegionId::MAIN) {
        let (stated, actual) = (general.type_of(value.id()), concrete.type_of(value.id()));
        let here = stated.map_dims(|size| size.evaluate(size_of).map_or(Dim::unknown(), Dim::constant));
        prop_assert!(!concrete.contradicts(&here, actual), "{value} is {actual}, not {stated}, {context}");
    }
    let is_taken = |region: &shapewright::ir::Region<'_>| region.owner().is_some_and(|node| node.op().name() == "If");
    for value in general.graph().regions().filter(is_taken).flat_map(|region| region.results()) {
        let statuses = [concrete, general].map(|shapes| shapes.status(value.id()));
        let is_sure = concrete.type_of(value.id()).is_exact();
        prop_assert!(!is_sure || statuses != [Status::Inferred, Status::Unreachable], "{value} is reached {context}");
    }
    Ok(())
}

proptest! {
    #![proptest_config(crate::config(300))]

    #[test]
    fn facts_hold_at_every_size_from_zero_up(steps in graphs()) {
        let (model, text) = model(&steps);
        let infer = |options: InferOptions| infer_with(model.graph(), model.rules(), &options);
        let (assuming, certain) = (infer(InferOptions::default()), infer(InferOptions::default().without_assumptions()));
        prop_assert!(certain.assumptions().is_empty() || !certain.is_valid());
        for (n, m) in (0..5).flat_map(|n| (0..5).map(move |m| (n, m))) {
            let concrete = infer(InferOptions::default().with_size("n", n).with_size("m", m));
            let context = format!("at n = {n}, m = {m} in\n{text}");
            let mut main = model.graph().values().filter(|value| value.region().id() == RegionId::MAIN);
            // Only a run in which every size is known has shown that the model runs.
            if !concrete.diagnostics().is_empty() || !main.all(|value| concrete.type_of(value.id()).is_exact()) {
                continue;
            }
            prop_assert!(certain.is_valid(), "{:?} {}", certain.diagnostics(), context);
            check(&certain, &concrete, &format!("without assumptions {context}"))?;
            if assuming.is_valid() {
                check(&assuming, &concrete, &context)?;
            } else {
                prop_assert!(n == 0 || m == 0, "{:?} {}", assuming.diagnostics(), context);
            }
        }
    }
}
