// Walks a stack from its registers to a call path. Each collector thread has its own unwinder.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "lib/recording/path_records.hpp"
#include "spank_plugin/collector/unwind/address_space.hpp"

namespace jobwake {

struct Frame {
  CodeModule* module = nullptr;  ///< Null for an address outside the mapped files.
  uint64_t address = 0;          ///< In the module. A caller's lies inside its call instruction.
  bool operator==(const Frame&) const = default;
};

/// Stands for the middle of a very deep stack.
constexpr Frame omitted_frames{nullptr, 1};

inline Frame frame_at(const AddressSpace& space, uint64_t address) {
  const Mapping* mapping = space.find(address);
  return mapping ? Frame{mapping->module.get(), address - mapping->bias} : Frame();
}

/// Valid as long as the address space that it was unwound in.
struct CallPath {
  std::vector<Frame> frames;  ///< Innermost first.
  bool complete = false;      ///< It reaches the thread's entry point.
};

/// One level of a recorded path is left for the system call of a blocked thread.
constexpr size_t max_path_frames = max_path_depth - 1;
/// As many as the usual stack of 8 MiB has with frames of 64 bytes. A path keeps both ends of a stack that is
/// deeper than it can be.
constexpr size_t max_unwound_frames = 131072;

class Unwinder {
 public:
  /// Needs the program counter and the stack pointer. Where the tables are silent or need an unknown
  /// register, searches the stack for a caller, and accepts one only if the code bears out every call above
  /// it.
  void unwind(const AddressSpace& space, pid_t thread, Registers registers, StackMemory& stack,
              CallPath& path, size_t max_frames = max_unwound_frames);

  /// For a stack that goes on in live memory. False unless the path is complete, and the code bears out each
  /// call that was read there.
  bool unwind_and_check(const AddressSpace& space, pid_t thread, Registers registers, CopiedStack& stack,
                        CallPath& path, size_t max_frames);

  struct Visited {
    uint64_t address;  ///< In the process.
    uint64_t sp;       ///< A return address lies just below it.
    bool is_return_address;
  };
  /// One for each frame of the latest path.
  std::span<const Visited> visited() const { return visited_; }

  /// The registers of the frame that has called the innermost `frames`. None are known if it cannot be
  /// reached.
  Registers registers_above(const AddressSpace& space, pid_t thread, Registers registers, StackMemory& stack,
                            size_t frames);

  /// A hash of the registers and the nearest stack that belong to the callers of the innermost `frames`.
  /// Those cannot change while one call lasts, and a loop's counter is mostly among them. 0 if they cannot be
  /// read.
  uint64_t mark_of_callers(const AddressSpace& space, pid_t thread, Registers registers, StackMemory& stack,
                           size_t frames);

  /// When the modules have dropped theirs.
  void forget_rules() { std::ranges::fill(rules_, CachedRule()); }

 private:
  class Walk;

  struct CachedRule {
    uint64_t module_serial = 0;
    uint64_t address = 0;
    const FrameRule* rule = nullptr;
  };

  const FrameRule& rule_at(CodeModule& module, uint64_t address);
  uint32_t& failed_searches_in(const Frame& frame);

  /// In front of the modules' own caches, which take a lock.
  std::vector<CachedRule> rules_ = std::vector<CachedRule>(4096);
  std::vector<Visited> visited_;
  /// Since the last success, by the module's serial and the function.
  std::map<std::pair<uint64_t, uint64_t>, uint32_t> failed_searches_;
};

}  // namespace jobwake
