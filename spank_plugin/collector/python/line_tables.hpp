// Decodes the tables that lead from bytecode to lines.
#pragma once

#include "lib/arch/python_layouts.hpp"
#include "spank_plugin/collector/unwind/script_module.hpp"

namespace jobwake::python {

/// Of a table that breaks off, gives what came before.
std::vector<ScriptFunction::Line> decode_lines(LineFormat format, std::string_view table,
                                               uint32_t first_line);

}  // namespace jobwake::python
