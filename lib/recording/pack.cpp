#include "lib/recording/pack.hpp"

#include <cstring>

#include "lib/recording/framing.hpp"
#include "lib/recording/reader.hpp"
#include "lib/recording/wire.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

constexpr uint32_t pack_version = 1;

struct PackHeader {
  char magic[pack_magic.size()];
  uint32_t version;
  uint32_t index_bytes;
};

struct PackIndex {
  std::vector<PackMember> members;

  static void fields(auto& self, auto&& field) { field(1, self.members); }
};

std::optional<PackIndex> decode_index(std::string_view bytes) {
  try {
    FrameReader frames(bytes);
    if (!frames.next()) return std::nullopt;
    return wire::Decoder(max_frame_content_bytes).decode<PackIndex>(frames.content());
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

bool is_pack(const OpenFile& file) { return read_part(file.fd, 0, pack_magic.size(), "") == pack_magic; }

std::vector<PackMember> read_pack_index(const OpenFile& file, const fs::path& name) {
  PackHeader header{};
  read_part(file.fd, 0, sizeof header, name).copy(reinterpret_cast<char*>(&header), sizeof header);
  if (header.version > pack_version) {
    fail("{} is a pack of version {}, and this jobwake reads up to {}: use a newer jobwake", name.native(),
         header.version, pack_version);
  }
  std::optional<PackIndex> index = decode_index(
      read_part(file.fd, sizeof header, std::min<size_t>(header.index_bytes, max_frame_content_bytes), name));
  if (!index) fail("{} is a pack whose index is cut off or damaged", name.native());
  const auto end = static_cast<uint64_t>(file.status.st_size);
  uint64_t offset = std::min(end, sizeof header + header.index_bytes);
  for (PackMember& member : index->members) {
    member.offset = offset;
    offset += member.size_bytes = std::min(member.size_bytes, end - offset);
  }
  return std::move(index->members);
}

std::string encode_pack_start(const std::vector<PackMember>& members) {
  std::string index;
  append_frame(index, wire::encode(PackIndex{members}));
  PackHeader header{{}, pack_version, static_cast<uint32_t>(index.size())};
  pack_magic.copy(header.magic, sizeof header.magic);
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + index;
}

std::string read_member(const OpenFile& pack, const PackMember& member, const fs::path& name) {
  check_recording_size(member.size_bytes, name);
  return read_part(pack.fd, member.offset, member.size_bytes, name);
}

}  // namespace jobwake
