// RUN: mlc-opt %s | mlc-opt --differentiate --decompose | FileCheck %s --check-prefix=WHOLE
// RUN: mlc-opt %s --differentiate --decompose-recurrences | FileCheck %s --check-prefix=SCANS
// RUN: mlc-opt %s --differentiate --pad-batch=rows=4 | FileCheck %s --check-prefix=PADDED
// RUN: mlc-opt %s --plan=batch-size=4 | mlc-opt | FileCheck %s --check-prefix=PLANNED

!gates = tensor<?x7x8xf32>
!outputs = tensor<?x7x2xf32>
!state = tensor<?x2xf32>

// The kernel's gradient is one product over all rows and steps.
// WHOLE-LABEL: func @trains(
// WHOLE:         %[[GATES:.+]], %[[MEMORY:.+]], %{{.+}}, %{{.+}}:2 = nn.recur lstm reverse(
// WHOLE:         %[[SUMS:.+]], %{{.+}}, %{{.+}}:2 = nn.recur_grad lstm reverse(%[[GATES]], %arg1, %[[MEMORY]],
// WHOLE:         nn.einsum "btk,btn->kn" %{{.+}}, %[[SUMS]]

// SCANS-LABEL: func @trains(
// SCANS-NOT:     nn.recur
// SCANS:         nn.scan 7 reverse carry
// SCANS:         nn.scan 7 carry
// SCANS-NOT:     nn.recur

// Invalid rows are masked steps, so that product reads the gradient as it is.
// PADDED-LABEL: func @trains(
// PADDED:         %[[MASK:.+]] = nn.select {{.*}} : tensor<4x7xi1>
// PADDED-NEXT:    %[[SUMS:.+]], %{{.+}}, %{{.+}}:2 = nn.recur_grad {{.*}}, %[[MASK]],
// PADDED:         nn.einsum "btk,btn->kn" %{{.+}}, %[[SUMS]]

// The projected inputs, the gates and their gradient take turns in one buffer.
// PLANNED-LABEL: func @trains(
// PLANNED:         exec.buffer arena at [[AT:[0-9]+]] : memref<4x7x8xf32>
// PLANNED:         exec.buffer arena at [[AT]] : memref<4x7x8xf32>
// PLANNED:         exec.buffer arena at [[AT]] : memref<4x7x8xf32>
// PLANNED:         exec.library #exec.recur<cell = lstm, pass = saving, reverse = true>
// PLANNED:         exec.buffer arena at [[AT]] : memref<4x7x8xf32>
// PLANNED:         exec.buffer arena at [[AT]] : memref<4x7x8xf32>
// PLANNED:         exec.library #exec.recur<cell = lstm, pass = grad, reverse = true>
func.func @trains(%input: !gates, %w: tensor<2x8xf32>, %b: tensor<8xf32>, %h: !state) -> tensor<2x8xf32> {
  %x = nn.neg %input : !gates
  %m = nn.fill tensor<?x7xi1> with true
  %y:5 = nn.recur lstm reverse(%x, %w, %b, %m, %h, %h)
      : (!gates, tensor<2x8xf32>, tensor<8xf32>, tensor<?x7xi1>, !state, !state)
      -> (!gates, !outputs, !outputs, !state, !state)
  %loss = nn.reduce sum %y#3 over [0, 1] : !state -> tensor<f32>
  %dw = nn.gradient %loss wrt %w : tensor<2x8xf32>
  return %dw : tensor<2x8xf32>
}

// PLANNED-LABEL: func @predicts(
// PLANNED:         exec.library #exec.recur<cell = gru, pass = forward>
func.func @predicts(%x: tensor<?x7x6xf32>, %w: tensor<2x6xf32>, %b: tensor<6xf32>, %h: !state) -> !outputs {
  %m = nn.fill tensor<?x7xi1> with true
  %y:4 = nn.recur gru(%x, %w, %b, %m, %h)
      : (tensor<?x7x6xf32>, tensor<2x6xf32>, tensor<6xf32>, tensor<?x7xi1>, !state)
      -> (tensor<?x7x6xf32>, tensor<?x7x4xf32>, !outputs, !state)
  return %y#2 : !outputs
}
