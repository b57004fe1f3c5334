// The host's side of asynchronous copies. The host's own accesses cannot be seen, so a copy is
// taken to be under way from the call until the host has waited for it, whenever it really runs.
#pragma once

#include "test/gpu_sim/driver/clock.h"

#include <memory>
#include <span>

namespace mlc::sim {

struct Transfer {
  enum class Direction : uint8_t { Upload, Download };

  Direction direction;
  std::span<std::byte> host;
  Position position;
  /// What the host held when an upload was queued, or what a download has read from the device.
  std::vector<std::byte> data;
};

class Transfers {
public:
  /// Fails if it races with another.
  std::shared_ptr<Transfer> begin(Transfer::Direction direction, std::span<std::byte> host,
                                  const Position &position);
  /// Lets an upload see the downloads that come before it.
  void prepareUpload(const Transfer &upload);
  /// Ends those in `done`: downloads land, and an upload fails if its source has changed.
  void finish(const Clock &done);
  /// Ends those that use memory which is about to be freed. They have all run.
  void finish(std::span<std::byte> host);
  /// Fills the targets of downloads with NaN, so that a host which reads early cannot be lucky.
  void spoilTargets();

private:
  template <typename Predicate>
  void finishIf(Predicate isDone);
  bool overlapsAny(Transfer::Direction direction, std::span<std::byte> host) const;

  std::vector<std::shared_ptr<Transfer>> underWay; ///< In the order of their calls.
};

} // namespace mlc::sim
