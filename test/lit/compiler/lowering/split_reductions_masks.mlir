// RUN: mlc-opt %s --pad-batch=rows=16 --split-reductions --canonicalize | FileCheck %s
// RUN: mlc-opt %s --pad-batch=rows=16 --split-reductions=gpu --canonicalize \
// RUN:   | FileCheck %s --check-prefix=GPU

// CHECK-LABEL: func @padded_rows_are_masked_in_the_parts(
// CHECK-SAME: %[[X:[a-z0-9]+]]: tensor<16x6x6x576xf32>
// GPU-LABEL: func @padded_rows_are_masked_in_the_parts(
func.func @padded_rows_are_masked_in_the_parts(%x: tensor<?x6x6x576xf32>) -> tensor<576xf32> {
  // CHECK: %[[PARTS:.+]] = nn.reduce sum %[[X]] over [1, 2]
  // CHECK: %[[MASKED:.+]] = nn.select %{{.+}}, %[[PARTS]]
  // CHECK-NEXT: nn.reduce sum %[[MASKED]] over [0]

  // A block sums so few terms in less time than a second launch would take.
  // GPU: nn.reduce sum %{{.+}} over [0, 1, 2]
  %y = nn.reduce sum %x over [0, 1, 2] : tensor<?x6x6x576xf32> -> tensor<576xf32>
  return %y : tensor<576xf32>
}

// CHECK-LABEL: func @a_mask_within_the_parts_stays(
// GPU-LABEL: func @a_mask_within_the_parts_stays(
func.func @a_mask_within_the_parts_stays(%x: tensor<64x64x16xf32>, %y: tensor<64x64x16xf32>)
    -> tensor<16xf32> {
  // CHECK: %[[MASKED:.+]] = nn.select
  // CHECK-NEXT: nn.reduce sum %[[MASKED]] over [1]
  // GPU: %[[MASKED:.+]] = nn.select
  // GPU-NEXT: nn.reduce sum %[[MASKED]] over [1]
  %zero = nn.fill tensor<64x64x16xf32> with 0.0
  %passes = nn.compare gt %y, %zero : tensor<64x64x16xf32>
  %masked = nn.select %passes, %x, %zero : tensor<64x64x16xf32>
  %sum = nn.reduce sum %masked over [0, 1] : tensor<64x64x16xf32> -> tensor<16xf32>
  return %sum : tensor<16xf32>
}
