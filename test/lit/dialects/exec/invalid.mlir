// RUN: mlc-opt %s --split-input-file --verify-diagnostics

func.func @launch_of_nothing() {
  // expected-error @+1 {{expects @missing to be a kernel}}
  exec.launch @missing() : () -> ()
  return
}

// -----

func.func @launch_of_a_function() {
  // expected-error @+1 {{expects @launch_of_a_function to be a kernel}}
  exec.launch @launch_of_a_function() : () -> ()
  return
}

// -----

func.func private @kernel(tensor<?xf32>) attributes {exec.kernel}
func.func @launch_on_a_symbolic_batch(%x: tensor<?xf32>) {
  // expected-error @+1 {{statically shaped}}
  exec.launch @kernel(%x) : (tensor<?xf32>) -> ()
  return
}

// -----

func.func @library_with_one_operand(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{expects the routine's operands}}
  %y = exec.library #exec.matmul<b 1 m 2 n 2 k 2 lhs [4, 2, 1] rhs [4, 1, 2] result [4, 2, 1]>(%x)
      : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @library_with_two_results(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{expects the routine's operands}}
  %y:2 = exec.library #exec.matmul<b 1 m 2 n 2 k 2 lhs [4, 2, 1] rhs [4, 1, 2] result [4, 2, 1]>(%x)
      : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>)
  return
}

// -----

func.func @unknown_routine(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{attribute 'routine' failed to satisfy constraint}}
  %y = exec.library "sort"(%x, %x) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @stride_without_a_loop() {
  exec.loop 2 {
    // expected-error @+1 {{has more strides than its 1 enclosing loops}}
    %b = exec.buffer arena at 0 step [4, 4] : memref<f32>
  }
  return
}

// -----

func.func @copy_between_sizes(%a: memref<2xf32>, %b: memref<3xf32>) {
  // expected-error @+1 {{all of {source, target} have same type}}
  "exec.copy"(%a, %b) : (memref<2xf32>, memref<3xf32>) -> ()
  return
}

// -----

func.func @loop_that_never_runs() {
  // expected-error @+1 {{whose value is positive}}
  exec.loop 0 {
  }
  return
}

// -----

func.func @an_epilogue_without_its_bias(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{expects the routine's operands}}
  %y = exec.library #exec.matmul<b 1 m 2 n 2 k 2 lhs [4, 2, 1] rhs [4, 1, 2] result [4, 2, 1]>
      then bias(%x, %x) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @a_gradient_has_no_epilogue(%x: tensor<1x1x1xf32>, %b: tensor<1xf32>) {
  // expected-error @+1 {{has an option that its routine lacks}}
  %y = exec.library #exec.conv<input_grad strides [1] dilations [1] pad [0] [0]> then bias(%x, %x, %b)
      : (tensor<1x1x1xf32>, tensor<1x1x1xf32>, tensor<1xf32>) -> tensor<1x1x1xf32>
  return
}

// -----

func.func @a_product_has_no_filters(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{has an option that its routine lacks}}
  %y = exec.library #exec.matmul<b 1 m 2 n 2 k 2 lhs [4, 2, 1] rhs [4, 1, 2] result [4, 2, 1]>
      filters_first(%x, %x) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @lstm_with_one_state(%x: tensor<1x1x4xf32>, %w: tensor<1x4xf32>, %b: tensor<4xf32>,
                               %m: tensor<1x1xi1>, %h: tensor<1x1xf32>) {
  // expected-error @+1 {{expects the routine's operands, and its results or their buffers}}
  %y:2 = exec.library #exec.recur<cell = lstm, pass = forward>(%x, %w, %b, %m, %h)
      : (tensor<1x1x4xf32>, tensor<1x4xf32>, tensor<4xf32>, tensor<1x1xi1>, tensor<1x1xf32>)
      -> (tensor<1x1x1xf32>, tensor<1x1xf32>)
  return
}
