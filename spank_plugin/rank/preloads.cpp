#include "spank_plugin/rank/preloads.hpp"

#include <fcntl.h>
#include <cerrno>

#include "spank_plugin/rank/kernel.hpp"

namespace jobwake::rank {

namespace {

/// One entry of the list.
struct Preload {
  explicit Preload(char* text) : start(text), name(text), end(text) {
    for (; *end && *end != ':' && *end != ' '; ++end) name = *end == '/' ? end + 1 : name;
  }

  char* next() const { return *end ? end + 1 : end; }

  char* start;
  char* name;
  char* end;
};

}  // namespace

std::string_view preloaded_path(char* const* variables) {
  for (char* rest = variable_value("LD_PRELOAD", variables); rest && *rest;) {
    const Preload entry(rest);
    if (after(entry.name, "libjobwake_rank.so") == entry.end) return {entry.start, entry.end};
    rest = entry.next();
  }
  return {};
}

void remove_own_preloads(char* const* variables) {
  char* const list = variable_value("LD_PRELOAD", variables);
  if (!list) return;
  char* kept_end = list;
  for (char* rest = list; *rest;) {
    const Preload entry(rest);
    rest = entry.next();
    if (after(entry.name, "libjobwake_")) continue;
    if (kept_end != list) *kept_end++ = ':';
    for (const char* letter = entry.start; letter != entry.end; ++letter) *kept_end++ = *letter;
  }
  *kept_end = 0;
}

[[gnu::noinline]] bool is_out_of_reach(std::string_view library) {
  Line path;
  path.append(library.begin(), library.end());
  const long fd = kernel(SYS_openat, AT_FDCWD, path.terminated(), O_PATH | O_CLOEXEC);
  if (!failed(fd)) kernel(SYS_close, fd);
  return fd == -ENOENT || fd == -ENOTDIR || fd == -EACCES;
}

}  // namespace jobwake::rank
