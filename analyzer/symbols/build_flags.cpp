#include "analyzer/symbols/build_flags.hpp"

#include <algorithm>
#include <ranges>

#include "lib/sys/text.hpp"

namespace jobwake {

bool was_built_without_optimization(std::string_view producer) {
  // With link-time optimization each function keeps its own level, whatever the link was given.
  if (producer.starts_with("GNU GIMPLE")) return false;
  const std::vector<std::string_view> words = split(producer, ' ');
  for (const std::string_view word : words | std::views::reverse) {
    if (word.starts_with("-O")) return word == "-O0";
  }
  // Other compilers optimize unless they are told not to. Whoever records flags has -g among them.
  const bool is_gcc = starts_with_any(producer, {"GNU C", "GNU Fortran"});
  const bool is_clang =
      starts_with_any(producer, {"clang version", "Debian clang version", "Ubuntu clang version"});
  return (is_gcc || is_clang) &&
         std::ranges::any_of(words, [](std::string_view word) { return word.starts_with("-g"); });
}

}  // namespace jobwake
