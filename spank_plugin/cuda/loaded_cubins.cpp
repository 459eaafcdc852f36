#include "spank_plugin/cuda/loaded_cubins.hpp"

#include <utility>
#include <vector>

#include "lib/gpu_code/bytes.hpp"

namespace jobwake {
namespace {

/// Each function's code is in a section that is named after it.
std::vector<size_t> function_hashes(std::string_view cubin) {
  constexpr std::string_view prefix = ".text.";
  const auto header = load<Elf64_Ehdr>(cubin, 0);
  const auto table = load<Elf64_Shdr>(cubin, header.e_shoff + header.e_shstrndx * sizeof(Elf64_Shdr));
  std::vector<size_t> hashes;
  for (std::string_view names = slice(cubin, table.sh_offset, table.sh_size); !names.empty();) {
    const std::string_view name = until_zero(names);
    if (name.starts_with(prefix)) hashes.push_back(std::hash<std::string_view>()(name.substr(prefix.size())));
    names.remove_prefix(std::min(names.size(), name.size() + 1));
  }
  return hashes;
}

}  // namespace

void LoadedCubins::add(std::string_view cubin) {
  if (max_cubin_bytes_ == 0 || elf_extent(cubin) == 0) return;
  const std::vector<size_t> hashes = function_hashes(cubin);
  if (hashes.empty()) return;
  std::string copy(cubin.size() <= max_cubin_bytes_ ? cubin : "");
  const std::lock_guard lock(mutex_);
  waiting_bytes_ += copy.size();
  waiting_[++loaded_count_] = std::move(copy);
  for (const size_t hash : hashes) by_kernel_hash_[hash] = loaded_count_;
  for (auto oldest = waiting_.begin(); waiting_bytes_ > 2 * max_cubin_bytes_; ++oldest) {
    waiting_bytes_ -= oldest->second.size();
    std::string().swap(oldest->second);
  }
}

LoadedCubins::Taken LoadedCubins::take_that_of(const std::string& kernel) {
  const std::lock_guard lock(mutex_);
  const auto number = by_kernel_hash_.extract(std::hash<std::string_view>()(kernel));
  if (!number) return {};
  const auto entry = waiting_.extract(number.mapped());
  if (!entry) return {};
  const size_t size = entry.mapped().size();
  waiting_bytes_ -= size;
  return {std::move(entry.mapped()), size == 0};
}

}  // namespace jobwake
