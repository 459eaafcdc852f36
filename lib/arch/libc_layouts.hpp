// Where the C library keeps what is read of its objects from outside. The numbers are offsets in bytes.
#pragma once

#include <cstdint>

namespace jobwake::arch {

/// In glibc's pthread_mutex_t, from the word that its futex is on to the kernel's id of its owner.
constexpr uint64_t mutex_owner_offset = 8;

}  // namespace jobwake::arch
