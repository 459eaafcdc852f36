// The executable mappings of one process at one time.
#pragma once

#include <memory>
#include <vector>

#include "spank_plugin/collector/unwind/code_module.hpp"

namespace jobwake {

struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t bias = 0;                   ///< An address in the process less the same address in the module.
  std::shared_ptr<CodeModule> module;  ///< Null for code without a file.
};

class AddressSpace {
 public:
  /// Replaces whatever was mapped in its range.
  void add(Mapping mapping);
  /// Null unless a module is mapped there.
  const Mapping* find(uint64_t address) const;

  /// In order of address. A module may have several.
  const std::vector<Mapping>& mappings() const { return mappings_; }
  /// What to add to an address in the module; 0 if it is not mapped.
  uint64_t bias_of(const CodeModule& module) const;

  /// The mappings that `other` has too.
  AddressSpace common_with(const AddressSpace& other) const;

 private:
  std::vector<Mapping> mappings_;
};

}  // namespace jobwake
