#include "test/gpu_sim/driver/transfers.h"

#include "test/gpu_sim/driver/exports.h"
#include "test/gpu_sim/driver/text.h"

#include <cstring>

namespace mlc::sim {
namespace {

using enum Transfer::Direction;

bool overlap(std::span<std::byte> a, std::span<std::byte> b) {
  return a.data() < b.data() + b.size() && b.data() < a.data() + a.size();
}

void takeSnapshot(Transfer &upload) { upload.data.assign(upload.host.begin(), upload.host.end()); }

} // namespace

std::shared_ptr<Transfer> Transfers::begin(Transfer::Direction direction, std::span<std::byte> host,
                                           const Position &position) {
  for (const auto &other : underWay)
    if (overlap(other->host, host) && (direction == Download || other->direction == Download) &&
        !other->position.isIn(position.after))
      fail("race: two copies use the same host memory, one writes it, and nothing orders them");
  auto transfer = underWay.emplace_back(std::make_shared<Transfer>(direction, host, position));
  if (direction == Upload)
    takeSnapshot(*transfer);
  else
    spoilTargets();
  return transfer;
}

bool Transfers::overlapsAny(Transfer::Direction direction, std::span<std::byte> host) const {
  return std::ranges::any_of(underWay, [&](const auto &other) {
    return other->direction == direction && overlap(other->host, host);
  });
}

void Transfers::prepareUpload(const Transfer &upload) {
  if (overlapsAny(Download, upload.host))
    finish(upload.position.after);
}

template <typename Predicate>
void Transfers::finishIf(Predicate isDone) {
  for (const auto &transfer : underWay) {
    if (!isDone(*transfer))
      continue;
    std::span<std::byte> host = transfer->host;
    if (transfer->direction == Upload) {
      if (std::memcmp(host.data(), transfer->data.data(), host.size()) != 0)
        fail(concat("pinned buffer reused early: the host changed the source of a copy of ",
                    host.size(), " bytes before it had waited for that copy"));
      continue;
    }
    std::memcpy(host.data(), transfer->data.data(), host.size());
    for (const auto &later : underWay)
      if (later->direction == Upload && overlap(later->host, host) &&
          transfer->position.isIn(later->position.after))
        takeSnapshot(*later);
  }
  std::erase_if(underWay, [&](const auto &transfer) { return isDone(*transfer); });
}

void Transfers::finish(const Clock &done) {
  finishIf([&](const Transfer &transfer) { return transfer.position.isIn(done); });
}

void Transfers::finish(std::span<std::byte> host) {
  finishIf([&](const Transfer &transfer) { return overlap(transfer.host, host); });
}

void Transfers::spoilTargets() {
  for (const auto &transfer : underWay)
    if (transfer->direction == Download && !overlapsAny(Upload, transfer->host))
      std::ranges::fill(transfer->host, std::byte{0xff});
}

} // namespace mlc::sim
