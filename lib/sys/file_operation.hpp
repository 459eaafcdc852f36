// The ways in which a program uses a file.
#pragma once

#include <cstdint>
#include <string_view>

namespace jobwake {

/// The numbers are part of the recording format.
enum class FileOperation : uint8_t { read, write, metadata, sync, mapped };
constexpr size_t file_operation_count = 5;

inline std::string_view file_operation_name(FileOperation operation) {
  constexpr std::string_view names[] = {"read", "write", "metadata", "sync", "mapped"};
  return names[static_cast<size_t>(operation)];
}

}  // namespace jobwake
