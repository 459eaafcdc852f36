// A mangled type whose name doubles at each level, as those of nested templates do.
#pragma once

#include <string>

namespace jobwake::test {

/// Pair<Pair<...>, Pair<...>>, as the first argument of a function template. `depth` is at most 36.
inline std::string doubling_type(int depth) {
  constexpr std::string_view base_36 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string type = "4PairI";
  for (int level = 1; level < depth; ++level) type += "S0_I";
  type += "iiE";
  for (int level = 1; level < depth; ++level) type += std::string("S") + base_36[level] + "_E";
  return type;
}

}  // namespace jobwake::test
