// Finds the functions that this library stands in front of. dlsym would do, but before glibc 2.34 it is not
// in libc.
#pragma once

#include <atomic>

namespace jobwake::rank {

enum class Among { later_modules, all_modules };

/// The first definition in load order, or null.
void* find_function(const char* name, Among among);

template <class Function>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}

  /// Takes the loader's lock until it has found the function.
  Function* get() {
    void* found = found_.load(std::memory_order_relaxed);
    if (!found) found_.store(found = find_function(name_, Among::later_modules), std::memory_order_relaxed);
    return reinterpret_cast<Function*>(found);
  }

 private:
  const char* name_;
  std::atomic<void*> found_ = nullptr;
};

}  // namespace jobwake::rank
