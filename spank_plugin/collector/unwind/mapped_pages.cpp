#include "spank_plugin/collector/unwind/mapped_pages.hpp"

#include <fcntl.h>
#include <array>
#include <atomic>

#include "lib/sys/handles.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

namespace {

/// Those of the collector's own program and rings.
std::atomic<uint64_t> lasting_bytes = UINT64_MAX;

uint64_t mapped_bytes() {
  static const Fd statm(::open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
  std::array<char, 128> text{};
  if (::pread(statm.get(), text.data(), text.size() - 1, 0) <= 0) return 0;
  return parse_number<uint64_t>(split(text.data(), ' ').at(2)).value_or(0) * ::getpagesize();
}

}  // namespace

bool has_mapped_many_pages() {
  constexpr uint64_t many_bytes = uint64_t{16} << 20;
  const uint64_t bytes = mapped_bytes();
  lasting_bytes = std::min<uint64_t>(lasting_bytes, bytes);
  return bytes > lasting_bytes + many_bytes;
}

void note_all_pages_released() { lasting_bytes = mapped_bytes(); }

}  // namespace jobwake
