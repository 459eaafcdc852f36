#include "analyzer/html/page_parts.hpp"

#include "lib/sys/file.hpp"
#include "lib/sys/installation.hpp"

namespace jobwake {
namespace {

Html joined_files(Texts names) {
  Html all;
  for (const std::string_view name : names) all += installed_markup(name);
  return all;
}

}  // namespace

Html installed_markup(std::string_view name) {
  constexpr size_t most_bytes = 1 << 20;
  const fs::path path = Installation::of_this_code().page_assets() / name;
  return Html::trusted(read_all(open_regular(path).fd, most_bytes, path));
}

Html style_element(Texts names) { return html("<style>\n{}</style>\n", joined_files(names)); }

Html script_element(Texts names) {
  return html("<script>\n\"use strict\";\n{}</script>\n", joined_files(names));
}

Html data_element(std::string_view json) {
  std::string escaped;
  for (const char c : json) {
    if (c == '<') {
      escaped += "\\u003c";
    } else {
      escaped += c;
    }
  }
  return html("<script id=\"data\" type=\"application/json\">{}</script>\n",
              Html::trusted(std::move(escaped)));
}

}  // namespace jobwake
