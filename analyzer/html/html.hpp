// The one way to build a page. Markup comes from literals and installed files, and all other text is escaped.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace jobwake {

class Html {
 public:
  Html() = default;
  /// For this folder alone. All others use `html`.
  static Html trusted(std::string markup) {
    Html made;
    made.markup_ = std::move(markup);
    return made;
  }

  const std::string& markup() const { return markup_; }
  void operator+=(const Html& more) { markup_ += more.markup_; }

 private:
  std::string markup_;
};

/// Markup with fmt's fields. It must be a constant, so no user's text can be one.
struct HtmlPattern {
  consteval HtmlPattern(const char* literal) : text(literal) {}
  const char* text;
};

/// Printable, and safe both between tags and in a quoted attribute.
std::string escaped_for_html(std::string_view text);

template <class Value>
auto html_field(const Value& value) {
  if constexpr (std::is_same_v<Value, Html>) {
    return std::string_view(value.markup());
  } else if constexpr (std::is_floating_point_v<Value>) {
    return value;
  } else {
    return escaped_for_html(value);
  }
}

/// Each value is a text, a real number or more `Html`.
template <class... Values>
Html html(HtmlPattern pattern, const Values&... values) {
  return Html::trusted(fmt::format(fmt::runtime(pattern.text), html_field(values)...));
}

}  // namespace jobwake
