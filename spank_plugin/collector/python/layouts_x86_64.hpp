// Where each release of CPython keeps what a stack needs. The numbers are offsets in bytes, in the default
// build.
#pragma once

#include <array>
#include <cstdint>

namespace jobwake::python {

enum class LineFormat : uint8_t { increments, ranges, locations };

struct Layout {
  static constexpr int32_t none = -1;

  int minor_version;
  struct {
    int32_t first_interpreter, next_interpreter, first_thread;
  } runtime;
  struct {
    int32_t pthread, native_id;
    int32_t frame;
    int32_t frame_in_c_frame;  ///< If `frame` leads to a structure on the C stack.
  } thread;
  struct {
    int32_t caller, code, instruction;
    int32_t instruction_scale;  ///< Of an index into the bytecode; 0 if it is a pointer.
    /// A byte, and the value that it has in a frame called from C. With `none`, every frame is.
    int32_t entry_flag, entry_value;
    /// The same for an outermost frame, which tells it from one that has just returned or yielded.
    int32_t root_flag, root_value;
  } frame;
  struct {
    int32_t name, file, first_line, line_table;
    int32_t bytecode;  ///< With an `instruction_scale`, of a pointer to a bytes object.
    LineFormat line_format;
  } code;
  struct {
    int32_t ascii, others;
  } text;
};

constexpr std::array<Layout, 5> layouts{{
    // clang-format off
    {9,  {32, 0, 8},        {176, -1, 24, -1},  {24, 32, 104, 1, -1, 0, 116, 1}, {112, 104, 40, 120, 48, LineFormat::increments}, {48, 72}},
    {10, {32, 0, 8},        {176, -1, 24, -1},  {24, 32, 96, 2, -1, 0, 108, 0},  {112, 104, 40, 120, 48, LineFormat::ranges},     {48, 72}},
    {11, {40, 0, 16},       {152, 160, 56, 8},  {48, 32, 56, 0, 68, 1, 69, 0},   {128, 112, 72, 136, 184, LineFormat::locations}, {48, 72}},
    {12, {40, 0, 72},       {136, 144, 56, 0},  {8, 0, 56, 0, 70, 3, 70, 3},     {128, 112, 68, 136, 192, LineFormat::locations}, {40, 56}},
    {13, {632, 7264, 7344}, {152, 160, 72, -1}, {8, 0, 56, 0, 70, 3, 70, 3},     {128, 112, 68, 136, 200, LineFormat::locations}, {40, 56}},
    // clang-format on
}};

/// From this release on, a frame with the entry flag is no function's, and only marks the call from C.
constexpr int first_with_shims = 12;

// The same in every release.
constexpr uint64_t next_thread_offset = 8;
constexpr uint64_t type_offset = 8;
constexpr uint64_t size_offset = 16;
constexpr uint64_t type_name_offset = 24;
constexpr uint64_t bytes_offset = 32;
constexpr uint64_t text_state_offset = 32;
/// In the runtime of 3.13.
constexpr uint64_t free_threaded_offset = 16;

/// Where glibc and musl keep the kernel's id of a thread, from its pthread_t.
constexpr std::array<uint64_t, 2> tid_offsets{720, 48};

}  // namespace jobwake::python
