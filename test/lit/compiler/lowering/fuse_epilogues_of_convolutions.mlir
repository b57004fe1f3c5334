// RUN: mlc-opt %s --fuse-epilogues=convolutions --cse | FileCheck %s
// RUN: mlc-opt %s --fuse-epilogues | FileCheck %s --check-prefix=DEFAULT

// DEFAULT-NOT: then

// CHECK-LABEL: func @a_bias_and_a_relu(
// CHECK-SAME: %[[X:[a-z0-9]+]]: {{[^%]*}}%[[W:[a-z0-9]+]]: {{[^%]*}}%[[B:[a-z0-9]+]]:
func.func @a_bias_and_a_relu(%x: tensor<2x5x3xf32>, %w: tensor<2x3x4xf32>, %b: tensor<4xf32>)
    -> tensor<2x4x4xf32> {
  // CHECK-NEXT: %[[Y:.+]] = exec.library {{.*}} then bias_relu(%[[X]], %[[W]], %[[B]])
  // CHECK-NEXT: return %[[Y]]
  %p = exec.library #exec.conv<forward strides [1] dilations [1] pad [0] [0]>(%x, %w)
      : (tensor<2x5x3xf32>, tensor<2x3x4xf32>) -> tensor<2x4x4xf32>
  %r = nn.broadcast %b as [2] : tensor<4xf32> -> tensor<2x4x4xf32>
  %s = nn.add %p, %r : tensor<2x4x4xf32>
  %y = nn.relu %s : tensor<2x4x4xf32>
  return %y : tensor<2x4x4xf32>
}

// CHECK-LABEL: func @a_vector_along_the_pixels_is_no_bias(
func.func @a_vector_along_the_pixels_is_no_bias(%x: tensor<2x5x3xf32>, %w: tensor<2x3x4xf32>,
    %b: tensor<4xf32>) -> tensor<2x4x4xf32> {
  // CHECK-NOT: then
  // CHECK: nn.add
  %p = exec.library #exec.conv<forward strides [1] dilations [1] pad [0] [0]>(%x, %w)
      : (tensor<2x5x3xf32>, tensor<2x3x4xf32>) -> tensor<2x4x4xf32>
  %r = nn.broadcast %b as [1] : tensor<4xf32> -> tensor<2x4x4xf32>
  %s = nn.add %p, %r : tensor<2x4x4xf32>
  return %s : tensor<2x4x4xf32>
}

// CHECK-LABEL: func @a_transposed_convolution(
func.func @a_transposed_convolution(%y: tensor<2x4x4xf32>, %w: tensor<2x3x4xf32>, %b: tensor<3xf32>)
    -> tensor<2x5x3xf32> {
  // CHECK-NOT: then
  // CHECK: nn.add
  %p = exec.library #exec.conv<input_grad strides [1] dilations [1] pad [0] [0]>(%y, %w)
      : (tensor<2x4x4xf32>, tensor<2x3x4xf32>) -> tensor<2x5x3xf32>
  %r = nn.broadcast %b as [2] : tensor<3xf32> -> tensor<2x5x3xf32>
  %s = nn.add %p, %r : tensor<2x5x3xf32>
  return %s : tensor<2x5x3xf32>
}
