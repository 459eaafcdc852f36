// Tells kept binaries, cubins and inventories by their content.

#include <elf.h>
#include <fmt/format.h>

#include <cstring>

#include "lib/gpu_code/entry.hpp"
#include "lib/recording/gpu_records.hpp"
#include "lib/recording/store.hpp"
#include "lib/recording/wire.hpp"
#include "lib/sys/text.hpp"
#include "lib/upkeep/own_files.hpp"

namespace jobwake {
namespace {

/// As many as the file has, up to `count`.
template <class Entry>
std::vector<Entry> read_table(const OpenFile& file, uint64_t offset, size_t count, const fs::path& path) {
  if (offset >= static_cast<uint64_t>(file.status.st_size)) return {};
  const std::string bytes = read_part(file.fd, offset, count * sizeof(Entry), path);
  std::vector<Entry> entries(bytes.size() / sizeof(Entry));
  if (!entries.empty()) std::memcpy(entries.data(), bytes.data(), entries.size() * sizeof(Entry));
  return entries;
}

std::string build_id_note(std::string_view hexadecimal) {
  const Elf64_Nhdr header{sizeof ELF_NOTE_GNU, static_cast<Elf64_Word>(hexadecimal.size() / 2),
                          NT_GNU_BUILD_ID};
  std::string note(reinterpret_cast<const char*>(&header), sizeof header);
  note.append(ELF_NOTE_GNU, sizeof ELF_NOTE_GNU);
  for (size_t at = 0; at < hexadecimal.size(); at += 2)
    note += static_cast<char>(parse_number<uint8_t>(hexadecimal.substr(at, 2), 16).value_or(0));
  return note;
}

/// Not by libelf, whose time a sparse file decides, and whose mapping the file's owner can cut.
bool has_build_id(const OpenFile& file, std::string_view build_id, const fs::path& path) {
  constexpr size_t most_notes = 64;
  constexpr size_t most_note_bytes = 4096;
  const auto headers = read_table<Elf64_Ehdr>(file, 0, 1, path);
  if (headers.empty() || std::memcmp(headers[0].e_ident, ELFMAG, SELFMAG) != 0) return false;
  const std::string wanted = build_id_note(build_id);
  size_t notes = 0;
  for (const Elf64_Shdr& section :
       read_table<Elf64_Shdr>(file, headers[0].e_shoff, headers[0].e_shnum, path)) {
    if (section.sh_type != SHT_NOTE || ++notes > most_notes) continue;
    const auto bytes =
        read_table<char>(file, section.sh_offset, std::min(section.sh_size, most_note_bytes), path);
    if (!std::ranges::search(bytes, wanted).empty()) return true;
  }
  return false;
}

bool has_content_id(const OpenFile& file, const std::string& id, const fs::path& path) {
  // The most that the settings allow.
  constexpr uint64_t largest_cubin_bytes = uint64_t{512} << 20;
  // No file system compresses code further, so a file that takes less room is mostly holes.
  constexpr uint64_t best_compression = 100;
  const auto size_bytes = static_cast<uint64_t>(file.status.st_size);
  const bool is_hollow = size_bytes > best_compression * (file.status.st_blocks + 1) * S_BLKSIZE;
  if (size_bytes > largest_cubin_bytes || is_hollow) return false;
  return id.ends_with(fmt::format("-{:x}", size_bytes)) &&
         is_id_of_content(id, read_part(file.fd, 0, size_bytes, path));
}

bool is_inventory(const OpenFile& file, const fs::path& path) {
  if (static_cast<uint64_t>(file.status.st_size) > max_inventory_bytes) return false;
  const std::string bytes = read_part(file.fd, 0, file.status.st_size, path);
  try {
    const auto module = wire::Decoder(max_inventory_bytes).decode<GpuModule>(bytes);
    return module.vendor && !module.path.empty();
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

bool is_own_code(const OpenFile& file, const fs::path& path) {
  const std::string name = path.filename();
  if (!is_named_like_code(name)) return false;
  if (name.ends_with(inventory_extension)) return is_inventory(file, path);
  const bool of_binaries = intended_name(path.parent_path().filename().native()) == "binaries";
  return of_binaries ? has_build_id(file, name, path) : has_content_id(file, name, path);
}

}  // namespace jobwake
