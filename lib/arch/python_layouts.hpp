// Where each release of CPython keeps what a stack needs. The numbers are offsets in bytes, in the default
// build.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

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
  struct {
    int32_t generations;  ///< Of the garbage collector, in the interpreter.
    int32_t frame;
    int32_t state;  ///< With `none`, `frame` is a pointer, which is null once the coroutine has ended.
    int32_t least_suspended, most_suspended;  ///< The states of a coroutine that awaits.
  } coroutine;
};

constexpr int oldest_release = 9;
constexpr int newest_release = 15;
/// From this one on, `_PyRuntime` begins with a table of offsets, which may change with each patch release.
constexpr int first_that_publishes = 13;
constexpr size_t published_word_count = 128;

/// For a minor version. `published` is the start of its `_PyRuntime`, if it has such a table. False for a
/// build that is not understood, as a free-threaded one.
bool find_layout(int minor_version, const uint64_t* published, Layout& layout);

inline bool is_free_threaded(const uint64_t* published) { return published[2] != 0; }

/// From 3.14 on, the low bits of a frame's pointer to its code are flags.
constexpr uint64_t code_flags = 3;

/// From this release on, a frame with the entry flag is no function's, and only marks the call from C.
constexpr int first_with_shims = 12;

// The same in every release.
constexpr uint64_t next_thread_offset = 8;
constexpr uint64_t type_offset = 8;
constexpr uint64_t size_offset = 16;
constexpr uint64_t type_name_offset = 24;
constexpr uint64_t bytes_offset = 32;
constexpr uint64_t text_state_offset = 32;
/// Each generation is a ring of links that lie before their objects. The low bits of a link are flags.
constexpr uint64_t generation_count = 3;
constexpr uint64_t generation_bytes = 24;
constexpr uint64_t link_bytes = 16;
constexpr uint64_t previous_link_offset = 8;
constexpr uint64_t link_flags = 3;
struct TextState {
  uint32_t bits;

  /// Of a letter, in bytes.
  uint32_t width() const { return bits >> 2 & 7; }
  bool is_compact() const { return (bits & 32) != 0; }
  bool is_ascii() const { return (bits & 64) != 0; }
};

/// Where glibc and musl keep the kernel's id of a thread, from its pthread_t.
std::span<const uint64_t> tid_offsets();

}  // namespace jobwake::python
