// RUN: mlc-opt %s --lower-to-linalg --vectorize=lanes=8 | FileCheck %s

// CHECK-LABEL: func @a_remainder_is_masked(
// CHECK-SAME: %[[X:[a-z0-9]+]]: memref<21xf32>, %[[Y:[a-z0-9]+]]: memref<21xf32>, %{{.+}}: index, %{{.+}}: index)
// CHECK-SAME: exec.tasks = 1 :
func.func @a_remainder_is_masked(%x: tensor<3x7xf32> {exec.aligned}) -> tensor<3x7xf32>
    attributes {exec.kernel} {
  // CHECK: vector.load %[[X]]{{.*}} vector<8xf32>
  // CHECK: vector.store %{{.+}}, %[[Y]]
  // CHECK: vector.maskedload %[[X]]
  // CHECK: vector.maskedstore %[[Y]]
  %y = nn.neg %x : tensor<3x7xf32>
  return %y : tensor<3x7xf32>
}

// CHECK-LABEL: func @much_work_is_divided(
// CHECK-SAME: %[[BEGIN:[a-z0-9]+]]: index, %[[END:[a-z0-9]+]]: index)
// CHECK-SAME: exec.tasks = {{[0-9][0-9]+}}
func.func @much_work_is_divided(%x: tensor<1024x1024xf32>) -> tensor<1024xf32>
    attributes {exec.kernel} {
  // CHECK: scf.for %{{.+}} = %[[BEGIN]] to %[[END]]
  %y = nn.reduce sum %x over [1] : tensor<1024x1024xf32> -> tensor<1024xf32>
  return %y : tensor<1024xf32>
}

// CHECK-LABEL: func @a_reduction_is_never_divided(
// CHECK-SAME: exec.tasks = 1 :
func.func @a_reduction_is_never_divided(%x: tensor<1048576xf32>) -> tensor<f32>
    attributes {exec.kernel} {
  // CHECK: vector.reduction <add>
  %y = nn.reduce sum %x over [0] : tensor<1048576xf32> -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: func @not_a_kernel(
// CHECK-SAME: %[[X:[a-z0-9]+]]:
func.func @not_a_kernel(%x: tensor<3xf32>) -> tensor<3xf32> {
  // CHECK-NEXT: return %[[X]]
  return %x : tensor<3xf32>
}
