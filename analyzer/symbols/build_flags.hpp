// What a compiler has noted of its flags in the debug information.
#pragma once

#include <string_view>

namespace jobwake {

/// By a unit's DW_AT_producer. False unless that proves it: flags that were not recorded prove nothing.
bool was_built_without_optimization(std::string_view producer);

}  // namespace jobwake
