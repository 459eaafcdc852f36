#include "spank_plugin/rank/static_runtime.hpp"

#include <elf.h>
#include <fcntl.h>

#include "spank_plugin/rank/kernel.hpp"
#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {
namespace {

const char* last_part(const char* path) {
  const char* part = path;
  for (; *path; ++path) part = *path == '/' ? path + 1 : part;
  return part;
}

[[gnu::noinline]] long open_in(std::string_view directory, std::string_view name, int flags) {
  Line path;
  path.append(directory.begin(), directory.end());
  if (!directory.empty()) path << "/";
  path.append(name.begin(), name.end());
  return kernel(SYS_openat, AT_FDCWD, path.terminated(), flags | O_CLOEXEC);
}

long open_program(const NextProgram& program) {
  constexpr int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY;
  const std::string_view name = text_until(program.name, 0);
  if (!program.search_path || last_part(program.name) != program.name) return open_in({}, name, flags);
  for (const char* rest = program.search_path;;) {
    const std::string_view directory = text_until(rest, ':');
    const long fd = open_in(directory, name, flags);
    if (!failed(fd) || !rest[directory.size()]) return fd;
    rest += directory.size() + 1;
  }
}

[[gnu::noinline]] bool is_static_elf(long fd) {
  constexpr size_t most_segments = 16;
  struct {
    Elf64_Ehdr header;
    Elf64_Phdr segments[most_segments];
  } start;
  if (kernel(SYS_read, fd, &start, sizeof start) != sizeof start) return false;
  const Elf64_Ehdr& header = start.header;
  if (!after(reinterpret_cast<const char*>(header.e_ident), ELFMAG) ||
      header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phoff != sizeof header ||
      header.e_phnum > most_segments)
    return false;
  for (size_t i = 0; i < header.e_phnum; ++i) {
    if (start.segments[i].p_type == PT_INTERP) return false;
  }
  return true;
}

bool is_static(const NextProgram& program) {
  const long fd = open_program(program);
  if (failed(fd)) return false;
  const bool found = is_static_elf(fd);
  kernel(SYS_close, fd);
  return found;
}

/// These need not be given a root as a directory.
bool has_name_of_runtime(const char* path) {
  static constexpr const char* names[] = {"bwrap", "ch-run", "nsenter", "podman", "proot"};
  for (const char* name : names) {
    if (equal(last_part(path), name)) return true;
  }
  return false;
}

/// A link in a root may lead anywhere from outside, so the last one is not followed.
bool has_file(std::string_view root, std::string_view file) {
  const long fd = open_in(root, file, O_PATH | O_NOFOLLOW);
  if (!failed(fd)) kernel(SYS_close, fd);
  return !failed(fd);
}

/// All of "image", and the end of "--root=image".
std::string_view path_in(const char* word) {
  const char* const sign = word + text_until(word, '=').size();
  return text_until(word[0] == '-' && *sign ? sign + 1 : word, 0);
}

bool is_given_root_without(char* const* arguments, std::string_view library) {
  constexpr size_t most_arguments = 32;
  for (size_t i = 1; i <= most_arguments && arguments[i]; ++i) {
    const std::string_view root = path_in(arguments[i]);
    // Only glibc's loader complains.
    if (has_file(root, text_until(arch::glibc_loader, 0)) && !has_file(root, library)) return true;
  }
  return false;
}

}  // namespace

bool is_static_runtime(const NextProgram& program, std::string_view library) {
  if (!program.name || !program.arguments || !program.arguments[0] || !program.arguments[1]) return false;
  return is_static(program) &&
         (has_name_of_runtime(program.name) || is_given_root_without(program.arguments, library));
}

}  // namespace jobwake::rank
