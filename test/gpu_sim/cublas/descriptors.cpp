#include "test/gpu_sim/cublas/descriptors.h"

#include "test/gpu_sim/driver/exports.h"

#include <cstring>

using namespace mlc::sim;
using namespace mlc::sim::cublas;

namespace {

using Field = std::span<std::byte>;

template <typename T>
Field field(T &value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

[[noreturn]] void notSimulated(const char *descriptor, int attribute) {
  fail("cuBLASLt: attribute " + std::to_string(attribute) + " of " + descriptor +
       " is not simulated");
}

Field fieldOf(cublasLtMatrixLayout_t opaque, cublasLtMatrixLayoutAttribute_t attribute) {
  auto &layout = contentsOf<Layout>(opaque);
  switch (attribute) {
  case CUBLASLT_MATRIX_LAYOUT_TYPE: return field(layout.type);
  case CUBLASLT_MATRIX_LAYOUT_ORDER: return field(layout.order);
  case CUBLASLT_MATRIX_LAYOUT_ROWS: return field(layout.rows);
  case CUBLASLT_MATRIX_LAYOUT_COLS: return field(layout.columns);
  case CUBLASLT_MATRIX_LAYOUT_LD: return field(layout.leading);
  case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: return field(layout.batches);
  case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: return field(layout.batchStride);
  default: notSimulated("a layout", attribute);
  }
}

Field fieldOf(cublasLtMatmulDesc_t opaque, cublasLtMatmulDescAttributes_t attribute) {
  auto &operation = contentsOf<Operation>(opaque);
  switch (attribute) {
  case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE: return field(operation.computeType);
  case CUBLASLT_MATMUL_DESC_SCALE_TYPE: return field(operation.scaleType);
  case CUBLASLT_MATMUL_DESC_POINTER_MODE: return field(operation.pointerMode);
  case CUBLASLT_MATMUL_DESC_TRANSA: return field(operation.transposeA);
  case CUBLASLT_MATMUL_DESC_TRANSB: return field(operation.transposeB);
  case CUBLASLT_MATMUL_DESC_TRANSC: return field(operation.transposeC);
  case CUBLASLT_MATMUL_DESC_EPILOGUE: return field(operation.epilogue);
  case CUBLASLT_MATMUL_DESC_BIAS_POINTER: return field(operation.bias);
  case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE: return field(operation.biasBatchStride);
  case CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE: return field(operation.biasType);
  default: notSimulated("a matmul", attribute);
  }
}

Field fieldOf(cublasLtMatmulPreference_t opaque, cublasLtMatmulPreferenceAttributes_t attribute) {
  auto &preference = contentsOf<Preference>(opaque);
  switch (attribute) {
  case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES: return field(preference.workspaceBytes);
  case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: return field(preference.reductionSchemes);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES: return field(preference.alignments[0]);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES: return field(preference.alignments[1]);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES: return field(preference.alignments[2]);
  case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES: return field(preference.alignments[3]);
  default: notSimulated("a preference", attribute);
  }
}

cublasStatus_t refuseNull() { return refuse(CUBLAS_STATUS_INVALID_VALUE, "a pointer is null"); }

cublasStatus_t set(auto *opaque, auto attribute, const void *buffer, size_t bytes) {
  if (!opaque || !buffer)
    return refuseNull();
  const Field to = fieldOf(opaque, attribute);
  if (bytes != to.size())
    return refuse(CUBLAS_STATUS_INVALID_VALUE, "the buffer's size is not the attribute's");
  std::memcpy(to.data(), buffer, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

template <typename Opaque, typename Contents>
cublasStatus_t create(Opaque **opaque, const Contents &contents) {
  if (!opaque)
    return refuseNull();
  *opaque = new Opaque;
  contentsOf<Contents>(*opaque) = contents;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t destroy(auto *opaque) {
  delete opaque;
  return CUBLAS_STATUS_SUCCESS;
}

} // namespace

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t leading) {
  return create(layout, Layout{type, rows, columns, leading});
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return destroy(layout);
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                const void *buffer, size_t bytes) {
  return set(layout, attribute, buffer, bytes);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *operation,
                                        cublasComputeType_t computeType, cudaDataType_t scaleType) {
  return create(operation, Operation{computeType, scaleType});
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return destroy(operation);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void *buffer, size_t bytes) {
  return set(operation, attribute, buffer, bytes);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *preference) {
  return create(preference, Preference{});
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return destroy(preference);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void *buffer, size_t bytes) {
  return set(preference, attribute, buffer, bytes);
}
