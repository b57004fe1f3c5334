// RUN: mlc-opt %s --lower-to-linalg --vectorize --lower-to-llvm \
// RUN:   | FileCheck %s --implicit-check-not=@schedule --implicit-check-not=@weights

nn.variable @weights : tensor<8xf32>

func.func @schedule() {
  return
}

// CHECK-LABEL: llvm.func @exp_is_a_polynomial(
// CHECK-SAME: %{{.+}}: !llvm.ptr {llvm.noalias}, %{{.+}}: !llvm.ptr, %{{.+}}: i64, %{{.+}}: i64)
func.func @exp_is_a_polynomial(%x: tensor<8xf32>) -> tensor<8xf32> attributes {exec.kernel} {
  // CHECK-NOT: llvm.intr.exp
  // CHECK-NOT: llvm.call
  // CHECK-NOT: llvm.intr.fma
  %y = nn.exp %x : tensor<8xf32>
  // CHECK: llvm.store {{.*}} vector<8xf32>
  return %y : tensor<8xf32>
}
