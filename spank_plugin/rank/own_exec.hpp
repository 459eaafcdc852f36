// What the kernel has left on the stack at this program's exec. Only glibc says where that is.
#pragma once

#include <elf.h>

#include <cstdint>

/// The place of argc.
extern "C" [[gnu::weak, gnu::visibility("default")]] const uint64_t* __libc_stack_end;

namespace jobwake::rank {

/// Null under musl.
inline char* const* own_arguments() {
  return &__libc_stack_end ? reinterpret_cast<char* const*>(__libc_stack_end + 1) : nullptr;
}

/// getauxval would give this too, at the cost of a page fault. Null under musl.
inline const char* path_of_own_exec() {
  if (!&__libc_stack_end) return nullptr;
  const uint64_t argument_count = *__libc_stack_end;
  const uint64_t* word = __libc_stack_end + 1 + argument_count + 1;
  // The variables come next, and each that has been unset has left another null at their end.
  while (*word != 0) ++word;
  while (*word == 0) ++word;
  for (const auto* entry = reinterpret_cast<const Elf64_auxv_t*>(word); entry->a_type != AT_NULL; ++entry) {
    if (entry->a_type == AT_EXECFN) return reinterpret_cast<const char*>(entry->a_un.a_val);
  }
  return nullptr;
}

}  // namespace jobwake::rank
