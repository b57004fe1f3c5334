// Handles, versions and statuses.
#include "test/gpu_sim/cublas/descriptors.h"
#include "test/gpu_sim/driver/exports.h"

#include <cstdio>
#include <cstdlib>

using namespace mlc::sim;

namespace {

struct StatusText {
  const char *name, *description;
};

StatusText textOf(cublasStatus_t status) {
#define STATUS(name, description)                                                                  \
  case name: return { #name, description                                                           \
    }
  switch (status) {
    STATUS(CUBLAS_STATUS_SUCCESS, "success");
    STATUS(CUBLAS_STATUS_NOT_INITIALIZED, "the handle is not initialized");
    STATUS(CUBLAS_STATUS_INVALID_VALUE, "a parameter is not valid");
    STATUS(CUBLAS_STATUS_EXECUTION_FAILED, "the kernel was not launched");
    STATUS(CUBLAS_STATUS_NOT_SUPPORTED, "the operation is not supported");
  default: return {"<unknown>", "a status that the simulator never returns"};
  }
#undef STATUS
}

} // namespace

cublasStatus_t cublas::refuse(cublasStatus_t status, const char *reason) {
  if (const char *level = std::getenv("CUBLASLT_LOG_LEVEL"); level && std::atoi(level) > 0)
    std::fprintf(stderr, "cuBLASLt: %s: %s\n", textOf(status).name, reason);
  return status;
}

const char *cublasLtGetStatusName(cublasStatus_t status) { return textOf(status).name; }
const char *cublasLtGetStatusString(cublasStatus_t status) { return textOf(status).description; }

size_t cublasLtGetVersion() { return CUBLAS_VERSION; }

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
  if (!handle)
    return CUBLAS_STATUS_INVALID_VALUE;
  noteUnsafeForCapture(__func__);
  *handle = new cublasLtContext{HandleDevice(__func__)};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  if (!handle)
    return CUBLAS_STATUS_NOT_INITIALIZED;
  noteUnsafeForCapture(__func__);
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}
