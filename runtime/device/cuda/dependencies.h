#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace mlc::cuda {

/// Which earlier commands each command must wait for, given the memory that they touch. Commands
/// are numbered from 0. They are strung into a few chains, which bounds how many run at once.
class Dependencies {
public:
  struct Access {
    uintptr_t begin, end;
    bool writes;
  };

  static constexpr size_t kChains = 8;

  /// Adds a command, and returns those that it directly follows. None of them follows another.
  std::vector<size_t> add(std::span<const Access> accesses);
  /// The commands that no other follows.
  std::vector<size_t> ends() const;

private:
  /// A set of commands: the first so many of each chain.
  struct Prefixes : std::array<uint32_t, kChains> {
    void include(const Prefixes &other);
  };

  /// What must be done before some bytes may be read, and before they may be written.
  struct Region {
    Prefixes written{}, touched{};
  };

  template <typename Visit>
  void visit(const Access &access, Visit visitRegion);
  size_t chooseChain(const Prefixes &needed) const;
  std::vector<size_t> lastOf(const Prefixes &set) const;

  std::map<uintptr_t, Region> regions = {{0, {}}}; ///< Each ends where the next begins.
  std::array<std::vector<size_t>, kChains> chains;
  std::vector<Prefixes> histories; ///< For each command, itself and all that it follows.
};

} // namespace mlc::cuda
