// The little that the rank library needs of text, without libc's functions, which programs replace.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

/// The last part of argv[0], in glibc and musl alike.
extern "C" [[gnu::visibility("default")]] const char* __progname;

namespace jobwake::rank {

/// What follows `prefix` in `text`; null if `text` does not start with it.
inline const char* after(const char* text, const char* prefix) {
  for (; *prefix; ++text, ++prefix) {
    if (*text != *prefix) return nullptr;
  }
  return text;
}

inline bool equal(const char* a, const char* b) {
  const char* rest = after(a, b);
  return rest && !*rest;
}

/// Up to the first `stop`, or all of it.
inline std::string_view text_until(const char* text, char stop) {
  size_t size = 0;
  while (text[size] && text[size] != stop) ++size;
  return {text, size};
}

/// Null if it is not set. A program may have an `environ` of its own, but this name is reserved.
inline char* variable_value(const char* name, char* const* variables = __environ) {
  for (char* const* each = variables; each && *each; ++each) {
    if (const char* rest = after(*each, name); rest && *rest == '=') return *each + (rest - *each) + 1;
  }
  return nullptr;
}

/// Moves `text` past the digits.
inline uint64_t take_number(const char*& text) {
  uint64_t number = 0;
  for (; *text >= '0' && *text <= '9'; ++text) number = number * 10 + (*text - '0');
  return number;
}

inline uint64_t take_hexadecimal(const char*& text) {
  constexpr uint64_t base = 16;
  for (uint64_t number = 0;; ++text) {
    const bool is_digit = *text >= '0' && *text <= '9';
    if (!is_digit && (*text < 'a' || *text > 'f')) return number;
    number = number * base + (is_digit ? *text - '0' : *text - 'a' + 10);
  }
}

/// A line of bounded length, built for one write.
class Line {
 public:
  /// For a global, which must be complete before any code runs.
  static consteval Line zeroed() {
    Line line;
    for (char& byte : line.bytes_) byte = 0;
    return line;
  }

  [[gnu::noinline]] Line& operator<<(const char* text) {
    while (*text && size_ < sizeof bytes_) bytes_[size_++] = *text++;
    return *this;
  }
  [[gnu::noinline]] Line& operator<<(uint64_t number) {
    if (number >= 10) *this << number / 10;
    const char digit[] = {static_cast<char>('0' + number % 10), 0};
    return *this << digit;
  }

  void append(const char* start, const char* end) {
    while (start != end && size_ < sizeof bytes_) bytes_[size_++] = *start++;
  }

  bool is_full() const { return size_ == sizeof bytes_; }

  const char* terminated() {
    bytes_[size_ < sizeof bytes_ ? size_ : size_ - 1] = 0;
    return bytes_;
  }
  const char* bytes() const { return bytes_; }
  size_t size() const { return size_; }

 private:
  char bytes_[2048];
  size_t size_ = 0;
};

}  // namespace jobwake::rank
