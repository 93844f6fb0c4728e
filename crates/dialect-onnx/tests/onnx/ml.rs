//! The operators of `ai.onnx.ml`.

use dialect_onnx::Domain;

#[track_caller]
fn check_nodes(cases: &[(&str, &str)]) {
    shape_infer::testing::check_rule(&Domain::Ml, &Domain::Ml, cases);
}

#[test]
fn attributes_decide_how_features_are_encoded() {
    check_nodes(&[
        ("Normalizer(i64[n, 3])", "f32[n, 3]"),
        ("Scaler(f32[n, c], scale = [1.0, 2.0], offset = [0.0, 0.0])", "f32[n, 2] if c == 2"),
        ("CategoryMapper(string[n])", "i64[n]"),
        ("LabelEncoder@1(i64[n])", "string[n]"),
        ("LabelEncoder(string[n], keys_strings = [\"a\"], values_floats = [1.0])", "f32[n]"),
        ("LabelEncoder(i64[n], keys_strings = [\"a\"], values_floats = [1.0])", "error: the input and the keys"),
        ("LabelEncoder(i64[n], keys_int64s = [1, 2], values_floats = [1.0])", "error: the keys and the values"),
        ("OneHotEncoder(i64[n, 1], cats_int64s = [1, 2, 4])", "f32[n, 1, 3]"),
        ("OneHotEncoder(i64[n])", "error: one of the attributes `cats_strings` and `cats_int64s`"),
        ("ArrayFeatureExtractor(f32[n, c], i64[2] {0, 4})", "f32[n, 2] if c >= 5"),
        ("ArrayFeatureExtractor(string[3], i64[n, 1])", "string[1, n]"),
        ("FeatureVectorizer(f32[n, 3], f32[n, 2], inputdimensions = [3, 2])", "f32[n, 5]"),
    ]);
}

#[test]
fn maps_become_rows_and_rows_become_maps() {
    check_nodes(&[
        ("DictVectorizer(onnx.map<string, f64[]>, string_vocabulary = [\"a\", \"b\"])", "f64[1, 2]"),
        ("CastMap(onnx.map<i64, f32[]>, cast_to = \"TO_INT64\", map_form = \"SPARSE\", max_map = 4)", "i64[1, 4]"),
        ("CastMap(f32[3])", "error: must be a map"),
        ("ZipMap(f32[n, 2], classlabels_int64s = [0, 1])", "sequence<onnx.map<i64, f32[*]>>"),
        ("ZipMap(f32[n, 3], classlabels_int64s = [0, 1])", "error: the scores and their labels"),
    ]);
}

#[test]
fn models_give_a_row_for_each_sample() {
    check_nodes(&[
        (
            "LinearClassifier(f32[n, 2], coefficients = [1.0, 1.0], intercepts = [0.0], classlabels_ints = [0, 1]) -> 2",
            "i64[n], f32[n, 2]",
        ),
        ("LinearClassifier(f32[n, 1], coefficients = [1.0], intercepts = [0.0]) -> 2", "i64[n], f32[n, 1]"),
        ("LinearRegressor(f32[1], coefficients = [1.0, 1.0], targets = 2)", "f32[1, 2]"),
        ("LinearRegressor(f32[n, 3], coefficients = [1.0, 1.0])", "error: the coefficients that the features need"),
        ("LinearRegressor(f32[n, 1, 2], coefficients = [1.0, 1.0])", "error: expected rank 2"),
        (
            "SVMClassifier(f32[n, 1], vectors_per_class = [1, 1, 1, 1], support_vectors = [1.0, 1.0, 1.0, 1.0], \
             classlabels_strings = [\"a\", \"b\", \"c\", \"d\"]) -> 2",
            "string[n], f32[n, 6]",
        ),
        ("SVMRegressor(f32[n, c], coefficients = [1.0, 1.0])", "f32[n, 1] if c == 2"),
        (
            "TreeEnsembleRegressor@3(f32[n, c], n_targets = 2, nodes_featureids = [3, 9], \
             nodes_modes = [\"BRANCH_LEQ\", \"LEAF\"])",
            "f32[n, 2] if c >= 4",
        ),
        ("TreeEnsembleClassifier@3(f32[n, 4], classlabels_int64s = [0, 1, 2]) -> 2", "i64[n], f32[n, 3]"),
    ]);
}
