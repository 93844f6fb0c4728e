//! Activations that were exported as their formulas.
//!
//! Exporters multiply in any order, so a product is taken apart into its factors before it is compared.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use ir_core::{DType, Node, Value};
use ir_rewrite::{Match, Pattern};

use super::constants::scalar;
use super::facts::{Facts, either_order, float, fusible, fusible_as, operator, opset};
use super::{Rules, any_of, fusion, onnx};

/// The weight of the cube in the approximation of Gelu by Tanh.
const CUBIC: f64 = 0.044715;

/// How deeply the multiplications of a product may nest.
const MOST_DEPTH: usize = 6;

pub(super) fn rules() -> Rules {
    let product = || any_of(&["Mul", "Div"]);
    vec![
        fusion("fuse-gelu", product(), |found| fuse(found, gelu, 20)),
        fusion("fuse-hard-swish", product(), |found| fuse(found, hard_swish, 14)),
        fusion("fuse-hard-sigmoid", product(), |found| fuse(found, hard_sigmoid, 6)),
    ]
}

/// Finds an activation in a product, and gives its operand with its operator.
type Recogniser = for<'g> fn(&Product<'g>) -> Option<(Value<'g>, Pattern)>;

/// Whether a node ends the formula of an activation. Runtimes look for these, so no factor may be taken from one.
pub(super) fn is_activation(node: Node<'_>) -> bool {
    let all: [Recogniser; 3] = [gelu, hard_swish, hard_sigmoid];
    Product::of(node).is_some_and(|product| all.iter().any(|recognise| recognise(&product).is_some()))
}

fn fuse(found: &Match<'_>, recognise: Recogniser, first_opset: u32) -> Option<Pattern> {
    let root = Some(found.root()).filter(|&root| opset(root) >= first_opset)?;
    let (x, fused) = recognise(&Product::of(root)?)?;
    // Runtimes have these kernels for `f32`, and not for every type.
    (found.dtype_of(x) == Some(DType::F32) && found.has_result_sizes(x)).then_some(fused)
}

/// Whether a constant is this number but for rounding to `f32`.
fn is_near(constant: f64, number: f64) -> bool {
    (constant - number).abs() <= 1e-6 * number.abs()
}

/// A number times some tensors.
struct Product<'g> {
    number: f64,
    factors: Vec<Value<'g>>,
}

impl<'g> Product<'g> {
    fn of(node: Node<'g>) -> Option<Self> {
        let mut product = Self { number: 1.0, factors: Vec::new() };
        product.take_in(node, MOST_DEPTH).map(|()| product)
    }

    fn of_value(value: Value<'g>) -> Option<Self> {
        Self::of(fusible(value)?)
    }

    /// Multiplies by the factors of `node`. If that is no product, nothing changes.
    fn take_in(&mut self, node: Node<'g>, depth: usize) -> Option<()> {
        let (left, right) = (node.operand(0)?, node.operand(1)?);
        match (operator(node), scalar(right)) {
            ("Mul", _) => {
                self.multiply(right, depth);
                self.multiply(left, depth);
            }
            ("Div", Some(divisor)) => {
                self.number /= divisor;
                self.multiply(left, depth);
            }
            ("Pow", Some(2.0)) => self.factors.extend([left; 2]),
            ("Pow", Some(3.0)) => self.factors.extend([left; 3]),
            _ => return None,
        }
        Some(())
    }

    fn multiply(&mut self, value: Value<'g>, depth: usize) {
        if let Some(number) = scalar(value) {
            self.number *= number;
        } else if fusible(value).and_then(|node| self.take_in(node, depth.checked_sub(1)?)).is_none() {
            self.factors.push(value);
        }
    }

    /// Whether this is `number` times a power of `x`.
    fn is(&self, number: f64, x: Value<'_>, power: usize) -> bool {
        is_near(self.number, number) && self.factors.len() == power && self.factors.iter().all(|it| it.id() == x.id())
    }

    /// The two factors, in each order.
    fn pairs(&self) -> Vec<(Value<'g>, Value<'g>)> {
        if let [left, right] = self.factors[..] { vec![(left, right), (right, left)] } else { Vec::new() }
    }
}

/// What `number` is added to, to give `sum`.
fn plus(sum: Value<'_>, number: f64) -> Option<Value<'_>> {
    either_order(fusible_as(sum, "Add")?).find(|&(_, added)| scalar(added) == Some(number)).map(|(x, _)| x)
}

fn gelu<'g>(product: &Product<'g>) -> Option<(Value<'g>, Pattern)> {
    product.pairs().into_iter().filter(|_| is_near(product.number, 0.5)).find_map(|(x, gate)| {
        let curve = fusible(plus(gate, 1.0)?)?;
        let argument = Product::of_value(curve.operand(0)?)?;
        let approximate = match operator(curve) {
            "Erf" if argument.is(FRAC_1_SQRT_2, x, 1) => "none",
            "Tanh" if is_near(argument.number, FRAC_2_PI.sqrt()) && is_cubic(&argument, x) => "tanh",
            _ => return None,
        };
        Some((x, onnx("Gelu", [x.into()]).attr("approximate", approximate)))
    })
}

/// Whether the factors are `x + CUBIC * x³`, or `x` and `1 + CUBIC * x²`.
fn is_cubic(product: &Product<'_>, x: Value<'_>) -> bool {
    let is_term = |term, power| Product::of_value(term).is_some_and(|term| term.is(CUBIC, x, power));
    if let [sum] = product.factors[..] {
        let mut terms = fusible_as(sum, "Add").into_iter().flat_map(either_order);
        return terms.any(|(first, cube)| first.id() == x.id() && is_term(cube, 3));
    }
    product
        .pairs()
        .into_iter()
        .any(|(first, sum)| first.id() == x.id() && plus(sum, 1.0).is_some_and(|it| is_term(it, 2)))
}

/// The `x` of `Clip(x + 3, 0, 6)`.
fn shifted_and_clipped(value: Value<'_>) -> Option<Value<'_>> {
    let clip = fusible_as(value, "Clip")?;
    let bound = |name, index| clip.operand(index).map_or_else(|| float(clip, name), scalar);
    plus(clip.operand(0)?, 3.0).filter(|_| bound("min", 1) == Some(0.0) && bound("max", 2) == Some(6.0))
}

fn hard_sigmoid<'g>(product: &Product<'g>) -> Option<(Value<'g>, Pattern)> {
    let [clipped] = product.factors[..] else { return None };
    let x = shifted_and_clipped(clipped).filter(|_| is_near(product.number, 1.0 / 6.0))?;
    Some((x, onnx("HardSigmoid", [x.into()]).attr("alpha", f64::from(1.0_f32 / 6.0)).attr("beta", 0.5)))
}

fn hard_swish<'g>(product: &Product<'g>) -> Option<(Value<'g>, Pattern)> {
    product.pairs().into_iter().find_map(|(x, gate)| {
        let (gated, number) = match fusible_as(gate, "HardSigmoid") {
            Some(node) if is_near(float(node, "alpha")?, 1.0 / 6.0) && float(node, "beta")? == 0.5 => {
                (node.operand(0)?, 1.0)
            }
            _ => (shifted_and_clipped(gate)?, 1.0 / 6.0),
        };
        (gated.id() == x.id() && is_near(product.number, number)).then(|| (x, onnx("HardSwish", [x.into()])))
    })
}
