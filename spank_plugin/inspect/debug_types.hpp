// The types and global variables in one file's DWARF, by name.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "lib/debug_files/module_files.hpp"

namespace jobwake {

/// Without its typedefs and qualifiers; empty for void.
std::optional<Dwarf_Die> type_of(Dwarf_Die entry);
std::optional<uint64_t> number_attribute(Dwarf_Die entry, unsigned name);
std::string_view name_of(Dwarf_Die entry);

class DebugTypes {
 public:
  /// Throws if the file cannot be read.
  explicit DebugTypes(const Module& module) : files_(open_module_files(module, {}, ::geteuid())) {}

  bool has_any() const { return files_.dwarf; }
  /// With its members. The name is that of a structure or of its typedef.
  std::optional<Dwarf_Die> structure(std::string_view name);
  std::optional<Dwarf_Die> variable(std::string_view name);
  /// As in the file, without the load bias.
  std::optional<uint64_t> address_of(Dwarf_Die variable) const;

 private:
  using Index = std::unordered_map<std::string_view, Dwarf_Die>;

  /// Reads no more units than it must.
  bool index_next_unit();

  ModuleFiles files_;
  Dwarf_CU* unit_ = nullptr;
  bool all_indexed_ = false;
  Index structures_;
  Index typedefs_;
  Index variables_;
};

}  // namespace jobwake
