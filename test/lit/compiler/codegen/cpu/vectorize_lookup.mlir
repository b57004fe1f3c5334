// RUN: mlc-opt %s --lower-to-linalg --vectorize=lanes=16 --canonicalize --cse | FileCheck %s

// The row of a later id is asked for, and that id is never beyond the last.
// CHECK-LABEL: func private @lookup(
// CHECK-SAME:    %[[TABLE:[a-z0-9]+]]: memref<16000xf32> {llvm.noalias}, %[[IDS:[a-z0-9]+]]: memref<32xi32>
// CHECK-DAG:     %[[LAST:.+]] = arith.constant 31 : index
// CHECK:         %[[LATER:.+]] = arith.minui %{{.+}}, %[[LAST]]
// CHECK:         memref.load %[[IDS]][%[[LATER]]]
// CHECK:         memref.prefetch %[[TABLE]]
// CHECK:         vector.maskedload %[[TABLE]]
func.func private @lookup(%table: tensor<1000x16xf32>, %ids: tensor<32xi32>) -> tensor<32x16xf32>
    attributes {exec.kernel} {
  %rows = nn.gather %table, %ids : (tensor<1000x16xf32>, tensor<32xi32>) -> tensor<32x16xf32>
  return %rows : tensor<32x16xf32>
}

// CHECK-LABEL: func private @regular_access(
// CHECK-NOT:     memref.prefetch
func.func private @regular_access(%x: tensor<40x16xf32>) -> tensor<32x16xf32>
    attributes {exec.kernel} {
  %rows = nn.slice %x from [3, 0] : tensor<40x16xf32> -> tensor<32x16xf32>
  return %rows : tensor<32x16xf32>
}
