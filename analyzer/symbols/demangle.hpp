// Turns a linker's symbol into the name in the source.
#pragma once

#include <string>
#include <string_view>

namespace jobwake {

/// C++, and the module procedures of GNU and Intel Fortran. The parts and copies that a compiler makes of
/// a function get its name; OpenMP regions keep their own. A name of more than `max_shown_name_bytes` loses
/// its template arguments or its end, and gets a mark that tells it from others.
std::string demangle(std::string_view symbol);

}  // namespace jobwake
