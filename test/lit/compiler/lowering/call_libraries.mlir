// RUN: mlc-opt %s --call-libraries=min-products=24 | FileCheck %s
// RUN: mlc-opt %s --call-libraries='min-products=24 vectors=false' | FileCheck %s --check-prefix=MATRICES

// CHECK-LABEL: func @a_small_product_stays(
func.func @a_small_product_stays(%x: tensor<2x3xf32>, %w: tensor<3x3xf32>) -> tensor<2x3xf32> {
  // CHECK-NEXT: nn.einsum
  %y = nn.einsum "bi,io->bo" %x, %w : tensor<2x3xf32>, tensor<3x3xf32> -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: func @leading_axes_are_rows(
// CHECK-SAME: %[[X:[a-z0-9]+]]: {{[^%]*}}%[[W:[a-z0-9]+]]:
func.func @leading_axes_are_rows(%x: tensor<5x2x3xf32>, %w: tensor<3x4xf32>) -> tensor<5x2x4xf32> {
  // CHECK-NEXT: exec.library #exec.matmul<b 1 m 10 n 4 k 3
  // CHECK-SAME: lhs [30, 3, 1] rhs [12, 4, 1] result [40, 4, 1]>(%[[X]], %[[W]])
  %y = nn.einsum "bti,io->bto" %x, %w : tensor<5x2x3xf32>, tensor<3x4xf32> -> tensor<5x2x4xf32>
  return %y : tensor<5x2x4xf32>
}

// CHECK-LABEL: func @a_transposed_operand_is_read_in_place(
// CHECK-SAME: %[[X:[a-z0-9]+]]: {{[^%]*}}%[[DY:[a-z0-9]+]]:
func.func @a_transposed_operand_is_read_in_place(%x: tensor<2x3xf32>, %dy: tensor<2x4xf32>)
    -> tensor<3x4xf32> {
  // CHECK-NEXT: exec.library #exec.matmul<b 1 m 3 n 4 k 2 lhs [6, 1, 3] {{.*}}>(%[[X]], %[[DY]])
  %dw = nn.einsum "bi,bo->io" %x, %dy : tensor<2x3xf32>, tensor<2x4xf32> -> tensor<3x4xf32>
  return %dw : tensor<3x4xf32>
}

// CHECK-LABEL: func @a_transposed_result_swaps_the_operands(
// CHECK-SAME: %[[X:[a-z0-9]+]]: {{[^%]*}}%[[W:[a-z0-9]+]]:
func.func @a_transposed_result_swaps_the_operands(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>)
    -> tensor<4x2xf32> {
  // CHECK-NEXT: %[[Y:.+]] = exec.library #exec.matmul<b 1 m 4 n 2 k 3 {{.*}}>(%[[W]], %[[X]])
  %y = nn.einsum "bi,io->ob" %x, %w : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<4x2xf32>
  // CHECK-NEXT: return %[[Y]]
  return %y : tensor<4x2xf32>
}

// CHECK-LABEL: func @a_batch_in_the_middle_is_moved(
// CHECK-SAME: %[[X:[a-z0-9]+]]: {{[^%]*}}%[[W:[a-z0-9]+]]:
func.func @a_batch_in_the_middle_is_moved(%x: tensor<2x5x3xf32>, %w: tensor<5x3x4xf32>)
    -> tensor<5x2x4xf32> {
  // CHECK-NEXT: %[[MOVED:.+]] = nn.transpose %[[X]] [1, 0, 2]
  // CHECK-NEXT: exec.library #exec.matmul<b 5 m 2 n 4 k 3 {{.*}}>(%[[MOVED]], %[[W]])
  %y = nn.einsum "qhd,hdk->hqk" %x, %w : tensor<2x5x3xf32>, tensor<5x3x4xf32> -> tensor<5x2x4xf32>
  return %y : tensor<5x2x4xf32>
}

// CHECK-LABEL: func @convolutions_of_any_size(
func.func @convolutions_of_any_size(%x: tensor<1x1x2xf32>, %w: tensor<1x2x2xf32>) {
  // CHECK-NEXT: #exec.conv<forward strides [2] dilations [3] pad [0] [1]>
  %y = nn.conv %x, %w dilations [3] strides [2] pad [0] [1]
      : (tensor<1x1x2xf32>, tensor<1x2x2xf32>) -> tensor<1x1x2xf32>
  // CHECK-NEXT: #exec.conv<input_grad
  %dx = nn.conv_input_grad %y, %w dilations [1] strides [1] pad [0] [0]
      : (tensor<1x1x2xf32>, tensor<1x2x2xf32>) -> tensor<1x1x2xf32>
  // CHECK-NEXT: #exec.conv<filter_grad
  %dw = nn.conv_filter_grad %x, %y dilations [1] strides [1] pad [0] [0]
      : (tensor<1x1x2xf32>, tensor<1x1x2xf32>) -> tensor<1x2x2xf32>
  return
}

// CHECK-LABEL: func @a_matrix_times_a_vector(
// MATRICES-LABEL: func @a_matrix_times_a_vector(
func.func @a_matrix_times_a_vector(%x: tensor<8x3xf32>, %w: tensor<3x1xf32>) -> tensor<8x1xf32> {
  // CHECK-NEXT: exec.library
  // MATRICES-NEXT: nn.einsum
  %y = nn.einsum "bi,io->bo" %x, %w : tensor<8x3xf32>, tensor<3x1xf32> -> tensor<8x1xf32>
  return %y : tensor<8x1xf32>
}
