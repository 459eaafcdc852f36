// Names of functions, cut to what a reader needs.
#pragma once

#include <string>
#include <string_view>

namespace jobwake {

/// Removes the last balanced pair of parentheses with the qualifiers after it, but keeps a "[clone ...]".
std::string without_parameters(std::string_view name);
/// Without its parameters and, if still long, without its template arguments.
std::string short_function_name(std::string_view name);
/// The same from a symbol, and without the `void` of a template.
std::string short_kernel_name(std::string_view symbol);

}  // namespace jobwake
