#include "spank_plugin/collector/unwind/address_space.hpp"

#include <algorithm>

namespace jobwake {
namespace {

auto first_ending_after(auto& mappings, uint64_t address) {
  return std::ranges::partition_point(mappings, [&](const Mapping& each) { return each.end <= address; });
}

}  // namespace

void AddressSpace::add(Mapping mapping) {
  const auto first = first_ending_after(mappings_, mapping.start);
  const auto last =
      std::find_if(first, mappings_.end(), [&](const Mapping& each) { return each.start >= mapping.end; });
  std::vector<Mapping> pieces;
  if (first != last && first->start < mapping.start)
    pieces.push_back({first->start, mapping.start, first->bias, first->module});
  const uint64_t end = mapping.end;
  if (mapping.module) pieces.push_back(std::move(mapping));
  if (first != last && (last - 1)->end > end)
    pieces.push_back({end, (last - 1)->end, (last - 1)->bias, (last - 1)->module});
  mappings_.insert(mappings_.erase(first, last), pieces.begin(), pieces.end());
}

AddressSpace AddressSpace::common_with(const AddressSpace& other) const {
  AddressSpace common = *this;
  std::erase_if(common.mappings_, [&](const Mapping& own) {
    const Mapping* theirs = other.find(own.start);
    return !theirs || theirs->module != own.module || theirs->bias != own.bias;
  });
  return common;
}

uint64_t AddressSpace::bias_of(const CodeModule& module) const {
  for (const Mapping& mapping : mappings_) {
    if (mapping.module.get() == &module) return mapping.bias;
  }
  return 0;
}

const Mapping* AddressSpace::find(uint64_t address) const {
  const auto found = first_ending_after(mappings_, address);
  return found != mappings_.end() && found->start <= address ? &*found : nullptr;
}

}  // namespace jobwake
