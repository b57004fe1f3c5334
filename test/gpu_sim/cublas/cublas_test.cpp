#include "test/gpu_sim/library/library_test.h"

#include <cublasLt.h>

#include <set>

namespace mlc::sim {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr cublasStatus_t kOk = CUBLAS_STATUS_SUCCESS;
constexpr size_t kWorkspaceBytes = 4096;

struct Matrix {
  int64_t rows, columns, leading = rows;
  cublasLtOrder_t order = CUBLASLT_ORDER_COL;
  int32_t batches = 1;
  int64_t batchStride = 0;
  cudaDataType type = CUDA_R_32F;

  size_t at(int64_t batch, int64_t row, int64_t column) const {
    return batch * batchStride +
           (order == CUBLASLT_ORDER_ROW ? row * leading + column : column * leading + row);
  }
  size_t size() const { return at(batches - 1, rows - 1, columns - 1) + 1; }

  cublasLtMatrixLayout_t layout() const {
    cublasLtMatrixLayout_t made;
    EXPECT_EQ(cublasLtMatrixLayoutCreate(&made, type, rows, columns, leading), kOk);
    auto set = [&](cublasLtMatrixLayoutAttribute_t name, auto value) {
      EXPECT_EQ(cublasLtMatrixLayoutSetAttribute(made, name, &value, sizeof value), kOk);
    };
    set(CUBLASLT_MATRIX_LAYOUT_ORDER, order);
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batches);
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, batchStride);
    return made;
  }
};

class Cublas : public LibraryTest {
protected:
  void SetUp() override {
    LibraryTest::SetUp();
    ASSERT_EQ(cublasLtCreate(&handle), kOk);
    ASSERT_EQ(cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F), kOk);
    ASSERT_EQ(cublasLtMatmulPreferenceCreate(&preference), kOk);
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes);
    workspace = allocate(kWorkspaceBytes);
  }

  void set(cublasLtMatmulDescAttributes_t name, auto value) {
    ASSERT_EQ(cublasLtMatmulDescSetAttribute(matmul, name, &value, sizeof value), kOk);
  }

  void prefer(cublasLtMatmulPreferenceAttributes_t name, auto value) {
    ASSERT_EQ(cublasLtMatmulPreferenceSetAttribute(preference, name, &value, sizeof value), kOk);
  }

  cublasStatus_t search(int requested = 1) {
    results.resize(requested);
    int count = 0;
    const cublasStatus_t status =
        cublasLtMatmulAlgoGetHeuristic(handle, matmul, a.layout(), b.layout(), d.layout(),
                                       d.layout(), preference, requested, results.data(), &count);
    results.resize(count);
    return status;
  }

  /// With the first result of the last search, if there was one.
  cublasStatus_t launch(const void *aData, const void *bData, void *dData) {
    if (results.empty())
      EXPECT_EQ(search(), kOk);
    return cublasLtMatmul(handle, matmul, alpha, aData, a.layout(), bData, b.layout(), beta, dData,
                          d.layout(), dData, d.layout(), &results.at(0).algo, workspace,
                          workspaceBytes, stream);
  }

  float *filled(const Matrix &matrix) { return upload(integers(matrix.size())); }
  cublasStatus_t launch() { return launch(filled(a), filled(b), filled(d)); }

  /// A row times a column.
  template <typename T>
  T dot(const std::vector<T> &left, const std::vector<T> &right) {
    const cudaDataType type = sizeof(T) == 2 ? CUDA_R_16BF : CUDA_R_32F;
    a = {.rows = 1, .columns = std::ssize(left), .type = type};
    b = {.rows = std::ssize(right), .columns = 1, .type = type};
    d = {.rows = 1, .columns = 1, .type = type};
    results.clear();
    T *result = allocate<T>(1);
    EXPECT_EQ(launch(upload(left), upload(right), result), kOk);
    return download(result, 1)[0];
  }

  cublasLtHandle_t handle;
  cublasLtMatmulDesc_t matmul;
  cublasLtMatmulPreference_t preference;
  std::vector<cublasLtMatmulHeuristicResult_t> results;
  Matrix a{5, 7}, b{7, 3}, d{5, 3};
  float scales[2] = {1, 0};
  const float *alpha = &scales[0], *beta = &scales[1];
  char *workspace;
  size_t workspaceBytes = kWorkspaceBytes;
};

TEST_F(Cublas, MultipliesInEveryOrderAndTranspose) {
  constexpr int64_t m = 5, n = 3, k = 7, kLeading = 9, kBatches = 2, kStride = 70;
  scales[0] = 2;
  scales[1] = -3;
  for (int choices = 0; choices < 32; ++choices) {
    const bool flipA = choices & 1, flipB = choices & 2;
    auto order = [&](int bit) { return choices & bit ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL; };
    a = {flipA ? k : m, flipA ? m : k, kLeading, order(4), kBatches, kStride};
    b = {flipB ? n : k, flipB ? k : n, kLeading, order(8), kBatches, 0};
    d = {m, n, kLeading, order(16), kBatches, kStride};
    set(CUBLASLT_MATMUL_DESC_TRANSA, flipA ? CUBLAS_OP_T : CUBLAS_OP_N);
    set(CUBLASLT_MATMUL_DESC_TRANSB, flipB ? CUBLAS_OP_T : CUBLAS_OP_N);
    const std::vector<float> left = integers(a.size()), right = integers(b.size());
    std::vector<float> expected = integers(d.size());
    float *result = upload(expected);
    ASSERT_EQ(search(), kOk);
    ASSERT_EQ(launch(upload(left), upload(right), result), kOk);

    for (int64_t batch = 0; batch < kBatches; ++batch)
      for (int64_t i = 0; i < m; ++i)
        for (int64_t j = 0; j < n; ++j) {
          float &sum = expected[d.at(batch, i, j)] *= *beta;
          for (int64_t l = 0; l < k; ++l)
            sum += *alpha * left[flipA ? a.at(batch, l, i) : a.at(batch, i, l)] *
                   right[flipB ? b.at(batch, j, l) : b.at(batch, l, j)];
        }
    EXPECT_EQ(download(result, d.size()), expected) << choices;
  }
}

TEST_F(Cublas, AddsTheBiasToEachColumnAndThenActivates) {
  a = {2, 1}, b = {1, 3}, d = {2, 3};
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, upload<float>({1, -1}));
  auto with = [&](cublasLtEpilogue_t epilogue) {
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    EXPECT_EQ(search(), kOk);
    float *result = allocate<float>(6);
    EXPECT_EQ(launch(upload<float>({1, 2}), upload<float>({-2, 0, 1}), result), kOk);
    return download(result, 6);
  };
  EXPECT_THAT(with(CUBLASLT_EPILOGUE_BIAS), ElementsAre(-1, -5, 1, -1, 2, 1));
  EXPECT_THAT(with(CUBLASLT_EPILOGUE_RELU), ElementsAre(0, 0, 0, 0, 1, 2));
  EXPECT_THAT(with(CUBLASLT_EPILOGUE_RELU_BIAS), ElementsAre(0, 0, 1, 0, 2, 1));
  EXPECT_NEAR(with(CUBLASLT_EPILOGUE_GELU)[4], 0.841192, 1e-6); // With erf it is 0.841345.
}

TEST_F(Cublas, ReadsScalesFromTheDevice) {
  set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);
  alpha = upload<float>({4, 0});
  beta = alpha + 1;
  EXPECT_EQ(dot<float>({2}, {3}), 24);
}

TEST_F(Cublas, FreezesHostScalesInAGraph) {
  a = b = d = {1, 1};
  float *factor = upload<float>({3}), *result = upload<float>({0});
  scales[1] = 1;
  CUgraphExec graph = capture([&] { EXPECT_EQ(launch(factor, factor, result), kOk); });
  scales[0] = 100;
  for (int i = 0; i < 2; ++i)
    ASSERT_EQ(cuGraphLaunch(graph, stream), CUDA_SUCCESS);
  EXPECT_THAT(download(result, 1), ElementsAre(18));
}

TEST_F(Cublas, HasNoBfloat16OnATuringGpu) {
  const Setting setting("GPU_SIM_ARCH", "75");
  a.type = b.type = CUDA_R_16BF;
  EXPECT_EXIT(std::exit(search()), testing::ExitedWithCode(CUBLAS_STATUS_NOT_SUPPORTED), "");
}

TEST_F(Cublas, RoundsFactorsAsTheComputeTypeAllows) {
  constexpr float kFinerThanBfloat16 = 1 + 0x1p-9f;
  EXPECT_EQ(dot<float>({kFinerThanTf32}, {1}), kFinerThanTf32);
  set(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLAS_COMPUTE_32F_FAST_TF32);
  EXPECT_EQ(dot<float>({kFinerThanTf32}, {1}), 1);
  EXPECT_EQ(dot<float>({1}, {kFinerThanBfloat16}), kFinerThanBfloat16);
  set(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLAS_COMPUTE_32F_FAST_16BF);
  EXPECT_EQ(dot<float>({1}, {kFinerThanBfloat16}), 1);
}

TEST_F(Cublas, RoundsPartialSumsUnlessThePreferenceForbidsIt) {
  constexpr uint16_t k256 = 0x4380, kMinus256 = 0xc380;
  const std::vector<uint16_t> terms = {k256, kBfloat16One, kMinus256, 0, 0, 0, 0, 0};
  const std::vector<uint16_t> ones(terms.size(), kBfloat16One);
  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_OUTPUT_TYPE);
  EXPECT_EQ(dot(terms, ones), 0);
  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  EXPECT_EQ(dot(terms, ones), kBfloat16One);
}

TEST_F(Cublas, RepeatsOnlyWithoutReductionInPlace) {
  auto distinctSums = [&] {
    std::set<float> sums;
    for (int i = 0; i < 4; ++i)
      sums.insert(dot<float>({1e9, 1, -1e9, 2}, {1, 1, 1, 1}));
    return sums.size();
  };
  EXPECT_GT(distinctSums(), 1);
  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  EXPECT_EQ(distinctSums(), 1);
}

TEST_F(Cublas, OffersABadResultFirst) {
  ASSERT_EQ(search(8), kOk);
  ASSERT_GT(results.size(), 2);
  EXPECT_NE(results[0].state, kOk);
  EXPECT_EQ(results[1].state, kOk);
  EXPECT_FAULT(launch(), "did not find this algorithm");
}

TEST_F(Cublas, KeepsWithinTheWorkspaceAllowed) {
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, size_t{0});
  ASSERT_EQ(search(8), kOk);
  EXPECT_THAT(results, Each(testing::Field(&cublasLtMatmulHeuristicResult_t::workspaceSize, 0)));
}

TEST_F(Cublas, OffersNoEpilogueWhenToldSo) {
  const Setting setting("GPU_SIM_NO_EPILOGUES", "1");
  EXPECT_EQ(launch(), kOk);
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  EXPECT_EQ(search(), kOk);
  EXPECT_TRUE(results.empty());
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU);
  EXPECT_EQ(search(), CUBLAS_STATUS_NOT_SUPPORTED);
}

TEST_F(Cublas, ChecksTheSizesOfAttributes) {
  int64_t wide = CUBLAS_OP_T;
  EXPECT_EQ(cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_TRANSA, &wide, sizeof wide),
            CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_FAULT(set(CUBLASLT_MATMUL_DESC_FAST_ACCUM, int8_t{1}), "not simulated");
}

TEST_F(Cublas, RejectsShapesThatDoNotAgree) {
  set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  EXPECT_EQ(search(), CUBLAS_STATUS_INVALID_VALUE);
}

TEST_F(Cublas, RejectsWhatIsNotDocumented) {
  a.type = CUDA_R_16BF;
  EXPECT_EQ(search(), CUBLAS_STATUS_NOT_SUPPORTED);
  b.type = CUDA_R_16BF;
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  EXPECT_EQ(search(), kOk);
  d.order = CUBLASLT_ORDER_ROW;
  EXPECT_EQ(search(), CUBLAS_STATUS_NOT_SUPPORTED);
  d.order = CUBLASLT_ORDER_COL;
  set(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, CUDA_R_16BF);
  EXPECT_EQ(search(), CUBLAS_STATUS_INVALID_VALUE);
}

TEST_F(Cublas, CatchesASwappedLeadingDimension) {
  float *left = filled(a);
  b.leading = b.columns;
  EXPECT_EQ(search(), CUBLAS_STATUS_INVALID_VALUE);
  b.leading = b.rows;
  a.leading = a.columns;
  EXPECT_FAULT((launch(left, filled(b), filled(d)), synchronize()), "out of bounds");
}

TEST_F(Cublas, CatchesAPointerLessAlignedThanPromised) {
  float *left = upload(integers(a.size() + 4)) + 4;
  EXPECT_FAULT(launch(left, filled(b), filled(d)), "A is aligned to 16 bytes, but must .* 256");
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 16);
  EXPECT_EQ(launch(left, filled(b), filled(d)), kOk);

  set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  ASSERT_EQ(search(), kOk);
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, left + 1);
  EXPECT_FAULT(launch(), "the bias is aligned to 4 bytes");
}

TEST_F(Cublas, CatchesABadWorkspace) {
  workspaceBytes = 8;
  EXPECT_EQ(launch(), CUBLAS_STATUS_INVALID_VALUE);
  workspaceBytes = kWorkspaceBytes;
  workspace = allocate(kWorkspaceBytes - 4);
  EXPECT_FAULT((launch(), synchronize()), "out of bounds");
  workspace = allocate(2 * kWorkspaceBytes) + 16;
  EXPECT_FAULT(launch(), "the workspace is aligned to 16 bytes");
}

TEST_F(Cublas, CatchesAWorkspaceThatStreamsShare) {
  float *left = filled(a), *right = filled(b), *first = filled(d), *second = filled(d);
  auto race = [&] {
    launch(left, right, first);
    stream = makeStream();
    launch(left, right, second);
    synchronize();
  };
  EXPECT_FAULT(race(), "race");
}

TEST_F(Cublas, CatchesAResultThatOverlaps) {
  float *left = filled(a);
  EXPECT_FAULT(launch(left, filled(b), left), "D overlaps A");
  a.batches = b.batches = d.batches = 2;
  EXPECT_FAULT(launch(), "elements of D overlap each other");
}

TEST_F(Cublas, CatchesAnAlgorithmForOtherDescriptors) {
  ASSERT_EQ(search(), kOk);
  b.columns = d.columns = 2;
  EXPECT_FAULT(launch(), "did not find this algorithm");
}

TEST_F(Cublas, CatchesAHandleOfAnotherDevice) {
  useDevice(1);
  EXPECT_FAULT(search(), "the handle is of device 0, but device 1 is current");
}

} // namespace
} // namespace mlc::sim
