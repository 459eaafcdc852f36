// How JSON documents are written.
#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace jobwake {

using Json = nlohmann::ordered_json;

/// Goes up only if a key is removed or changes its meaning.
constexpr int json_schema = 1;

Json or_null(const std::string& text);

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& document);
/// The same without spaces or line ends.
std::string compact_json(const Json& value);

}  // namespace jobwake
