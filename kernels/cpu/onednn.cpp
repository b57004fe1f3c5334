#include "kernels/cpu/onednn.h"

#include "kernels/cpu/library.h"
#include "kernels/cpu/team.h"
#include "runtime/abi/onednn_calls.h"

#include <oneapi/dnnl/dnnl.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace mlc::cpu {
namespace {

using abi::LibraryCall;
using Plan = abi::Library::Plan;
using Descriptor = dnnl::memory::desc;
using Dims = dnnl::memory::dims;
constexpr auto kF32 = dnnl::memory::data_type::f32;

dnnl::primitive_attr attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  attributes.set_deterministic(true);
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  return attributes;
}

/// A primitive, with reorders around it for the buffers that it wants in a layout of its own.
class PrimitivePlan : public Plan {
public:
  struct Argument {
    int role;          ///< One of DNNL_ARG_*.
    Descriptor layout; ///< As mlc keeps it.
  };

  /// `arguments` are the two operands and the result.
  PrimitivePlan(const dnnl::primitive_desc &primitive, const std::array<Argument, 3> &arguments)
      : stream(primitive.get_engine()) {
    std::vector<dnnl_exec_arg_t> bound;
    for (size_t index = 0; index < arguments.size(); ++index) {
      auto [role, layout] = arguments[index];
      outside[index] = dnnl::memory(layout, stream.get_engine(), nullptr);
      Descriptor wanted = primitive.query_md(dnnl::query::exec_arg_md, role);
      dnnl::memory inside = wanted == layout ? outside[index] : inScratch(wanted);
      bound.push_back({role, inside.get()});
      bool isResult = index + 1 == arguments.size();
      if (isResult)
        addStage(primitive, bound);
      if (wanted != layout)
        isResult ? addReorder(inside, outside[index]) : addReorder(outside[index], inside);
    }
  }

  int64_t scratchBytes() const override { return scratchSize; }

  void run(void *const *buffers, std::byte *scratch) override {
    for (size_t index = 0; index < outside.size(); ++index)
      outside[index].set_data_handle(buffers[index]);
    for (auto &[memory, offset] : temporaries)
      memory.set_data_handle(scratch + offset);
    // The C++ call would build a map of the arguments each time.
    for (auto &[primitive, arguments] : stages)
      dnnl::error::wrap_c_api(dnnl_primitive_execute(primitive.get(), stream.get(),
                                                     static_cast<int>(arguments.size()),
                                                     arguments.data()),
                              "oneDNN failed");
  }

private:
  dnnl::memory inScratch(const Descriptor &layout) {
    temporaries.emplace_back(dnnl::memory(layout, stream.get_engine(), nullptr), scratchSize);
    scratchSize += abi::aligned(static_cast<int64_t>(layout.get_size()));
    return temporaries.back().first;
  }

  void addStage(const dnnl::primitive_desc_base &primitive,
                std::vector<dnnl_exec_arg_t> arguments) {
    arguments.push_back({DNNL_ARG_SCRATCHPAD, inScratch(primitive.scratchpad_desc()).get()});
    stages.emplace_back(dnnl::primitive(primitive.get()), std::move(arguments));
  }

  void addReorder(const dnnl::memory &from, const dnnl::memory &to) {
    addStage(dnnl::reorder::primitive_desc(from, to, attributes()),
             {{DNNL_ARG_FROM, from.get()}, {DNNL_ARG_TO, to.get()}});
  }

  dnnl::stream stream;
  std::array<dnnl::memory, 3> outside;
  std::vector<std::pair<dnnl::memory, int64_t>> temporaries;
  std::vector<std::pair<dnnl::primitive, std::vector<dnnl_exec_arg_t>>> stages;
  int64_t scratchSize = 0;
};

/// oneDNN names an image's axes [batch, channels, spatial...], whatever their order in memory.
Descriptor imageLayout(const abi::Shape &shape) {
  using Tag = dnnl::memory::format_tag;
  Dims dims = {shape.front(), shape.back()};
  dims.insert(dims.end(), shape.begin() + 1, shape.end() - 1);
  return {dims, kF32, std::array{Tag::nwc, Tag::nhwc, Tag::ndhwc}[shape.size() - 3]};
}

/// Keras's [spatial..., channels, filters], named [groups,] filters, channels, spatial....
Descriptor filterLayout(const abi::Shape &shape, int64_t groups) {
  int64_t filters = shape.back(), channels = shape[shape.size() - 2];
  Dims dims = {filters / groups, channels}, strides = {1, filters};
  int64_t stride = abi::elementCount(shape);
  for (size_t axis = 0; axis + 2 < shape.size(); ++axis) {
    dims.push_back(shape[axis]);
    strides.push_back(stride /= shape[axis]);
  }
  if (groups > 1) {
    dims.insert(dims.begin(), groups);
    strides.insert(strides.begin(), filters / groups);
  }
  return {dims, kF32, strides};
}

std::unique_ptr<Plan> create(const dnnl::primitive_desc &primitive,
                             const std::array<PrimitivePlan::Argument, 3> &arguments) {
  return std::make_unique<PrimitivePlan>(primitive, arguments);
}

std::unique_ptr<Plan> planMatmul(const dnnl::engine &engine, const LibraryCall &call) {
  auto layout = [&](size_t index) {
    // Plain matrices have more implementations than batches of one.
    int64_t skipped = call.shapes[index].front() == 1 ? 1 : 0;
    return Descriptor(Dims(call.shapes[index].begin() + skipped, call.shapes[index].end()), kF32,
                      Dims(call.strides[index].begin() + skipped, call.strides[index].end()));
  };
  return create(
      dnnl::matmul::primitive_desc(engine, layout(0), layout(1), layout(2), attributes()),
      {{{DNNL_ARG_SRC, layout(0)}, {DNNL_ARG_WEIGHTS, layout(1)}, {DNNL_ARG_DST, layout(2)}}});
}

std::unique_ptr<Plan> planConvolution(const dnnl::engine &engine, const LibraryCall &call) {
  const abi::Shape &filterShape = call.shapes[1];
  int64_t groups = call.shapes[0].back() / filterShape[filterShape.size() - 2];
  Descriptor input = imageLayout(call.shapes[0]), output = imageLayout(call.shapes[2]);
  Descriptor filter = filterLayout(filterShape, groups);
  Descriptor anyFilter(filter.get_dims(), kF32, dnnl::memory::format_tag::any);
  Dims gaps = call.dilations; // oneDNN counts the skipped elements.
  for (int64_t &gap : gaps)
    --gap;
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;

  dnnl::convolution_forward::primitive_desc forward(
      engine, dnnl::prop_kind::forward_training, kDirect, input, anyFilter, output,
      call.windowStrides, gaps, call.padLow, call.padHigh, attributes());
  if (call.kind == LibraryCall::Kind::Conv)
    return create(forward,
                  {{{DNNL_ARG_SRC, input}, {DNNL_ARG_WEIGHTS, filter}, {DNNL_ARG_DST, output}}});
  if (call.kind == LibraryCall::Kind::ConvInputGrad)
    return create(
        dnnl::convolution_backward_data::primitive_desc(engine, kDirect, input, anyFilter, output,
                                                        call.windowStrides, gaps, call.padLow,
                                                        call.padHigh, forward, attributes()),
        {{{DNNL_ARG_DIFF_DST, output}, {DNNL_ARG_WEIGHTS, filter}, {DNNL_ARG_DIFF_SRC, input}}});
  return create(
      dnnl::convolution_backward_weights::primitive_desc(engine, kDirect, input, anyFilter, output,
                                                         call.windowStrides, gaps, call.padLow,
                                                         call.padHigh, forward, attributes()),
      {{{DNNL_ARG_SRC, input}, {DNNL_ARG_DIFF_DST, output}, {DNNL_ARG_DIFF_WEIGHTS, filter}}});
}

/// oneDNN does not promise that its own ReLU keeps a NaN.
class EpiloguePlan : public Plan {
public:
  EpiloguePlan(std::unique_ptr<Plan> product, const LibraryCall &call)
      : product(std::move(product)), columns(call.shapes[2].back()),
        rows(abi::elementCount(call.shapes[2]) / columns),
        hasRelu(call.epilogue == LibraryCall::Epilogue::BiasRelu) {}

  int64_t scratchBytes() const override { return product->scratchBytes(); }

  void run(void *const *buffers, std::byte *scratch) override {
    product->run(std::array{buffers[0], buffers[1], buffers[3]}.data(), scratch);
    forEachTask(rows, [&](int64_t row, int64_t) {
      const auto *bias = static_cast<const float *>(buffers[2]);
      float *sums = static_cast<float *>(buffers[3]) + row * columns;
      std::transform(sums, sums + columns, bias, sums, [hasRelu = hasRelu](float sum, float term) {
        return hasRelu && sum + term < 0 ? 0 : sum + term;
      });
    });
  }

private:
  std::unique_ptr<Plan> product;
  int64_t columns, rows;
  bool hasRelu;
};

class OneDnnLibrary : public abi::Library {
public:
  /// Unasked, oneDNN would print its errors, which also come back as exceptions.
  OneDnnLibrary() {
    if (!std::getenv("ONEDNN_VERBOSE"))
      dnnl::set_verbose(0);
  }

  std::unique_ptr<Plan> plan(const LibraryCall &call) override {
    if (!abi::needsOneDnn(call))
      return own->plan(call);
    std::unique_ptr<Plan> product = call.kind == LibraryCall::Kind::Matmul
                                        ? planMatmul(engine, call)
                                        : planConvolution(engine, call);
    if (call.epilogue == LibraryCall::Epilogue::None)
      return product;
    return std::make_unique<EpiloguePlan>(std::move(product), call);
  }

private:
  std::unique_ptr<Library> own{mlc_create_cpu_library(nullptr)};
  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
};

} // namespace
} // namespace mlc::cpu

mlc::abi::Library *mlc_create_onednn_library(void *queue) { return new mlc::cpu::OneDnnLibrary(); }
