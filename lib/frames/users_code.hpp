// Which frames are the program's own, and which only lead to it. Every command goes by these.
#pragma once

#include <cstdint>
#include <string_view>

#include "lib/frames/function.hpp"

namespace jobwake {

/// Whether this line of a function is the program's, and not of a library that it calls. Python's libraries
/// count, for lack of a frame of the user's; `Function::maker` tells them. The line is 0 if it is unknown.
bool is_programs_code(const Function& function, std::string_view file, uint32_t line);

/// The C library's frames before main or a thread's start routine, which tell a reader nothing. `callee` may
/// be null.
bool is_startup(const Function& function, const Function* callee);

/// The frames by which Python imports a module, and those among them that find and read its files.
bool is_importer(const Function& function);
bool is_module_finder(const Function& function);

/// The C++ runtime's frames between a throw that nothing catches and the abort.
bool is_throwing(const Function& function);

}  // namespace jobwake
