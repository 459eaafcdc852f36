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

Html site_page_start(const std::string& title, const Html& links) {
  Html page = installed_markup("nightly.html");
  page += html("<title>{}</title>\n", title);
  page += style_element({"report.css", "nightly.css"});
  page += html(
      R"(<body><nav><strong>jobwake</strong><span id="links">{}</span><button id="theme">Light or dark</button></nav>)",
      links);
  page += script_element({"theme.js"});
  return page;
}

Html site_page_end() { return script_element({"sorting.js", "narrow_tables.js"}); }

}  // namespace jobwake
