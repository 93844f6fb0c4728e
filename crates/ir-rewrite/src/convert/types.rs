//! Changes the types that a patch computes in, and leaves those of the graph around it as they are.
//!
//! The patch gets a cast after each link and another before each replacement. Where two converted parts meet, the casts
//! between them cancel, so only those at the border stay.

use std::fmt;
use std::sync::Arc;

use ir_core::{Copier, Graph, GraphError, RegionId, Type, ValueId};
use shape_infer::Shapes;

use crate::Patch;

type Convert = dyn Fn(&Type) -> Option<Type> + Send + Sync;
type Cast = dyn Fn(&mut Graph, ValueId, &Type) -> Result<ValueId, GraphError> + Send + Sync;

/// Says what each type becomes in a [`Conversion`](crate::Conversion), and how to cast a value.
#[derive(Clone)]
pub struct TypeConverter {
    convert: Arc<Convert>,
    cast: Arc<Cast>,
}

/// The casts that were added to a patch: each one's result there, and its operand.
#[derive(Default)]
pub(super) struct PatchCasts {
    /// From a value of the host to its new type.
    pub inward: Vec<(ValueId, ValueId)>,
    /// From a new value back to the type of the one that it replaces.
    pub outward: Vec<(ValueId, ValueId)>,
}

impl TypeConverter {
    /// `convert` gives the new type, or `None` for one that stays. `cast` adds the nodes that give a value a type.
    pub fn new(
        convert: impl Fn(&Type) -> Option<Type> + Send + Sync + 'static,
        cast: impl Fn(&mut Graph, ValueId, &Type) -> Result<ValueId, GraphError> + Send + Sync + 'static,
    ) -> Self {
        Self { convert: Arc::new(convert), cast: Arc::new(cast) }
    }

    /// The same change as `inner`, computed in the new types.
    pub(super) fn wrap(&self, inner: &Patch, shapes: &Shapes<'_>) -> Result<(Patch, PatchCasts), GraphError> {
        let (mut patch, mut copier, mut casts) =
            (Patch::new(&inner.name, shapes.graph()), Copier::for_draft(), PatchCasts::default());
        let mut links = Vec::from_iter(&inner.links);
        links.sort();
        for (&host, &own) in links {
            let link = patch.link(host);
            let converted =
                (self.convert)(shapes.type_of(host)).map(|ty| (self.cast)(&mut patch, link, &ty)).transpose()?;
            casts.inward.extend(converted.map(|converted| (converted, link)));
            copier.map(own, converted.unwrap_or(link));
        }
        inner.functions().try_for_each(|function| copier.function(function, &mut patch).map(drop))?;
        copier.operations(inner.main(), &mut patch, RegionId::MAIN)?;
        for &(old, own) in &inner.replacements {
            let (new, ty) = (copier.value(inner.value(own)?)?, shapes.type_of(old));
            let restored = (self.convert)(ty).map(|_| (self.cast)(&mut patch, new, ty)).transpose()?;
            casts.outward.extend(restored.map(|restored| (restored, new)));
            patch.replace(old, restored.unwrap_or(new));
        }
        (patch.removed, patch.matched) = (inner.removed.clone(), inner.matched.clone());
        Ok((patch, casts))
    }
}

impl fmt::Debug for TypeConverter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TypeConverter").finish_non_exhaustive()
    }
}
