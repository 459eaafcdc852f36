#include "lib/debug_files/linked_files.hpp"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fmt/format.h>
#include <zlib.h>

#include <fmt/ranges.h>
#include <algorithm>

#include "lib/binary/elf_file.hpp"
#include "lib/sys/named_file.hpp"

namespace jobwake {
namespace {

constexpr std::string_view system_debug_directory = "/usr/lib/debug";
/// A checksum needs every byte read.
constexpr size_t max_checksummed_bytes = size_t{4} << 30;

Fd open_if_allowed(const fs::path& path, uid_t owner) {
  try {
    return open_named_file(path, owner).fd;
  } catch (const std::runtime_error&) {
    return {};
  }
}

Fd open_first_match(const std::vector<fs::path>& paths, uid_t owner, const auto& matches) {
  for (const fs::path& path : paths) {
    Fd file = open_if_allowed(path, owner);
    const std::optional<ElfFile> elf = file ? ElfFile::open(file) : std::nullopt;
    if (elf && matches(*elf)) return file;
  }
  return {};
}

bool has_checksum(std::string_view bytes, uint32_t checksum) {
  return bytes.size() <= max_checksummed_bytes &&
         crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) == checksum;
}

/// Where gdb and libdw look.
std::vector<fs::path> places_of_debug_link(const fs::path& module, const fs::path& name) {
  std::vector<fs::path> places;
  std::error_code ignored;
  for (const fs::path& path : {module, fs::weakly_canonical(module, ignored)}) {
    const fs::path directory = path.parent_path();
    places.push_back(directory / name);
    places.push_back(directory / ".debug" / name);
    places.push_back(system_debug_directory / directory.relative_path() / name);
  }
  return places;
}

const char* own_text(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr(&die, name, &attribute));
}

/// libdw offers no way to hand it a .dwo file, so all that it would try is checked first.
bool may_open_split_file(Dwarf_Die skeleton, const fs::path& from, uid_t owner) {
  const char* name = own_text(skeleton, DW_AT_dwo_name);
  if (!name) name = own_text(skeleton, DW_AT_GNU_dwo_name);
  if (!name) return false;
  const char* build_directory = own_text(skeleton, DW_AT_comp_dir);
  const fs::path places[] = {from.native() + ".dwp", from.parent_path() / name,
                             from.parent_path() / (build_directory ? build_directory : "") / name};
  return std::ranges::all_of(places, [&](const fs::path& path) {
    std::error_code ignored;
    return !fs::exists(path, ignored) || open_if_allowed(path, owner);
  });
}

}  // namespace

Fd open_debug_link(const fs::path& module, const char* link, const std::string& build_id, uint32_t checksum,
                   uid_t owner) {
  const std::string name = link ? link : module.filename().native() + ".debug";
  return open_first_match(places_of_debug_link(module, name), owner, [&](const ElfFile& elf) {
    if (!elf.section(".debug_info") && !elf.section(".zdebug_info")) return false;
    return build_id.empty() ? link && has_checksum(elf.bytes(), checksum) : elf.build_id() == build_id;
  });
}

bool has_alt_link(Dwarf* dwarf) {
  const char* name = nullptr;
  const void* id = nullptr;
  return dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) > 0;
}

Fd open_alt_link(Dwarf* dwarf, const fs::path& from, uid_t owner) {
  const char* name = nullptr;
  const void* id = nullptr;
  const ssize_t id_bytes = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id);
  if (id_bytes <= 0) return {};
  const auto* start = static_cast<const uint8_t*>(id);
  const std::string build_id = fmt::format("{:02x}", fmt::join(start, start + id_bytes, ""));
  const fs::path directory = from.parent_path();
  return open_first_match({directory / name, directory / ".dwz" / fs::path(name).filename()}, owner,
                          [&](const ElfFile& elf) { return elf.build_id() == build_id; });
}

Dwarf_Die unit_with_functions(Dwarf_Die unit, const fs::path& from, uid_t owner) {
  uint8_t type = 0;
  dwarf_cu_info(unit.cu, nullptr, &type, nullptr, nullptr, nullptr, nullptr, nullptr);
  if (type != DW_UT_skeleton || !may_open_split_file(unit, from, owner)) return unit;
  Dwarf_Die split{};
  dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
  return split.cu && !has_alt_link(dwarf_cu_getdwarf(split.cu)) ? split : unit;
}

}  // namespace jobwake
