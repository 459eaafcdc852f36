// A pack: the recordings of a finished job in one file, each byte for byte as it was.
#pragma once

#include "lib/sys/file.hpp"

namespace jobwake {

constexpr std::string_view pack_name = "packed.jwk";
/// A skippable zstd frame of 12 bytes, which go on with the version and the size of the index.
constexpr std::string_view pack_magic("\x5a\x2a\x4d\x18\x0c\0\0\0JWP\n", 12);

struct PackMember {
  std::string name;
  uint64_t size_bytes = 0;
  uint64_t offset = 0;  ///< Not stored: the members follow the index, in its order.

  static void fields(auto& self, auto&& field) {
    field(1, self.name);
    field(2, self.size_bytes);
  }
};

bool is_pack(const OpenFile& file);

/// Throws, naming the file, if the index is damaged. A member that is cut off has the size that is left.
std::vector<PackMember> read_pack_index(const OpenFile& file, const fs::path& name);

/// What goes before these members' bytes.
std::string encode_pack_start(const std::vector<PackMember>& members);

/// Throws if it is larger than a recording may be.
std::string read_member(const OpenFile& pack, const PackMember& member, const fs::path& name);

}  // namespace jobwake
