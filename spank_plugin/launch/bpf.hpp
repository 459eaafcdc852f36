// Makes BPF maps, and assembles and loads programs for perf events. Only root may.
#pragma once

#include <linux/bpf.h>
#include <cstdint>
#include <span>
#include <vector>

#include "lib/sys/handles.hpp"

namespace jobwake::bpf {

/// A call takes its arguments from `r1` on, destroys those, and answers in `r0`. `frame` is the top of the
/// program's stack.
enum Register : uint8_t { r0, r1, r2, r3, r4, r5, r6, r7, r8, r9, frame };

/// What lies at an offset from a register.
struct Memory {
  Register base;
  int offset;
  int width = BPF_DW;
};

class Program {
 public:
  struct Label {
    size_t number;
  };
  Label new_label();
  void place(Label label) { places_[label.number] = code_.size(); }

  /// `operation` is BPF_MOV, BPF_ADD or the like.
  void compute(int operation, Register to, int32_t value) { add(BPF_ALU64 | operation, to, r0, 0, value); }
  void compute(int operation, Register to, Register from) { add(BPF_ALU64 | operation | BPF_X, to, from); }
  /// Clears the upper half.
  void set_word(Register to, uint32_t value) {
    add(BPF_ALU | BPF_MOV, to, r0, 0, static_cast<int32_t>(value));
  }
  void set_address(Register to, Memory place);
  void set_map(Register to, const Fd& map);
  void load(Register to, Memory from) { add(BPF_LDX | BPF_MEM | from.width, to, from.base, from.offset); }
  void store(Memory to, Register from) { add(BPF_STX | BPF_MEM | to.width, to.base, from, to.offset); }
  void store(Memory to, int32_t value) { add(BPF_ST | BPF_MEM | to.width, to.base, r0, to.offset, value); }
  void call(bpf_func_id helper) { add(BPF_JMP | BPF_CALL, r0, r0, 0, helper); }
  /// `condition` is BPF_JEQ, BPF_JLT or the like.
  void jump_if(Register left, int condition, int32_t right, Label to);
  void jump_if(Register left, int condition, Register right, Label to);
  void exit_with(int32_t value);

  /// None if the kernel refuses.
  Fd load_into_kernel() const;

 private:
  void add(int code, Register to, Register from, int offset = 0, int32_t value = 0);

  std::vector<bpf_insn> code_;
  std::vector<size_t> places_;
  std::vector<std::pair<size_t, Label>> jumps_;
};

/// None if the kernel refuses.
Fd make_array(uint32_t count, uint32_t value_bytes, uint32_t flags = 0);
/// A map in which each CPU has the event at the same index. Its entries go when it is closed. None if the
/// kernel refuses, or an event is missing.
Fd make_event_map(std::span<const uint32_t> cpus, std::span<const Fd> events);

/// False if the kernel refuses. Those that inherit the event run the program too.
bool attach(const Fd& program, const Fd& event);

}  // namespace jobwake::bpf
