#include "analyzer/page/night_page.hpp"

#include <fmt/format.h>

#include "analyzer/page/asset.hpp"
#include "analyzer/profile/wording.hpp"
#include "analyzer/render/night_words.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t most_on_page = 15;

/// All text goes through here, and none of a user's into an attribute.
std::string html_text(std::string_view text) {
  std::string html;
  for (const char c : printable(text))
    html += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  return html;
}

struct BarPart {
  const char* colour;
  const char* label;
  double hours;
};

std::array<BarPart, 4> parts_of(const Usage& usage) {
  return {{{"compute", "at work", std::max(0.0, usage.cores - usage.waste())},
           {"mpi", "spinning in MPI", usage.mpi},
           {"other_blocking", "idle", usage.idle},
           {"cpu_wait", "hung", usage.hang}}};
}

/// `side` is width or height.
std::string bar_html(const Usage& usage, double longest, const char* side) {
  std::string html = fmt::format(R"(<div class="bar" style="{}:{:.2f}%">)", side,
                                 longest > 0 ? 100 * usage.cores / longest : 0);
  for (const BarPart& part : parts_of(usage)) {
    if (part.hours <= 0 || usage.cores <= 0) continue;
    html +=
        fmt::format(R"html(<i style="flex:{:.2f};background:var(--{})" title="{} core-hours {}"></i>)html",
                    1000 * part.hours / usage.cores, part.colour, hours_text(part.hours), part.label);
  }
  return html + "</div>";
}

std::string concerns_html(const Night& night) {
  constexpr size_t most_open = 6;
  constexpr size_t most_folded = 100;
  std::string items;
  size_t count = 0;
  for (const Concern& each : night.concerns) {
    if (each.trend == Concern::Trend::as_before || ++count > most_folded) continue;
    if (count == most_open + 1)
      items += R"(</ol><details><summary>Smaller ones</summary><ol class="findings">)";
    items += fmt::format(
        R"(<li class="finding panel"><span class="stake">{}</span><h3>{}</h3><p class="hint">{}</p><p><b>Next:</b> {}</p></li>)",
        concern_label(each), html_text(each.summary), html_text(concern_owners(each)),
        html_text(each.next_step));
  }
  if (count == 0) return "<p>" + no_concerns_sentence(night) + "</p>";
  return R"(<ol id="finding-list">)" + items + "</ol>" +
         (count > most_folded ? fmt::format("<p>The JSON has {} more.</p>", count_text(count - most_folded))
                              : "") +
         (count > most_open ? "</details>" : "");
}

std::string days_html(const Night& night) {
  double longest = 0;
  for (const DayUsage& day : night.days) longest = std::max(longest, day.usage.cores);
  std::string html = R"(<div class="panel"><div id="days">)";
  for (const DayUsage& day : night.days) {
    const std::string start = local_time_text(day.span.since * 1'000'000);
    html += fmt::format(
        R"(<figure><div class="column"><span>{}</span>{}</div><figcaption>{}<br>{}</figcaption></figure>)",
        hours_text(day.usage.cores), bar_html(day.usage, longest / 0.85, "height"),
        &day == &night.days.back() ? "<b>This report</b>" : start.substr(5, 5), count_of(day.jobs, "job"));
  }
  html += R"(</div><ul id="time-legend">)";
  for (const BarPart& part : parts_of(night.totals.usage))
    html += fmt::format(R"html(<li><span class="swatch" style="background:var(--{})"></span>{} {}</li>)html",
                        part.colour, hours_text(part.hours), part.label);
  return html + "</ul></div>";
}

std::string table_html(const NightTable& table, const char* heading) {
  const Usage* first = table.rows.front().usage;
  const auto cells_html = [&](const char* tag, const std::vector<std::string>& cells) {
    std::string html = "<tr>";
    for (size_t i = 0; i < cells.size(); ++i)
      html += fmt::format("<{0}{1}>{2}</{0}>", tag, table.alignments[i] == 'r' ? R"( class="number")" : "",
                          html_text(cells[i]));
    return html;
  };
  std::string html =
      fmt::format(R"(<section><{0}>{1}</{0}><div class="panel"><table><thead>{2}{3}</thead><tbody>)", heading,
                  table.title, cells_html("th", table.heads),
                  first || !table.rows.front().note.empty() ? "<th></th>" : "");
  for (const NightTable::Row& row : table.rows) {
    html += cells_html("td", row.cells);
    if (row.usage) html += R"(<td class="chart">)" + bar_html(*row.usage, first->cores, "width") + "</td>";
    if (!row.note.empty()) html += "<td>" + html_text(row.note) + "</td>";
    html += '\n';
  }
  html += "</tbody></table>";
  if (table.left_out > 0)
    html +=
        fmt::format(R"(<p class="hint">The JSON and the CSV have {} more.</p>)", count_text(table.left_out));
  return html + "</div></section>\n";
}

}  // namespace

std::string night_page(const Night& night) {
  const std::string title = html_text(night_title(night));
  std::string page = fmt::format(
      "{}<title>{}</title>\n<style>\n{}{}</style>\n<main>\n<h1>{}</h1>\n<p class=\"lead\">{}</p>\n",
      page_asset("nightly.html"), title, page_asset("report.css"), page_asset("nightly.css"), title,
      html_text(join(night_headline(night), " ")));
  if (!night.jobs.empty()) page += "<h2>New or worse</h2>" + concerns_html(night) + "\n";
  for (const NightTable& table : trouble_tables(night, most_on_page)) page += table_html(table, "h2");
  if (!night.jobs.empty()) page += "<h2>Where the core-hours went</h2>" + days_html(night) + "\n";
  for (const NightTable& table : usage_tables(night, most_on_page))
    page += table_html(table, table.rows.front().usage ? "h3" : "h2");
  page += R"(<h2>Coverage</h2><ul id="coverage-list">)";
  for (const std::string& line : coverage_lines(night, most_on_page))
    page += "<li>" + html_text(line) + "</li>\n";
  return page + "</ul>\n</main>\n";
}

}  // namespace jobwake
