// Excerpts are pieces of a thread's memory that the kernel copies at the moment of a sample, beyond the top
// of its stack. The collector orders them in a map, and the launcher's BPF program writes them to the ring
// just before the sample.
#pragma once

#include <cstdint>

namespace jobwake::excerpt_layout {

constexpr uint32_t order_count = 1024;

constexpr uint32_t max_stack_pieces = 15;
constexpr uint32_t stack_piece_bytes = 2048;

constexpr uint32_t max_frames = 100;
constexpr uint32_t state_bytes = 256;
/// A power of two, which the size of a frame and its offsets stay below.
constexpr uint32_t frame_room = 128;
constexpr uint32_t code_bytes = 160;

/// An interpreter's frames, which are a list that begins in its state for the thread.
struct FrameList {
  uint64_t state;  ///< 0 for no list.
  uint32_t head_offset;
  /// If that leads to a structure with the real head, the offset there; else `no_offset`.
  int32_t second_head_offset;
  uint32_t frame_bytes;
  uint32_t caller_offset;
  uint32_t code_offset;
  uint32_t code_flags;  ///< The bits of that pointer that are no part of it.
};
constexpr int32_t no_offset = -1;

/// At the index `tid % order_count`.
struct Order {
  uint32_t tid;
  uint32_t stack_piece_count;
  uint64_t stack_pieces[max_stack_pieces];
  FrameList frames;
};

/// A record's raw data is the thread's id in four bytes, and then pieces. Each is this
/// and `room` bytes.
struct PieceHeader {
  uint64_t address;
  uint16_t size;
  uint16_t room;
  int32_t error;
};
constexpr uint32_t first_piece_offset = 4;

}  // namespace jobwake::excerpt_layout
