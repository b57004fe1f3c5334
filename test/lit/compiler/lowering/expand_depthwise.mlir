// RUN: mlc-opt %s --expand-depthwise --call-libraries | FileCheck %s

// CHECK-LABEL: func @alone_the_sums_run_over_the_output(
// CHECK-SAME: %[[X:[a-z0-9]+]]: tensor<2x8x4xf32>, %[[DY:[a-z0-9]+]]:
func.func @alone_the_sums_run_over_the_output(%x: tensor<2x8x4xf32>, %dy: tensor<2x4x4xf32>)
    -> tensor<2x1x4xf32> {
  // CHECK-NEXT: %[[SEEN:.+]] = nn.tap %[[X]] times [2] plus [-1] over [1]
  // CHECK-NEXT: %[[PRODUCT:.+]] = nn.mul %[[SEEN]], %[[DY]]
  // CHECK-NEXT: nn.reduce sum %[[PRODUCT]] over [0, 1]
  // CHECK: nn.tap %[[X]] times [2] plus [2] over [1]
  // CHECK: nn.concat
  %dw = nn.conv_filter_grad %x, %dy dilations [3] strides [2] pad [1] [1]
      : (tensor<2x8x4xf32>, tensor<2x4x4xf32>) -> tensor<2x1x4xf32>
  return %dw : tensor<2x1x4xf32>
}

// CHECK-LABEL: func @beside_the_input_gradient_they_run_over_the_input(
// CHECK-SAME: %[[X:[a-z0-9]+]]: tensor<2x8x4xf32>, %[[DY:[a-z0-9]+]]:
func.func @beside_the_input_gradient_they_run_over_the_input(
    %x: tensor<2x8x4xf32>, %dy: tensor<2x4x4xf32>, %w: tensor<2x1x4xf32>)
    -> (tensor<2x1x4xf32>, tensor<2x8x4xf32>) {
  // CHECK-NEXT: %[[SEEN:.+]] = nn.tap %[[DY]] times [1] plus [1] over [2]
  // CHECK-NEXT: nn.mul %[[SEEN]], %[[X]]
  // CHECK: nn.tap %[[DY]] times [1] plus [-2] over [2]
  // CHECK: nn.conv_input_grad
  %dw = nn.conv_filter_grad %x, %dy dilations [3] strides [2] pad [1] [1]
      : (tensor<2x8x4xf32>, tensor<2x4x4xf32>) -> tensor<2x1x4xf32>
  %dx = nn.conv_input_grad %dy, %w dilations [3] strides [2] pad [1] [1]
      : (tensor<2x4x4xf32>, tensor<2x1x4xf32>) -> tensor<2x8x4xf32>
  return %dw, %dx : tensor<2x1x4xf32>, tensor<2x8x4xf32>
}

// CHECK-LABEL: func @a_multiplier_repeats_the_channels(
func.func @a_multiplier_repeats_the_channels(%x: tensor<2x8x4xf32>, %w: tensor<3x1x12xf32>)
    -> tensor<2x8x4xf32> {
  // CHECK-NEXT: nn.broadcast {{.+}} -> tensor<2x8x4x3xf32>
  // CHECK-NEXT: %[[WIDE:.+]] = nn.reshape {{.+}} -> tensor<2x8x12xf32>
  // CHECK-NEXT: nn.conv %[[WIDE]]
  %y = nn.conv %x, %w dilations [1] strides [1] pad [0] [0]
      : (tensor<2x8x4xf32>, tensor<3x1x12xf32>) -> tensor<2x6x12xf32>
  // CHECK-NEXT: nn.conv_input_grad {{.+}} -> tensor<2x8x12xf32>
  // CHECK-NEXT: nn.reshape
  // CHECK-NEXT: nn.reduce sum {{.+}} over [3]
  %dx = nn.conv_input_grad %y, %w dilations [1] strides [1] pad [0] [0]
      : (tensor<2x6x12xf32>, tensor<3x1x12xf32>) -> tensor<2x8x4xf32>
  return %dx : tensor<2x8x4xf32>
}

// CHECK-LABEL: func @a_large_window_is_called(
func.func @a_large_window_is_called(%x: tensor<2x50x4xf32>, %w: tensor<50x1x4xf32>)
    -> tensor<2x1x4xf32> {
  // CHECK-NEXT: exec.library
  %y = nn.conv %x, %w dilations [1] strides [1] pad [0] [0]
      : (tensor<2x50x4xf32>, tensor<50x1x4xf32>) -> tensor<2x1x4xf32>
  return %y : tensor<2x1x4xf32>
}
