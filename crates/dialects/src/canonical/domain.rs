//! The domains, which are the dialect's own types, and the maps between their axes and a tensor's.

use ir_core::{Attribute, DType, DialectType, Dim, Node, Type};

/// A kind of value whose axes have meanings. Its type lists their sizes in the order given here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Domain {
    /// `canonical.feature<f32>[batch, channels, height, width]`.
    Feature,
    /// `canonical.filter<f32>[output channels, input channels, height, width]`.
    Filter,
    /// `canonical.depthwise_filter<f32>[input channels, multiplier, height, width]`.
    DepthwiseFilter,
    /// `canonical.bias<f32>[length]`.
    Bias,
    /// `canonical.matrix<f32>[rows, columns]`.
    Matrix,
}

impl Domain {
    /// Every domain.
    pub const ALL: &[Domain] = &[Self::Feature, Self::Filter, Self::DepthwiseFilter, Self::Bias, Self::Matrix];

    /// The names of the type, the encoder and the decoder.
    fn names(self) -> [&'static str; 3] {
        match self {
            Self::Feature => ["canonical.feature", "feature_encode", "feature_decode"],
            Self::Filter => ["canonical.filter", "filter_encode", "filter_decode"],
            Self::DepthwiseFilter => {
                ["canonical.depthwise_filter", "depthwise_filter_encode", "depthwise_filter_decode"]
            }
            Self::Bias => ["canonical.bias", "bias_encode", "bias_decode"],
            Self::Matrix => ["canonical.matrix", "matrix_encode", "matrix_decode"],
        }
    }

    /// The operation that takes a tensor into this domain.
    pub fn encoder(self) -> &'static str {
        self.names()[1]
    }

    /// The operation that takes a value of this domain to a tensor.
    pub fn decoder(self) -> &'static str {
        self.names()[2]
    }

    /// The number of axes.
    pub fn rank(self) -> usize {
        match self {
            Self::Feature | Self::Filter | Self::DepthwiseFilter => 4,
            Self::Matrix => 2,
            Self::Bias => 1,
        }
    }

    /// The type of a value of this domain, given one size for each axis.
    pub fn ty(self, dtype: impl Into<Option<DType>>, sizes: impl IntoIterator<Item = impl Into<Dim>>) -> Type {
        DialectType::new(self.names()[0]).with_parameters([dtype.into()]).with_dims(sizes).into()
    }

    /// The domain of a type, unless it is a tensor's or no type of this dialect.
    pub fn of(ty: &Type) -> Option<Self> {
        let Type::Dialect(custom) = ty else { return None };
        let [Attribute::DType(_) | Attribute::None] = custom.parameters() else { return None };
        Self::ALL
            .iter()
            .copied()
            .find(|domain| (domain.names()[0], domain.rank()) == (custom.name(), custom.dims().len()))
    }
}

/// For each axis of a [`Domain`], the axis of a tensor that holds it: the `axes` of an encoder or decoder.
///
/// ```
/// use dialects::canonical::AxisMap;
///
/// // Encoding from NHWC and decoding to NCHW is a transpose.
/// assert_eq!(AxisMap::NHWC.permutation_to(&AxisMap::NCHW), Some(vec![0, 3, 1, 2]));
/// assert_eq!(AxisMap::new(&[0, 0]), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AxisMap {
    /// A permutation of `0..rank`, then zeros.
    axes: [usize; 4],
    rank: usize,
}

impl AxisMap {
    /// A feature with its channels second, or a filter laid out as OIHW.
    pub const NCHW: Self = Self { axes: [0, 1, 2, 3], rank: 4 };
    /// A feature with its channels last, or a filter laid out as OHWI.
    pub const NHWC: Self = Self { axes: [0, 3, 1, 2], rank: 4 };

    /// The map with these tensor axes, if they are a permutation of at most four.
    pub fn new(tensor_axes: &[usize]) -> Option<Self> {
        let (mut axes, rank) = ([0; 4], tensor_axes.len());
        axes.get_mut(..rank)?.copy_from_slice(tensor_axes);
        (0..rank).all(|axis| tensor_axes.contains(&axis)).then_some(Self { axes, rank })
    }

    /// The map of an encoder or decoder, if the node is one and its map fits its domain.
    pub fn of(node: Node<'_>) -> Option<Self> {
        let op = Some(node.op()).filter(|op| op.dialect() == super::NAME)?.name();
        match *Domain::ALL.iter().find(|domain| op == domain.encoder() || op == domain.decoder())? {
            Domain::Bias => Self::new(&[0]),
            domain => Self::new(&node.attr("axes")?.get::<Vec<usize>>()?).filter(|map| map.rank == domain.rank()),
        }
    }

    /// The tensor axis of each of the domain's axes. A feature's channels are at `tensor_axes()[1]`.
    pub fn tensor_axes(&self) -> &[usize] {
        &self.axes[..self.rank]
    }

    /// The `perm` of the transpose that encoding by this map and then decoding by another of its rank amounts to.
    pub fn permutation_to(&self, decoder: &AxisMap) -> Option<Vec<usize>> {
        (self.rank == decoder.rank).then(|| decoder.decode(self.tensor_axes()))
    }

    /// Puts one item for each of the domain's axes in the tensor's order.
    pub(super) fn decode<T: Clone>(&self, items: &[T]) -> Vec<T> {
        let mut ordered = items.to_vec();
        self.tensor_axes().iter().zip(items).for_each(|(&axis, item)| ordered[axis] = item.clone());
        ordered
    }
}

impl From<AxisMap> for Attribute {
    fn from(map: AxisMap) -> Self {
        map.tensor_axes().into()
    }
}
