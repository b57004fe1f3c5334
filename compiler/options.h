#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mlc {

enum class Target : uint8_t { Cpu, Cuda };
/// What a GPU's matrix products and convolutions multiply. All else is always f32.
enum class Precision : uint8_t { Float32, Tf32, MixedBfloat16 };

struct TargetOptions {
  int64_t rowsPerReplica() const { return (batchSize + replicas - 1) / replicas; }

  int64_t batchSize = 32; ///< The global batch.
  std::string cpu;        ///< An LLVM name such as "x86-64-v3". Empty: this machine's.
  int64_t replicas = 1;
  int64_t bucketBytes = 25 << 20;
  bool localBatchNorm = false;
  Target target = Target::Cpu;
  Precision precision = Precision::Float32;
  std::vector<int> gpuArchs; ///< The GPUs to assemble the PTX for: 90 for sm_90.
  int64_t memoryLimit = 0;   ///< In bytes, for the state and arena of one replica. 0: none.
};

} // namespace mlc
