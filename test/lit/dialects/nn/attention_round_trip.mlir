// RUN: mlc-opt %s | mlc-opt | FileCheck %s

// CHECK-LABEL: func @packed
// CHECK:         nn.attention(%{{.+}} : tensor<?x5x6x8xf32>) {causal, scale = 5.000000e-01 : f32} -> tensor<?x5x4x8xf32>, tensor<?x4x5x2xf32>
// CHECK:         nn.attention_grad(%{{.+}}) gave(%{{.+}}) given(%{{.+}}) {causal, scale = 5.000000e-01 : f32} -> tensor<?x5x6x8xf32>
func.func @packed(%x: tensor<?x5x6x8xf32>, %dy: tensor<?x5x4x8xf32>) {
  %y, %s = nn.attention(%x : tensor<?x5x6x8xf32>) {causal, scale = 0.5 : f32}
      -> tensor<?x5x4x8xf32>, tensor<?x4x5x2xf32>
  %dx = nn.attention_grad(%x : tensor<?x5x6x8xf32>)
      gave(%y, %s : tensor<?x5x4x8xf32>, tensor<?x4x5x2xf32>) given(%dy : tensor<?x5x4x8xf32>)
      {causal, scale = 0.5 : f32} -> tensor<?x5x6x8xf32>
  return
}

// CHECK-LABEL: func @every_operand
// CHECK:         mask(%{{.+}} : tensor<3x1x1x7xi1>) kept(%{{.+}} : tensor<3x2x5x7xi1>) rows(%{{.+}}) {additive, gain = 2.000000e+00 : f32, scale
func.func @every_operand(%q: tensor<3x5x2x8xf32>, %kv: tensor<3x7x4x8xf32>, %rows: tensor<i32>,
                         %mask: tensor<3x1x1x7xi1>, %kept: tensor<3x2x5x7xi1>) {
  %y:2 = nn.attention(%q, %kv : tensor<3x5x2x8xf32>, tensor<3x7x4x8xf32>)
      mask(%mask : tensor<3x1x1x7xi1>) kept(%kept : tensor<3x2x5x7xi1>) rows(%rows)
      {additive, gain = 2.0 : f32, scale = 1.0 : f32} -> tensor<3x5x2x8xf32>, tensor<3x2x5x2xf32>
  return
}
