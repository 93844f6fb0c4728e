use shapewright::infer::laws::Laws;
use shapewright::relay::Relay;

use crate::check;

const EXAMPLES: &[&str] = &[
    "einsum((f32[2, 3], f32[3, 4]), equation = \"ij,jk->ik\")",
    "layout_transform(f32[1, 8, 3, 2], src_layout = \"NCHW\", dst_layout = \"NCHW4c\")",
    "nn.conv2d(f32[2, 4, 7, 6], f32[6, 2, 3, 2], groups = 2, strides = [2, 1], padding = [1, 0, 1, 2])",
    "qnn.conv2d(u8[1, 3, 5, 5], u8[2, 3, 3, 3], i32[], i32[], f32[], f32[], out_dtype = i32)",
    "reshape(f32[2, 3, 4], newshape = [0, -1, 2])",
    "strided_slice(f32[5, 6], begin = [1, -1], end = [4, 0], strides = [1, -2])",
];

#[test]
fn operators_obey_the_laws() {
    check(
        Laws::new(&Relay, &Relay)
            // An untyped weight takes the element type of the data, though it could have been given another.
            .keep_element_types()
            .examples(EXAMPLES.iter().copied())
            .attr("data_layout", ["NHWC", "NWC"])
            .attr("layout", ["NHWC", "NWC", "NCHW2c"])
            .attr("kernel_layout", ["HWIO", "HWOI"])
            .attr("indexing", ["xy"])
            .attr("ret_type", ["values", "indices"])
            .attr("slice_mode", ["size"]),
    );
}
