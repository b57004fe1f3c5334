// RUN: mlc-opt %s --split-input-file --verify-diagnostics

func.func @three_axes(%x0: tensor<?x5x6xf32>) {
  // expected-error @+1 {{expects inputs that hold a query}}
  %y:2 = nn.attention(%x0 : tensor<?x5x6xf32>)
      {scale = 1.0 : f32} -> tensor<?x5x2x8xf32>, tensor<?x2x5x2xf32>
  return
}

// -----

func.func @no_heads_for_the_value(%x0: tensor<?x5x3x8xf32>) {
  // expected-error @+1 {{expects inputs that hold a query}}
  %y:2 = nn.attention(%x0 : tensor<?x5x3x8xf32>)
      {scale = 1.0 : f32} -> tensor<?x5x2x8xf32>, tensor<?x2x5x2xf32>
  return
}

// -----

func.func @key_heads_do_not_divide(%x0: tensor<?x5x8x8xf32>) {
  // expected-error @+1 {{expects inputs that hold a query}}
  %y:2 = nn.attention(%x0 : tensor<?x5x8x8xf32>)
      {scale = 1.0 : f32} -> tensor<?x5x2x8xf32>, tensor<?x2x5x2xf32>
  return
}

// -----

func.func @key_in_two_inputs(%x0: tensor<?x5x3x8xf32>, %x1: tensor<?x5x3x8xf32>) {
  // expected-error @+1 {{expects inputs that hold a query}}
  %y:2 = nn.attention(%x0, %x1 : tensor<?x5x3x8xf32>, tensor<?x5x3x8xf32>)
      {scale = 1.0 : f32} -> tensor<?x5x2x8xf32>, tensor<?x2x5x2xf32>
  return
}

// -----

func.func @other_rows(%x0: tensor<?x5x2x8xf32>, %x1: tensor<3x5x4x8xf32>) {
  // expected-error @+1 {{expects inputs that hold a query}}
  %y:2 = nn.attention(%x0, %x1 : tensor<?x5x2x8xf32>, tensor<3x5x4x8xf32>)
      {scale = 1.0 : f32} -> tensor<?x5x2x8xf32>, tensor<?x2x5x2xf32>
  return
}

// -----

func.func @key_of_another_depth(%x0: tensor<?x5x2x8xf32>, %x1: tensor<?x5x4x7xf32>) {
  // expected-error @+1 {{expects inputs that hold a query}}
  %y:2 = nn.attention(%x0, %x1 : tensor<?x5x2x8xf32>, tensor<?x5x4x7xf32>)
      {scale = 1.0 : f32} -> tensor<?x5x2x8xf32>, tensor<?x2x5x2xf32>
  return
}

// -----

func.func @value_of_other_steps(%x0: tensor<?x5x4x8xf32>, %x1: tensor<?x6x2x8xf32>) {
  // expected-error @+1 {{expects inputs that hold a query}}
  %y:2 = nn.attention(%x0, %x1 : tensor<?x5x4x8xf32>, tensor<?x6x2x8xf32>)
      {scale = 1.0 : f32} -> tensor<?x5x2x8xf32>, tensor<?x2x5x2xf32>
  return
}

// -----

func.func @one_flag_for_all_keys(%x0: tensor<?x5x6x8xf32>, %flags: tensor<?x1x5x1xi1>) {
  // expected-error @+1 {{expects a mask of shape (batch, 1, 5, 5)}}
  %y:2 = nn.attention(%x0 : tensor<?x5x6x8xf32>) mask(%flags : tensor<?x1x5x1xi1>)
      {scale = 1.0 : f32} -> tensor<?x5x2x8xf32>, tensor<?x2x5x2xf32>
  return
}

// -----

func.func @kept_for_all_heads(%x0: tensor<?x5x6x8xf32>, %flags: tensor<?x1x5x5xi1>) {
  // expected-error @+1 {{expects `kept` of shape (batch, 2, 5, 5)}}
  %y:2 = nn.attention(%x0 : tensor<?x5x6x8xf32>) kept(%flags : tensor<?x1x5x5xi1>)
      {scale = 1.0 : f32} -> tensor<?x5x2x8xf32>, tensor<?x2x5x2xf32>
  return
}

// -----

func.func @output_of_another_depth(%x0: tensor<?x5x6x8xf32>) {
  // expected-error @+1 {{expects an output of shape (batch, 5, 2, 8)}}
  %y:2 = nn.attention(%x0 : tensor<?x5x6x8xf32>)
      {scale = 1.0 : f32} -> tensor<?x5x2x7xf32>, tensor<?x2x5x2xf32>
  return
}

// -----

func.func @one_statistic(%x0: tensor<?x5x6x8xf32>) {
  // expected-error @+1 {{expects statistics of shape (batch, 2, 5, 2)}}
  %y:2 = nn.attention(%x0 : tensor<?x5x6x8xf32>)
      {scale = 1.0 : f32} -> tensor<?x5x2x8xf32>, tensor<?x2x5xf32>
  return
}

// -----

func.func @gradient_unlike_the_output(%x: tensor<?x5x6x8xf32>, %y: tensor<?x5x2x8xf32>,
    %s: tensor<?x2x5x2xf32>, %dy: tensor<?x5x16xf32>) {
  // expected-error @+1 {{expects a gradient of shape (batch, 5, 2, 8)}}
  %dx = nn.attention_grad(%x : tensor<?x5x6x8xf32>)
      gave(%y, %s : tensor<?x5x2x8xf32>, tensor<?x2x5x2xf32>) given(%dy : tensor<?x5x16xf32>)
      {scale = 1.0 : f32} -> tensor<?x5x6x8xf32>
  return
}

// -----

func.func @result_unlike_the_input(%x: tensor<?x5x6x8xf32>, %y: tensor<?x5x2x8xf32>,
    %s: tensor<?x2x5x2xf32>, %dy: tensor<?x5x2x8xf32>) {
  // expected-error @+1 {{expects a result like each input}}
  %dx = nn.attention_grad(%x : tensor<?x5x6x8xf32>)
      gave(%y, %s : tensor<?x5x2x8xf32>, tensor<?x2x5x2xf32>) given(%dy : tensor<?x5x2x8xf32>)
      {scale = 1.0 : f32} -> tensor<?x5x2x8xf32>
  return
}

// -----

func.func @routine_without_its_mask(%x: tensor<3x5x6x8xf32>, %rows: tensor<i32>) {
  // expected-error @+1 {{expects the routine's operands}}
  %y:2 = exec.library #exec.attention<inputs = 1, heads = 2, scale = 1.0 : f32, masks = true>
      (%x, %rows) : (tensor<3x5x6x8xf32>, tensor<i32>) -> (tensor<3x5x2x8xf32>, tensor<3x2x5x2xf32>)
  return
}
