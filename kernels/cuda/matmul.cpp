// cuBLASLt has its epilogues only for matrices stored by columns. To it, a matrix stored by rows is
// the transpose, so it is asked for result^T = rhs^T * lhs^T: its A is `rhs` and its B is `lhs`.
#include "kernels/cuda/matmul.h"

#include "kernels/cuda/cublas.h"
#include "kernels/cuda/planning.h"
#include "runtime/device/cuda/grid.h"
#include "runtime/device/cuda/module.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>

namespace mlc::cuda {
namespace {

using abi::LibraryCall;
using Epilogue = LibraryCall::Epilogue;

constexpr const char *kBiasPtx =
#include "kernels/cuda/device/bias.ptx.inc"
    ;

/// What NVIDIA recommends for Hopper and later.
constexpr uint64_t kWorkspaceBudget = 32 << 20;
/// cuBLASLt takes at most 65,535 matrices at once.
constexpr int64_t kLargestBatch = 1 << 15;
constexpr const char *kDescribing = "describe a matrix product to cuBLASLt";

template <typename Pointer>
using Owned = std::unique_ptr<std::remove_pointer_t<Pointer>, cublasStatus_t (*)(Pointer)>;

template <typename Pointer, typename Create, typename... Arguments>
Owned<Pointer> make(Create create, cublasStatus_t (*destroy)(Pointer), Arguments... arguments) {
  Pointer pointer = nullptr;
  check(create(&pointer, arguments...), "set up cuBLASLt");
  return {pointer, destroy};
}

/// `Value` must be the type that cublasLt.h gives for the attribute.
template <typename Value, typename Setter, typename Descriptor, typename Attribute>
void set(Setter setter, const Descriptor &descriptor, Attribute attribute,
         std::type_identity_t<Value> value) {
  check(setter(descriptor.get(), attribute, &value, sizeof value), kDescribing);
}

/// Some consecutive matrices of one of a call's buffers.
class Matrices {
public:
  Matrices(const LibraryCall &call, int operand, int64_t first, int64_t count)
      : layout(nullptr, nullptr) {
    const abi::Shape &shape = call.shapes[operand], &strides = call.strides[operand];
    abi::DType type = operand == 2 ? call.resultType : call.factorType;
    int64_t rows = shape[1], columns = shape[2], batchBytes = strides[0] * abi::byteSize(type);
    // The stride of an axis of length 1 means nothing.
    isByColumns = columns > 1 && strides[2] != 1;
    int64_t leading = isByColumns ? strides[2] : rows > 1 ? strides[1] : columns;
    offset = first * batchBytes;
    alignment = abi::gpuAlignmentOf(abi::elementCount(shape) * abi::byteSize(type));
    if (shape[0] > 1)
      alignment = std::min(alignment, abi::gpuAlignmentOf(batchBytes));

    layout = make(cublas().cublasLtMatrixLayoutCreate, cublas().cublasLtMatrixLayoutDestroy,
                  type == abi::DType::BF16 ? CUDA_R_16BF : CUDA_R_32F, isByColumns ? rows : columns,
                  isByColumns ? columns : rows, leading);
    if (count > 1) {
      auto setter = cublas().cublasLtMatrixLayoutSetAttribute;
      set<int32_t>(setter, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, count);
      set<int64_t>(setter, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, strides[0]);
    }
  }

  cublasOperation_t operation() const { return isByColumns ? CUBLAS_OP_T : CUBLAS_OP_N; }
  void *in(void *buffer) const { return static_cast<std::byte *>(buffer) + offset; }

  Owned<cublasLtMatrixLayout_t> layout;
  int64_t alignment;

private:
  bool isByColumns;
  int64_t offset;
};

/// One call of `cublasLtMatmul`.
class Product {
public:
  Product(cublasLtHandle_t handle, const LibraryCall &call, int64_t first, int64_t count)
      : handle(handle), lhs(call, 0, first, count), rhs(call, 1, first, count),
        result(call, 2, first, count),
        descriptor(make(cublas().cublasLtMatmulDescCreate, cublas().cublasLtMatmulDescDestroy,
                        call.allowsTf32 && call.factorType == abi::DType::F32
                            ? CUBLAS_COMPUTE_32F_FAST_TF32
                            : CUBLAS_COMPUTE_32F,
                        CUDA_R_32F)) {
    setOption<int32_t>(CUBLASLT_MATMUL_DESC_TRANSA, rhs.operation());
    setOption<int32_t>(CUBLASLT_MATMUL_DESC_TRANSB, lhs.operation());
    if (call.epilogue != Epilogue::None) {
      setOption<uint32_t>(CUBLASLT_MATMUL_DESC_EPILOGUE, call.epilogue == Epilogue::Bias
                                                             ? CUBLASLT_EPILOGUE_BIAS
                                                             : CUBLASLT_EPILOGUE_RELU_BIAS);
      // The heuristics read only the pointer's alignment.
      setBias(reinterpret_cast<void *>(abi::gpuAlignmentOf(call.shapes[2][2] * 4)));
    }
    chooseAlgorithm(call);
  }

  bool isSupported() const { return choice.has_value(); }
  int64_t workspaceBytes() const { return static_cast<int64_t>(choice->workspaceSize); }
  void setBias(const void *bias) {
    setOption<const void *>(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  }

  void run(CUstream stream, void *lhsBuffer, void *rhsBuffer, void *resultBuffer, void *workspace) {
    constexpr float kOne = 1, kZero = 0;
    void *target = result.in(resultBuffer);
    check(cublas().cublasLtMatmul(handle, descriptor.get(), &kOne, rhs.in(rhsBuffer),
                                  rhs.layout.get(), lhs.in(lhsBuffer), lhs.layout.get(), &kZero,
                                  target, result.layout.get(), target, result.layout.get(),
                                  &choice->algo, workspace, choice->workspaceSize, stream),
          "multiply matrices");
  }

private:
  template <typename Value>
  void setOption(cublasLtMatmulDescAttributes_t attribute, std::type_identity_t<Value> value) {
    set<Value>(cublas().cublasLtMatmulDescSetAttribute, descriptor, attribute, value);
  }

  void chooseAlgorithm(const LibraryCall &call) {
    auto preference =
        make(cublas().cublasLtMatmulPreferenceCreate, cublas().cublasLtMatmulPreferenceDestroy);
    auto setter = cublas().cublasLtMatmulPreferenceSetAttribute;
    set<uint64_t>(setter, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBudget);
    set<uint32_t>(setter, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, rhs.alignment);
    set<uint32_t>(setter, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, lhs.alignment);
    set<uint32_t>(setter, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, result.alignment);
    set<uint32_t>(setter, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, result.alignment);
    // The other schemes may round partial sums, or add them in the order in which they finish.
    set<uint32_t>(setter, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                  CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);

    std::array<cublasLtMatmulHeuristicResult_t, 4> offers = {};
    int count = 0;
    cublasStatus_t status = cublas().cublasLtMatmulAlgoGetHeuristic(
        handle, descriptor.get(), rhs.layout.get(), lhs.layout.get(), result.layout.get(),
        result.layout.get(), preference.get(), offers.size(), offers.data(), &count);
    // Releases differ in which status refuses an epilogue.
    if (status == CUBLAS_STATUS_NOT_SUPPORTED ||
        (status == CUBLAS_STATUS_INVALID_VALUE && call.epilogue != Epilogue::None))
      return;
    check(status, "plan a matrix product");
    for (int index = 0; index < count && !choice; ++index)
      if (offers[index].state == CUBLAS_STATUS_SUCCESS)
        choice = offers[index];
  }

  cublasLtHandle_t handle;
  Matrices lhs, rhs, result;
  Owned<cublasLtMatmulDesc_t> descriptor;
  std::optional<cublasLtMatmulHeuristicResult_t> choice;
};

class Matmul : public abi::Library::Plan {
public:
  Matmul(cublasLtHandle_t handle, CUstream stream, const LibraryCall &call)
      : stream(stream), hasBias(call.epilogue != Epilogue::None) {
    int64_t batch = call.shapes[2][0];
    for (int64_t first = 0; first < batch; first += kLargestBatch)
      products.emplace_back(handle, call, first, std::min(batch - first, kLargestBatch));
  }

  bool isSupported() const { return std::ranges::all_of(products, &Product::isSupported); }

  int64_t scratchBytes() const override {
    int64_t bytes = 0;
    for (const Product &product : products)
      bytes = std::max(bytes, product.workspaceBytes());
    return bytes;
  }

  void run(void *const *buffers, std::byte *scratch) override {
    for (Product &product : products) {
      if (hasBias)
        product.setBias(buffers[2]);
      product.run(stream, buffers[0], buffers[1], buffers[hasBias ? 3 : 2], scratch);
    }
  }

private:
  CUstream stream;
  bool hasBias;
  std::vector<Product> products;
};

/// A plain product, and then the epilogue that cuBLASLt has no algorithm for.
class UnfusedMatmul : public abi::Library::Plan {
public:
  UnfusedMatmul(std::unique_ptr<Plan> product, Kernel addBias, CUstream stream,
                const LibraryCall &call)
      : product(std::move(product)), addBias(addBias), stream(stream),
        count(abi::elementCount(call.shapes[2])), width(call.shapes[2][2]),
        withRelu(call.epilogue == Epilogue::BiasRelu) {}

  int64_t scratchBytes() const override { return product->scratchBytes(); }

  void run(void *const *buffers, std::byte *scratch) override {
    void *withoutBias[] = {buffers[0], buffers[1], buffers[3]};
    product->run(withoutBias, scratch);
    addBias(stream, blocksFor(count), buffers[3], buffers[2], count, width, withRelu);
  }

private:
  std::unique_ptr<Plan> product;
  Kernel addBias;
  CUstream stream;
  int64_t count, width;
  int32_t withRelu;
};

class MatmulLibrary : public abi::Library {
public:
  explicit MatmulLibrary(CUstream stream)
      : stream(stream), handle(make(cublas().cublasLtCreate, cublas().cublasLtDestroy)) {}

  std::unique_ptr<Plan> plan(const LibraryCall &call) override {
    if (call.shapes[2][2] > 1 && call.strides[2][2] != 1)
      throw std::invalid_argument("a matrix product's result must be stored by rows");
    if (call.epilogue != Epilogue::None && call.resultType != abi::DType::F32)
      throw std::invalid_argument("a matrix product with a bias must have a float32 result");

    auto matmul = std::make_unique<Matmul>(handle.get(), stream, call);
    if (matmul->isSupported())
      return matmul;
    if (call.epilogue == Epilogue::None)
      throw std::runtime_error("cuBLASLt has no algorithm on this GPU for the " +
                               precisionOf(call) + " product of " + formatShape(call.shapes[0]) +
                               " and " + formatShape(call.shapes[1]));
    LibraryCall plain = call;
    plain.epilogue = Epilogue::None;
    if (!biasModule)
      biasModule.emplace(kBiasPtx);
    return std::make_unique<UnfusedMatmul>(plan(plain), biasModule->kernel("addBias"), stream,
                                           call);
  }

private:
  CUstream stream;
  Owned<cublasLtHandle_t> handle;
  std::optional<Module> biasModule;
};

} // namespace

std::unique_ptr<abi::Library> createMatmulLibrary(CUstream stream) {
  return std::make_unique<MatmulLibrary>(stream);
}

} // namespace mlc::cuda
