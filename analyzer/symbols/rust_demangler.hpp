// libiberty's demangler for both of Rust's manglings.
#pragma once

#include <optional>
#include <string>

namespace jobwake {

/// Without its hash. Empty if the symbol is not one of Rust, or stands for an absurdly long name.
std::optional<std::string> demangle_rust(const std::string& symbol);

}  // namespace jobwake
