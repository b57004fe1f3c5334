// RUN: mlc-opt %s --split-input-file --verify-diagnostics

!gates = tensor<?x7x6xf32>
!state = tensor<?x2xf32>
func.func @mask_without_steps(%x: !gates, %w: tensor<2x6xf32>, %b: tensor<6xf32>, %m: tensor<?xi1>, %h: !state) {
  // expected-error @+1 {{expects a mask of [rows, steps] and a kernel of [units, gates * units]}}
  %y:4 = nn.recur gru(%x, %w, %b, %m, %h) : (!gates, tensor<2x6xf32>, tensor<6xf32>, tensor<?xi1>, !state)
      -> (!gates, tensor<?x7x4xf32>, tensor<?x7x2xf32>, !state)
  return
}

// -----

!gates = tensor<?x7x6xf32>
!state = tensor<?x2xf32>
func.func @kernel_of_another_cell(%x: !gates, %w: tensor<2x6xf32>, %b: tensor<6xf32>, %m: tensor<?x7xi1>, %h: !state) {
  // expected-error @+1 {{expects a kernel of shape (2, 8), but has (2, 6)}}
  %y:4 = nn.recur lstm(%x, %w, %b, %m, %h) : (!gates, tensor<2x6xf32>, tensor<6xf32>, tensor<?x7xi1>, !state)
      -> (!gates, tensor<?x7x4xf32>, tensor<?x7x2xf32>, !state)
  return
}

// -----

!gates = tensor<?x7x6xf32>
!state = tensor<?x2xf32>
func.func @too_many_states(%x: !gates, %w: tensor<2x6xf32>, %b: tensor<6xf32>, %m: tensor<?x7xi1>, %h: !state) {
  // expected-error @+1 {{expects 1 of its states, but has 2}}
  %y:4 = nn.recur gru(%x, %w, %b, %m, %h, %h) : (!gates, tensor<2x6xf32>, tensor<6xf32>, tensor<?x7xi1>, !state, !state)
      -> (!gates, tensor<?x7x4xf32>, tensor<?x7x2xf32>, !state)
  return
}

// -----

!gates = tensor<?x7x6xf32>
!state = tensor<?x2xf32>
func.func @mask_of_other_steps(%x: !gates, %w: tensor<2x6xf32>, %b: tensor<6xf32>, %m: tensor<?x5xi1>, %h: !state) {
  // expected-error @+1 {{expects projected inputs of shape (batch, 5, 6), but has (batch, 7, 6)}}
  %y:4 = nn.recur gru(%x, %w, %b, %m, %h) : (!gates, tensor<2x6xf32>, tensor<6xf32>, tensor<?x5xi1>, !state)
      -> (!gates, tensor<?x7x4xf32>, tensor<?x7x2xf32>, !state)
  return
}

// -----

!gates = tensor<?x7x6xf32>
!state = tensor<?x2xf32>
func.func @narrow_memory(%x: !gates, %w: tensor<2x6xf32>, %b: tensor<6xf32>, %m: tensor<?x7xi1>, %h: !state) {
  // expected-error @+1 {{expects memory of shape (batch, 7, 4), but has (batch, 7, 2)}}
  %y:4 = nn.recur gru(%x, %w, %b, %m, %h) : (!gates, tensor<2x6xf32>, tensor<6xf32>, tensor<?x7xi1>, !state)
      -> (!gates, tensor<?x7x2xf32>, tensor<?x7x2xf32>, !state)
  return
}

// -----

!gates = tensor<?x7x6xf32>
!state = tensor<?x2xf32>
func.func @no_gradient_of_sums(%g: !gates, %w: tensor<2x6xf32>, %s: tensor<?x7x4xf32>, %m: tensor<?x7xi1>,
                               %dy: tensor<?x7x2xf32>, %dh: !state) {
  // expected-error @+1 {{expects 1 of its gradients of sums, but has 0}}
  %y:3 = nn.recur_grad gru(%g, %w, %s, %m, %dy, %dh)
      : (!gates, tensor<2x6xf32>, tensor<?x7x4xf32>, tensor<?x7xi1>, tensor<?x7x2xf32>, !state)
      -> (!gates, tensor<?x6xf32>, !state)
  return
}

// -----

!gates = tensor<?x7x6xf32>
!state = tensor<?x2xf32>
func.func @bias_summed_over_rows(%g: !gates, %w: tensor<2x6xf32>, %s: tensor<?x7x4xf32>, %m: tensor<?x7xi1>,
                                 %dy: tensor<?x7x2xf32>, %dh: !state) {
  // expected-error @+1 {{expects gradients of the bias of shape (batch, 6), but has (6,)}}
  %y:4 = nn.recur_grad gru(%g, %w, %s, %m, %dy, %dh)
      : (!gates, tensor<2x6xf32>, tensor<?x7x4xf32>, tensor<?x7xi1>, tensor<?x7x2xf32>, !state)
      -> (!gates, tensor<6xf32>, !state, !gates)
  return
}
