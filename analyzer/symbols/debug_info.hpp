// Source lines and inlined functions of one module, from its DWARF or from its separate debug file.
#pragma once

#include <elfutils/libdwfl.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "lib/binary/elf_file.hpp"
#include "lib/debug_files/module_files.hpp"
#include "lib/recording/path_records.hpp"

namespace jobwake {

struct SourceFrame {
  std::string symbol;  ///< Mangled, where the language mangles. Empty if unknown, as is the file.
  std::string file;
  uint32_t line = 0;
  uint32_t declared_line = 0;    ///< Of the outermost function only, as is the next.
  std::string unoptimized_unit;  ///< Its unit's source, if that was compiled without optimization.

  static void fields(auto& self, auto&& field) {
    field(1, self.symbol);
    field(2, self.file);
    field(3, self.line);
    field(4, self.declared_line);
    field(5, self.unoptimized_unit);
  }
};

/// The files are untrusted, so only a `DebugReader` makes one.
class DebugInfo {
 public:
  /// Throws as `open_module_files` does.
  DebugInfo(const Module& module, const fs::path& kept_binaries, uid_t owner);

  /// The function that holds the address, then those inlined there, outermost first. None without DWARF.
  std::vector<SourceFrame> frames_at(uint64_t address);

 private:
  struct Scope : AddressRange {
    Dwarf_Die die;
  };
  /// Sorted by start.
  using Scopes = std::vector<Scope>;

  static void add_ranges(Dwarf_Die die, Scopes& scopes);
  static void add_functions(Dwarf_Die parent, int depth, Scopes& scopes);
  static void sort(Scopes& scopes);
  static const Scope* find(const Scopes& scopes, uint64_t address);
  const Scopes& functions_of(Dwarf_Die unit);

  uid_t owner_;
  ModuleFiles files_;
  Scopes units_;
  std::map<Dwarf_Off, Scopes> functions_by_unit_;
};

}  // namespace jobwake
