#include "analyzer/symbols/names.hpp"

#include <fmt/format.h>

#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

std::string line_text(const Names& names, uint32_t location) {
  if (location == no_location || names.locations[location].file == 0) return "";
  const Location& place = names.locations[location];
  return fmt::format("{}:{}", base_name(names.files[place.file]), place.line);
}

std::string function_and_line(const Names& names, uint32_t location) {
  const std::string line = line_text(names, location);
  return short_function_name(names.function_at(location).name) + (line.empty() ? "" : " (" + line + ")");
}

}  // namespace jobwake
