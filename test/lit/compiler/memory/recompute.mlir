// RUN: mlc-opt %s --recompute=limit=12500 | FileCheck %s
// RUN: mlc-opt %s --recompute=limit=12500 --plan-memory | FileCheck %s --check-prefix=PLAN
// RUN: mlc-opt %s --recompute=limit=16384 | FileCheck %s --check-prefix=FITS

// Every function needs four tensors of 4 KiB at once, and has room for three.
// PLAN: exec.arena_bytes = 12288
// FITS-NOT: exec.recomputed

!t = tensor<32x32xf32>
#product = #exec.matmul<b 1 m 32 n 32 k 32 lhs [0, 32, 1] rhs [0, 32, 1] result [0, 32, 1]>

func.func private @cheap(!t) -> !t attributes {exec.kernel}
func.func private @next(!t) -> !t attributes {exec.kernel}
func.func private @join(!t, !t) -> !t attributes {exec.kernel}
func.func private @join_flat(!t, tensor<1024xf32>) -> !t attributes {exec.kernel}
func.func private @of_row(tensor<32xf32>) -> tensor<32xf32> attributes {exec.kernel}
func.func private @combined(%x: !t, %y: !t) -> (!t, !t) attributes {exec.kernel} {
  %a = exec.launch @next(%x) : (!t) -> !t
  %b = exec.launch @cheap(%y) : (!t) -> !t
  return %a, %b : !t, !t
}

// CHECK-LABEL: func @the_cheapest_goes_first(
// CHECK-SAME:    %[[X:[a-z0-9]+]]:
// CHECK-NOT:     exec.recomputed
// CHECK:         %[[AGAIN:.+]] = exec.launch @cheap(%[[X]]) {exec.recomputed}
// CHECK-NEXT:    %[[FLAT:.+]] = nn.reshape %[[AGAIN]]
// CHECK-NEXT:    exec.launch @join_flat(%{{.+}}, %[[FLAT]])
// CHECK-NOT:     exec.recomputed
func.func @the_cheapest_goes_first(%x: !t) -> !t {
  %costly = exec.library #product(%x, %x) : (!t, !t) -> !t
  %cheap = exec.launch @cheap(%x) : (!t) -> !t
  %flat = nn.reshape %cheap : !t -> tensor<1024xf32>
  %a = exec.launch @next(%cheap) : (!t) -> !t
  %b = exec.launch @next(%a) : (!t) -> !t
  %c = exec.launch @join(%b, %costly) : (!t, !t) -> !t
  %d = exec.launch @join_flat(%c, %flat) : (!t, tensor<1024xf32>) -> !t
  return %d : !t
}

// CHECK-LABEL: func @a_collective_is_kept(
// CHECK:         dist.start
// CHECK-NOT:     dist.start
// CHECK:         exec.library {{.+}} {exec.recomputed}
// CHECK-NOT:     dist.start
func.func @a_collective_is_kept(%x: !t) -> !t {
  %started = dist.start sum(%x) : (!t) -> !t
  %sum = dist.wait %started : !t
  %costly = exec.library #product(%x, %x) : (!t, !t) -> !t
  %a = exec.launch @next(%costly) : (!t) -> !t
  %b = exec.launch @next(%a) : (!t) -> !t
  %c = exec.launch @join(%b, %sum) : (!t, !t) -> !t
  %d = exec.launch @join(%c, %costly) : (!t, !t) -> !t
  return %d : !t
}

// CHECK-LABEL: func @a_loop_is_repeated_whole(
// CHECK:         nn.scan
// CHECK:         %[[AGAIN:.+]] = nn.scan
// CHECK:           exec.launch @of_row({{.+}}) {exec.recomputed}
// CHECK:         exec.launch @join(%{{.+}}, %[[AGAIN]])
func.func @a_loop_is_repeated_whole(%x: !t) -> !t {
  %started = dist.start sum(%x) : (!t) -> !t
  %sum = dist.wait %started : !t
  %rows = nn.scan 32 carry() over(%x) : (!t) -> !t {
  ^bb0(%row: tensor<32xf32>):
    %y = exec.launch @of_row(%row) : (tensor<32xf32>) -> tensor<32xf32>
    nn.yield %y : tensor<32xf32>
  }
  %a = exec.launch @next(%rows) : (!t) -> !t
  %b = exec.launch @next(%a) : (!t) -> !t
  %c = exec.launch @join(%b, %sum) : (!t, !t) -> !t
  %d = exec.launch @join(%c, %rows) : (!t, !t) -> !t
  return %d : !t
}

// CHECK-LABEL: func @one_part_of_a_combined_launch(
// CHECK-SAME:    %[[Y:[a-z0-9]+]]: tensor<32x32xf32>)
// CHECK:         exec.launch @combined
// CHECK-NOT:     @combined
// CHECK:         exec.launch @cheap(%[[Y]]) {exec.recomputed}
func.func @one_part_of_a_combined_launch(%x: !t, %y: !t) -> !t {
  %first, %second = exec.launch @combined(%x, %y) : (!t, !t) -> (!t, !t)
  %a = exec.launch @next(%first) : (!t) -> !t
  %b = exec.launch @join(%a, %first) : (!t, !t) -> !t
  %c = exec.launch @next(%b) : (!t) -> !t
  %d = exec.launch @join(%c, %second) : (!t, !t) -> !t
  return %d : !t
}
