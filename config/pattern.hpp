// Names in the site's policy. The rank library includes this, so it needs no runtime.
#pragma once

namespace jobwake {

/// In the pattern, * stands for any text.
inline bool matches(const char* pattern, const char* name) {
  const char* after_star = nullptr;
  for (const char* starred_until = name; *name;) {
    if (*pattern == '*') {
      after_star = ++pattern;
      starred_until = name;
    } else if (*pattern == *name) {
      ++pattern;
      ++name;
    } else if (after_star) {
      pattern = after_star;
      name = ++starred_until;
    } else {
      return false;
    }
  }
  while (*pattern == '*') ++pattern;
  return !*pattern;
}

}  // namespace jobwake
