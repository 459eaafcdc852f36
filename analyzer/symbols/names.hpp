// The functions, files and lines that a model refers to by number.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/frames/function.hpp"
#include "lib/frames/users_code.hpp"

namespace jobwake {

/// A line of a function.
struct Location {
  uint32_t function = 0;
  uint32_t file = 0;  ///< 0, whose name is empty, if unknown.
  uint32_t line = 0;
  bool inlined = false;
  uint32_t unoptimized_unit = 0;  ///< The file that was compiled, if that was without optimization.
};

constexpr uint32_t no_location = UINT32_MAX;

struct Names {
  std::vector<Function> functions;
  std::vector<std::string> files{""};
  std::vector<Location> locations;

  const Function& function_at(uint32_t location) const { return functions[locations[location].function]; }
  bool is_of_program(uint32_t location) const {
    const Location& place = locations[location];
    return is_programs_code(functions[place.function], files[place.file], place.line);
  }
};

/// FILE:LINE without the directory; empty if unknown.
std::string line_text(const Names& names, uint32_t location);
/// As in "solve (ocean.f90:12)".
std::string function_and_line(const Names& names, uint32_t location);

}  // namespace jobwake
