// RUN: mlc-opt %s --expand-depthwise --fuse | FileCheck %s

!image = tensor<2x8x4xf32>
!filter = tensor<3x1x4xf32>

// CHECK-LABEL: func @a_convolution_takes_in_its_activation_and_its_sums(
// CHECK-NEXT: exec.launch {{.+}} -> (tensor<2x8x4xf32>, tensor<4xf32>)
// CHECK-NEXT: return
func.func @a_convolution_takes_in_its_activation_and_its_sums(%x: !image, %w: !filter)
    -> (!image, tensor<4xf32>) {
  %a = nn.relu %x : !image
  %y = nn.conv %a, %w dilations [1] strides [1] pad [1] [1] : (!image, !filter) -> !image
  %sum = nn.reduce sum %y over [0, 1] : !image -> tensor<4xf32>
  return %y, %sum : !image, tensor<4xf32>
}

// CHECK-LABEL: func @a_costly_activation_is_stored(
// CHECK-NEXT: exec.launch @tanh
// CHECK-NEXT: exec.launch @conv
func.func @a_costly_activation_is_stored(%x: !image, %w: !filter) -> !image {
  %a = nn.tanh %x : !image
  %y = nn.conv %a, %w dilations [1] strides [1] pad [1] [1] : (!image, !filter) -> !image
  return %y : !image
}

// CHECK-LABEL: func @both_gradients_share_a_kernel(
// CHECK-NEXT: exec.launch {{.+}} -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2x8x4xf32>)
func.func @both_gradients_share_a_kernel(%x: !image, %dy: !image, %w: !filter)
    -> (!filter, !image) {
  %dw = nn.conv_filter_grad %x, %dy dilations [1] strides [1] pad [1] [1]
      : (!image, !image) -> !filter
  %da = nn.conv_input_grad %dy, %w dilations [1] strides [1] pad [1] [1]
      : (!image, !filter) -> !image
  %dx = nn.mul %da, %x : !image
  return %dw, %dx : !filter, !image
}
