// RUN: mlc-opt %s --pool-masks | FileCheck %s

!image = tensor<?x8x4xf32>
!pooled = tensor<?x4x4xf32>
!positions = tensor<?x4x4xi32>

// CHECK-LABEL: func @the_pooled_value_decides(
// CHECK-SAME: %[[DY:[a-z0-9]+]]: tensor<?x4x4xf32>)
func.func @the_pooled_value_decides(%x: !image, %dy: !pooled) -> !image {
  // CHECK: %[[Y:[a-z0-9]+]], %[[AT:[a-z0-9]+]] = nn.max_pool
  // CHECK: %[[PASSES:.+]] = nn.compare gt %[[Y]]
  // CHECK: %[[MASKED:.+]] = nn.select %[[PASSES]], %[[DY]]
  // CHECK-NEXT: %[[DX:.+]] = nn.unpool %[[MASKED]], %[[AT]]
  // CHECK-NEXT: return %[[DX]]
  %zero = nn.fill !image with 0.0
  %y, %at = nn.max_pool %x size [2] strides [2] pad [0] [0] : (!image) -> (!pooled, !positions)
  %spread = nn.unpool %dy, %at size [2] strides [2] pad [0] [0] : (!pooled, !positions) -> !image
  %passes = nn.compare gt %x, %zero : !image
  %dx = nn.select %passes, %spread, %zero : !image
  return %dx : !image
}

// CHECK-LABEL: func @the_mask_of_another_tensor_stays(
func.func @the_mask_of_another_tensor_stays(%x: !image, %other: !image, %dy: !pooled) -> !image {
  // CHECK: %[[SPREAD:.+]] = nn.unpool
  // CHECK: nn.select %{{.+}}, %[[SPREAD]]
  %zero = nn.fill !image with 0.0
  %y, %at = nn.max_pool %x size [2] strides [2] pad [0] [0] : (!image) -> (!pooled, !positions)
  %spread = nn.unpool %dy, %at size [2] strides [2] pad [0] [0] : (!pooled, !positions) -> !image
  %passes = nn.compare gt %other, %zero : !image
  %dx = nn.select %passes, %spread, %zero : !image
  return %dx : !image
}
