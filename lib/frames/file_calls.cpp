#include "lib/frames/file_calls.hpp"

#include <unordered_map>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using FileCallsByName = std::unordered_map<std::string_view, FileCall>;

FileCallsByName list_file_calls() {
  using enum FileCall::Subject;
  FileCallsByName calls;
  const auto add = [&](FileCall call, std::string_view names) {
    for (const std::string_view name : split(names, ' ')) calls.emplace(name, call);
  };
  add({.operation = FileOperation::read, .has_size = true}, "read pread pread64");
  add({.operation = FileOperation::read}, "readv preadv preadv2 copy_file_range");
  add({.operation = FileOperation::write, .has_size = true}, "write pwrite pwrite64");
  add({.operation = FileOperation::write}, "writev pwritev pwritev2 sendfile");
  add({.operation = FileOperation::sync}, "fsync fdatasync syncfs sync_file_range");
  add({.subject = descriptor}, "close fstat getdents getdents64 ftruncate fallocate fchmod");
  add({.subject = path, .looks_up = true}, "stat lstat access readlink");
  add({.subject = path, .looks_up = true, .opens = true}, "open");
  add({.subject = path}, "creat truncate rename unlink mkdir rmdir chmod link");
  add({.subject = path_at, .looks_up = true}, "newfstatat fstatat statx faccessat faccessat2 readlinkat");
  add({.subject = path_at, .looks_up = true, .opens = true}, "openat");
  add({.subject = path_at}, "openat2 renameat renameat2 unlinkat mkdirat fchmodat linkat");
  return calls;
}

std::string_view without_decorations(std::string_view symbol) {
  for (const std::string_view prefix : {"__GI_", "__libc_", "__"}) {
    if (symbol.starts_with(prefix)) symbol.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix : {"_nocancel", "64"}) {
    if (symbol.ends_with(suffix)) symbol.remove_suffix(suffix.size());
  }
  return symbol;
}

}  // namespace

std::optional<FileCall> file_call_of_system_call(std::string_view name) {
  static const FileCallsByName calls = list_file_calls();
  const auto found = calls.find(name);
  return found == calls.end() ? std::nullopt : std::optional(found->second);
}

std::optional<FileCall> file_call_of_function(std::string_view symbol) {
  const std::string_view name = without_decorations(symbol);
  // glibc's open has called openat since 2.26. Before 2.33 the names of its stat functions had an x.
  if (name == "open") return file_call_of_system_call("openat");
  if (name == "xstat" || name == "lxstat") return file_call_of_system_call("stat");
  if (name == "fxstatat") return file_call_of_system_call("fstatat");
  return file_call_of_system_call(name == "fxstat" ? "fstat" : name);
}

}  // namespace jobwake
