// What a call does with a file, and which of its arguments name the file.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "lib/sys/file_operation.hpp"

namespace jobwake {

struct FileCall {
  /// `path_at` is a directory's descriptor and then a path.
  enum class Subject : uint8_t { descriptor, path, path_at };

  FileOperation operation = FileOperation::metadata;
  Subject subject = Subject::descriptor;
  bool has_size = false;  ///< In its third argument.
  bool looks_up = false;  ///< It neither makes nor removes its file, unless it is an `open` that says so.
  bool opens = false;     ///< Its flags follow the path.
};

std::optional<FileCall> file_call_of_system_call(std::string_view name);
/// For a function of the C library, with the arguments of the system call that it makes.
std::optional<FileCall> file_call_of_function(std::string_view symbol);

}  // namespace jobwake
