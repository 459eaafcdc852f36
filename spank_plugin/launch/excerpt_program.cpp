#include "spank_plugin/launch/excerpt_program.hpp"

#include <cstddef>
#include <set>

#include "spank_plugin/launch/perf_events.hpp"
#include "spank_plugin/protocol/excerpt_layout.hpp"

namespace jobwake {

namespace {

using namespace bpf;
using namespace excerpt_layout;

// The headers of older kernels lack these.
constexpr uint32_t mappable = 1U << 10;
constexpr auto probe_read_user = static_cast<bpf_func_id>(112);

/// The record begins four bytes into the scratch, so that its pieces are aligned there.
constexpr int record_offset = sizeof(uint64_t) - first_piece_offset;
constexpr int header_bytes = sizeof(PieceHeader);
constexpr int frame_pair_bytes = 2 * header_bytes + frame_room + code_bytes;
constexpr uint32_t scratch_bytes = 32768;

// Calls leave these alone.
constexpr Register next_piece = r6;
constexpr Register order = r7;
constexpr Register count = r8;
constexpr Register address = r9;

constexpr Memory saved_argument{frame, -8};
constexpr Memory saved_scratch{frame, -16};
constexpr Memory key{frame, -20, BPF_W};

constexpr Memory in_list(size_t offset, int width = BPF_W) {
  return {order, static_cast<int>(offsetof(Order, frames) + offset), width};
}

/// Leaves the entry at `r0` modulo `entry_count` in `r0`.
void look_up(Program& program, const Fd& map, uint32_t entry_count, Program::Label if_none) {
  program.compute(BPF_MOD, r0, static_cast<int32_t>(entry_count));
  program.store(key, r0);
  program.set_map(r1, map);
  program.set_address(r2, key);
  program.call(BPF_FUNC_map_lookup_elem);
  program.jump_if(r0, BPF_JEQ, 0, if_none);
}

void begin_record(Program& program) {
  program.load(next_piece, saved_scratch);
  program.compute(BPF_ADD, next_piece, record_offset + first_piece_offset);
  program.compute(BPF_MOV, count, 0);
}

/// Copies `r2` bytes from the address in `r3`. They are zero if that fails.
void add_piece_of_r2_bytes(Program& program, int room) {
  program.store({next_piece, offsetof(PieceHeader, address)}, r3);
  program.store({next_piece, offsetof(PieceHeader, size), BPF_H}, r2);
  program.store({next_piece, offsetof(PieceHeader, room), BPF_H}, room);
  program.set_address(r1, {next_piece, header_bytes});
  program.call(probe_read_user);
  program.store({next_piece, offsetof(PieceHeader, error), BPF_W}, r0);
  program.compute(BPF_ADD, next_piece, header_bytes + room);
}

/// From the address in `r3`.
void add_piece(Program& program, int size) {
  program.compute(BPF_MOV, r2, size);
  add_piece_of_r2_bytes(program, size);
}

/// Loads the word at an offset that the order gives, from the piece just added.
void load_from_piece(Program& program, Register to, Memory offset, int room) {
  program.load(r1, offset);
  program.compute(BPF_AND, r1, room - static_cast<int>(sizeof(uint64_t)));
  program.compute(BPF_ADD, r1, next_piece);
  program.load(to, {r1, -room});
}

/// The record has `fixed_bytes` of pieces, and `count` times `bytes_each`.
void write_record(Program& program, const ExcerptMaps& maps, int fixed_bytes, int bytes_each) {
  program.load(r1, saved_argument);
  program.set_map(r2, maps.writer_map);
  program.set_word(r3, BPF_F_CURRENT_CPU);
  program.load(r4, saved_scratch);
  program.compute(BPF_ADD, r4, record_offset);
  program.compute(BPF_MOV, r5, count);
  program.compute(BPF_MUL, r5, bytes_each);
  program.compute(BPF_ADD, r5, static_cast<int>(first_piece_offset) + fixed_bytes);
  program.call(BPF_FUNC_perf_event_output);
}

void add_stack_pieces(Program& program, const ExcerptMaps& maps) {
  const Program::Label again = program.new_label();
  const Program::Label write = program.new_label();
  const Program::Label end = program.new_label();
  program.load(address, {order, offsetof(Order, stack_piece_count), BPF_W});
  program.jump_if(address, BPF_JEQ, 0, end);
  begin_record(program);

  program.place(again);
  program.compute(BPF_MOV, r1, count);
  program.compute(BPF_MUL, r1, sizeof(uint64_t));
  program.compute(BPF_ADD, r1, order);
  program.load(r3, {r1, offsetof(Order, stack_pieces)});
  add_piece(program, stack_piece_bytes);
  program.compute(BPF_ADD, count, 1);
  program.jump_if(count, BPF_JGE, address, write);
  program.jump_if(count, BPF_JLT, max_stack_pieces, again);

  program.place(write);
  write_record(program, maps, 0, header_bytes + stack_piece_bytes);
  program.place(end);
}

/// Leaves the innermost frame in `address`.
void add_head_of_list(Program& program) {
  const Program::Label end = program.new_label();
  add_piece(program, state_bytes);
  load_from_piece(program, address, in_list(offsetof(FrameList, head_offset)), state_bytes);
  program.load(r3, in_list(offsetof(FrameList, second_head_offset)));
  program.compute(BPF_ADD, r3, address);
  add_piece(program, sizeof(uint64_t));
  program.load(r1, in_list(offsetof(FrameList, second_head_offset)));
  program.jump_if(r1, BPF_JGT, state_bytes, end);
  program.load(address, {next_piece, -static_cast<int>(sizeof(uint64_t))});
  program.place(end);
}

void add_frames(Program& program, const ExcerptMaps& maps) {
  const Program::Label again = program.new_label();
  const Program::Label write = program.new_label();
  const Program::Label end = program.new_label();
  program.load(r3, in_list(offsetof(FrameList, state), BPF_DW));
  program.jump_if(r3, BPF_JEQ, 0, end);
  begin_record(program);
  add_head_of_list(program);

  program.place(again);
  program.jump_if(address, BPF_JEQ, 0, write);
  program.compute(BPF_MOV, r3, address);
  program.load(r2, in_list(offsetof(FrameList, frame_bytes)));
  program.compute(BPF_AND, r2, frame_room - 1);
  add_piece_of_r2_bytes(program, frame_room);
  load_from_piece(program, address, in_list(offsetof(FrameList, caller_offset)), frame_room);
  load_from_piece(program, r3, in_list(offsetof(FrameList, code_offset)), frame_room);
  program.load(r1, in_list(offsetof(FrameList, code_flags)));
  program.compute(BPF_XOR, r1, -1);
  program.compute(BPF_AND, r3, r1);
  add_piece(program, code_bytes);
  program.compute(BPF_ADD, count, 1);
  program.jump_if(count, BPF_JLT, max_frames, again);

  program.place(write);
  write_record(program, maps, 2 * header_bytes + state_bytes + sizeof(uint64_t), frame_pair_bytes);
  program.place(end);
}

/// The least number by which all of them leave different remainders.
uint32_t telling_modulus(std::span<const uint32_t> cpus) {
  for (auto modulus = static_cast<uint32_t>(cpus.size());; ++modulus) {
    std::set<uint32_t> remainders;
    for (const uint32_t cpu : cpus) remainders.insert(cpu % modulus);
    if (remainders.size() == cpus.size()) return modulus;
  }
}

}  // namespace

std::optional<ExcerptMaps> open_excerpt_maps(std::span<const uint32_t> cpus) {
  ExcerptMaps maps{.orders = make_array(order_count, sizeof(Order), mappable)};
  if (!maps.orders || cpus.empty()) return std::nullopt;
  maps.scratch_count = telling_modulus(cpus);
  maps.scratch = make_array(maps.scratch_count, scratch_bytes);
  for (const uint32_t cpu : cpus) maps.writers.push_back(PerfEvents::try_excerpt_writer(cpu));
  maps.writer_map = make_event_map(cpus, maps.writers);
  if (!maps.scratch || !maps.writer_map) return std::nullopt;
  return maps;
}

void add_excerpts(Program& program, const ExcerptMaps& maps) {
  const Program::Label end = program.new_label();
  program.store(saved_argument, r1);
  program.call(BPF_FUNC_get_current_pid_tgid);
  program.compute(BPF_AND, r0, INT32_MAX);
  program.compute(BPF_MOV, address, r0);
  look_up(program, maps.orders, order_count, end);
  program.compute(BPF_MOV, order, r0);
  program.load(r1, {order, offsetof(Order, tid), BPF_W});
  program.jump_if(r1, BPF_JNE, address, end);

  program.call(BPF_FUNC_get_smp_processor_id);
  look_up(program, maps.scratch, maps.scratch_count, end);
  program.store(saved_scratch, r0);
  program.store({r0, record_offset, BPF_W}, address);
  add_stack_pieces(program, maps);
  add_frames(program, maps);

  program.place(end);
  program.load(r1, saved_argument);
}

Fd load_excerpter(const ExcerptMaps& maps) {
  constexpr int32_t keep_the_sample = 1;
  Program program;
  add_excerpts(program, maps);
  program.exit_with(keep_the_sample);
  return program.load_into_kernel();
}

}  // namespace jobwake
