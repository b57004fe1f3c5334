// RUN: mlc-opt %s --split-input-file --fuse --combine-launches --lower-to-linalg --map-to-gpu --canonicalize | FileCheck %s

// 2,400 elements are 600 vectors, and so three blocks.
// CHECK-LABEL: func @neighbours_take_neighbouring_vectors(
// CHECK: func.func private @neg_0({{.*}}exec.tasks = 3 :
// CHECK: gpu.func @neg_0(%[[X:[a-z0-9]+]]: memref<2400xf32, #gpu.address_space<global>>,
// CHECK-SAME: known_block_size = array<i32: 256, 1, 1>
// CHECK: scf.if
// CHECK: vector.load %[[X]]{{.*}} vector<4xf32>
// CHECK: vector.store
func.func @neighbours_take_neighbouring_vectors(%x: tensor<400x6xf32>) -> tensor<400x6xf32> {
  %y = nn.neg %x : tensor<400x6xf32>
  return %y : tensor<400x6xf32>
}

// -----

// CHECK-LABEL: func @a_short_row_is_reduced_within_a_warp(
// CHECK: gpu.func
// CHECK-NOT: workgroup
// CHECK-COUNT-3: gpu.shuffle xor
// CHECK-NOT: gpu.shuffle
// CHECK-NOT: gpu.barrier
// CHECK: gpu.return
func.func @a_short_row_is_reduced_within_a_warp(%x: tensor<64x32xf32>) -> tensor<64xf32> {
  %y = nn.reduce sum %x over [1] : tensor<64x32xf32> -> tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// CHECK-LABEL: func @a_long_sum_takes_a_whole_block(
// CHECK: exec.tasks = 1 :
// CHECK: gpu.func {{.*}} workgroup(%[[SHARED:[a-z0-9]+]] : memref<8xi32,
// CHECK: scf.for %{{.+}} = %{{.+}} to %c4096 step %c2048
// CHECK-COUNT-5: gpu.shuffle xor
// CHECK: memref.store %{{.+}}, %[[SHARED]]
// CHECK: gpu.barrier
// CHECK-COUNT-7: memref.load %[[SHARED]]
func.func @a_long_sum_takes_a_whole_block(%x: tensor<16384xf32>) -> tensor<f32> {
  %y = nn.reduce sum %x over [0] : tensor<16384xf32> -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: func @columns_are_read_and_written_as_vectors(
// CHECK: scf.for
// CHECK: vector.load {{.*}} vector<4xf32>
// CHECK: gpu.barrier
// CHECK: vector.store {{.*}} vector<4xf32>
func.func @columns_are_read_and_written_as_vectors(%x: tensor<512x64xf32>) -> tensor<64xf32> {
  %y = nn.reduce max %x over [0] : tensor<512x64xf32> -> tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// CHECK-LABEL: func @parts_get_consecutive_blocks(
// CHECK: func.func private @combined_0({{.*}}exec.tasks = 5 :
// CHECK-NOT: func.func
// CHECK: %[[BLOCK:.+]] = gpu.block_id x
// CHECK: %[[IS_FIRST:.+]] = arith.cmpi ult, %[[BLOCK]], %c2
// CHECK-NEXT: scf.if %[[IS_FIRST]]
// CHECK: arith.negf
// CHECK: } else {
// CHECK: math.exp
func.func @parts_get_consecutive_blocks(%x: tensor<2048xf32>, %y: tensor<3072xf32>)
    -> (tensor<2048xf32>, tensor<3072xf32>) {
  %p = nn.neg %x : tensor<2048xf32>
  %q = nn.exp %y : tensor<3072xf32>
  return %p, %q : tensor<2048xf32>, tensor<3072xf32>
}

// -----

// CHECK-LABEL: func @a_huge_tensor_needs_wide_indices(
// CHECK: gpu.module {{.*}} attributes {exec.wide_indices}
func.func @a_huge_tensor_needs_wide_indices(%x: tensor<65536x32768xf32>) -> tensor<65536x32768xf32> {
  %y = nn.neg %x : tensor<65536x32768xf32>
  return %y : tensor<65536x32768xf32>
}

// -----

// Only the operand that is read at the loops' own indices could be overwritten.
// CHECK-LABEL: func @a_loop_that_stores_loads_several_terms_first(
// CHECK: gpu.func {{.*}}(%{{[a-z0-9]+}}: memref<8192xf32, #gpu.address_space<global>>,
// CHECK-SAME: memref<8xf32, #gpu.address_space<global>> {llvm.noalias, llvm.readonly}
// CHECK: scf.for
// CHECK-NOT: vector.store
// CHECK-COUNT-4: math.exp
// CHECK-COUNT-4: vector.store
func.func @a_loop_that_stores_loads_several_terms_first(%x: tensor<1024x8xf32>, %b: tensor<8xf32>)
    -> (tensor<1024x8xf32>, tensor<8xf32>) {
  %r = nn.broadcast %b as [1] : tensor<8xf32> -> tensor<1024x8xf32>
  %s = nn.add %x, %r : tensor<1024x8xf32>
  %y = nn.exp %s : tensor<1024x8xf32>
  %t = nn.reduce sum %y over [0] : tensor<1024x8xf32> -> tensor<8xf32>
  return %y, %t : tensor<1024x8xf32>, tensor<8xf32>
}

// -----

// 300 terms leave the 128 members of a team two each, and some a third.
// CHECK-LABEL: func @a_term_that_may_not_exist_is_stored_under_a_branch(
// CHECK: scf.for %{{.+}} = %{{.+}} to %c300 step %c384
// CHECK-COUNT-3: vector.load
// CHECK-COUNT-2: vector.store
// CHECK: scf.if
// CHECK: vector.store
func.func @a_term_that_may_not_exist_is_stored_under_a_branch(%x: tensor<300x8xf32>)
    -> (tensor<300x8xf32>, tensor<8xf32>) {
  %y = nn.neg %x : tensor<300x8xf32>
  %t = nn.reduce sum %y over [0] : tensor<300x8xf32> -> tensor<8xf32>
  return %y, %t : tensor<300x8xf32>, tensor<8xf32>
}
