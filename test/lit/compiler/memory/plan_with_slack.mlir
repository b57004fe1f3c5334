// RUN: mlc-opt %s --plan-memory | FileCheck %s --check-prefix=TIGHT
// RUN: mlc-opt %s --plan-memory=slack=8 | FileCheck %s

// TIGHT: exec.arena_bytes = 64 : i64
// TIGHT-NOT: exec.results
// CHECK: exec.arena_bytes = 128 : i64

func.func private @aligned(tensor<4xf32> {exec.aligned}) -> (tensor<4xf32> {exec.aligned})
    attributes {exec.kernel}

// CHECK-LABEL: func @memory_rests_after_its_last_reader(
func.func @memory_rests_after_its_last_reader(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  // CHECK: exec.buffer arena at 0
  // CHECK-NEXT: exec.launch @aligned({{.*}}) {exec.results = 1 : i64}
  %a = exec.launch @aligned(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %b = exec.launch @aligned(%a) : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: exec.buffer arena at 64
  %c = exec.launch @aligned(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %d = exec.launch @aligned(%c) : (tensor<4xf32>) -> tensor<4xf32>
  return %b, %d : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func @only_a_lone_reader_overwrites(
func.func @only_a_lone_reader_overwrites(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %a = exec.launch @aligned(%x) : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: exec.launch
  // CHECK-COUNT-2: exec.buffer arena at 0
  // CHECK-NEXT: exec.launch
  %b = exec.launch @aligned(%a) : (tensor<4xf32>) -> tensor<4xf32>
  %side = exec.launch @aligned(%b) : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: exec.launch
  // CHECK-NEXT: exec.buffer arena at 0
  // CHECK-NEXT: exec.buffer arena at 64
  %c = exec.launch @aligned(%b) : (tensor<4xf32>) -> tensor<4xf32>
  %d = exec.launch @aligned(%c) : (tensor<4xf32>) -> tensor<4xf32>
  return %side, %d : tensor<4xf32>, tensor<4xf32>
}
