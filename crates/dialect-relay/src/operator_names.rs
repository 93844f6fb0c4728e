//! The operators that TVM has and this dialect has no rule for.
//!
//! A call of one of these is valid and its type is left to its uses. Any other unknown name is a mistake.

const WITHOUT_RULE: &str = "\
    annotation.on_device annotation.with_funcid auto_scheduler_layout_transform call_lowered collapse_sum_to \
    contrib_reverse_reshape dft dyn.nn.upsampling3d dyn.sparse_to_dense image.dilation2d matrix_set_diag \
    memory.alloc_storage memory.alloc_tensor memory.kill meta_schedule_layout_transform nn.avg_pool2d_grad \
    nn.bitpack nn.bitserial_conv2d nn.bitserial_dense nn.contrib_conv2d_gemm_weight_transform \
    nn.contrib_conv2d_gemm_without_weight_transform nn.contrib_conv2d_winograd_nnpack_weight_transform \
    nn.contrib_conv2d_winograd_weight_transform nn.contrib_conv3d_winograd_weight_transform \
    nn.contrib_conv3d_winograd_without_weight_transform nn.conv2d_backward_weight nn.correlation nn.cross_entropy \
    nn.cross_entropy_with_logits nn.deformable_conv2d nn.dilate nn.fifo_buffer nn.internal.sparse_dense_padded \
    nn.max_pool2d_grad nn.nll_loss nn.sparse_add nn.sparse_conv2d nn.sparse_dense nn.sparse_transpose \
    qnn.contrib_dense_pack qnn.simulated_dequantize qnn.simulated_quantize random.multinomial random.normal \
    random.threefry_generate random.threefry_split random.uniform relay.op.annotation.simulated_quantize \
    sequence_mask sliding_window sparse_fill_empty_rows sparse_reshape stft torch_op unravel_index \
    vision.multibox_prior vision.multibox_transform_loc vision.proposal vision.regular_non_max_suppression \
    vision.yolo_reorg vm.invoke_tvm_op vm.reshape_tensor vm.shape_of";

/// Whether TVM has an operator of this name. Back ends register their own under `contrib.`.
pub(crate) fn is_known_to_tvm(name: &str) -> bool {
    name.starts_with("contrib.") || WITHOUT_RULE.split(' ').any(|known| known == name)
}
