// The kernels of a cubin or of an AMD code object, and the resources that each needs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jobwake {

struct Kernel {
  std::string symbol;
  uint32_t registers = 0;  ///< Per thread, as are the stack and local memory.
  uint64_t shared_bytes = 0;
  uint64_t local_bytes = 0;
  uint64_t constant_bytes = 0;
  std::optional<uint32_t> stack_bytes;  ///< Unknown with recursion.
  std::optional<uint32_t> spills;       ///< Instructions that spill or refill a register; for AMD, registers.
  std::optional<uint32_t> max_threads;
  std::string file;
  uint32_t line = 0;
};

/// Throws if the bytes are neither.
std::vector<Kernel> read_kernels(std::string bytes);

}  // namespace jobwake
