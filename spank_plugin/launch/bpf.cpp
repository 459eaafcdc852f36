#include "spank_plugin/launch/bpf.hpp"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <algorithm>
#include <cstring>

namespace jobwake::bpf {

namespace {

/// The kernel refuses a request whose unused bytes are not zero.
int ask(bpf_cmd command, const auto& fill) {
  bpf_attr request;
  std::memset(&request, 0, sizeof request);
  fill(request);
  return static_cast<int>(::syscall(SYS_bpf, command, &request, sizeof request));
}

Fd make_map(bpf_map_type type, uint32_t count, uint32_t value_bytes, uint32_t flags) {
  return Fd(ask(BPF_MAP_CREATE, [&](bpf_attr& request) {
    request.map_type = type;
    request.key_size = sizeof(uint32_t);
    request.value_size = value_bytes;
    request.max_entries = count;
    request.map_flags = flags;
  }));
}

}  // namespace

void Program::add(int code, Register to, Register from, int offset, int32_t value) {
  constexpr unsigned register_bits = 15;
  bpf_insn& instruction = code_.emplace_back(
      bpf_insn{.code = static_cast<uint8_t>(code), .off = static_cast<int16_t>(offset), .imm = value});
  instruction.dst_reg = to & register_bits;
  instruction.src_reg = from & register_bits;
}

Program::Label Program::new_label() {
  places_.emplace_back();
  return {places_.size() - 1};
}

void Program::set_address(Register to, Memory place) {
  compute(BPF_MOV, to, place.base);
  compute(BPF_ADD, to, place.offset);
}

void Program::set_map(Register to, const Fd& map) {
  add(BPF_LD | BPF_IMM | BPF_DW, to, Register{BPF_PSEUDO_MAP_FD}, 0, map.get());
  code_.emplace_back();
}

void Program::jump_if(Register left, int condition, int32_t right, Label to) {
  jumps_.emplace_back(code_.size(), to);
  add(BPF_JMP | condition, left, r0, 0, right);
}

void Program::jump_if(Register left, int condition, Register right, Label to) {
  jumps_.emplace_back(code_.size(), to);
  add(BPF_JMP | condition | BPF_X, left, right);
}

void Program::exit_with(int32_t value) {
  compute(BPF_MOV, r0, value);
  add(BPF_JMP | BPF_EXIT, r0, r0);
}

Fd Program::load_into_kernel() const {
  std::vector<bpf_insn> code = code_;
  for (const auto& [from, to] : jumps_) code[from].off = static_cast<int16_t>(places_[to.number] - from - 1);
  return Fd(ask(BPF_PROG_LOAD, [&](bpf_attr& request) {
    request.prog_type = BPF_PROG_TYPE_PERF_EVENT;
    request.insns = reinterpret_cast<uint64_t>(code.data());
    request.insn_cnt = static_cast<uint32_t>(code.size());
    request.license = reinterpret_cast<uint64_t>("GPL");
  }));
}

Fd make_array(uint32_t count, uint32_t value_bytes, uint32_t flags) {
  return make_map(BPF_MAP_TYPE_ARRAY, count, value_bytes, flags);
}

Fd make_event_map(std::span<const uint32_t> cpus, std::span<const Fd> events) {
  Fd map = make_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, std::ranges::max(cpus) + 1, sizeof(int), 0);
  for (size_t i = 0; i < cpus.size(); ++i) {
    const int event = events[i].get();
    const int result = ask(BPF_MAP_UPDATE_ELEM, [&](bpf_attr& request) {
      request.map_fd = map.get();
      request.key = reinterpret_cast<uint64_t>(&cpus[i]);
      request.value = reinterpret_cast<uint64_t>(&event);
    });
    if (result != 0) return {};
  }
  return map;
}

bool attach(const Fd& program, const Fd& event) {
  return ::ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program.get()) == 0;
}

}  // namespace jobwake::bpf
