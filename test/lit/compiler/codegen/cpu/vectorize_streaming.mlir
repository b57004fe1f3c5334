// RUN: mlc-opt %s --lower-to-linalg --vectorize=lanes=8 | FileCheck %s

// CHECK-LABEL: func @the_totals_of_wide_rows_lie_on_the_stack(
// CHECK-SAME: %[[X:[a-z0-9]+]]: memref<131072xf32>
func.func @the_totals_of_wide_rows_lie_on_the_stack(%x: tensor<256x512xf32>) -> tensor<512xf32>
    attributes {exec.kernel} {
  // CHECK: %[[TOTALS:.+]] = memref.alloca() {{.*}} memref<64xvector<8xf32>>
  // CHECK-COUNT-4: memref.prefetch %[[X]]
  // CHECK: memref.load %[[TOTALS]]
  // CHECK-COUNT-4: vector.load %[[X]]
  // CHECK: memref.store %{{.+}}, %[[TOTALS]]
  %y = nn.reduce sum %x over [0] : tensor<256x512xf32> -> tensor<512xf32>
  return %y : tensor<512xf32>
}

// CHECK-LABEL: func @those_of_narrow_rows_stay_in_registers(
func.func @those_of_narrow_rows_stay_in_registers(%x: tensor<4096x16xf32>) -> tensor<16xf32>
    attributes {exec.kernel} {
  // CHECK-NOT: memref.alloca
  // CHECK: return
  %y = nn.reduce sum %x over [0] : tensor<4096x16xf32> -> tensor<16xf32>
  return %y : tensor<16xf32>
}
