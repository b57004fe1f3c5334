// RUN: mlc-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @round_trip(
func.func @round_trip(%x: tensor<4xf32>, %key: i64) -> i32 attributes {exec.tile = array<i64: 2>} {
  // CHECK: exec.stage(%{{.+}}) : (tensor<4xf32>) -> tensor<4xf32> {
  %y = exec.stage(%x) : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%inner: tensor<4xf32>):
    // CHECK: exec.yield %{{.+}} : tensor<4xf32>
    exec.yield %inner : tensor<4xf32>
  }
  // CHECK: exec.random_word %{{.+}}, %{{.+}}
  %word = exec.random_word %key, %key
  return %word : i32
}

// -----

func.func @other_results(%x: tensor<4xf32>) attributes {exec.tile = array<i64: 2>} {
  // expected-error @+1 {{takes its operands and yields its results}}
  %y = exec.stage(%x) : (tensor<4xf32>) -> tensor<5xf32> {
  ^bb0(%inner: tensor<4xf32>):
    exec.yield %inner : tensor<4xf32>
  }
  return
}

// -----

func.func @tile_too_long(%x: tensor<4xf32>) attributes {exec.tile = array<i64: 5>} {
  // expected-error @+1 {{exec.tile to fit in each result}}
  %y = exec.stage(%x) : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%inner: tensor<4xf32>):
    exec.yield %inner : tensor<4xf32>
  }
  return
}

// -----

func.func @no_tile(%x: tensor<4xf32>) {
  // expected-error @+1 {{exec.tile to fit in each result}}
  %y = exec.stage(%x) : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%inner: tensor<4xf32>):
    exec.yield %inner : tensor<4xf32>
  }
  return
}

// -----

func.func @narrow_counter(%key: i64, %counter: i32) {
  // expected-error @+1 {{operand #1 must be 64-bit signless integer}}
  %word = "exec.random_word"(%key, %counter) : (i64, i32) -> i32
  return
}
