// The functions of interpreted code that the job has been seen in. They stand in a call path as the frames of
// a module without a file. Thread-safe.
#pragma once

#include <map>

#include "spank_plugin/collector/unwind/unwinder.hpp"

namespace jobwake {

struct ScriptFunction {
  std::string name;
  std::string file;
  /// By the offset of the bytecode from which each holds. Line 0 is none.
  struct Line {
    uint32_t start = 0;
    uint32_t number = 0;
    auto operator<=>(const Line&) const = default;
  };
  std::vector<Line> lines;

  auto operator<=>(const ScriptFunction&) const = default;
};

class ScriptModule {
 public:
  static ScriptModule& instance();

  struct Known {
    const ScriptFunction* function = nullptr;  ///< Valid for ever.
    uint32_t number = 0;
  };
  /// Gives `unseen` once the table is full.
  Known add(ScriptFunction function);
  /// Stands for calls that could not be read in time.
  Known unseen() const { return unseen_; }

  Frame frame(Known known, uint32_t line) {
    return {&module_, uint64_t{known.number} << line_bits | (line >> line_bits ? 0 : line)};
  }
  const ScriptFunction& function_of(const Frame& frame);
  static uint32_t line_of(const Frame& frame) { return frame.address & ((1U << line_bits) - 1); }

 private:
  static constexpr int line_bits = 24;

  ScriptModule() : unseen_(add({"[unseen Python calls]"})) {}

  CodeModule module_{{.id = script_module}, std::nullopt};
  std::mutex mutex_;
  std::map<ScriptFunction, uint32_t> numbers_;
  std::vector<const ScriptFunction*> functions_;
  size_t size_bytes_ = 0;
  Known unseen_;
};

}  // namespace jobwake
