//! The operators of neural networks.
//!
//! A rule requires what both the specification and onnxruntime require, and no more.

mod attention;
pub(crate) mod convolution;
pub(crate) mod linear;
pub(crate) mod normalization;
pub(crate) mod pooling;
pub(crate) mod quantization;
mod random;
mod recurrent;
mod resize;
mod signal;
mod text;
mod training;
pub(crate) mod vision;
pub(crate) mod windows;

use super::Rule;
use super::operands::{along_axis, same_shape};

pub(super) const RULES: &[(&str, Rule)] = &[
    ("Attention", attention::attention),
    ("LinearAttention", attention::linear_attention),
    ("RotaryEmbedding", attention::rotary_embedding),
    ("CausalConvWithState", convolution::causal_conv_with_state),
    ("Col2Im", convolution::col2im),
    ("Conv", convolution::conv),
    ("ConvInteger", convolution::conv_integer),
    ("ConvTranspose", convolution::conv_transpose),
    ("DeformConv", convolution::deform_conv),
    ("QLinearConv", convolution::q_linear_conv),
    ("Det", linear::det),
    ("Einsum", linear::einsum),
    ("Gemm", linear::gemm),
    ("GroupedMatMul", linear::grouped_mat_mul),
    ("MatMul", linear::mat_mul),
    ("MatMulInteger", linear::mat_mul),
    ("QLinearMatMul", linear::q_linear_mat_mul),
    ("BatchNormalization", normalization::batch_normalization),
    ("GroupNormalization", normalization::group_normalization),
    ("Hardmax", along_axis),
    ("InstanceNormalization", normalization::instance_normalization),
    ("LayerNormalization", normalization::layer_normalization),
    ("LogSoftmax", along_axis),
    ("LpNormalization", along_axis),
    ("LRN", normalization::lrn),
    ("MeanVarianceNormalization", same_shape),
    ("RMSNormalization", normalization::layer_normalization),
    ("Softmax", along_axis),
    ("AveragePool", pooling::pool),
    ("GlobalAveragePool", pooling::global_pool),
    ("GlobalLpPool", pooling::global_pool),
    ("GlobalMaxPool", pooling::global_pool),
    ("LpPool", pooling::pool),
    ("MaxPool", pooling::pool),
    ("MaxUnpool", pooling::max_unpool),
    ("DequantizeLinear", quantization::dequantize_linear),
    ("DequantizePacked", quantization::dequantize_packed),
    ("DynamicQuantizeLinear", quantization::dynamic_quantize_linear),
    ("Pack", quantization::pack),
    ("QuantizeLinear", quantization::quantize_linear),
    ("Unpack", quantization::unpack),
    ("Bernoulli", random::random_like),
    ("Dropout", random::dropout),
    ("Multinomial", random::multinomial),
    ("RandomNormal", random::random),
    ("RandomNormalLike", random::random_like),
    ("RandomUniform", random::random),
    ("RandomUniformLike", random::random_like),
    ("GRU", recurrent::gru),
    ("LSTM", recurrent::lstm),
    ("RNN", recurrent::rnn),
    ("Resize", resize::resize),
    ("Upsample", resize::upsample),
    ("BlackmanWindow", signal::window),
    ("DFT", signal::dft),
    ("HammingWindow", signal::window),
    ("HannWindow", signal::window),
    ("MelWeightMatrix", signal::mel_weight_matrix),
    ("STFT", signal::stft),
    ("RegexFullMatch", same_shape),
    ("StringConcat", text::string_concat),
    ("StringNormalizer", text::string_normalizer),
    ("StringSplit", text::string_split),
    ("TfIdfVectorizer", text::tf_idf_vectorizer),
    ("NegativeLogLikelihoodLoss", training::classification_loss),
    ("SoftmaxCrossEntropyLoss", training::classification_loss),
    ("AffineGrid", vision::affine_grid),
    ("GridSample", vision::grid_sample),
    ("ImageDecoder", vision::image_decoder),
    ("MaxRoiPool", vision::max_roi_pool),
    ("NonMaxSuppression", vision::non_max_suppression),
    ("RoiAlign", vision::roi_align),
];

pub(super) const PREVIEW_RULES: &[(&str, Rule)] = &[("FlexAttention", attention::flex_attention)];

pub(super) const TRAINING_RULES: &[(&str, Rule)] = &[
    ("Adagrad", training::optimize_with_one_state),
    ("Adam", training::adam),
    ("Gradient", training::gradient),
    ("Momentum", training::optimize_with_one_state),
];
