#include "lib/arch/python_layouts.hpp"

#include <array>

namespace jobwake::python {
namespace {

constexpr std::array<Layout, 5> fixed_layouts{{
    // clang-format off
    {9,  {32, 0, 8},        {176, -1, 24, -1},  {24, 32, 104, 1, -1, 0, 116, 1}, {112, 104, 40, 120, 48, LineFormat::increments}, {48, 72}, {640, 16, -1, 0, 0}},
    {10, {32, 0, 8},        {176, -1, 24, -1},  {24, 32, 96, 2, -1, 0, 108, 0},  {112, 104, 40, 120, 48, LineFormat::ranges},     {48, 72}, {640, 16, -1, 0, 0}},
    {11, {40, 0, 16},       {152, 160, 56, 8},  {48, 32, 56, 0, 68, 1, 69, 0},   {128, 112, 72, 136, 184, LineFormat::locations}, {48, 72}, {672, 80, 75, -1, -1}},
    {12, {40, 0, 72},       {136, 144, 56, 0},  {8, 0, 56, 0, 70, 3, 70, 3},     {128, 112, 68, 136, 192, LineFormat::locations}, {40, 56}, {136, 72, 67, -1, -1}},
    {13, {632, 7264, 7344}, {152, 160, 72, -1}, {8, 0, 56, 0, 70, 3, 70, 3},     {128, 112, 68, 136, 200, LineFormat::locations}, {40, 56}, {7424, 72, 67, -2, -1}},
    // clang-format on
}};

/// Which word of `_Py_DebugOffsets` has each offset. That stays the same within a minor version.
struct Publication {
  int minor_version;
  uint8_t first_interpreter, next_interpreter, first_thread, collector;
  uint8_t pthread, native_id, frame;
  uint8_t caller, code, instruction, owner;
  uint8_t name, file, first_line, line_table, bytecode;
  uint8_t ascii, coroutine_frame, coroutine_state;
  // What it does not publish.
  int32_t generations_in_collector, least_suspended, most_suspended;
};

constexpr std::array<Publication, 2> publications{{
    // clang-format off
    {14, 5, 8, 9, 11, 27, 28, 26, 32, 33, 34, 36, 42, 40, 44, 43, 48, 80, 85,  86,  24, -2, -1},
    {15, 5, 8, 9, 11, 30, 31, 26, 40, 41, 42, 44, 50, 48, 52, 51, 56, 92, 101, 102, 8,  1,  3},
    // clang-format on
}};

Layout published_layout(const Publication& places, const uint64_t* published) {
  constexpr int32_t owned_by_interpreter = 3;
  constexpr int32_t bytes_for_utf8 = 16;
  const auto at = [&](uint8_t place) { return static_cast<int32_t>(published[place]); };
  return {places.minor_version,
          {at(places.first_interpreter), at(places.next_interpreter), at(places.first_thread)},
          {at(places.pthread), at(places.native_id), at(places.frame), Layout::none},
          {at(places.caller), at(places.code), at(places.instruction), 0, at(places.owner),
           owned_by_interpreter, at(places.owner), owned_by_interpreter},
          {at(places.name), at(places.file), at(places.first_line), at(places.line_table),
           at(places.bytecode), LineFormat::locations},
          {at(places.ascii), at(places.ascii) + bytes_for_utf8},
          {at(places.collector) + places.generations_in_collector, at(places.coroutine_frame),
           at(places.coroutine_state), places.least_suspended, places.most_suspended}};
}

/// Alphas and betas may still change the table.
bool is_final_table(const uint64_t* published) {
  constexpr uint64_t cookie = 0x7970'6775'6265'6478;  // xdebugpy
  constexpr uint64_t release_candidate = 0xc0;
  return published[0] == cookie && (published[1] & 0xf0) >= release_candidate;
}

constexpr std::array<uint64_t, 2> tid_offsets_of_glibc_and_musl{720, 48};

}  // namespace

bool find_layout(int minor_version, const uint64_t* published, Layout& layout) {
  if (minor_version >= first_that_publishes && (!published || is_free_threaded(published))) return false;
  for (const Layout& fixed : fixed_layouts) {
    if (fixed.minor_version != minor_version) continue;
    layout = fixed;
    return true;
  }
  for (const Publication& places : publications) {
    if (places.minor_version != minor_version || !is_final_table(published)) continue;
    layout = published_layout(places, published);
    return true;
  }
  return false;
}

std::span<const uint64_t> tid_offsets() { return tid_offsets_of_glibc_and_musl; }

}  // namespace jobwake::python
