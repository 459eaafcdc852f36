// What the tests of GPU code share.
#pragma once

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

#define NEEDS_FILE(path, what) \
  if (!fs::exists(path)) GTEST_SKIP() << "needs " what
#define NEEDS_NVCC() NEEDS_FILE(built("programs/kernels"), "nvcc")

/// The start of a command that compiles tests/programs/kernels.cu.
inline std::string compile_kernels(const std::string& nvcc = NVCC) {
  return nvcc + " " + shell_word(program_source("kernels.cu").native()) + " ";
}

inline fs::path cuda_library(const std::string& name) {
  return fs::weakly_canonical(NVCC).parent_path().parent_path() / "lib64" / name;
}

/// The first element of a JSON list whose `key` contains `text`. Throws if there is none.
inline Json having(const Json& list, const std::string& key, const std::string& text) {
  for (const Json& entry : list) {
    if (entry.at(key).dump().find(text) != std::string::npos) return entry;
  }
  fail("no {} with {} in {}", key, text, list.dump());
}

inline std::vector<Json> values_of(const Json& list, const std::string& key) {
  std::vector<Json> values;
  for (const Json& entry : list) values.push_back(entry.at(key));
  return values;
}

}  // namespace jobwake::test
