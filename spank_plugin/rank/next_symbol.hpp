// Finds the functions that this library stands in front of, and those that it calls. dlsym would do, but
// before glibc 2.34 it is not in libc, and a program may replace it as it may any function that we could
// import.
#pragma once

#include <atomic>

namespace jobwake::rank {

enum class Among {
  /// For a call that is passed on.
  later_modules,
  /// For a call of our own, which no one's replacement expects.
  c_library,
  all_modules
};

/// The first definition in load order, also of a variable, or null. For a function of libc's it takes no
/// lock, and is async-signal-safe. For others it takes the loader's.
void* find_function(const char* name, Among among);

bool runs_on_musl();

/// Whether the module that has `address` in it exports this function. Takes the loader's lock.
bool module_exports(const void* address, const char* name);

template <class Function, Among among = Among::later_modules>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}

  Function* get() {
    void* found = found_.load(std::memory_order_relaxed);
    return reinterpret_cast<Function*>(found ? found : find());
  }

 private:
  [[gnu::noinline]] void* find() {
    void* found = find_function(name_, among);
    // Valgrind's thread checkers would call a plain store a race.
    void* none = nullptr;
    found_.compare_exchange_strong(none, found);
    return found;
  }

  const char* name_;
  std::atomic<void*> found_ = nullptr;
};

}  // namespace jobwake::rank
