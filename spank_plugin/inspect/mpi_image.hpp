// The symbols and types of a process's MPI library.
#pragma once

#include "spank_plugin/inspect/target.hpp"

namespace jobwake {

class MpiImage {
 public:
  MpiImage(Target& target, const CodeModule& library);

  Target& target() const { return target_; }
  std::string name() const;
  std::optional<uint64_t> symbol(std::string_view name) const;
  /// Valid as long as the image; null if no debug information has it.
  Dwarf_Die* structure(std::string_view name);
  /// Looks into the members that are structures too, since libraries ask for a base's member by the derived
  /// type.
  static std::optional<uint64_t> offset_in(Dwarf_Die structure, std::string_view member);
  /// The first that was asked for in vain.
  const std::string& missing_structure() const { return missing_structure_; }

 private:
  Target& target_;
  const CodeModule& library_;
  /// In the order in which the loader searches them: a program may hold its own copy of a library's variable.
  std::vector<const CodeModule*> modules_;
  std::vector<Module> type_sources_;
  std::map<std::string, Dwarf_Die, std::less<>> structures_;
  std::string missing_structure_;
};

}  // namespace jobwake
