// The model's own text appears only in string literals, and never in a comment or a name.
#include "compiler/link/c_header.h"

#include "compiler/link/binary_file.h"
#include "compiler/link/installation.h"
#include "runtime/abi/host_tensors.h"
#include "runtime/support/text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <format>

namespace mlc {
namespace {

/// In ASCII alone, so its bytes do not depend on the compiler's character set.
std::string toLiteral(std::string_view text) {
  std::string literal = "\"";
  for (char byte : text) {
    if (!llvm::isPrint(byte))
      literal += std::format("\\{:03o}", static_cast<unsigned char>(byte));
    else if (byte == '"' || byte == '\\' || byte == '?') // The last could start a trigraph.
      literal += {'\\', byte};
    else
      literal += byte;
  }
  return literal + '"';
}

const char *typeInC(abi::DType dtype) {
  return dtype == abi::DType::I32 ? "int32_t" : dtype == abi::DType::I64 ? "int64_t" : "float";
}

std::string defineTensors(const std::string &kind, const std::vector<abi::HostTensor> &tensors) {
  std::string text = std::format("\n#define {}_COUNT {}\n", kind, tensors.size());
  for (auto [index, tensor] : llvm::enumerate(tensors))
    text += std::format("#define {0}_{1}_NAME {2}\n"
                        "#define {0}_{1}_TYPE {4}\n"
                        "#define {0}_{1}_SIZE {3} /* shape {5} */\n",
                        kind, index, toLiteral(tensor.name), abi::elementCount(tensor.shape),
                        typeInC(tensor.dtype), formatShape(tensor.shape));
  return text;
}

std::string defineModel(const abi::Model &model, const std::string &prefix) {
  abi::HostTensors tensors(model);
  std::string text = std::format("#define {0}_NAME {1}\n#define {0}_BATCH_SIZE {2}\n", prefix,
                                 toLiteral(model.name), model.batchSize);
  text += defineTensors(prefix + "_INPUT", tensors.inputs) +
          defineTensors(prefix + "_OUTPUT", tensors.outputs) +
          defineTensors(prefix + "_TARGET", tensors.targets) +
          defineTensors(prefix + "_SAMPLE_WEIGHT", tensors.sampleWeights) +
          defineTensors(prefix + "_WEIGHT", tensors.weights);
  text += std::format("\n#define {}_METRIC_COUNT {}\n", prefix, model.metrics.size());
  for (auto [index, name] : llvm::enumerate(model.metrics))
    text += std::format("#define {}_METRIC_{}_NAME {}\n", prefix, index, toLiteral(name));
  return text;
}

std::string copyApi() {
  std::string text;
  for (const std::filesystem::path &header : apiHeaders())
    text += "\n" + mapFile(header)->getBuffer().str();
  return text;
}

} // namespace

std::string toIdentifier(std::string_view name) {
  std::string identifier;
  for (char byte : name) {
    if (llvm::isAlnum(byte))
      identifier += byte;
    else if (!llvm::isASCII(byte))
      identifier += std::format("x{:02x}", static_cast<unsigned char>(byte));
    else if (!identifier.empty() && identifier.back() != '_') // C++ reserves two in a row.
      identifier += '_';
  }
  if (identifier.empty() || llvm::isDigit(identifier[0]) ||
      toLower(identifier + '_').starts_with("mlc_"))
    identifier.insert(0, "model_");
  return llvm::StringRef(identifier).rtrim('_').str();
}

std::string writeHeader(const abi::Model &model, const std::string &identifier) {
  constexpr const char *kTemplate = R"({0}
#ifndef {1}_MLC_H
#define {1}_MLC_H

/* A size counts elements: those of one row of a batch, or of a whole weight. */
{2}
#ifdef __cplusplus
extern "C" {{
#endif

/* For mlc_model_create, which is declared below with the rest of the API. */
const struct mlc_model_image *{3}(void);

#ifdef __cplusplus
}}
#endif

#endif /* {1}_MLC_H */
{4})";
  std::string prefix = llvm::StringRef(identifier).upper();
  return std::format(kTemplate, kHeaderMark, prefix, defineModel(model, prefix),
                     imageFunctionOf(identifier), copyApi());
}

} // namespace mlc
