// RUN: mlc-opt %s --split-input-file --fuse | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: mlc-opt %s --split-input-file --fuse=gpu | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: mlc-opt %s --split-input-file --fuse --lower-to-linalg --vectorize | FileCheck %s --check-prefix=LOOPS
// RUN: mlc-opt %s --split-input-file --fuse=gpu --plan-memory --lower-to-linalg --map-to-gpu | FileCheck %s --check-prefix=BLOCKS

!rows = tensor<4096x128xf32>

// The sums never leave the kernel, and the last stage may overwrite the argument.
// CHECK-LABEL: func @a_sum_and_its_users(
// CHECK-NEXT:    exec.launch @stages_
// CHECK-NEXT:    return
// CHECK:       func private @stages_{{.+}}(%[[X:[a-z0-9]+]]: tensor<4096x128xf32> {exec.aligned = 1 : i64})
// CHECK-SAME:    -> (tensor<4096x128xf32> {exec.aligned = 1 : i64})
// CPU-SAME:      exec.tile = array<i64: 32>
// GPU-SAME:      exec.tile = array<i64: 8>
// CHECK:         %[[SUMS:.+]] = exec.stage(%[[X]])
// CHECK:           nn.reduce
// CHECK:         exec.stage(%[[X]], %[[SUMS]])
// CHECK:           nn.div

// LOOPS-LABEL: func @a_sum_and_its_users(
// LOOPS:       func private @stages_{{.+}} exec.tasks = 128
// LOOPS:         memref.alloca() {{.+}} : memref<32xf32>

// BLOCKS-LABEL: func @a_sum_and_its_users(
// BLOCKS:       func private @stages_{{.+}} exec.tasks = 512
// BLOCKS:         memref.view {{.+}} to memref<8xf32, #gpu.address_space<workgroup>>
// BLOCKS:         gpu.shuffle
// BLOCKS:         gpu.barrier
// BLOCKS:         arith.divf
func.func @a_sum_and_its_users(%x: !rows) -> !rows {
  %sums = nn.reduce sum %x over [1] : !rows -> tensor<4096xf32>
  %spread = nn.broadcast %sums as [0] : tensor<4096xf32> -> !rows
  %y = nn.div %x, %spread : !rows
  return %y : !rows
}

// -----

!rows = tensor<1024x1024xf32>

// CHECK-LABEL: func @sums_of_columns_need_all_rows(
// CHECK-NEXT:    exec.launch @reduce
// CHECK-NEXT:    exec.launch @div
func.func @sums_of_columns_need_all_rows(%x: !rows) -> !rows {
  %sums = nn.reduce sum %x over [0] : !rows -> tensor<1024xf32>
  %spread = nn.broadcast %sums as [1] : tensor<1024xf32> -> !rows
  %y = nn.div %x, %spread : !rows
  return %y : !rows
}

// -----

!rows = tensor<8x200000xf32>

// CHECK-LABEL: func @a_few_long_rows_stay_apart(
// CHECK-NEXT:    exec.launch @reduce
// CHECK-NEXT:    exec.launch @div
func.func @a_few_long_rows_stay_apart(%x: !rows) -> !rows {
  %sums = nn.reduce sum %x over [1] : !rows -> tensor<8xf32>
  %spread = nn.broadcast %sums as [0] : tensor<8xf32> -> !rows
  %y = nn.div %x, %spread : !rows
  return %y : !rows
}

// -----

// Only a GPU has a launch to save.
// CHECK-LABEL: func @what_follows_sums_of_columns(
// CPU-NEXT:      exec.launch @reduce
// CPU-NEXT:      exec.launch @sqrt
// GPU-NEXT:      exec.launch @stages_
// CHECK-NEXT:    return
func.func @what_follows_sums_of_columns(%x: tensor<100x64xf32>) -> tensor<64xf32> {
  %sums = nn.reduce sum %x over [0] : tensor<100x64xf32> -> tensor<64xf32>
  %y = nn.sqrt %sums : tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

!square = tensor<64x64xf32>
nn.variable @w : !square

// Every row of the product reads all of the variable, so its update waits for the next launch.
// CHECK-LABEL: func @an_update_follows_its_variables_readers(
// CHECK:         exec.launch @einsum
// CHECK-NEXT:    exec.launch @sub
// BLOCKS-LABEL: func @an_update_follows_its_variables_readers(
// BLOCKS-NOT:     exec.copy
// BLOCKS:         return
func.func @an_update_follows_its_variables_readers(%x: !square) {
  %w = nn.read @w : !square
  %y = nn.einsum "bi,io->bo" %x, %w : !square, !square -> !square
  %next = nn.sub %w, %y : !square
  nn.assign @w = %next : !square
  return
}

// -----

// CHECK-LABEL: func @a_cheap_scalar_is_computed_where_it_is_used(
// CHECK-NEXT:    exec.launch {{.+}} -> tensor<9xf32>
func.func @a_cheap_scalar_is_computed_where_it_is_used(%x: tensor<9xf32>, %n: tensor<i32>)
    -> tensor<9xf32> {
  %count = nn.cast %n : tensor<i32> -> tensor<f32>
  %counts = nn.broadcast %count as [] : tensor<f32> -> tensor<9xf32>
  %y = nn.div %x, %counts : tensor<9xf32>
  return %y : tensor<9xf32>
}

// -----

!large = tensor<512x512xf32>

// CHECK-LABEL: func @a_large_value_is_computed_again_after_a_library_call(
// CHECK-SAME:    %[[X:[a-z0-9]+]]:
// CHECK-NEXT:    exec.launch @erf_mul{{.+}}(%[[X]]) : {{.+}} -> tensor<512x512xf32>
// CHECK-NEXT:    exec.library
// CHECK-NEXT:    exec.launch @erf_add
func.func @a_large_value_is_computed_again_after_a_library_call(%x: !large) -> !large {
  %gate = nn.erf %x : !large
  %y = nn.mul %gate, %x : !large
  %z = exec.library
      #exec.matmul<b 1 m 512 n 512 k 512 lhs [1, 512, 1] rhs [1, 512, 1] result [1, 512, 1]>
      (%y, %y) : (!large, !large) -> !large
  %sum = nn.add %z, %gate : !large
  return %sum : !large
}
