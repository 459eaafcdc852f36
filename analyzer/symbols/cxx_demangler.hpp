// The C++ library's demangler, within limits. A symbol refers back to its own parts, so a short one can stand
// for gigabytes of name, or take years before its first character.
#pragma once

#include <optional>
#include <string>

namespace jobwake {

struct CxxName {
  std::string text;
  bool is_whole = true;  ///< If not, `text` is its start, and may be empty.
};

/// Empty if the symbol is not one of C++.
std::optional<CxxName> demangle_cxx(const std::string& symbol);

}  // namespace jobwake
