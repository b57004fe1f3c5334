// RUN: mlc-opt %s --pad-batch=rows=8 --cse | FileCheck %s

// CHECK-LABEL: func @rows_that_stay_apart_need_no_mask(
// CHECK-SAME: %[[X:[a-z0-9]+]]: tensor<8x3xf32>, %{{.+}}: tensor<i32>) -> tensor<8xf32>
func.func @rows_that_stay_apart_need_no_mask(%x: tensor<?x3xf32>) -> tensor<?xf32> {
  // CHECK-NEXT: nn.reduce sum %[[X]] over [1]
  %y = nn.reduce sum %x over [1] : tensor<?x3xf32> -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: func @the_count_is_the_last_argument(
// CHECK-SAME: tensor<8xf32>, %[[ROWS:[a-z0-9]+]]: tensor<i32>)
func.func @the_count_is_the_last_argument(%x: tensor<?xf32>) -> tensor<i32> {
  %rows = nn.rows
  // CHECK-NEXT: return %[[ROWS]]
  return %rows : tensor<i32>
}

// CHECK-LABEL: func @a_maximum_sees_minus_infinity(
// CHECK-SAME: %[[X:[a-z0-9]+]]: tensor<3x8xf32>, %[[ROWS:[a-z0-9]+]]: tensor<i32>)
func.func @a_maximum_sees_minus_infinity(%x: tensor<3x?xf32>) -> tensor<3xf32> {
  // CHECK-DAG: %[[ROW:.+]] = nn.iota along 1
  // CHECK-DAG: %[[LIMIT:.+]] = nn.broadcast %[[ROWS]]
  // CHECK-DAG: %[[VALID:.+]] = nn.compare lt %[[ROW]], %[[LIMIT]]
  // CHECK-DAG: %[[LOWEST:.+]] = nn.fill tensor<3x8xf32> with 0xFF800000
  // CHECK: %[[MASKED:.+]] = nn.select %[[VALID]], %[[X]], %[[LOWEST]]
  // CHECK: nn.reduce max %[[MASKED]]
  %y = nn.reduce max %x over [1] : tensor<3x?xf32> -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: func @merged_rows_scale_the_limit(
// CHECK-SAME: tensor<24xf32>, %[[ROWS:[a-z0-9]+]]: tensor<i32>)
func.func @merged_rows_scale_the_limit(%x: tensor<?xf32, #nn.per_row<3>>) -> tensor<f32> {
  // CHECK: %[[THREE:.+]] = nn.fill tensor<i32> with 3
  // CHECK: nn.mul %[[ROWS]], %[[THREE]]
  %y = nn.reduce sum %x over [0] : tensor<?xf32, #nn.per_row<3>> -> tensor<f32>
  return %y : tensor<f32>
}

// Zero times NaN is NaN, so zeros in one operand would not do.
// CHECK-LABEL: func @a_product_masks_both_operands_once(
// CHECK-SAME: %[[X:[a-z0-9]+]]: {{[^%]*}}%[[DY:[a-z0-9]+]]:
func.func @a_product_masks_both_operands_once(%x: tensor<?x2xf32>, %dy: tensor<?x3xf32>)
    -> (tensor<2x3xf32>, tensor<3xf32>) {
  // CHECK-DAG: %[[LHS:.+]] = nn.select %{{.+}}, %[[X]]
  // CHECK-DAG: %[[RHS:.+]] = nn.select %{{.+}}, %[[DY]]
  // CHECK: nn.einsum "bi,bo->io" %[[LHS]], %[[RHS]]
  %dw = nn.einsum "bi,bo->io" %x, %dy : tensor<?x2xf32>, tensor<?x3xf32> -> tensor<2x3xf32>
  // CHECK-NEXT: nn.reduce sum %[[RHS]]
  %db = nn.reduce sum %dy over [0] : tensor<?x3xf32> -> tensor<3xf32>
  return %dw, %db : tensor<2x3xf32>, tensor<3xf32>
}

// The first layer's zeros make the second one's input finite, so zeros in its gradient do.
// CHECK-LABEL: func @a_finite_factor_needs_no_mask(
func.func @a_finite_factor_needs_no_mask(%x: tensor<?x2xf32>, %w: tensor<2x2xf32>,
    %dy: tensor<?x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  // CHECK: %[[HIDDEN:.+]] = nn.relu
  // CHECK-NEXT: nn.einsum "bi,bo->io" %[[HIDDEN]],
  %sums = nn.einsum "bi,io->bo" %x, %w : tensor<?x2xf32>, tensor<2x2xf32> -> tensor<?x2xf32>
  %hidden = nn.relu %sums : tensor<?x2xf32>
  %second = nn.einsum "bi,bo->io" %hidden, %dy : tensor<?x2xf32>, tensor<?x2xf32> -> tensor<2x2xf32>
  %first = nn.einsum "bi,bo->io" %x, %dy : tensor<?x2xf32>, tensor<?x2xf32> -> tensor<2x2xf32>
  return %first, %second : tensor<2x2xf32>, tensor<2x2xf32>
}

// CHECK-LABEL: func @inside_a_scan(
// CHECK-SAME: %[[XS:[a-z0-9]+]]:
func.func @inside_a_scan(%xs: tensor<4x?xf32>) -> tensor<4xf32> {
  // CHECK-NEXT: nn.scan 4 carry() over(%[[XS]]) : (tensor<4x8xf32>)
  %sums = nn.scan 4 carry() over(%xs) : (tensor<4x?xf32>) -> tensor<4xf32> {
  // CHECK-NEXT: ^bb0(%[[X:[a-z0-9]+]]: tensor<8xf32>)
  ^bb0(%x: tensor<?xf32>):
    // CHECK: nn.select %{{.+}}, %[[X]]
    %sum = nn.reduce sum %x over [0] : tensor<?xf32> -> tensor<f32>
    nn.yield %sum : tensor<f32>
  }
  return %sums : tensor<4xf32>
}

// CHECK-LABEL: func @no_batch(
// CHECK-SAME: %{{[^ ]+}}: tensor<3xf32>) ->
func.func @no_batch(%x: tensor<3xf32>) -> tensor<3xf32> {
  return %x : tensor<3xf32>
}
