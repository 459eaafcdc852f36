#include "lib/debug_files/module_files.hpp"

#include "lib/binary/elf_file.hpp"
#include "lib/debug_files/linked_files.hpp"
#include "lib/debug_files/unpacked_elf.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/named_file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

bool is_recorded_file(const OpenFile& file, const ElfFile& elf, const Module& module) {
  if (!module.build_id.empty()) return elf.build_id() == module.build_id;
  return static_cast<uint64_t>(file.status.st_size) == module.size_bytes &&
         modified_ns(file.status) == module.modified_ns;
}

/// Empty unless it is hexadecimal, which also makes it safe as a file's name.
std::vector<unsigned char> build_id_bytes(std::string_view text) {
  std::vector<unsigned char> bytes;
  for (; text.size() >= 2; text.remove_prefix(2)) {
    const auto byte = parse_number<unsigned char>(text.substr(0, 2), 16);
    if (!byte) return {};
    bytes.push_back(*byte);
  }
  return text.empty() ? bytes : std::vector<unsigned char>();
}

/// Sets `complaint` if the file at the module's own path is of no use.
Fd open_recorded_file(const Module& module, const fs::path& kept_binaries, uid_t owner,
                      std::string& complaint) {
  std::vector<fs::path> paths{module.path};
  if (!build_id_bytes(module.build_id).empty() && !kept_binaries.empty())
    paths.push_back(kept_binaries / module.build_id);
  Fd stripped;
  for (const fs::path& path : paths) {
    try {
      OpenFile file = open_named_file(path, owner);
      const auto elf = ElfFile::open(file.fd);
      if (!elf || !is_recorded_file(file, *elf, module))
        fail("{} has changed since the job ran", module.path);
      // Stripping leaves the build id as it was.
      if (elf->section(".debug_info")) return std::move(file.fd);
      if (!stripped) stripped = std::move(file.fd);
    } catch (const std::runtime_error& error) {
      // One of a container's has been kept if it had lines, or the recording says why not.
      if (complaint.empty() && !module.in_container) complaint = error.what();
    }
  }
  return stripped;
}

/// What the search for a module's debug files knows and learns.
struct DebugSearch {
  const Module& module;
  uid_t owner = 0;
  fs::path dwarf_path;
  bool has_alt_file = false;
  std::string failure;
};

fs::path real_path_of(const Fd& file) {
  std::error_code ignored;
  return fs::read_symlink(fmt::format("/proc/self/fd/{}", file.get()), ignored);
}

/// Given no names, libdw looks only by build id: under /usr/lib/debug, and at the user's debuginfod servers.
Fd open_by_build_id(Dwfl_Module* module, void** user_data, const char* name, Dwarf_Addr base) {
  char* found_name = nullptr;
  Fd file(dwfl_standard_find_debuginfo(module, user_data, name, base, nullptr, nullptr, 0, &found_name));
  const Owned<char, std::free> owner_of_name(found_name);
  return file;
}

/// libdw calls this from C, for the separate debug file and then for the file of its alt link.
int find_debug_file(Dwfl_Module* module, void** user_data, const char* name, Dwarf_Addr base,
                    const char* /*file_name*/, const char* link, GElf_Word checksum, char** /*found_name*/) {
  if (!*user_data) return -1;
  DebugSearch& search = *static_cast<DebugSearch*>(*user_data);
  try {
    // The bias is -1 until the file with the DWARF is open.
    Dwarf_Addr bias = 0;
    dwfl_module_info(module, nullptr, nullptr, nullptr, &bias, nullptr, nullptr, nullptr);
    const bool has_dwarf = bias != static_cast<Dwarf_Addr>(-1);
    Fd file = has_dwarf
                  ? open_alt_link(dwfl_module_getdwarf(module, &bias), search.dwarf_path, search.owner)
                  : open_debug_link(search.module.path, link, search.module.build_id, checksum, search.owner);
    if (!file) file = open_by_build_id(module, user_data, name, base);
    if (!file) return -1;
    if (!has_dwarf) search.dwarf_path = real_path_of(file);
    file = with_large_sections_unpacked(std::move(file), name);
    search.has_alt_file = has_dwarf;
    return file.release();
  } catch (const std::runtime_error& error) {
    search.failure = error.what();
    return -1;
  }
}

/// Else libdw would follow the link by itself, at the first name that it needs from there.
bool has_all_linked_dwarf(Dwarf* dwarf, const DebugSearch& search) {
  if (!has_alt_link(dwarf)) return true;
  Dwarf* alt = search.has_alt_file ? dwarf_getalt(dwarf) : nullptr;
  return alt && !has_alt_link(alt);
}

}  // namespace

ModuleFiles open_module_files(const Module& module, const fs::path& kept_binaries, uid_t owner) {
  static const Dwfl_Callbacks callbacks{.find_elf = dwfl_build_id_find_elf,
                                        .find_debuginfo = find_debug_file,
                                        .section_address = dwfl_offline_section_address};
  ModuleFiles files{Owned<Dwfl, dwfl_end>(dwfl_begin(&callbacks))};
  DebugSearch search{module, owner};
  std::string complaint;
  Dwfl_Module* loaded = nullptr;
  if (Fd file = open_recorded_file(module, kept_binaries, owner, complaint)) {
    complaint.clear();
    search.dwarf_path = real_path_of(file);
    file = with_large_sections_unpacked(std::move(file), module.path);
    loaded =
        dwfl_report_elf(files.session.get(), module.path.c_str(), module.path.c_str(), file.get(), 0, true);
    if (loaded) file.release();
  } else if (const std::vector<unsigned char> id = build_id_bytes(module.build_id); !id.empty()) {
    loaded = dwfl_report_module(files.session.get(), module.path.c_str(), 0, UINT64_MAX / 2);
    if (loaded) dwfl_module_report_build_id(loaded, id.data(), id.size(), 0);
  }
  dwfl_report_end(files.session.get(), nullptr, nullptr);

  void** user_data = nullptr;
  Dwarf_Addr file_bias = 0;
  Dwarf_Addr dwarf_bias = 0;
  if (loaded && dwfl_module_info(loaded, &user_data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr)) {
    *user_data = &search;
    if (dwfl_module_getelf(loaded, &file_bias)) files.dwarf = dwfl_module_getdwarf(loaded, &dwarf_bias);
    *user_data = nullptr;
  }
  const std::string& failure = search.failure.empty() ? complaint : search.failure;
  if (!files.dwarf && !failure.empty()) fail("{}", failure);
  if (files.dwarf && !has_all_linked_dwarf(files.dwarf, search))
    fail("a part of the debug information of {} is in a shared file (.gnu_debugaltlink) that cannot be read",
         module.path);
  files.dwarf_path = search.dwarf_path;
  files.shift = file_bias - dwarf_bias;
  return files;
}

}  // namespace jobwake
