#include "analyzer/format/json.hpp"

#include "lib/sys/unicode.hpp"

namespace jobwake {

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string compact_json(const Json& value) {
  return with_visible_escapes(value.dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string json_text(const Json& document) {
  return with_visible_escapes(document.dump(1, ' ', false, Json::error_handler_t::replace)) + "\n";
}

}  // namespace jobwake
