// What makes a page one file that needs no network: the files installed from share/page, and its data.
#pragma once

#include <string_view>

#include "analyzer/html/html.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

Html installed_markup(std::string_view name);
Html style_element(Texts names);
Html script_element(Texts names);

/// For the scripts to read. No text in the JSON can end the element.
Html data_element(std::string_view json);

/// Around the `main` of a night's page or of the index of nights. `links` go in the bar at the top.
Html site_page_start(const std::string& title, const Html& links);
Html site_page_end();

}  // namespace jobwake
