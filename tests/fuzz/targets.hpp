// Gives any bytes to one of our parsers, and what it makes of them to the code behind it.
#pragma once

#include <string>
#include <string_view>

namespace jobwake::test {

/// False for a refusal with a message. Anything else that it throws is a fault.
bool feed_parser(const std::string& name, std::string_view bytes);

}  // namespace jobwake::test
