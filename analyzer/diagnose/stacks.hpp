// Names the few paths that a diagnosis needs, and finds the MPI call and the program's own line in each.
#pragma once

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

class StackTable {
 public:
  explicit StackTable(bool read_dwarf = true) : symbolizer_(read_dwarf) {}

  /// Paths are those of this recording until the next call.
  void use(const Recording& recording);
  void set_origin(const fs::path& recording, uid_t owner) { symbolizer_.set_origin(recording, owner); }
  StackId sampled(uint32_t path);
  /// For a wait for the GPU, in a process whose collectives run there.
  StackId as_communication(StackId id);
  /// That of a thread which waits for another to make this call for it.
  StackId with_call_of(StackId caller, StackId delegate);
  StackId exact(const Failure& failure);
  /// Of the places that a traceback or a script names, innermost first.
  StackId told(const std::vector<NamedPlace>& places);

  /// As a user-level thread's: it starts at the runtime's entry function, and the runtime is not the program.
  StackId within_runtime(StackId id, const UserThreads& runtime);

  const Stack& operator[](StackId id) const { return stacks_[id]; }
  const Function& function_at(uint32_t location) const { return symbolizer_.names().function_at(location); }
  const Names& names() const { return symbolizer_.names(); }
  bool is_of_uncaught_exception(StackId id) const;
  bool has_own_line(StackId id) const;
  /// It is Python's own, with no frame of a Python function.
  bool is_in_interpreter(StackId id) const;

  void move_to(Diagnosis& diagnosis);

 private:
  Stack named(uint32_t path, uint32_t omitted_frames);
  void find_communication(Stack& stack) const;
  void cut_at_call(Stack& stack, size_t call);
  void find_own_frame(Stack& stack, const std::vector<std::string>& foreign) const;
  StackId intern(Stack stack, const std::vector<std::string>& foreign = {});

  Symbolizer symbolizer_;
  const Recording* recording_ = nullptr;
  IdMap sampled_;
  std::vector<Stack> stacks_{Stack()};
  std::map<Stack, StackId> ids_{{Stack(), unknown_stack}};
};

}  // namespace jobwake
