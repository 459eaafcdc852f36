// Bounded reads from bytes that may be anything, at any alignment.
#pragma once

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "lib/sys/text.hpp"

namespace jobwake {

inline bool has_room(std::string_view bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset;
}

/// Zero if it does not fit.
template <class T>
T load(std::string_view bytes, uint64_t offset) {
  T value{};
  if (has_room(bytes, offset, sizeof value)) std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

/// Empty if it does not fit.
inline std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  return has_room(bytes, offset, size) ? bytes.substr(offset, size) : std::string_view();
}

/// Where the header tables of an ELF image end, which is where a cubin ends. 0 for what is no such image.
inline uint64_t elf_extent(std::string_view image) {
  if (!image.starts_with(ELFMAG "\2")) return 0;
  const auto header = load<Elf64_Ehdr>(image, 0);
  const auto end = [](uint64_t offset, uint64_t size) { return std::min(offset, UINT64_MAX - size) + size; };
  return std::max({uint64_t{sizeof header}, end(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)),
                   end(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))});
}

}  // namespace jobwake
