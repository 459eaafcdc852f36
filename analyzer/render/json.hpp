// The pieces that the JSON documents share.
#pragma once

#include <nlohmann/json.hpp>

#include "analyzer/profile/profile.hpp"

namespace jobwake {

using Json = nlohmann::ordered_json;

/// Goes up only if a key is removed or changes its meaning.
constexpr int json_schema = 1;

Json or_null(const std::string& text);
double to_seconds(uint64_t microseconds);
/// Adds `state`, `exit_code` and `signal`.
void add_ending(Json& object, const Ending& ending);
Json job_json(const JobOutline& job);
/// `{function, file, line, module}`, with null for what is unknown.
Json frame_json(const Names& names, uint32_t location);

Json findings_json(const Profile& profile);
Json coverage_json(const Profile& profile);

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& document);
/// The same without spaces or line ends.
std::string compact_json(const Json& value);

}  // namespace jobwake
