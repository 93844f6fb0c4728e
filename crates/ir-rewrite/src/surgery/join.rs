//! Joins two graphs, so that outputs of the one feed inputs of the other.

use ir_core::{Constraint, Copier, Dim, Graph, GraphError, Node, RegionId, Role, Symbol, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::Shapes;

use crate::RewriteError;

/// What two symbols of one name mean, one in each of the graphs that are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbols {
    /// They are unrelated, as in models from different makers. The second gets a number, as in `batch_2`.
    Separate,
    /// They are one size, as in parts that were [extracted](crate::extract) from one graph.
    Shared,
}

/// An input of the second graph that a value of the first feeds.
struct Fed<'a> {
    name: &'a str,
    wanted: &'a Type,
    given: &'a Type,
}

impl Fed<'_> {
    /// Each size that the input declares, with the one that it is given.
    fn sizes(&self) -> impl Iterator<Item = (&Dim, &Dim)> {
        self.wanted.dims().unwrap_or_default().iter().zip(self.given.dims().unwrap_or_default())
    }

    fn misfit(&self, first: &Shapes<'_>) -> RewriteError {
        let (input, wanted, given) = (self.name.to_owned(), self.wanted.clone(), first.readable_type(self.given));
        RewriteError::DoesNotFit { input, wanted, given }
    }
}

/// The graph of `first` and then `second`. Each link names an output of the first, and the input that it feeds.
///
/// The result has the first's inputs and then the second's other ones; two of one name are one. It has the first's
/// unlinked outputs and then the second's. A symbol of the second stands for whatever size it is fed.
pub fn join(
    first: &Shapes<'_>,
    second: &Graph,
    links: &[(&str, &str)],
    symbols: Symbols,
) -> Result<Graph, RewriteError> {
    let mut feeds: FxHashMap<&str, Value<'_>> = first.graph().inputs().collect();
    for &(output, input) in links {
        find("input", input, second.inputs())?;
        feeds.insert(input, find("output", output, first.graph().outputs())?);
    }
    let (mut joined, mut copier) = (first.graph().clone(), Copier::new());
    let is_linked =
        |push: &Node<'_>| push.role() == Role::Push && links.iter().any(|(output, _)| push.name() == Some(output));
    first.graph().main().nodes().filter(is_linked).try_for_each(|push| joined.erase(push.id()))?;

    let mut fed = Vec::new();
    for (name, input) in second.inputs() {
        let Some(feed) = feeds.get(name) else { continue };
        let link =
            Fed { name, wanted: input.declared_type().unwrap_or(&Type::Unknown), given: first.type_of(feed.id()) };
        // The second's symbols mean nothing in the first until they are bound.
        let numbers_only = link.wanted.map_dims(|size| size.as_constant().map_or(Dim::unknown(), Dim::constant));
        if first.contradicts(&numbers_only, link.given) {
            return Err(link.misfit(first));
        }
        copier.map(input.id(), feed.id());
        fed.push(link);
    }
    bind_symbols(first.graph(), second, &fed, symbols, &mut copier);
    for (name, input) in second.inputs().filter(|(name, _)| !feeds.contains_key(name)) {
        let own = joined.input(name, copier.ty(input.declared_type().unwrap_or(&Type::Unknown)));
        copier.map(input.id(), own);
        copy_attributes(input.producer(), joined.value(own)?.producer().map(Node::id), &mut joined, &copier)?;
    }
    copier.operations(second.main(), &mut joined, RegionId::MAIN)?;
    for push in second.main().nodes().filter(|node| node.role() == Role::Push) {
        let (name, value) = (push.name().unwrap_or_default(), push.operand(0).ok_or(GraphError::NoSuchIndex(0))?);
        if joined.outputs().any(|(taken, _)| taken == name) {
            return Err(RewriteError::SharedOutput { name: name.to_owned() });
        }
        let own = joined.output(name, copier.value(value)?)?;
        copy_attributes(Some(push), Some(own), &mut joined, &copier)?;
    }

    let mut demanded = Vec::new();
    for link in &fed {
        for (wanted, given) in link.sizes().filter(|(wanted, _)| !wanted.is_unknown()) {
            let equation = Constraint::equal(copier.size(wanted), given);
            if first.proves(&equation) == Some(false) {
                return Err(link.misfit(first));
            }
            demanded.push(equation);
        }
    }
    let own = second.preconditions().iter().map(|constraint| constraint.map_sizes(|size| copier.size(size)));
    let known: FxHashSet<Symbol> = joined.input_symbols().into_iter().collect();
    let is_open = |constraint: &Constraint| {
        first.proves(constraint) != Some(true)
            && !constraint.sizes().any(Dim::is_unknown)
            && constraint.symbols().iter().all(|symbol| symbol.is_fresh() || known.contains(symbol))
    };
    demanded.into_iter().chain(own).filter(is_open).for_each(|it| joined.add_precondition(it));
    Ok(joined)
}

fn find<'g>(
    what: &'static str,
    name: &str,
    all: impl Iterator<Item = (&'g str, Value<'g>)>,
) -> Result<Value<'g>, RewriteError> {
    let all: Vec<_> = all.collect();
    all.iter().find(|(own, _)| *own == name).map(|&(_, value)| value).ok_or_else(|| {
        let closest = ir_core::closest_name(name, all.iter().map(|&(own, _)| own)).map(str::to_owned);
        RewriteError::NoSuchEnd { what, name: name.to_owned(), closest }
    })
}

/// Says what each symbol of `second` stands for.
fn bind_symbols(first: &Graph, second: &Graph, fed: &[Fed<'_>], symbols: Symbols, copier: &mut Copier) {
    let mut sizes: FxHashMap<Symbol, Dim> = FxHashMap::default();
    for (wanted, given) in fed.iter().flat_map(Fed::sizes) {
        wanted.as_symbol().into_iter().for_each(|symbol| _ = sizes.entry(symbol.clone()).or_insert(given.clone()));
    }
    let mut taken: FxHashSet<Symbol> = first.input_symbols().into_iter().collect();
    let own = second.input_symbols();
    let is_shared = |symbol: &&Symbol| symbols == Symbols::Shared && taken.contains(symbol);
    for symbol in Vec::from_iter(own.iter().filter(|symbol| !is_shared(symbol)).cloned()) {
        let size = sizes.remove(&symbol).unwrap_or_else(|| {
            let numbered =
                (2..).map(|number| Symbol::named(&format!("{}_{number}", symbol.name().unwrap_or_default())));
            let mut names = std::iter::once(symbol.clone()).chain(numbered.filter(|name| !own.contains(name)));
            names.find(|name| taken.insert(name.clone())).map_or(Dim::unknown(), Dim::from)
        });
        copier.map_symbol(symbol, size);
    }
}

/// Copies an input's default, or the type that an output must have.
fn copy_attributes(
    from: Option<Node<'_>>,
    to: Option<ir_core::NodeId>,
    graph: &mut Graph,
    copier: &Copier,
) -> Result<(), GraphError> {
    let Some((from, to)) = from.zip(to) else { return Ok(()) };
    from.attrs().try_for_each(|(name, value)| graph.set_attr(to, name, value.map_dims(|size| copier.size(size))))
}
