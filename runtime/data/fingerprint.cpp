#include "runtime/data/fingerprint.h"

#include <crc32c/crc32c.h>

#include <algorithm>

namespace mlc::data {

uint32_t fingerprint(RowSource &source, const abi::Model &model) {
  Batch batch(model);
  std::vector<std::span<const uint8_t>> buffers;
  int64_t rowBytes = 0;
  for (const auto *group : {&batch.inputs, &batch.targets, &batch.sampleWeights})
    for (const HostBuffer &buffer : *group)
      rowBytes += std::ssize(buffers.emplace_back(buffer.as<uint8_t>())) / model.batchCapacity;

  int64_t budget = (source.decodes() ? 32 : 256) << 20;
  int64_t count = std::clamp<int64_t>(budget / rowBytes, 1, source.rows());
  int64_t stride = source.rows() / count, longer = source.rows() % count;
  uint32_t crc = 0;
  std::vector<int64_t> rows;
  for (int64_t done = 0; done < count;) {
    for (rows.clear(); done < count && std::ssize(rows) < model.batchSize; ++done)
      rows.push_back(done * stride + done * longer / count);
    source.gather(rows, 0, batch);
    for (std::span<const uint8_t> buffer : buffers)
      crc = crc32c::Extend(crc, buffer.data(), buffer.size() / model.batchCapacity * rows.size());
  }
  return crc;
}

} // namespace mlc::data
