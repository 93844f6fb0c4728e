//! Holds a rule to its operation's fold, which is the one oracle that is not the rule itself.

use ir_core::{Attribute, DType, Type};

use super::dice::Dice;
use super::judge::{Found, Judged, disagreement, guarded};
use super::values::{Theme, element_count};
use super::{Law, Laws, Violation};
use crate::notation::{Call, Operand};
use crate::{Contents, Fact, FoldBudget};

/// The most elements that are made up for an operand.
const MOST_ELEMENTS: usize = 1024;

impl Laws<'_> {
    /// Folds a node on made-up elements. If it folds, inference must agree, both with those elements and without.
    pub(super) fn try_fold(&self, call: &Call, dice: &mut Dice) -> Judged<()> {
        let theme = Theme::of(&call.operands).unwrap_or_else(|| Theme::new(dice));
        let constant = [call.map_given(|ty, elements| {
            Operand::Given(ty.clone(), elements.clone().or_else(|| made_up(ty, &theme, dice)))
        })];
        let mut budget = FoldBudget::default().with_steps(1 << 16).with_result_bytes(1 << 16);
        // A failure shows the made-up elements, but shrinks from the call without them, or shrinking would not end.
        let violation = |law, cause| Violation { law, sharp: vec![call.clone()], blurred: constant.to_vec(), cause };
        let folded = guarded(&constant, || constant[0].fold(self.dialect, self.rule, &mut budget));
        let folded = folded.map_err(|panic| violation(panic.law, panic.cause))?;
        let Ok(Some(results)) = folded else { return Ok(()) };
        let known = Found::of_results(results.iter().map(|it| Fact::new(it.ty(), Contents::of(it))).collect());
        for shown in [std::slice::from_ref(call), &constant] {
            if let Some(cause) = self.infer(shown)?.ok().and_then(|found| disagreement(&found, &known)) {
                return self.broken(violation(Law::Folding, cause));
            }
        }
        Ok(())
    }
}

fn made_up(ty: &Type, theme: &Theme, dice: &mut Dice) -> Option<Vec<Attribute>> {
    if element_count(ty).is_some() {
        return theme.elements(dice, ty);
    }
    // A long operand repeats a few elements.
    let count = usize::try_from(ty.as_tensor()?.shape().element_count().as_constant()?).ok()?;
    let dtype = ty.dtype().filter(|&dtype| dtype != DType::String && count <= MOST_ELEMENTS)?;
    Some(theme.elements(dice, &Type::tensor(dtype, [7]))?.into_iter().cycle().take(count).collect())
}
