// RUN: mlc-opt %s --merge-products=rows=4 --canonicalize | FileCheck %s

!x = tensor<?x9x6xf32>
!w = tensor<6x2x8xf32>
!b = tensor<2x8xf32>
!heads = tensor<?x9x2x8xf32>
!statistics = tensor<?x2x9x2xf32>

// CHECK-LABEL: func @self_attention(
// CHECK-SAME:    %[[X:.+]]: tensor<?x9x6xf32>, %[[WQ:.+]]: tensor<6x2x8xf32>, %[[WK:.+]]: tensor<6x2x8xf32>, %[[WV:.+]]: tensor<6x2x8xf32>, %[[B:.+]]: tensor<2x8xf32>)
// CHECK:         %[[W:.+]] = nn.concat %[[WQ]], %[[WK]], %[[WV]] along 1
// CHECK:         %[[PRODUCT:.+]] = nn.einsum "btc,chd->bthd" %[[X]], %[[W]]
// CHECK:         %[[BIASES:.+]] = nn.concat %[[B]], %[[B]], %[[B]] along 0
// CHECK:         %[[SPREAD:.+]] = nn.broadcast %[[BIASES]]
// CHECK:         %[[ALL:.+]] = nn.add %[[PRODUCT]], %[[SPREAD]]
// CHECK:         nn.attention(%[[ALL]] : tensor<?x9x6x8xf32>)
func.func @self_attention(%x: !x, %wq: !w, %wk: !w, %wv: !w, %b: !b) -> !heads {
  %bias = nn.broadcast %b as [2, 3] : !b -> !heads
  %0 = nn.einsum "btc,chd->bthd" %x, %wq : !x, !w -> !heads
  %1 = nn.einsum "btc,chd->bthd" %x, %wk : !x, !w -> !heads
  %2 = nn.einsum "btc,chd->bthd" %x, %wv : !x, !w -> !heads
  %q = nn.add %0, %bias : !heads
  %k = nn.add %1, %bias : !heads
  %v = nn.add %2, %bias : !heads
  %y:2 = nn.attention(%q, %k, %v : !heads, !heads, !heads) {scale = 1.0 : f32} -> !heads, !statistics
  return %y#0 : !heads
}

// CHECK-LABEL: func @cross_attention(
// CHECK:         nn.attention({{.+}} : tensor<?x9x2x8xf32>, tensor<?x9x4x8xf32>)
func.func @cross_attention(%x: !x, %other: !x, %w: !w) -> !heads {
  %q = nn.einsum "btc,chd->bthd" %x, %w : !x, !w -> !heads
  %k = nn.einsum "btc,chd->bthd" %other, %w : !x, !w -> !heads
  %v = nn.einsum "btc,chd->bthd" %other, %w : !x, !w -> !heads
  %y:2 = nn.attention(%q, %k, %v : !heads, !heads, !heads) {scale = 1.0 : f32} -> !heads, !statistics
  return %y#0 : !heads
}

// CHECK-LABEL: func @key_has_another_user(
// CHECK-NOT:     nn.concat
// CHECK:         return
func.func @key_has_another_user(%x: !x, %w: !w) -> (!heads, !heads) {
  %q = nn.einsum "btc,chd->bthd" %x, %w : !x, !w -> !heads
  %k = nn.einsum "btc,chd->bthd" %x, %w : !x, !w -> !heads
  %v = nn.einsum "btc,chd->bthd" %x, %w : !x, !w -> !heads
  %y:2 = nn.attention(%q, %k, %v : !heads, !heads, !heads) {scale = 1.0 : f32} -> !heads, !statistics
  return %y#0, %k : !heads, !heads
}

!wide = tensor<?x9x2x80xf32>

// CHECK-LABEL: func @few_rows_for_the_weights(
// CHECK-NOT:     nn.concat
// CHECK:         return
func.func @few_rows_for_the_weights(%x: !x, %q: !wide, %w: tensor<6x2x80xf32>) -> !wide {
  %k = nn.einsum "btc,chd->bthd" %x, %w : !x, tensor<6x2x80xf32> -> !wide
  %v = nn.einsum "btc,chd->bthd" %x, %w : !x, tensor<6x2x80xf32> -> !wide
  %y:2 = nn.attention(%q, %k, %v : !wide, !wide, !wide) {scale = 1.0 : f32} -> !wide, !statistics
  return %y#0 : !wide
}
