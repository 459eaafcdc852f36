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

void add_preloaded_path(char* const* variables, Line& path) {
  for (char* rest = variable_value("LD_PRELOAD", variables); rest && *rest;) {
    const Preload entry(rest);
    if (after(entry.name, "libjobwake_rank.so") == entry.end) {
      path.append(entry.start, entry.end);
      return;
    }
    rest = entry.next();
  }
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

void remove_preloads_out_of_reach(char* const* variables) {
  Line path;
  add_preloaded_path(variables, path);
  if (path.size() == 0) return;
  const long fd = kernel(SYS_openat, AT_FDCWD, path.terminated(), O_PATH | O_CLOEXEC);
  if (!failed(fd)) kernel(SYS_close, fd);
  if (fd == -ENOENT || fd == -ENOTDIR || fd == -EACCES) remove_own_preloads(variables);
}

}  // namespace jobwake::rank
