#include "spank_plugin/rank/filter_verdict.hpp"

#include <linux/seccomp.h>

#include <cstddef>
#include <cstdint>

#include "lib/arch/freestanding.hpp"

namespace jobwake::rank {
namespace {

/// A way through the program. Of its state only the accumulator is followed, and only while it is known.
struct FilterPath {
  uint32_t next;
  uint32_t value;
  bool is_known;
};

FilterVerdict verdict_of(const sock_filter& instruction, const FilterPath& path) {
  const bool is_constant = BPF_RVAL(instruction.code) == BPF_K;
  if (!is_constant && !path.is_known) return FilterVerdict::fatal;
  switch ((is_constant ? instruction.k : path.value) & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG: return FilterVerdict::allowed;
    case SECCOMP_RET_ERRNO: return FilterVerdict::refused;
    default: return FilterVerdict::fatal;
  }
}

/// Follows an instruction that neither returns nor branches.
void follow(const sock_filter& instruction, long number, FilterPath& path) {
  const auto load = [&](uint32_t value) { path = {path.next, value, true}; };
  const bool loads_word = instruction.code == (BPF_LD | BPF_W | BPF_ABS);
  if (loads_word && instruction.k == offsetof(seccomp_data, nr)) return load(static_cast<uint32_t>(number));
  if (loads_word && instruction.k == offsetof(seccomp_data, arch)) return load(arch::audit_arch);
  switch (instruction.code) {
    case BPF_LD | BPF_IMM: return load(instruction.k);
    case BPF_ALU | BPF_AND | BPF_K: path.value &= instruction.k; return;
    case BPF_JMP | BPF_JA: path.next += instruction.k < BPF_MAXINSNS ? instruction.k : BPF_MAXINSNS; return;
    default: path.is_known = false;
  }
}

bool branch_is_taken(const sock_filter& instruction, uint32_t value) {
  switch (BPF_OP(instruction.code)) {
    case BPF_JEQ: return value == instruction.k;
    case BPF_JGT: return value > instruction.k;
    case BPF_JGE: return value >= instruction.k;
    default: return (value & instruction.k) != 0;
  }
}

}  // namespace

FilterVerdict worst_verdict(const sock_fprog& filter, long number) {
  // Far more than the rules for one call take in any filter that a library writes.
  constexpr uint32_t most_steps = 1 << 16;
  constexpr uint32_t most_open_paths = 64;
  FilterPath open[most_open_paths];
  uint32_t open_count = 0;
  FilterPath path{0, 0, true};
  FilterVerdict worst = FilterVerdict::allowed;
  for (uint32_t step = 0; step < most_steps && path.next < filter.len && open_count < most_open_paths;
       ++step) {
    const sock_filter& instruction = filter.filter[path.next++];
    const bool branches = BPF_CLASS(instruction.code) == BPF_JMP && BPF_OP(instruction.code) != BPF_JA;
    if (BPF_CLASS(instruction.code) == BPF_RET) {
      if (const FilterVerdict verdict = verdict_of(instruction, path); verdict > worst) worst = verdict;
      if (open_count == 0) return worst;
      path = open[--open_count];
    } else if (!branches) {
      follow(instruction, number, path);
    } else if (path.is_known && BPF_SRC(instruction.code) == BPF_K) {
      path.next += branch_is_taken(instruction, path.value) ? instruction.jt : instruction.jf;
    } else {
      open[open_count++] = {path.next + instruction.jf, path.value, path.is_known};
      path.next += instruction.jt;
    }
  }
  return FilterVerdict::fatal;
}

}  // namespace jobwake::rank
