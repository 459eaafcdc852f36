// The code that one program has compiled at run time and announced through gdb's JIT interface, as numba and
// Julia do.
#pragma once

#include <sys/types.h>
#include <map>
#include <vector>

#include "spank_plugin/collector/unwind/address_space.hpp"
#include "spank_plugin/collector/unwind/unwinder.hpp"

namespace jobwake {

class JitCode {
 public:
  JitCode() = default;
  explicit JitCode(uint64_t list) : latest_objects_{{list, 0}} {}

  /// Notes where a new mapping's module keeps its list of objects, if it has one.
  void consider(const Mapping& mapping);

  /// The mappings of the objects that have been announced since the last call. Costs one read for each list.
  std::vector<Mapping> take_new(pid_t process);

  /// Those of all objects so far, the oldest first.
  const std::vector<Mapping>& mappings() const { return mappings_; }

  /// Later objects are then left unread.
  static bool is_full();

 private:
  /// By the address of each list, the object that was at its head.
  std::map<uint64_t, uint64_t> latest_objects_;
  std::vector<Mapping> mappings_;
};

/// A function of such an object as one of a script's, so that its name needs no file. Other frames stay as
/// they are.
Frame named_if_jit(const Frame& frame);

}  // namespace jobwake
