#include "analyzer/symbols/rust_demangler.hpp"

#include <csetjmp>
#include <string_view>

namespace jobwake {

// libiberty's own header does not compile beside those of glibc.
extern "C" int rust_demangle_callback(const char* symbol, int options,
                                      void (*take)(const char*, size_t, void*), void* context);

namespace {

/// A symbol refers back to its own parts, so a short one can stand for gigabytes, and only a jump ends that.
struct RustName {
  std::jmp_buf way_out;
  size_t size = 0;
  char text[16384];
};

thread_local RustName rust_name;

void add_to_rust_name(const char* piece, size_t size, void* /*context*/) {
  if (size > sizeof rust_name.text - rust_name.size) std::longjmp(rust_name.way_out, 1);
  rust_name.size += std::string_view(piece, size).copy(rust_name.text + rust_name.size, size);
}

bool run_rust_demangler(const char* symbol) {
  rust_name.size = 0;
  if (setjmp(rust_name.way_out) != 0) return false;
  return rust_demangle_callback(symbol, 0, add_to_rust_name, nullptr) != 0;
}

}  // namespace

std::optional<std::string> demangle_rust(const std::string& symbol) {
  if (!run_rust_demangler(symbol.c_str())) return std::nullopt;
  return std::string(rust_name.text, rust_name.size);
}

}  // namespace jobwake
