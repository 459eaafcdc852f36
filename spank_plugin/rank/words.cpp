#include "spank_plugin/rank/words.hpp"

#include <unistd.h>

#include "lib/arch/freestanding.hpp"
#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/guest.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {
namespace {

JOBWAKE_LARGE constinit board::Words words;

void start_afresh() {
  for (board::Tail* tail : {&words.errors, &words.output}) {
    tail->written = 0;
    tail->recent_from = 0;
  }
  words.has_lost_thread = false;
  words.has_traceback = false;
  words.pid = known_pid();
}

template <size_t ring_bytes>
void append(board::Tail& tail, char (&ring)[ring_bytes], const char* bytes, size_t size, uint32_t second) {
  const uint64_t end = tail.written.fetch_add(size, std::memory_order_relaxed) + size;
  if (second > tail.latest_second.load(std::memory_order_relaxed) + board::long_silence_seconds)
    tail.recent_from = end - size;
  tail.latest_second.store(second, std::memory_order_relaxed);
  const size_t kept = size < ring_bytes ? size : ring_bytes;
  const size_t place = (end - kept) % ring_bytes;
  const size_t before_wrap = kept < ring_bytes - place ? kept : ring_bytes - place;
  arch::copy_bytes(ring + place, bytes + size - kept, before_wrap);
  if (before_wrap < kept) arch::copy_bytes(ring, bytes + size - kept + before_wrap, kept - before_wrap);
}

template <size_t heading_bytes>
bool begins_with(const char* bytes, size_t size, const char (&heading)[heading_bytes]) {
  return size >= heading_bytes - 1 && after(bytes, heading);
}

}  // namespace

void note_words(int descriptor, const char* bytes, size_t size) {
  const board::Board* shared = watching_family();
  if (!shared || size == 0) return;
  if (words.pid != known_pid()) start_afresh();
  const uint32_t second = current_second(*shared);
  if (descriptor == STDOUT_FILENO) {
    append(words.output, words.output_ring, bytes, size, second);
    return;
  }
  append(words.errors, words.error_ring, bytes, size, second);
  // Python and Java say so, and go on.
  if (begins_with(bytes, size, "Exception in thread ")) words.has_lost_thread = true;
  if (begins_with(bytes, size, "Traceback (most recent call last)")) words.has_traceback = true;
}

void note_text(int descriptor, const char* text) {
  size_t size = 0;
  while (text[size]) ++size;
  note_words(descriptor, text, size);
}

const board::Words* own_words() { return known_pid() != 0 && words.pid == known_pid() ? &words : nullptr; }

bool has_error_words() { return own_words() && words.errors.written > 0; }

uint64_t own_word_bytes() { return own_words() ? words.errors.written + words.output.written : 0; }

}  // namespace jobwake::rank
