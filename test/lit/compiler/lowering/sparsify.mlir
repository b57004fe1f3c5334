// RUN: mlc-opt %s --sparsify --canonicalize --cse | FileCheck %s

!table = tensor<100x2xf32>
nn.variable @w : !table
nn.variable @slot : !table

// CHECK-LABEL: func @adagrad
// CHECK:         %[[IDS:.+]], %[[G:.+]] = nn.merge_rows {{.+}} below 100
// CHECK:         nn.mul %[[G]], %[[G]] : tensor<4x2xf32>
// CHECK:         nn.gather %[[SLOT:.+]], %[[IDS]]
// CHECK:         %[[NEW_SLOT:.+]] = nn.put_rows %[[SLOT]], %[[IDS]]
// CHECK:         nn.assign @slot = %[[NEW_SLOT]]
// CHECK:         nn.gather %[[W:.+]], %[[IDS]]
// CHECK:         %[[NEW_W:.+]] = nn.put_rows %[[W]], %[[IDS]]
// CHECK:         nn.assign @w = %[[NEW_W]]
func.func @adagrad(%ids: tensor<4xi32>, %rows: tensor<4x2xf32>) {
  %w = nn.read @w : !table
  %slot = nn.read @slot : !table
  %g = nn.scatter_add %ids, %rows : (tensor<4xi32>, tensor<4x2xf32>) -> !table
  %square = nn.mul %g, %g : !table
  %sum = nn.add %slot, %square : !table
  nn.assign @slot = %sum : !table
  %root = nn.sqrt %sum : !table
  %step = nn.div %g, %root : !table
  %next = nn.sub %w, %step : !table
  nn.assign @w = %next : !table
  return
}

// CHECK-LABEL: func @clipped
// CHECK:         nn.min {{.+}} : tensor<4x2xf32>
// CHECK:         nn.reduce sum {{.+}} : tensor<4x2xf32> -> tensor<f32>
// CHECK:         nn.sub {{.+}} : tensor<4x2xf32>
func.func @clipped(%ids: tensor<4xi32>, %rows: tensor<4x2xf32>) {
  %g = nn.scatter_add %ids, %rows : (tensor<4xi32>, tensor<4x2xf32>) -> !table
  %limit = nn.fill !table with 0.5
  %capped = nn.min %g, %limit : !table
  %square = nn.mul %capped, %capped : !table
  %norm = nn.reduce sum %square over [0, 1] : !table -> tensor<f32>
  %norms = nn.broadcast %norm as [] : tensor<f32> -> !table
  %step = nn.div %capped, %norms : !table
  %w = nn.read @w : !table
  %next = nn.sub %w, %step : !table
  nn.assign @w = %next : !table
  return
}

// Momentum decays in every row.
// CHECK-LABEL: func @momentum
// CHECK:         %[[ZEROS:.+]] = nn.fill tensor<100x2xf32> with 0.0
// CHECK:         %[[DENSE:.+]] = nn.put_rows %[[ZEROS]]
// CHECK:         nn.sub %{{.+}}, %[[DENSE]] : tensor<100x2xf32>
func.func @momentum(%ids: tensor<4xi32>, %rows: tensor<4x2xf32>, %decay: !table) {
  %g = nn.scatter_add %ids, %rows : (tensor<4xi32>, tensor<4x2xf32>) -> !table
  %slot = nn.read @slot : !table
  %decayed = nn.mul %slot, %decay : !table
  %next = nn.sub %decayed, %g : !table
  nn.assign @slot = %next : !table
  return
}

// CHECK-LABEL: func @long_rows_are_looked_up
// CHECK:         %[[IDS:.+]], %[[G:.+]] = nn.merge_rows
// CHECK:         nn.put_rows %{{.+}}, %[[IDS]], {{.+}} -> tensor<100x1xf32>
// CHECK:         nn.gather %[[G]], {{.+}} -> tensor<100x16xf32>
func.func @long_rows_are_looked_up(%ids: tensor<4xi32>, %rows: tensor<4x16xf32>)
    -> tensor<100x16xf32> {
  %g = nn.scatter_add %ids, %rows : (tensor<4xi32>, tensor<4x16xf32>) -> tensor<100x16xf32>
  return %g : tensor<100x16xf32>
}

// CHECK-LABEL: func @another_variable
// CHECK:         nn.sub {{.+}} : tensor<100x2xf32>
func.func @another_variable(%ids: tensor<4xi32>, %rows: tensor<4x2xf32>) {
  %g = nn.scatter_add %ids, %rows : (tensor<4xi32>, tensor<4x2xf32>) -> !table
  %slot = nn.read @slot : !table
  %next = nn.sub %slot, %g : !table
  nn.assign @w = %next : !table
  return
}

// CHECK-LABEL: func @more_ids_than_entries
// CHECK:         nn.merge_rows {{.+}} : tensor<128xi32>, tensor<128x2xf32>
// CHECK:         nn.sub {{.+}} : tensor<100x2xf32>
func.func @more_ids_than_entries(%ids: tensor<8x16xi32>, %rows: tensor<8x16x2xf32>) {
  %g = nn.scatter_add %ids, %rows : (tensor<8x16xi32>, tensor<8x16x2xf32>) -> !table
  %w = nn.read @w : !table
  %next = nn.sub %w, %g : !table
  nn.assign @w = %next : !table
  return
}
