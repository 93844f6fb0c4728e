//! The multiply-adds of each operator. One that is named nowhere here is not counted.

mod attention;
mod layers;

use std::sync::OnceLock;

use ir_core::Dim;
use rustc_hash::FxHashMap;
use shape_infer::CostContext;

use super::{control, tensor};
use crate::Domain;

type Cost = fn(&mut CostContext<'_, '_>) -> Option<Dim>;

/// Operators with spaces between their names, and what each costs.
type Costs = &'static [(&'static str, Cost)];

const NONE: Cost = |_| Some(Dim::ZERO);

const DEFAULT: Costs = &[
    ("MatMul MatMulInteger QLinearMatMul GroupedMatMul", |cx| cx.matmul(false)),
    ("Gemm", |cx| layers::gemm(cx, 1)),
    ("Einsum", |cx| cx.einsum(cx.attr("equation")?, (0..cx.node().operands().len()).map(|at| cx.operand(at)))),
    ("Conv ConvInteger DeformConv CausalConvWithState", |cx| cx.convolution(1)),
    ("QLinearConv", |cx| cx.convolution(3)),
    ("ConvTranspose", layers::conv_transpose),
    ("RNN GRU LSTM", layers::recurrent),
    ("Attention", attention::attention),
    ("LinearAttention", attention::linear_attention),
    ("If", |cx| {
        cx.branches();
        Some(Dim::ZERO)
    }),
    ("Loop", |cx| repeated(cx, control::loop_trips(cx))),
    ("Scan", |cx| repeated(cx, layers::scan_trips(cx))),
    ("SequenceMap", |cx| repeated(cx, layers::sequence_length(cx))),
    (
        "Affine AveragePool BatchNormalization Bernoulli BlackmanWindow CenterCropPad Col2Im Crop DequantizeLinear
        DequantizePacked DisentangledAttention_TRT Dropout DynamicQuantizeLinear DynamicSlice EfficientNMS_TRT GeGLU
        GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample GroupNormalization HammingWindow HannWindow Hardmax
        ImageDecoder ImageScaler InstanceNormalization LRN LayerNormalization LogSoftmax LpNormalization LpPool MaxPool
        MaxRoiPool MaxUnpool MeanVarianceNormalization MelWeightMatrix MemcpyFromHost MemcpyToHost
        MultilevelCropAndResize_TRT Multinomial NegativeLogLikelihoodLoss NonMaxSuppression Pack ParametricSoftplus
        PyramidROIAlign_TRT QuantizeLinear RMSNormalization RandomNormal RandomNormalLike RandomUniform
        RandomUniformLike RegexFullMatch Resize RoiAlign RotaryEmbedding Scale ScaledTanh SimplifiedLayerNormalization
        Softmax SoftmaxCrossEntropyLoss StringConcat StringNormalizer StringSplit SwiGLU TfIdfVectorizer Unpack
        Upsample",
        NONE,
    ),
];

const ML: Costs = &[
    ("LinearClassifier LinearRegressor", layers::linear_model),
    (
        "ArrayFeatureExtractor Binarizer CastMap CategoryMapper DictVectorizer FeatureVectorizer Imputer LabelEncoder
        Normalizer OneHotEncoder Scaler TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor ZipMap",
        NONE,
    ),
];

const PREVIEW: Costs = &[("FlexAttention", |cx| {
    cx.repeats(Dim::ONE);
    attention::attention(cx)
})];

const TRAINING: Costs = &[("Adagrad Adam Momentum", NONE)];

const MICROSOFT: Costs = &[
    (
        "DynamicQuantizeMatMul GemmFastGelu MatMulBlockQuantizedFp4Weight MatMulBlockQuantizedFp8Weight MatMulBnb4
        MatMulFpQ4 MatMulInteger16 MatMulIntegerToFloat MatMulNBits MatMulPacked QOrderedMatMul",
        |cx| cx.matmul(false),
    ),
    ("FusedMatMul FusedMatMulActivation TransposeMatMul", layers::fused_mat_mul),
    ("FusedGemm GemmFloat8", |cx| layers::gemm(cx, 1)),
    ("QGemm", |cx| layers::gemm(cx, 3)),
    // The gate and the up projection.
    ("MatMulNBitsMlp", |cx| Some(2 * cx.matmul(false)?)),
    ("MatMulNBitsQkv", |cx| Some(cx.elements(0)? * (cx.attr::<Dim>("Nq")? + 2 * cx.attr::<Dim>("Nkv")?))),
    ("RouterGateUpProj", |cx| Some(cx.elements(0)? * cx.dim(1, 1)?)),
    ("MoE", |cx| layers::experts(cx, [2, 4, 6].map(|weights| (weights, 1)))),
    ("QMoE", layers::quantized_experts),
    ("FusedConv NhwcConv NhwcFusedConv CausalConvWithState VarlenCausalConvWithState", |cx| cx.convolution(1)),
    ("QLinearConv", |cx| cx.convolution(3)),
    ("ConvTransposeWithDynamicPads", layers::conv_transpose),
    ("DynamicQuantizeLSTM", layers::recurrent),
    ("Attention DecoderMaskedSelfAttention", |cx| attention::self_attention(cx, 4, Some(6))),
    ("QAttention", |cx| attention::self_attention(cx, 8, None)),
    ("MultiHeadAttention", |cx| attention::multi_head_attention(cx, 6)),
    ("DecoderMaskedMultiHeadAttention", |cx| attention::multi_head_attention(cx, 5)),
    ("GroupQueryAttention", attention::group_query_attention),
    ("LinearAttention", attention::linear_attention),
    (
        "BiasAdd BiasDropout BiasGelu BiasSoftmax BiasSplitGelu BifurcationDetector BitmaskBiasDropout BitmaskDropout
        BranchwiseRMSNorm ComplexMul ComplexMulConj CropAndResize DequantizeBFP DequantizeLinear DequantizeWithOrder
        EmbedLayerNormalization ExpandDims FastGelu GatedAdd GatedRMSNorm GatherBlockQuantized GatherND GatherPacked
        Gelu GemmaRotaryEmbedding GridSample GroupNorm IsAllFinite LinearAttentionGate MRotaryEmbedding
        MaxpoolWithMask MulInteger MurmurHash3 NGramHashMapping NGramRepeatBlock NhwcMaxPool Pad
        QEmbedLayerNormalization QLinearAdd QLinearAveragePool QLinearConcat QLinearGlobalAveragePool QLinearLeakyRelu
        QLinearMul QLinearReduceMean QLinearSigmoid QLinearSoftmax QLinearWhere QOrderedGelu
        QOrderedLayerNormalization QuantizeBFP QuantizeLinear QuantizeWithOrder QuickGelu RMSNormRotary Range
        ReduceSumInteger RelativePositionBias RemovePadding RestorePadding RotaryEmbedding SampleOp ScaledSiLU
        SkipGroupNorm SkipLayerNormalization SkipSimplifiedLayerNormalization SwiGLU Tokenizer TorchEmbedding Trilu
        UnfoldTensor Unique VarlenNGramHashMapping",
        NONE,
    ),
];

pub(super) fn cost(domain: Domain, cx: &mut CostContext<'_, '_>) -> Option<Dim> {
    costs_of(domain).get(domain.operator(cx.node().op())?.signature.name)?(cx)
}

/// The cost of each of a domain's operators.
fn costs_of(domain: Domain) -> &'static FxHashMap<&'static str, Cost> {
    static TABLES: [OnceLock<FxHashMap<&str, Cost>>; Domain::ALL.len()] = [const { OnceLock::new() }; _];
    TABLES[domain as usize].get_or_init(|| {
        // These families compute element by element, or only move elements.
        let (light, costs): (&[_], _) = match domain {
            Domain::Default => (&[tensor::RULES, control::RULES], DEFAULT),
            Domain::Ml => (&[], ML),
            Domain::Preview => (&[], PREVIEW),
            Domain::Training => (&[], TRAINING),
            Domain::Microsoft => (&[], MICROSOFT),
        };
        let light = light.iter().copied().flatten().map(|&(name, _)| (name, NONE));
        let named = costs.iter().flat_map(|&(names, cost)| names.split_whitespace().map(move |name| (name, cost)));
        light.chain(named).collect()
    })
}

fn repeated(cx: &mut CostContext<'_, '_>, trips: Option<Dim>) -> Option<Dim> {
    cx.repeats(trips.unwrap_or(Dim::unknown()));
    Some(Dim::ZERO)
}
