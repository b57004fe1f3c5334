// RUN: mlc-opt %s --call-libraries=min-products=1 --recompute-masks | FileCheck %s

!rows = tensor<8x4xf32>
!square = tensor<4x4xf32>

// CHECK-LABEL: func @each_user_masks_for_itself(
func.func @each_user_masks_for_itself(%a: !rows, %b: !rows, %w: !square) -> (!rows, !rows) {
  // CHECK: %[[X:.+]] = exec.library
  // CHECK: %[[DY:.+]] = exec.library
  // CHECK: nn.relu %[[X]]
  // CHECK: %[[FIRST:.+]] = nn.select %{{.+}}, %[[DY]]
  // CHECK-NEXT: nn.mul %[[X]], %[[FIRST]]
  // CHECK-NEXT: nn.relu %[[X]]
  // CHECK: %[[SECOND:.+]] = nn.select %{{.+}}, %[[DY]]
  // CHECK-NEXT: nn.mul %[[SECOND]]
  %x = nn.einsum "bk,kn->bn" %a, %w : !rows, !square -> !rows
  %dy = nn.einsum "bk,kn->bn" %b, %w : !rows, !square -> !rows
  %zero = nn.fill !rows with 0.0
  %y = nn.relu %x : !rows
  %passes = nn.compare gt %y, %zero : !rows
  %masked = nn.select %passes, %dy, %zero : !rows
  %product = nn.mul %x, %masked : !rows
  %dx = nn.mul %masked, %a : !rows
  return %product, %dx : !rows, !rows
}

// CHECK-LABEL: func @a_residual_would_have_to_be_read_too(
func.func @a_residual_would_have_to_be_read_too(%a: !rows, %b: !rows, %w: !square)
    -> (!rows, !rows) {
  // CHECK: nn.select
  // CHECK-NOT: nn.select
  %x = nn.einsum "bk,kn->bn" %a, %w : !rows, !square -> !rows
  %dy = nn.einsum "bk,kn->bn" %b, %w : !rows, !square -> !rows
  %zero = nn.fill !rows with 0.0
  %y = nn.add %x, %a : !rows
  %passes = nn.compare gt %y, %zero : !rows
  %masked = nn.select %passes, %dy, %zero : !rows
  %product = nn.mul %x, %masked : !rows
  %dx = nn.mul %masked, %a : !rows
  return %product, %dx : !rows, !rows
}
