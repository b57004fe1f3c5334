// RUN: mlc-opt %s --call-attention="max-depth=4 max-plain-depth=8" --lower-precision=bf16 | FileCheck %s
// RUN: mlc-opt %s --call-attention --lower-precision | FileCheck %s --check-prefix=TF32

// TF32-NOT: {{tf32|bf16}}(

!x = tensor<1x8x3x8xf32>
!y = tensor<1x8x1x8xf32>
!flags = tensor<1x1x8x8xi1>
!statistics = tensor<1x1x8x2xf32>

// CHECK-LABEL: func @a_plain_op_may_be_deeper(
// CHECK:         exec.library #exec.attention<{{.+}}> bf16({{.+}}) : (tensor<1x8x3x8xf32>,
func.func @a_plain_op_may_be_deeper(%x: !x, %mask: !flags) -> !y {
  %y:2 = nn.attention(%x : !x) mask(%mask : !flags) {scale = 1.0 : f32} -> !y, !statistics
  return %y#0 : !y
}

// CHECK-LABEL: func @others_may_not(
// CHECK-NOT:     exec.library
func.func @others_may_not(%x: !x, %flags: !flags) -> (!y, !y) {
  %y:2 = nn.attention(%x : !x) kept(%flags : !flags) {scale = 1.0 : f32} -> !y, !statistics
  %z:2 = nn.attention(%x : !x) mask(%flags : !flags) {additive, scale = 1.0 : f32}
      -> !y, !statistics
  return %y#0, %z#0 : !y, !y
}
