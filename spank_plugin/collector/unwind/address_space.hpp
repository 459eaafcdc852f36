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

  /// The mappings that `other` has too.
  AddressSpace common_with(const AddressSpace& other) const;

 private:
  std::vector<Mapping> mappings_;
};

}  // namespace jobwake
