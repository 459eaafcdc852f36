// What the library may take of the process's address space.
#pragma once

#include <sys/resource.h>

#include "spank_plugin/rank/kernel.hpp"

namespace jobwake::rank {

constexpr uint64_t whole_pages(uint64_t bytes) {
  return (bytes + arch::page_bytes - 1) & ~(arch::page_bytes - 1);
}

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;
};

/// The soft limit; 0 if it cannot be read.
inline uint64_t limit_of(int resource) {
  rlimit limit{};
  kernel(SYS_prlimit64, 0, resource, 0, &limit);
  return limit.rlim_cur;
}

}  // namespace jobwake::rank
