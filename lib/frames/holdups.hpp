// The waits that a finding can explain: for a lock, for Python's GIL, and for a data loader.
#pragma once

#include <cstdint>
#include <string_view>

namespace jobwake {

enum class Holdup : uint8_t {
  none,
  mutex,  ///< Also a spin lock, a reader-writer lock, or one inside the C library.
  openmp_lock,
  file_lock,
  gil,
  loader,        ///< A training loop asks for its next batch.
  loader_worker  ///< No wait itself, but what that one waits for.
};

/// libgomp's functions for locks all end in a jump to this one, which it does not export.
constexpr std::string_view gomp_lock_symbol = "gomp_mutex_lock_slow";

Holdup holdup_of_symbol(std::string_view symbol);
Holdup holdup_of_python(std::string_view function, std::string_view source);
/// That of a path, from that of its callers and that of its innermost frame.
Holdup holdup_within(Holdup callers, Holdup frame);

}  // namespace jobwake
