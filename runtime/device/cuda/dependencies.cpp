#include "runtime/device/cuda/dependencies.h"

#include <algorithm>
#include <ranges>

namespace mlc::cuda {

void Dependencies::Prefixes::include(const Prefixes &other) {
  for (size_t chain = 0; chain < kChains; ++chain)
    (*this)[chain] = std::max((*this)[chain], other[chain]);
}

template <typename Visit>
void Dependencies::visit(const Access &access, Visit visitRegion) {
  auto cutAt = [&](uintptr_t address) {
    return regions.try_emplace(address, std::prev(regions.upper_bound(address))->second).first;
  };
  for (auto region = cutAt(access.begin), end = cutAt(access.end); region != end; ++region)
    visitRegion(region->second);
}

std::vector<size_t> Dependencies::add(std::span<const Access> accesses) {
  Prefixes history{};
  for (const Access &access : accesses)
    visit(access, [&](Region &region) {
      history.include(access.writes ? region.touched : region.written);
    });
  size_t chain = chooseChain(history);
  if (!chains[chain].empty())
    history.include(histories[chains[chain].back()]);
  std::vector<size_t> followed = lastOf(history);

  ++history[chain];
  chains[chain].push_back(histories.size());
  histories.push_back(history);
  for (const Access &access : accesses)
    visit(access, [&](Region &region) {
      region.touched.include(history);
      if (access.writes)
        region.written = history;
    });
  return followed;
}

/// The newest chain that the command waits for anyway. Else the one that is likeliest to be done.
size_t Dependencies::chooseChain(const Prefixes &needed) const {
  return std::ranges::max(std::views::iota(size_t{0}, kChains), {}, [&](size_t chain) {
    auto age = static_cast<int64_t>(chains[chain].empty() ? 0 : chains[chain].back() + 1);
    return needed[chain] == chains[chain].size() ? age : -age;
  });
}

std::vector<size_t> Dependencies::ends() const {
  Prefixes all{};
  for (size_t chain = 0; chain < kChains; ++chain)
    all[chain] = static_cast<uint32_t>(chains[chain].size());
  return lastOf(all);
}

std::vector<size_t> Dependencies::lastOf(const Prefixes &set) const {
  std::vector<size_t> last;
  for (size_t chain = 0; chain < kChains; ++chain) {
    auto follows = [&](size_t other) {
      return other != chain && set[other] > 0 &&
             histories[chains[other][set[other] - 1]][chain] >= set[chain];
    };
    if (set[chain] > 0 && std::ranges::none_of(std::views::iota(size_t{0}, kChains), follows))
      last.push_back(chains[chain][set[chain] - 1]);
  }
  return last;
}

} // namespace mlc::cuda
