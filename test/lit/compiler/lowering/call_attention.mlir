// RUN: mlc-opt %s --differentiate --decompose --pad-batch=rows=4 --call-attention=max-depth=16 --canonicalize --cse | FileCheck %s

!x = tensor<?x9x6x8xf32>
!y = tensor<?x9x2x8xf32>

// The routines write the zeros that a product over the rows needs.
// CHECK-LABEL: func @forward_and_backward(
// CHECK-SAME:    %[[X:.+]]: tensor<4x9x6x8xf32>, %[[MASK:.+]]: tensor<4x1x1x9xi1>, %[[ROWS:.+]]: tensor<i32>)
// CHECK:         %[[Y:.+]]:2 = exec.library #exec.attention<inputs = 1, heads = 2, scale = 5.000000e-01 : f32, masks = true, causal = true>(%[[X]], %[[ROWS]], %[[MASK]])
// CHECK:         %[[DX:.+]] = exec.library #exec.attention<{{.+}}, gradient = true>(%[[X]], %[[ROWS]], %[[MASK]], %[[Y]]#0, %[[Y]]#1, %{{.+}})
// CHECK:         nn.einsum "bthd,btgd->hg" %[[Y]]#0, %[[DX]]
func.func @forward_and_backward(%x: !x, %mask: tensor<?x1x1x9xi1>) -> tensor<2x6xf32> {
  %y:2 = nn.attention(%x : !x) mask(%mask : tensor<?x1x1x9xi1>) {causal, scale = 0.5 : f32}
      -> !y, tensor<?x2x9x2xf32>
  %loss = nn.reduce sum %y#0 over [0, 1, 2, 3] : !y -> tensor<f32>
  %dx = nn.gradient %loss wrt %x : !x
  %product = nn.einsum "bthd,btgd->hg" %y#0, %dx : !y, !x -> tensor<2x6xf32>
  return %product : tensor<2x6xf32>
}

// CHECK-LABEL: func @replicas_count_their_own_rows(
// CHECK:         %[[REPLICA:.+]] = dist.replica
// CHECK:         %[[EARLIER:.+]] = nn.mul %[[REPLICA]]
// CHECK:         %[[OWN:.+]] = nn.sub %{{.+}}, %[[EARLIER]]
// CHECK:         exec.library #exec.attention<{{.+}}>(%{{.+}}, %[[OWN]])
func.func @replicas_count_their_own_rows(%x: !x) -> !y attributes {dist.replicas = 2} {
  %y:2 = nn.attention(%x : !x) {scale = 1.0 : f32} -> !y, tensor<?x2x9x2xf32>
  return %y#0 : !y
}

// CHECK-LABEL: func @few_steps(
// CHECK:         nn.einsum "bqhd,bkhd->bhqk"
// CHECK:         nn.exp
// CHECK:         nn.einsum "bhqk,bkhd->bqhd"
func.func @few_steps(%x: tensor<?x7x3x8xf32>) -> tensor<?x7x1x8xf32> {
  %y:2 = nn.attention(%x : tensor<?x7x3x8xf32>) {scale = 1.0 : f32}
      -> tensor<?x7x1x8xf32>, tensor<?x1x7x2xf32>
  return %y#0 : tensor<?x7x1x8xf32>
}

// CHECK-LABEL: func @too_deep(
// CHECK-NOT:     attention
// CHECK:         return
func.func @too_deep(%x: tensor<?x9x3x17xf32>) -> tensor<?x9x1x17xf32> {
  %y:2 = nn.attention(%x : tensor<?x9x3x17xf32>) {scale = 1.0 : f32}
      -> tensor<?x9x1x17xf32>, tensor<?x1x9x2xf32>
  return %y#0 : tensor<?x9x1x17xf32>
}
