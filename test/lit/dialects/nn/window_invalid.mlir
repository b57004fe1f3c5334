// RUN: mlc-opt %s --split-input-file --verify-diagnostics

func.func @no_spatial_axis(%a: tensor<?x4xf32>, %b: tensor<4x6xf32>) {
  // expected-error @+1 {{expects one to three spatial axes}}
  %y = nn.conv %a, %b dilations [] strides [] pad [] []
      : (tensor<?x4xf32>, tensor<4x6xf32>) -> tensor<?x6xf32>
  return
}

// -----

func.func @too_many_strides(%a: tensor<?x8x4xf32>, %b: tensor<3x4x6xf32>) {
  // expected-error @+1 {{as many entries for the window}}
  %y = nn.conv %a, %b dilations [1] strides [1, 1] pad [0] [0]
      : (tensor<?x8x4xf32>, tensor<3x4x6xf32>) -> tensor<?x6x6xf32>
  return
}

// -----

func.func @zero_stride(%a: tensor<?x8x4xf32>, %b: tensor<3x4x6xf32>) {
  // expected-error @+1 {{expects a positive window and no negative padding}}
  %y = nn.conv %a, %b dilations [1] strides [0] pad [0] [0]
      : (tensor<?x8x4xf32>, tensor<3x4x6xf32>) -> tensor<?x6x6xf32>
  return
}

// -----

func.func @zero_dilation(%a: tensor<?x8x4xf32>, %b: tensor<3x4x6xf32>) {
  // expected-error @+1 {{expects a positive window and no negative padding}}
  %y = nn.conv %a, %b dilations [0] strides [1] pad [0] [0]
      : (tensor<?x8x4xf32>, tensor<3x4x6xf32>) -> tensor<?x6x6xf32>
  return
}

// -----

func.func @negative_padding(%a: tensor<?x8x4xf32>, %b: tensor<3x4x6xf32>) {
  // expected-error @+1 {{expects a positive window and no negative padding}}
  %y = nn.conv %a, %b dilations [1] strides [1] pad [1] [-1]
      : (tensor<?x8x4xf32>, tensor<3x4x6xf32>) -> tensor<?x6x6xf32>
  return
}

// -----

func.func @batch_in_the_filter(%a: tensor<?x8x4xf32>, %b: tensor<?x4x6xf32>) {
  // expected-error @+1 {{expects a positive window and no negative padding}}
  %y = nn.conv %a, %b dilations [1] strides [1] pad [0] [0]
      : (tensor<?x8x4xf32>, tensor<?x4x6xf32>) -> tensor<?x6x6xf32>
  return
}

// -----

func.func @spatial_batch(%a: tensor<8x?x4xf32>, %b: tensor<3x4x6xf32>) {
  // expected-error @+1 {{expects the batch on the first axis only}}
  %y = nn.conv %a, %b dilations [1] strides [1] pad [0] [0]
      : (tensor<8x?x4xf32>, tensor<3x4x6xf32>) -> tensor<?x6x6xf32>
  return
}

// -----

func.func @groups_split_a_channel(%a: tensor<?x8x4xf32>, %b: tensor<3x3x6xf32>) {
  // expected-error @+1 {{expects the groups to divide both}}
  %y = nn.conv %a, %b dilations [1] strides [1] pad [0] [0]
      : (tensor<?x8x4xf32>, tensor<3x3x6xf32>) -> tensor<?x6x6xf32>
  return
}

// -----

func.func @groups_split_a_filter(%a: tensor<?x8x4xf32>, %b: tensor<3x1x6xf32>) {
  // expected-error @+1 {{expects the groups to divide both}}
  %y = nn.conv %a, %b dilations [1] strides [1] pad [0] [0]
      : (tensor<?x8x4xf32>, tensor<3x1x6xf32>) -> tensor<?x6x6xf32>
  return
}

// -----

func.func @dilated_past_the_image(%a: tensor<?x8x4xf32>, %b: tensor<3x4x6xf32>) {
  // expected-error @+1 {{expects the window to fit}}
  %y = nn.conv %a, %b dilations [4] strides [1] pad [0] [0]
      : (tensor<?x8x4xf32>, tensor<3x4x6xf32>) -> tensor<?x6x6xf32>
  return
}

// -----

func.func @a_window_is_left_out(%a: tensor<?x8x4xf32>, %b: tensor<3x4x6xf32>) {
  // expected-error @+1 {{expects an output of shape (batch, 6, 6), but has (batch, 5, 6)}}
  %y = nn.conv %a, %b dilations [1] strides [1] pad [0] [0]
      : (tensor<?x8x4xf32>, tensor<3x4x6xf32>) -> tensor<?x5x6xf32>
  return
}

// -----

func.func @input_of_another_convolution(%a: tensor<?x6x6xf32>, %b: tensor<3x4x6xf32>) {
  // expected-error @+1 {{expects an output of shape (batch, 7, 6)}}
  %y = nn.conv_input_grad %a, %b dilations [1] strides [1] pad [0] [0]
      : (tensor<?x6x6xf32>, tensor<3x4x6xf32>) -> tensor<?x9x4xf32>
  return
}

// -----

func.func @filter_of_another_convolution(%a: tensor<?x8x4xf32>, %b: tensor<?x6x6xf32>) {
  // expected-error @+1 {{expects an output of shape (batch, 7, 6)}}
  %y = nn.conv_filter_grad %a, %b dilations [1] strides [1] pad [0] [0]
      : (tensor<?x8x4xf32>, tensor<?x6x6xf32>) -> tensor<2x4x6xf32>
  return
}

// -----

func.func @pool_changes_the_channels(%x: tensor<?x8x4xf32>) {
  // expected-error @+1 {{expects an output of shape (batch, 4, 4)}}
  %y = nn.sum_pool %x size [2] strides [2] pad [0] [0]
      : (tensor<?x8x4xf32>) -> tensor<?x4x2xf32>
  return
}

// -----

func.func @window_of_padding_alone(%x: tensor<?x8x4xf32>) {
  // expected-error @+1 {{expects less padding than a window}}
  %y = nn.sum_pool %x size [2] strides [2] pad [2] [0]
      : (tensor<?x8x4xf32>) -> tensor<?x5x4xf32>
  return
}

// -----

func.func @positions_of_another_shape(%x: tensor<?x8x4xf32>) {
  // expected-error @+1 {{expects positions of shape (batch, 4, 4)}}
  %y:2 = nn.max_pool %x size [2] strides [2] pad [0] [0]
      : (tensor<?x8x4xf32>) -> (tensor<?x4x4xf32>, tensor<?x4xi32>)
  return
}

// -----

func.func @image_of_another_pooling(%x: tensor<?x4x4xf32>) {
  // expected-error @+1 {{expects an output of shape (batch, 5, 4)}}
  %y = nn.unpool %x size [2] strides [2] pad [0] [0]
      : (tensor<?x4x4xf32>) -> tensor<?x10x4xf32>
  return
}

// -----

func.func @tap_with_too_few_entries(%x: tensor<2x8x8x4xf32>) {
  // expected-error @+1 {{expects one to three spatial axes, and as many entries for the window}}
  %y = nn.tap %x times [1] plus [0] over [1] : tensor<2x8x8x4xf32> -> tensor<2x8x8x4xf32>
  return
}

// -----

func.func @tap_that_divides_by_zero(%x: tensor<2x8x4xf32>) {
  // expected-error @+1 {{expects positive strides and divisors}}
  %y = nn.tap %x times [1] plus [0] over [0] : tensor<2x8x4xf32> -> tensor<2x8x4xf32>
  return
}

// -----

func.func @tap_with_other_channels(%x: tensor<2x8x4xf32>) {
  // expected-error @+1 {{expects the result to keep the batch and the channels}}
  %y = nn.tap %x times [1] plus [0] over [1] : tensor<2x8x4xf32> -> tensor<2x8x5xf32>
  return
}
