// RUN: mlc-opt %s --hoist-loop-sums --canonicalize | FileCheck %s

!rows = tensor<?x3xf32>
!steps = tensor<5x?x3xf32>
!weights = tensor<3x3xf32>

// A slice is stacked already. The carry has nothing left to add, and goes.
// CHECK-LABEL: func @product_of_steps(
// CHECK-NEXT:    %[[STACK:.+]] = nn.scan 5 carry() over(%arg1)
// CHECK-NOT:       nn.einsum
// CHECK:         }
// CHECK-NEXT:    %[[SUM:.+]] = nn.einsum "tbk,tbn->kn" %arg1, %[[STACK]]
// CHECK-NEXT:    nn.add %arg0, %[[SUM]]
func.func @product_of_steps(%first: !weights, %xs: !steps) -> !weights {
  %last = nn.scan 5 carry(%first) over(%xs) : (!weights, !steps) -> !weights {
  ^bb0(%total: !weights, %x: !rows):
    %y = nn.exp %x : !rows
    %term = nn.einsum "bk,bn->kn" %x, %y : !rows, !rows -> !weights
    %next = nn.add %total, %term : !weights
    nn.yield %next : !weights
  }
  return %last : !weights
}

// CHECK-LABEL: func @other_terms_stay(
// CHECK-NEXT:    %[[LAST:.+]] = nn.scan 5 carry(%arg0) over()
// CHECK-NEXT:    ^bb0(%[[TOTAL:[a-z0-9]+]]:
// CHECK-NEXT:      nn.add %[[TOTAL]], %arg0
// CHECK:         %[[SUM:.+]] = nn.einsum "utk,utn->kn" %arg1, %arg1
// CHECK-NEXT:    nn.add %[[LAST]], %[[SUM]]
func.func @other_terms_stay(%first: !weights, %xs: !steps) -> !weights {
  %last = nn.scan 5 carry(%first) over(%xs) : (!weights, !steps) -> !weights {
  ^bb0(%total: !weights, %x: !rows):
    %term = nn.einsum "tk,tn->kn" %x, %x : !rows, !rows -> !weights
    %terms = nn.add %term, %first : !weights
    %next = nn.add %total, %terms : !weights
    nn.yield %next : !weights
  }
  return %last : !weights
}

// CHECK-LABEL: func @a_step_reads_the_sum(
// CHECK:         nn.scan
// CHECK:           nn.einsum "bk,bn->kn"
// CHECK:           nn.yield
func.func @a_step_reads_the_sum(%first: !weights, %xs: !steps) -> !weights {
  %last = nn.scan 5 carry(%first) over(%xs) : (!weights, !steps) -> !weights {
  ^bb0(%total: !weights, %x: !rows):
    %y = nn.einsum "bk,kn->bn" %x, %total : !rows, !weights -> !rows
    %term = nn.einsum "bk,bn->kn" %x, %y : !rows, !rows -> !weights
    %next = nn.add %total, %term : !weights
    nn.yield %next : !weights
  }
  return %last : !weights
}
