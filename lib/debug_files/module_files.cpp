#include "lib/debug_files/module_files.hpp"

#include "lib/binary/elf_file.hpp"
#include "lib/debug_files/unpacked_elf.hpp"
#include "lib/sys/error.hpp"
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
Fd open_recorded_file(const Module& module, const fs::path& kept_binaries, std::string& complaint) {
  std::vector<fs::path> paths{module.path};
  if (!build_id_bytes(module.build_id).empty() && !kept_binaries.empty())
    paths.push_back(kept_binaries / module.build_id);
  Fd stripped;
  for (const fs::path& path : paths) {
    try {
      OpenFile file = open_regular(path);
      const auto elf = ElfFile::open(file.fd);
      if (!elf || !is_recorded_file(file, *elf, module))
        fail("{} has changed since the job ran", module.path);
      // Stripping leaves the build id as it was.
      if (elf->section(".debug_info")) return std::move(file.fd);
      if (!stripped) stripped = std::move(file.fd);
    } catch (const std::runtime_error& error) {
      if (complaint.empty()) complaint = error.what();
    }
  }
  return stripped;
}

/// libdw calls this from C, so a failure is left where the module's user data points.
int find_debug_file(Dwfl_Module* module, void** user_data, const char* name, Dwarf_Addr base,
                    const char* file_name, const char* link, GElf_Word checksum, char** found_name) {
  Fd file(dwfl_standard_find_debuginfo(module, user_data, name, base, file_name, link, checksum, found_name));
  try {
    return file ? with_large_sections_unpacked(std::move(file), name).release() : -1;
  } catch (const std::runtime_error& error) {
    *static_cast<std::string*>(*user_data) = error.what();
    return -1;
  }
}

}  // namespace

ModuleFiles open_module_files(const Module& module, const fs::path& kept_binaries) {
  static const Dwfl_Callbacks callbacks{.find_elf = dwfl_build_id_find_elf,
                                        .find_debuginfo = find_debug_file,
                                        .section_address = dwfl_offline_section_address};
  ModuleFiles files{Owned<Dwfl, dwfl_end>(dwfl_begin(&callbacks))};
  std::string complaint;
  Dwfl_Module* loaded = nullptr;
  if (Fd file = open_recorded_file(module, kept_binaries, complaint)) {
    complaint.clear();
    file = with_large_sections_unpacked(std::move(file), module.path);
    loaded =
        dwfl_report_elf(files.session.get(), module.path.c_str(), module.path.c_str(), file.get(), 0, true);
    if (loaded) file.release();
  } else if (const std::vector<unsigned char> id = build_id_bytes(module.build_id); !id.empty()) {
    loaded = dwfl_report_module(files.session.get(), module.path.c_str(), 0, UINT64_MAX / 2);
    if (loaded) dwfl_module_report_build_id(loaded, id.data(), id.size(), 0);
  }
  dwfl_report_end(files.session.get(), nullptr, nullptr);

  std::string failure;
  void** user_data = nullptr;
  Dwarf_Addr file_bias = 0;
  Dwarf_Addr dwarf_bias = 0;
  if (loaded && dwfl_module_info(loaded, &user_data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr)) {
    *user_data = &failure;
    if (dwfl_module_getelf(loaded, &file_bias)) files.dwarf = dwfl_module_getdwarf(loaded, &dwarf_bias);
    *user_data = nullptr;
  }
  if (!files.dwarf && !(failure + complaint).empty()) fail("{}", failure.empty() ? complaint : failure);
  files.shift = file_bias - dwarf_bias;
  return files;
}

}  // namespace jobwake
