#include "compiler/codegen/library_call.h"

#include "dialects/nn/attention.h"

using namespace mlir;

namespace mlc {

using abi::LibraryCall;

static_assert(abi::Attention::kMaskedScore == nn::kMaskedScore);

static LibraryCall describeAttention(exec::LibraryOp op, exec::AttentionAttr routine) {
  auto shapes = llvm::map_to_vector(
      op.getOperandTypes(), [](Type type) { return nn::Shape(cast<ShapedType>(type).getShape()); });
  auto [query, key, value] = *nn::AttentionLayout::find(
      ArrayRef(shapes).take_front(routine.getInputs()), routine.getHeads());
  auto place = [&](const nn::AttentionLayout::Part &part) {
    int64_t depth = part.shape[3];
    return abi::Attention::Part{part.input, part.firstHead * depth, shapes[part.input][2] * depth};
  };
  abi::Attention call{.rows = query.shape[0],
                      .queries = query.shape[1],
                      .keys = key.shape[1],
                      .heads = query.shape[2],
                      .keyHeads = key.shape[2],
                      .depth = key.shape[3],
                      .valueDepth = value.shape[3],
                      .inputs = routine.getInputs(),
                      .query = place(query),
                      .key = place(key),
                      .value = place(value),
                      .masks = routine.getMasks(),
                      .drops = static_cast<bool>(routine.getGain()),
                      .causal = routine.getCausal(),
                      .additive = routine.getAdditive(),
                      .scale = routine.getScale().getValue().convertToFloat()};
  if (call.drops)
    call.gain = routine.getGain().getValue().convertToFloat();
  if (call.masks) {
    nn::ShapeRef mask = shapes[call.inputs + 1];
    auto stride = [&](int axis) {
      return mask[axis] == 1 ? 0 : nn::elementCount(mask.drop_front(axis + 1));
    };
    call.maskRowStride = stride(0);
    call.maskHeadStride = stride(1);
    call.maskQueryStride = stride(2);
  }
  using enum LibraryCall::Kind;
  return {.kind = routine.getGradient() ? AttentionGrad : Attention,
          .attention = call,
          .factorType = op.getBf16() ? abi::DType::BF16 : abi::DType::F32};
}

abi::DType dtypeOf(Value buffer) {
  Type element = nn::elementTypeOf(buffer);
  if (element.isBF16())
    return abi::DType::BF16;
  bool isWide = element.getIntOrFloatBitWidth() == 64;
  if (isa<FloatType>(element))
    return isWide ? abi::DType::F64 : abi::DType::F32;
  return isWide ? abi::DType::I64 : abi::DType::I32;
}

static LibraryCall describeRoutine(exec::LibraryOp op) {
  if (auto matmul = dyn_cast<exec::MatmulAttr>(op.getRoutine())) {
    int64_t b = matmul.getB(), m = matmul.getM(), n = matmul.getN(), k = matmul.getK();
    return {.kind = LibraryCall::Kind::Matmul,
            .shapes = {{b, m, k}, {b, k, n}, {b, m, n}},
            .strides = {matmul.getLhs().vec(), matmul.getRhs().vec(), matmul.getResult().vec()}};
  }
  if (auto attention = dyn_cast<exec::AttentionAttr>(op.getRoutine()))
    return describeAttention(op, attention);
  auto shape = [&](unsigned operand) {
    return cast<ShapedType>(op.getOperand(operand).getType()).getShape().vec();
  };
  if (auto merge = dyn_cast<exec::MergeRowsAttr>(op.getRoutine()))
    return {LibraryCall::Kind::MergeRows, {shape(1), {merge.getEntries(), shape(1).back()}}};
  if (isa<exec::PutRowsAttr>(op.getRoutine()))
    return {LibraryCall::Kind::PutRows, {shape(1), shape(2)}};
  if (auto recur = dyn_cast<exec::RecurAttr>(op.getRoutine())) {
    static_assert(llvm::to_underlying(exec::Cell::Gru) ==
                  llvm::to_underlying(abi::Recurrence::Cell::Gru));
    bool isGrad = recur.getPass() == exec::RecurPass::Grad;
    return {.kind = isGrad ? LibraryCall::Kind::RecurGrad : LibraryCall::Kind::Recur,
            .recurrence = {static_cast<abi::Recurrence::Cell>(recur.getCell()), shape(0)[0],
                           shape(0)[1], shape(1)[0], recur.getReverse(),
                           recur.getPass() == exec::RecurPass::Saving}};
  }
  auto conv = cast<exec::ConvAttr>(op.getRoutine());
  auto call = [&](LibraryCall::Kind kind, unsigned input, unsigned filter, unsigned output) {
    abi::Shape filterShape = shape(filter);
    if (op.getFiltersFirst())
      std::ranges::rotate(filterShape, filterShape.begin() + 1);
    return LibraryCall{.kind = kind,
                       .shapes = {shape(input), filterShape, shape(output)},
                       .windowStrides = conv.getStrides().vec(),
                       .dilations = conv.getDilations().vec(),
                       .padLow = conv.getPadLow().vec(),
                       .padHigh = conv.getPadHigh().vec()};
  };
  switch (conv.getPass()) {
  case exec::ConvPass::Forward: return call(LibraryCall::Kind::Conv, 0, 1, op.getNumOperands() - 1);
  case exec::ConvPass::InputGrad: return call(LibraryCall::Kind::ConvInputGrad, 2, 1, 0);
  case exec::ConvPass::FilterGrad: return call(LibraryCall::Kind::ConvFilterGrad, 0, 2, 1);
  }
  llvm_unreachable("all passes are handled");
}

LibraryCall toLibraryCall(exec::LibraryOp op) {
  static_assert(llvm::to_underlying(exec::Epilogue::BiasRelu) ==
                llvm::to_underlying(LibraryCall::Epilogue::BiasRelu));
  LibraryCall call = describeRoutine(op);
  if (op.multiplies()) {
    call.epilogue = static_cast<LibraryCall::Epilogue>(op.getEpilogue());
    call.filtersFirst = op.getFiltersFirst();
    call.factorType = dtypeOf(op.getInputs().front());
    call.resultType = dtypeOf(op.getInputs().back());
    call.allowsTf32 = op.getTf32();
  }
  return call;
}

StringRef routineName(exec::LibraryOp op) {
  // In the order of LibraryCall::Kind.
  constexpr StringLiteral kRoutines[] = {"matmul",           "conv",      "conv_input_grad",
                                         "conv_filter_grad", "attention", "attention_grad",
                                         "merge_rows",       "put_rows",  "recur",
                                         "recur_grad"};
  return kRoutines[llvm::to_underlying(describeRoutine(op).kind)];
}

} // namespace mlc
