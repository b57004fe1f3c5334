add_library(mlc_nn_dialect STATIC
  attention.cpp
  attention_ops.cpp
  composite_ops.cpp
  control_ops.cpp
  dialect.cpp
  pointwise_ops.cpp
  recurrent_ops.cpp
  reduction_ops.cpp
  shape.cpp
  shape_ops.cpp
  source_ops.cpp
  table_ops.cpp
  tensor_control.cpp
  tensor_pointwise.cpp
  tensor_reductions.cpp
  tensor_shapes.cpp
  window_ops.cpp)
mlc_use_mlir(mlc_nn_dialect)
mlc_tablegen(mlc_nn_dialect base.td
  dialect.h.inc -gen-dialect-decls dialect.cpp.inc -gen-dialect-defs
  enums.h.inc -gen-enum-decls enums.cpp.inc -gen-enum-defs
  attributes.h.inc -gen-attrdef-decls attributes.cpp.inc -gen-attrdef-defs)
mlc_tablegen(mlc_nn_dialect interfaces.td
  interfaces.h.inc -gen-op-interface-decls interfaces.cpp.inc -gen-op-interface-defs)
mlc_tablegen(mlc_nn_dialect ops.td ops.h.inc -gen-op-decls ops.cpp.inc -gen-op-defs)
