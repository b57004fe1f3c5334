// RUN: mlc-opt %s --canonicalize | FileCheck %s

// Once the first output is gone, nothing reads the first sequence.
// CHECK-LABEL: func @unused_outputs_and_sequences(
// CHECK-SAME: %{{[^ ]+}}: {{[^%]*}}%[[B:[a-z0-9]+]]:
func.func @unused_outputs_and_sequences(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  // CHECK-NEXT: %[[STACK:.+]] = nn.scan 4 carry() over(%[[B]])
  %first, %second = nn.scan 4 carry() over(%a, %b)
      : (tensor<4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    // CHECK-NOT: nn.exp
    %power = nn.exp %x : tensor<f32>
    nn.yield %power, %y : tensor<f32>, tensor<f32>
  }
  // CHECK: return %[[STACK]]
  return %second : tensor<4xf32>
}

// CHECK-LABEL: func @a_carry_that_only_the_body_uses(
// CHECK-SAME: %[[FIRST:[a-z0-9]+]]:
func.func @a_carry_that_only_the_body_uses(%first: tensor<f32>) -> tensor<4xf32> {
  // CHECK-NEXT: nn.scan 4 carry(%[[FIRST]])
  %last, %stack = nn.scan 4 carry(%first) over() : (tensor<f32>) -> (tensor<f32>, tensor<4xf32>) {
  ^bb0(%x: tensor<f32>):
    %next = nn.exp %x : tensor<f32>
    nn.yield %next, %x : tensor<f32>, tensor<f32>
  }
  return %stack : tensor<4xf32>
}

// CHECK-LABEL: func @carry_that_is_only_passed_on(
func.func @carry_that_is_only_passed_on(%a: tensor<f32>, %b: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  // CHECK-NEXT: %[[LAST:.+]] = nn.scan 4 carry(%arg1) over()
  %idle, %last = nn.scan 4 carry(%a, %b) over() : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    %power = nn.exp %y : tensor<f32>
    nn.yield %x, %power : tensor<f32>, tensor<f32>
  }
  // CHECK: return %arg0, %[[LAST]]
  return %idle, %last : tensor<f32>, tensor<f32>
}
