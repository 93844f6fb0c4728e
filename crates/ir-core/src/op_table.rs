//! The declarations of a dialect's operations, by name and version.

use std::fmt;
use std::sync::{Arc, OnceLock};

use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;

use crate::OpDecl;
use crate::name::{Name, Wanted};

/// The operations of a dialect, indexed by name. Clones share one table.
#[derive(Clone, Default)]
pub struct OpTable(Arc<Entries>);

type Versions = SmallVec<[Arc<OpDecl>; 1]>;
type Declare = dyn Fn(usize) -> Vec<OpDecl> + Send + Sync;

#[derive(Clone, Default)]
struct Entries {
    /// By position. An empty one is filled by `declare` when it is first needed.
    decls: Vec<OnceLock<Versions>>,
    declare: Option<Arc<Declare>>,
    /// Each name with a position, sorted. Names that come sorted need no work, where hashing them would.
    by_name: Vec<(Name, usize)>,
    /// The names of the operations that are constants.
    constants: OnceLock<Vec<SmolStr>>,
}

// It holds trait objects, which hide from the compiler that a panic cannot leave it half changed.
impl std::panic::UnwindSafe for OpTable {}
impl std::panic::RefUnwindSafe for OpTable {}

impl OpTable {
    /// A table that declares each operation only when it is first looked up, so that a large dialect costs little.
    ///
    /// `declare` takes a position in `names`, and gives the operation of that name in one or more versions.
    pub fn lazy(
        names: impl ExactSizeIterator<Item = &'static str>,
        declare: impl Fn(usize) -> Vec<OpDecl> + Send + Sync + 'static,
    ) -> Self {
        let mut entries = Entries { declare: Some(Arc::new(declare)), ..Entries::default() };
        entries.decls.resize_with(names.len(), OnceLock::new);
        entries.by_name = names.map(Name::of_static).zip(0..).collect();
        entries.by_name.sort();
        Self(Arc::new(entries))
    }

    /// Adds an operation, or another version of one. Where versions overlap, the later declaration wins.
    pub fn push(&mut self, decl: OpDecl) {
        let table = Arc::make_mut(&mut self.0);
        let place = table.by_name.partition_point(|(known, _)| known.as_str() <= decl.name());
        table.by_name.insert(place, (decl.name().into(), table.decls.len()));
        table.constants.take();
        table.decls.push(OnceLock::from(smallvec![Arc::new(decl)]));
    }

    /// The declarations, in the order in which they were added.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &OpDecl> {
        Vec::from_iter((0..self.0.decls.len()).flat_map(|position| self.at(position)).map(|decl| &**decl)).into_iter()
    }

    /// The declaration of `name` in a version of the dialect, or with `None` the last one added.
    pub fn find(&self, name: &str, version: Option<u32>) -> Option<&OpDecl> {
        self.locate(name, version).map(|(_, decl)| &**decl)
    }

    #[inline(never)]
    pub(crate) fn locate(&self, name: &str, version: Option<u32>) -> Option<(usize, &Arc<OpDecl>)> {
        let name = Wanted::new(name);
        let up_to_name = &self.0.by_name[..self.0.by_name.partition_point(|(known, _)| known.order(name).is_le())];
        up_to_name.iter().rev().take_while(|(known, _)| known.is(name)).find_map(|&(_, position)| {
            let decl = self.at(position).iter().rfind(|decl| version.is_none_or(|version| decl.exists_in(version)))?;
            Some((position, decl))
        })
    }

    pub(crate) fn constants(&self) -> &[SmolStr] {
        self.0.constants.get_or_init(|| {
            let mut seen = rustc_hash::FxHashSet::default();
            self.iter()
                .filter(|decl| decl.is_constant() && seen.insert(decl.name()))
                .map(|decl| decl.name().into())
                .collect()
        })
    }

    /// Whether the two are one table, or clones of one.
    #[inline]
    pub(crate) fn is(&self, other: &OpTable) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    fn at(&self, position: usize) -> &[Arc<OpDecl>] {
        self.0.decls[position]
            .get_or_init(|| self.0.declare.iter().flat_map(|declare| declare(position)).map(Arc::new).collect())
    }
}

impl FromIterator<OpDecl> for OpTable {
    fn from_iter<I: IntoIterator<Item = OpDecl>>(decls: I) -> Self {
        let mut table = Self::default();
        decls.into_iter().for_each(|decl| table.push(decl));
        table
    }
}

impl fmt::Debug for OpTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
