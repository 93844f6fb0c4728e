//! Quantisation, signals, text, images, random numbers and training.

use dialect_onnx::Domain;
use shape_infer::testing::check_rule;

use crate::tensor::check_nodes;

#[test]
fn a_scale_covers_a_tensor_an_axis_or_a_block() {
    check_nodes(&[
        ("QuantizeLinear(f32[n, 4], f32[])", "u8[n, 4]"),
        ("QuantizeLinear(f32[n, c], f32[4], i8[4])", "i8[n, 4] if c == 4"),
        ("QuantizeLinear(f32[n, 5], f32[n, 3], block_size = 2, output_dtype = 22)", "i4[n, 5]"),
        ("QuantizeLinear(f32[n, 5], f32[n, 2], block_size = 2)", "error: the scale of each block"),
        ("QuantizeLinear(f32[n, 5], f32[n, 5])", "error: needs a positive `block_size`"),
        ("QuantizeLinear(f32[n], f32[], i8[], output_dtype = 2)", "error: `output_dtype` and the zero point"),
        ("DequantizeLinear(u8[n, 4], f16[1])", "f16[n, 4]"),
        ("DequantizeLinear(u8[n, 4], f32[3])", "error: the scales and the size of their axis"),
        ("DequantizeLinear@10(u8[n, 4], f32[4])", "f32[n, 4]"),
        ("DynamicQuantizeLinear(f32[n]) -> 3", "u8[n], f32[], u8[]"),
    ]);
}

#[test]
fn codes_fill_whole_words() {
    check_nodes(&[
        ("Pack(u8[n, m], bits = 3)", "u8[n, (3*m + 7) // 8]"),
        ("Pack(u8[21], radix = 3, group_size = 5, output_type = 12)", "u32[2]"),
        ("Pack(u8[8], bits = 3, radix = 3)", "error: give `bits`"),
        ("Pack(u8[8], radix = 256, group_size = 8)", "error: does not fit 63 bits"),
        ("Unpack(u8[n, 3], i64[] {8}, bits = 3)", "u8[n, 8]"),
        ("Unpack(u8[n, 2], i64[] {8}, bits = 3)", "error: the words given and those needed"),
        ("DequantizePacked(u8[72], format = \"gguf:q4_0\", shape = [2, 64])", "f32[2, 64]"),
        ("DequantizePacked(u8[70], format = \"gguf:q4_0\", shape = [2, 64])", "error: the packed bytes"),
    ]);
}

#[test]
fn spectra_are_whole_or_one_sided() {
    check_nodes(&[
        ("DFT(f32[b, n, 1], onesided = 1)", "f32[b, n // 2 + 1, 2]"),
        ("DFT(f32[b, n, 2], i64[] {16}, i64[] {0})", "f32[16, n, 2]"),
        ("DFT(f32[b, 9, 2], onesided = 1, inverse = 1)", "f32[b, 16, 1]"),
        ("DFT(f32[b, n, 2], i64[] {16}, i64[])", "f32[?, ?, 2]"),
        ("DFT@17(f32[b, n, m, 1], i64[] {16})", "f32[b, 16, m, 2]"),
        ("DFT(f32[b, n, 3])", "error: 1 (real) or 2 (complex)"),
        ("DFT(f32[b, n, 2], none, i64[] {-1})", "error: not a signal"),
        ("STFT(f32[b, n, 1], i64[] {4}, f32[16])", "f32[b, n // 4 - 3, 9, 2] if n >= 16"),
        ("STFT(f32[b, 20, 1], i64[] {4}, f32[8, 1])", "f32[b, 4, 5, 2]"),
        ("STFT(f32[b, 20], i64[] {4}, none, i64[] {8}, onesided = 0)", "f32[b, 4, 8, 2]"),
        ("STFT(f32[b, 20, 1], i64[] {4}, f32[16], i64[] {8})", "error: the window and `frame_length`"),
        ("HannWindow(i64[] {n}, output_datatype = 11)", "f64[n]"),
        ("MelWeightMatrix(i64[] {8}, i64[] {16}, i64[], f32[], f32[])", "f32[9, 8]"),
    ]);
}

#[test]
fn only_sizes_that_depend_on_data_are_open() {
    check_nodes(&[
        ("StringConcat(string[n, 1], string[3])", "string[n, 3]"),
        ("StringSplit(string[n]) -> 2", "string[n, ?], i64[n]"),
        ("StringNormalizer(string[1, 4], stopwords = [\"a\"])", "string[1, ?]"),
        ("StringNormalizer(string[4])", "string[4]"),
        ("RegexFullMatch(string[n], pattern = \"a\")", "bool[n]"),
        (
            "TfIdfVectorizer(i64[n, t], ngram_indexes = [4, 0], ngram_counts = [0], mode = \"TF\", \
             min_gram_length = 1, max_gram_length = 1, max_skip_count = 0)",
            "f32[n, 5]",
        ),
        ("ImageDecoder(u8[n], pixel_format = \"Grayscale\")", "u8[?, ?, 1]"),
        ("NonMaxSuppression(f32[b, n, 4], f32[b, c, n], i64[1])", "i64[?, 3]"),
        ("NonMaxSuppression(f32[b, n, 4], f32[b, c, n])", "i64[0, 3]"),
        ("NonMaxSuppression(f32[b, 5, 4], f32[b, c, 6])", "error: the boxes"),
        ("RandomNormal(shape = [2, 3], dtype = 11)", "f64[2, 3]"),
        ("RandomUniformLike(f16[n])", "f16[n]"),
        ("Bernoulli(f32[n], dtype = 9)", "bool[n]"),
        ("Multinomial(f32[b, c], sample_size = 4)", "i32[b, 4]"),
        ("Dropout(f32[n]) -> 2", "f32[n], bool[n]"),
    ]);
}

#[test]
fn a_loss_has_the_shape_of_its_labels() {
    check_nodes(&[
        ("SoftmaxCrossEntropyLoss(f32[n, c, h], i64[n, h]) -> 2", "f32[], f32[n, c, h]"),
        ("NegativeLogLikelihoodLoss(f32[n, c], i64[3], f32[c], reduction = \"none\")", "f32[3] if n >= 3"),
        ("NegativeLogLikelihoodLoss(f32[n, c], i64[n, c])", "error: the labels"),
    ]);
}

#[test]
fn optimisers_update_each_tensor_and_its_state() {
    check_rule(
        &Domain::Training,
        &Domain::Training,
        &[
            (
                "Adagrad(f32[], i64[], f32[n], f32[2], f32[n], f32[2], f32[n], f32[2]) -> 4",
                "f32[n], f32[2], f32[n], f32[2]",
            ),
            ("Adam(f32[], i64[], f64[n], f64[n], f64[n], f64[n]) -> 3", "f64[n], f64[n], f64[n]"),
            ("Adam(f32[], i64[], f32[n], f32[n], f32[n]) -> 3", "error: expected 6 operands"),
            ("Gradient(f32[n], f64[2], i64[3], xs = [\"a\", \"b\"], zs = [\"c\"], y = \"d\") -> 2", "f32[n], f64[2]"),
        ],
    );
}
