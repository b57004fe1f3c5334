// RUN: mlc-opt %s --shorten-lifetimes | FileCheck %s

!t = tensor<128x128xf32>
!small = tensor<8xf32>

nn.variable @w : !t
nn.variable @bias : !small

func.func private @gradient(!t) -> !t attributes {exec.kernel}
func.func private @other(!t) -> !t attributes {exec.kernel}
func.func private @reader(!t) -> !t attributes {exec.kernel}
func.func private @update(!t, !t) -> !t attributes {exec.kernel}
func.func private @small_gradient(!t) -> !small attributes {exec.kernel}
func.func private @small_update(!small, !small) -> !small attributes {exec.kernel}

// CHECK-LABEL: func @an_update_follows_its_gradient(
// CHECK-NEXT:    @gradient
// CHECK-NEXT:    nn.read @w
// CHECK-NEXT:    @update
// CHECK-NEXT:    @other
func.func @an_update_follows_its_gradient(%x: !t) -> !t {
  %g = exec.launch @gradient(%x) : (!t) -> !t
  %y = exec.launch @other(%x) : (!t) -> !t
  %old = nn.read @w : !t
  %new = exec.launch @update(%old, %g) : (!t, !t) -> !t
  nn.assign @w = %new : !t
  return %y : !t
}

// CHECK-LABEL: func @but_not_before_the_old_value_is_read(
// CHECK:         @gradient
// CHECK-NEXT:    @reader
// CHECK-NEXT:    @update
// CHECK-NEXT:    @other
func.func @but_not_before_the_old_value_is_read(%x: !t) -> !t {
  %old = nn.read @w : !t
  %g = exec.launch @gradient(%x) : (!t) -> !t
  %y = exec.launch @reader(%old) : (!t) -> !t
  %z = exec.launch @other(%y) : (!t) -> !t
  %new = exec.launch @update(%old, %g) : (!t, !t) -> !t
  nn.assign @w = %new : !t
  return %z : !t
}

// CHECK-LABEL: func @a_small_gain_moves_nothing(
// CHECK:         @small_gradient
// CHECK-NEXT:    @other
// CHECK-NEXT:    @small_update
func.func @a_small_gain_moves_nothing(%x: !t) -> !t {
  %old = nn.read @bias : !small
  %g = exec.launch @small_gradient(%x) : (!t) -> !small
  %y = exec.launch @other(%x) : (!t) -> !t
  %new = exec.launch @small_update(%old, %g) : (!small, !small) -> !small
  nn.assign @bias = %new : !small
  return %y : !t
}
