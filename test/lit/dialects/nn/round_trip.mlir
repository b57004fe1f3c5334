// RUN: mlc-opt %s | mlc-opt --mlir-print-op-generic | mlc-opt | FileCheck %s

// CHECK-LABEL: func @unary(
// CHECK-SAME: %[[X:[a-z0-9]+]]
func.func @unary(%x: tensor<?x3xf32>) {
  // CHECK: nn.neg %[[X]] : tensor<?x3xf32>
  %neg = nn.neg %x : tensor<?x3xf32>
  // CHECK: nn.abs %[[X]] : tensor<?x3xf32>
  %abs = nn.abs %x : tensor<?x3xf32>
  // CHECK: nn.floor %[[X]] : tensor<?x3xf32>
  %floor = nn.floor %x : tensor<?x3xf32>
  // CHECK: nn.sqrt %[[X]] : tensor<?x3xf32>
  %sqrt = nn.sqrt %x : tensor<?x3xf32>
  // CHECK: nn.rsqrt %[[X]] : tensor<?x3xf32>
  %rsqrt = nn.rsqrt %x : tensor<?x3xf32>
  // CHECK: nn.exp %[[X]] : tensor<?x3xf32>
  %exp = nn.exp %x : tensor<?x3xf32>
  // CHECK: nn.expm1 %[[X]] : tensor<?x3xf32>
  %expm1 = nn.expm1 %x : tensor<?x3xf32>
  // CHECK: nn.log %[[X]] : tensor<?x3xf32>
  %log = nn.log %x : tensor<?x3xf32>
  // CHECK: nn.log1p %[[X]] : tensor<?x3xf32>
  %log1p = nn.log1p %x : tensor<?x3xf32>
  // CHECK: nn.sin %[[X]] : tensor<?x3xf32>
  %sin = nn.sin %x : tensor<?x3xf32>
  // CHECK: nn.cos %[[X]] : tensor<?x3xf32>
  %cos = nn.cos %x : tensor<?x3xf32>
  // CHECK: nn.tanh %[[X]] : tensor<?x3xf32>
  %tanh = nn.tanh %x : tensor<?x3xf32>
  // CHECK: nn.erf %[[X]] : tensor<?x3xf32>
  %erf = nn.erf %x : tensor<?x3xf32>
  // CHECK: nn.sigmoid %[[X]] : tensor<?x3xf32>
  %sigmoid = nn.sigmoid %x : tensor<?x3xf32>
  // CHECK: nn.relu %[[X]] : tensor<?x3xf32>
  %relu = nn.relu %x : tensor<?x3xf32>
  // CHECK: nn.stop_gradient %[[X]] : tensor<?x3xf32>
  %stop_gradient = nn.stop_gradient %x : tensor<?x3xf32>
  return
}

// CHECK-LABEL: func @binary(
// CHECK-SAME: %[[X:[a-z0-9]+]]: {{[^%]*}}%[[Y:[a-z0-9]+]]: {{[^%]*}}%[[P:[a-z0-9]+]]: {{[^%]*}}%[[Q:[a-z0-9]+]]
func.func @binary(%x: tensor<?xf32>, %y: tensor<?xf32>, %p: tensor<i1>, %q: tensor<i1>) {
  // CHECK: nn.add %[[X]], %[[Y]] : tensor<?xf32>
  %add = nn.add %x, %y : tensor<?xf32>
  // CHECK: nn.sub %[[X]], %[[Y]] : tensor<?xf32>
  %sub = nn.sub %x, %y : tensor<?xf32>
  // CHECK: nn.mul %[[X]], %[[Y]] : tensor<?xf32>
  %mul = nn.mul %x, %y : tensor<?xf32>
  // CHECK: nn.div %[[X]], %[[Y]] : tensor<?xf32>
  %div = nn.div %x, %y : tensor<?xf32>
  // CHECK: nn.max %[[X]], %[[Y]] : tensor<?xf32>
  %max = nn.max %x, %y : tensor<?xf32>
  // CHECK: nn.min %[[X]], %[[Y]] : tensor<?xf32>
  %min = nn.min %x, %y : tensor<?xf32>
  // CHECK: nn.pow %[[X]], %[[Y]] : tensor<?xf32>
  %pow = nn.pow %x, %y : tensor<?xf32>
  // CHECK: nn.and %[[P]], %[[Q]] : tensor<i1>
  %and = nn.and %p, %q : tensor<i1>
  // CHECK: nn.or %[[P]], %[[Q]] : tensor<i1>
  %or = nn.or %p, %q : tensor<i1>
  return
}

// CHECK-LABEL: func @changing_type(
// CHECK-SAME: %[[X:[a-z0-9]+]]: {{[^%]*}}%[[KEY:[a-z0-9]+]]: {{[^%]*}}%[[COUNTER:[a-z0-9]+]]
func.func @changing_type(%x: tensor<?xf32, #nn.per_row<4>>, %key: tensor<2xi64>,
                         %counter: tensor<2xi64>) {
  // CHECK: %[[EQUAL:[a-z0-9]+]] = nn.compare eq %[[X]], %[[X]] : tensor<?xf32, #nn.per_row<4>>
  %equal = nn.compare eq %x, %x : tensor<?xf32, #nn.per_row<4>>
  // CHECK: nn.select %[[EQUAL]], %[[X]], %[[X]] : tensor<?xf32, #nn.per_row<4>>
  %chosen = nn.select %equal, %x, %x : tensor<?xf32, #nn.per_row<4>>
  // CHECK: nn.compare lt %[[KEY]], %[[COUNTER]] : tensor<2xi64>
  %less = nn.compare lt %key, %counter : tensor<2xi64>
  // CHECK: nn.cast %[[KEY]] : tensor<2xi64> -> tensor<2xi32>
  %narrow = nn.cast %key : tensor<2xi64> -> tensor<2xi32>
  // CHECK: nn.random %[[KEY]], %[[COUNTER]] : tensor<2xi64> -> tensor<2xf32>
  %uniform = nn.random %key, %counter : tensor<2xi64> -> tensor<2xf32>
  return
}

// CHECK-LABEL: func @sources(
func.func @sources() {
  // CHECK: nn.fill tensor<?x3xf32> with 5.000000e-01
  %half = nn.fill tensor<?x3xf32> with 5.000000e-01
  // CHECK: nn.fill tensor<i64> with -7
  %minus = nn.fill tensor<i64> with -7
  // CHECK: nn.fill tensor<2xi1> with true
  %yes = nn.fill tensor<2xi1> with true
  // CHECK: nn.constant dense<[1, 2]> : tensor<2xi32>
  %table = nn.constant dense<[1, 2]> : tensor<2xi32>
  // CHECK: nn.iota along 1 : tensor<?x3xi32>
  %index = nn.iota along 1 : tensor<?x3xi32>
  // CHECK: nn.rows
  %count = nn.rows
  return
}

// CHECK: nn.variable @bias : tensor<3xf32>
nn.variable @bias : tensor<3xf32>

// CHECK-LABEL: func @variables(
func.func @variables() {
  // CHECK: %[[OLD:[a-z0-9]+]] = nn.read @bias : tensor<3xf32>
  %old = nn.read @bias : tensor<3xf32>
  // CHECK: nn.assign @bias = %[[OLD]] : tensor<3xf32>
  nn.assign @bias = %old : tensor<3xf32>
  return
}

// CHECK-LABEL: func @shapes(
// CHECK-SAME: %[[X:[a-z0-9]+]]
func.func @shapes(%x: tensor<?x3xf32>) {
  // CHECK: nn.broadcast %[[X]] as [0, 2] : tensor<?x3xf32> -> tensor<?x2x3xf32>
  %repeated = nn.broadcast %x as [0, 2] : tensor<?x3xf32> -> tensor<?x2x3xf32>
  // CHECK: nn.reshape %[[X]] : tensor<?x3xf32> -> tensor<?xf32, #nn.per_row<3>>
  %flat = nn.reshape %x : tensor<?x3xf32> -> tensor<?xf32, #nn.per_row<3>>
  // CHECK: nn.transpose %[[X]] [1, 0] : tensor<?x3xf32> -> tensor<3x?xf32>
  %turned = nn.transpose %x [1, 0] : tensor<?x3xf32> -> tensor<3x?xf32>
  // CHECK: %[[PART:[a-z0-9]+]] = nn.slice %[[X]] from [0, 1]
  // CHECK-SAME: : tensor<?x3xf32> -> tensor<?x2xf32>
  %part = nn.slice %x from [0, 1] : tensor<?x3xf32> -> tensor<?x2xf32>
  // CHECK: nn.pad %[[X]] at [0, 1] : tensor<?x3xf32> -> tensor<?x6xf32>
  %padded = nn.pad %x at [0, 1] : tensor<?x3xf32> -> tensor<?x6xf32>
  // CHECK: nn.concat %[[X]], %[[PART]] along 1
  // CHECK-SAME: : tensor<?x3xf32>, tensor<?x2xf32> -> tensor<?x5xf32>
  %joined = nn.concat %x, %part along 1 : tensor<?x3xf32>, tensor<?x2xf32> -> tensor<?x5xf32>
  // CHECK: nn.reverse %[[X]] along 1 : tensor<?x3xf32>
  %mirrored = nn.reverse %x along 1 : tensor<?x3xf32>
  return
}

// CHECK-LABEL: func @reductions(
// CHECK-SAME: %[[X:[a-z0-9]+]]: {{[^%]*}}%[[W:[a-z0-9]+]]
func.func @reductions(%x: tensor<?x3xf32>, %w: tensor<3x4xf32>) {
  // CHECK: nn.reduce sum %[[X]] over [0, 1] : tensor<?x3xf32> -> tensor<f32>
  %total = nn.reduce sum %x over [0, 1] : tensor<?x3xf32> -> tensor<f32>
  // CHECK: nn.reduce max %[[X]] over [1] : tensor<?x3xf32> -> tensor<?xf32>
  %largest = nn.reduce max %x over [1] : tensor<?x3xf32> -> tensor<?xf32>
  // CHECK: nn.reduce min %[[X]] over [0] : tensor<?x3xf32> -> tensor<3xf32>
  %least = nn.reduce min %x over [0] : tensor<?x3xf32> -> tensor<3xf32>
  // CHECK: nn.einsum "bi,io->bo" %[[X]], %[[W]]
  // CHECK-SAME: : tensor<?x3xf32>, tensor<3x4xf32> -> tensor<?x4xf32>
  %product = nn.einsum "bi,io->bo" %x, %w : tensor<?x3xf32>, tensor<3x4xf32> -> tensor<?x4xf32>
  return
}

// CHECK-LABEL: func @convolutions(
// CHECK-SAME: %[[X:[a-z0-9]+]]: {{[^%]*}}%[[W:[a-z0-9]+]]
func.func @convolutions(%x: tensor<?x8x4xf32>, %w: tensor<3x2x6xf32>) {
  // CHECK: %[[Y:[a-z0-9]+]] = nn.conv %[[X]], %[[W]] dilations [1] strides [2] pad [0] [1]
  // CHECK-SAME: : (tensor<?x8x4xf32>, tensor<3x2x6xf32>) -> tensor<?x4x6xf32>
  %y = nn.conv %x, %w dilations [1] strides [2] pad [0] [1]
      : (tensor<?x8x4xf32>, tensor<3x2x6xf32>) -> tensor<?x4x6xf32>
  // CHECK: nn.conv_input_grad %[[Y]], %[[W]] dilations [1] strides [2] pad [0] [1]
  // CHECK-SAME: : (tensor<?x4x6xf32>, tensor<3x2x6xf32>) -> tensor<?x8x4xf32>
  %dx = nn.conv_input_grad %y, %w dilations [1] strides [2] pad [0] [1]
      : (tensor<?x4x6xf32>, tensor<3x2x6xf32>) -> tensor<?x8x4xf32>
  // CHECK: nn.conv_filter_grad %[[X]], %[[Y]] dilations [1] strides [2] pad [0] [1]
  // CHECK-SAME: : (tensor<?x8x4xf32>, tensor<?x4x6xf32>) -> tensor<3x2x6xf32>
  %dw = nn.conv_filter_grad %x, %y dilations [1] strides [2] pad [0] [1]
      : (tensor<?x8x4xf32>, tensor<?x4x6xf32>) -> tensor<3x2x6xf32>
  return
}

// CHECK-LABEL: func @pools(
// CHECK-SAME: %[[X:[a-z0-9]+]]
func.func @pools(%x: tensor<?x8x4xf32>) {
  // CHECK: %[[Y:[a-z0-9]+]] = nn.sum_pool %[[X]] size [3] strides [2] pad [0] [1]
  // CHECK-SAME: : (tensor<?x8x4xf32>) -> tensor<?x4x4xf32>
  %y = nn.sum_pool %x size [3] strides [2] pad [0] [1] : (tensor<?x8x4xf32>) -> tensor<?x4x4xf32>
  // CHECK: nn.unpool %[[Y]] size [3] strides [2] pad [0] [1]
  // CHECK-SAME: : (tensor<?x4x4xf32>) -> tensor<?x8x4xf32>
  %spread = nn.unpool %y size [3] strides [2] pad [0] [1] : (tensor<?x4x4xf32>) -> tensor<?x8x4xf32>
  // CHECK: %[[Z:[a-z0-9]+]], %[[AT:[a-z0-9]+]] = nn.max_pool %[[X]] size [2] strides [2] pad [0] [0]
  // CHECK-SAME: : (tensor<?x8x4xf32>) -> (tensor<?x4x4xf32>, tensor<?x4x4xi32>)
  %z, %at = nn.max_pool %x size [2] strides [2] pad [0] [0]
      : (tensor<?x8x4xf32>) -> (tensor<?x4x4xf32>, tensor<?x4x4xi32>)
  // CHECK: nn.unpool %[[Z]], %[[AT]] size [2] strides [2] pad [0] [0]
  // CHECK-SAME: : (tensor<?x4x4xf32>, tensor<?x4x4xi32>) -> tensor<?x8x4xf32>
  %placed = nn.unpool %z, %at size [2] strides [2] pad [0] [0]
      : (tensor<?x4x4xf32>, tensor<?x4x4xi32>) -> tensor<?x8x4xf32>
  // CHECK: nn.tap %[[X]] times [2] plus [-1] over [1] : tensor<?x8x4xf32> -> tensor<?x4x4xf32>
  %seen = nn.tap %x times [2] plus [-1] over [1] : tensor<?x8x4xf32> -> tensor<?x4x4xf32>
  return
}

// CHECK-LABEL: func @composites(
// CHECK-SAME: %[[X:[a-z0-9]+]]: {{[^%]*}}%[[V:[a-z0-9]+]]
func.func @composites(%x: tensor<?x3xf32>, %v: tensor<3xf32>) {
  // CHECK: nn.moments %[[X]] over [0] : tensor<?x3xf32> -> tensor<3xf32>
  %both:2 = nn.moments %x over [0] : tensor<?x3xf32> -> tensor<3xf32>
  // CHECK: nn.normalize %[[X]], %[[V]], %[[V]], %[[V]] along 1
  // CHECK-SAME: : tensor<?x3xf32>, tensor<3xf32>
  %normal = nn.normalize %x, %v, %v, %v along 1 : tensor<?x3xf32>, tensor<3xf32>
  // CHECK: nn.softmax_cross_entropy %[[X]], %[[X]] : tensor<?x3xf32> -> tensor<?xf32>
  %loss = nn.softmax_cross_entropy %x, %x : tensor<?x3xf32> -> tensor<?xf32>
  return
}

// CHECK-LABEL: func @control(
// CHECK-SAME: %[[FIRST:[a-z0-9]+]]: {{[^%]*}}%[[SEQUENCE:[a-z0-9]+]]: {{[^%]*}}%[[LOSS:[a-z0-9]+]]
func.func @control(%first: tensor<?xf32>, %sequence: tensor<5x?xf32>, %loss: tensor<f32>) {
  // CHECK: nn.scan 5 reverse carry(%[[FIRST]]) over(%[[SEQUENCE]])
  // CHECK-SAME: : (tensor<?xf32>, tensor<5x?xf32>) -> (tensor<?xf32>, tensor<5x?xf32>) {
  %both:2 = nn.scan 5 reverse carry(%first) over(%sequence)
      : (tensor<?xf32>, tensor<5x?xf32>) -> (tensor<?xf32>, tensor<5x?xf32>) {
  // CHECK: ^bb0(%[[CARRY:[a-z0-9]+]]: tensor<?xf32>, %[[SLICE:[a-z0-9]+]]: tensor<?xf32>):
  ^bb0(%carry: tensor<?xf32>, %slice: tensor<?xf32>):
    // CHECK: nn.yield %[[SLICE]], %[[CARRY]] : tensor<?xf32>, tensor<?xf32>
    nn.yield %slice, %carry : tensor<?xf32>, tensor<?xf32>
  }
  // CHECK: nn.gradient %[[LOSS]] wrt %[[FIRST]] : tensor<?xf32>
  %slope = nn.gradient %loss wrt %first : tensor<?xf32>
  return
}

// CHECK-LABEL: func @tables(
// CHECK-SAME: %[[TABLE:[a-z0-9]+]]: {{[^%]*}}%[[IDS:[a-z0-9]+]]
func.func @tables(%table: tensor<9x3xf32>, %ids: tensor<4xi32>) {
  // CHECK: %[[ROWS:.+]] = nn.gather %[[TABLE]], %[[IDS]] : {{.*}} -> tensor<4x3xf32>
  %rows = nn.gather %table, %ids : (tensor<9x3xf32>, tensor<4xi32>) -> tensor<4x3xf32>
  // CHECK: nn.take %[[TABLE]], %[[IDS]] : {{.*}} -> tensor<4x3xf32>
  %taken = nn.take %table, %ids : (tensor<9x3xf32>, tensor<4xi32>) -> tensor<4x3xf32>
  // CHECK: nn.scatter_add %[[IDS]], %[[ROWS]] : {{.*}} -> tensor<9x3xf32>
  %dense = nn.scatter_add %ids, %rows : (tensor<4xi32>, tensor<4x3xf32>) -> tensor<9x3xf32>
  // CHECK: %[[UNIQUE:.+]], %[[SUMS:.+]] = nn.merge_rows %[[IDS]], %[[ROWS]] below 9
  %unique, %sums = nn.merge_rows %ids, %rows below 9 : tensor<4xi32>, tensor<4x3xf32>
  // CHECK: nn.put_rows %[[TABLE]], %[[UNIQUE]], %[[SUMS]]
  %next = nn.put_rows %table, %unique, %sums
      : (tensor<9x3xf32>, tensor<4xi32>, tensor<4x3xf32>) -> tensor<9x3xf32>
  return
}
