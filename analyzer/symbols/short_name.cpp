#include "analyzer/symbols/short_name.hpp"

#include "analyzer/symbols/demangle.hpp"

namespace jobwake {
namespace {

std::string without_template_arguments(std::string_view name) {
  std::string outer;
  int depth = 0;
  for (const char c : name) {
    const bool in_operator = depth == 0 && (outer.ends_with("operator") || outer.ends_with("operator<") ||
                                            outer.ends_with("operator-"));
    if (c == '<' && !in_operator) {
      if (depth++ == 0) outer += "<...>";
    } else if (c == '>' && depth > 0) {
      --depth;
    } else if (depth == 0) {
      outer += c;
    }
  }
  return depth == 0 ? outer : std::string(name);
}

}  // namespace

std::string without_parameters(std::string_view name) {
  const size_t clone = name.rfind(" [clone ");
  const std::string_view region =
      clone == std::string::npos ? "" : name.substr(clone + 8, name.size() - clone - 9);
  const std::string_view plain = name.substr(0, clone);
  const size_t close = plain.rfind(')');
  if (close == std::string::npos || plain.find_first_of(":>}.", close) != std::string::npos)
    return std::string(name);
  int depth = 0;
  for (size_t at = close; at > 0; --at) {
    depth += plain[at] == ')' ? 1 : plain[at] == '(' ? -1 : 0;
    if (depth == 0) return std::string(plain.substr(0, at)).append(region);
  }
  return std::string(name);
}

std::string short_function_name(std::string_view name) {
  constexpr size_t long_name_bytes = 60;
  const std::string plain = without_parameters(name);
  return plain.size() > long_name_bytes ? without_template_arguments(plain) : plain;
}

std::string short_kernel_name(std::string_view symbol) {
  const std::string name = demangle(symbol);
  return short_function_name(name.starts_with("void ") ? name.substr(5) : name);
}

}  // namespace jobwake
