#include "analyzer/nightly/print/night_page.hpp"

#include <algorithm>

#include "analyzer/format/amounts.hpp"
#include "analyzer/html/page_parts.hpp"
#include "analyzer/nightly/print/night_words.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t most_on_page = 15;

struct BarPart {
  std::string_view colour;
  std::string_view label;
  double hours;
};

std::vector<BarPart> parts_of(const Usage& usage) {
  std::vector<BarPart> parts;
  for (const CorePart part : core_parts) {
    if (usage.account[part] > 0)
      parts.push_back({words_for(part).colour, words_for(part).label, usage.account[part]});
  }
  return parts;
}

/// `side` is width or height.
Html bar_html(const Usage& usage, double longest, const char* side) {
  Html parts;
  for (const BarPart& part : parts_of(usage)) {
    if (usage.cores <= 0) continue;
    parts += html(R"html(<i style="flex:{:.2f};background:var(--{})" title="{} core-hours {}"></i>)html",
                  1000 * part.hours / usage.cores, part.colour, hours_text(part.hours), part.label);
  }
  return html(R"(<div class="bar" style="{}:{:.2f}%">{}</div>)", side,
              longest > 0 ? 100 * usage.cores / longest : 0, parts);
}

Html concern_html(const Concern& concern) {
  return html(R"(<li class="finding panel"><span class="stake">{}</span><h3>{}</h3><p class="hint">{}</p>)"
              "<p><b>Next:</b> {}</p></li>",
              concern_label(concern), concern.summary, concern_owners(concern), concern.next_step);
}

Html concerns_html(const Night& night) {
  constexpr size_t most_open = 6;
  constexpr size_t most_listed = 100;
  Html open;
  Html folded;
  size_t count = 0;
  for (const Concern& each : night.concerns) {
    if (each.trend == Concern::Trend::as_before) continue;
    ++count;
    if (count <= most_open) {
      open += concern_html(each);
    } else if (count <= most_listed) {
      folded += concern_html(each);
    }
  }
  if (count == 0) return html("<p>{}</p>", no_concerns_sentence(night));
  Html all = html(R"(<ol id="finding-list">{}</ol>)", open);
  if (count <= most_open) return all;
  const Html rest =
      count > most_listed ? html("<p>The JSON has {} more.</p>", count_text(count - most_listed)) : Html();
  all += html(R"(<details><summary>Smaller ones</summary><ol class="findings">{}</ol>{}</details>)", folded,
              rest);
  return all;
}

Html days_html(const Night& night) {
  // The rest of a column is for its number.
  constexpr double tallest_share = 0.85;
  double longest = 0;
  for (const DayUsage& day : night.days) longest = std::max(longest, day.usage.cores);
  Html days;
  for (const DayUsage& day : night.days) {
    const std::string month_and_day = local_time_text(day.span.since * 1'000'000).substr(5, 5);
    const Html caption = &day == &night.days.back() ? html("<b>This report</b>") : html("{}", month_and_day);
    days += html(
        R"(<figure><div class="column"><span>{}</span>{}</div><figcaption>{}<br>{}</figcaption></figure>)",
        hours_text(day.usage.cores), bar_html(day.usage, longest / tallest_share, "height"), caption,
        count_of(day.jobs, "job"));
  }
  Html legend;
  for (const BarPart& part : parts_of(night.totals.usage))
    legend += html(R"html(<li><span class="swatch" style="background:var(--{})"></span>{} {}</li>)html",
                   part.colour, hours_text(part.hours), part.label);
  return html(R"(<div class="panel"><div id="days">{}</div><ul id="time-legend">{}</ul></div>)", days,
              legend);
}

Html row_html(const NightTable& table, const char* tag, const std::vector<std::string>& cells) {
  Html row = html("<tr>");
  for (size_t i = 0; i < cells.size(); ++i) {
    const Html style = table.alignments[i] == 'r' ? html(R"( class="number")") : Html();
    row += html("<{0}{1}>{2}</{0}>", tag, style, cells[i]);
  }
  return row;
}

/// One with bars stands under the heading about core-hours.
Html table_html(const NightTable& table) {
  const Usage* largest = table.rows.front().usage;
  Html head = row_html(table, "th", table.heads);
  if (largest || !table.rows.front().note.empty()) head += html("<th></th>");
  Html body;
  for (const NightTable::Row& row : table.rows) {
    body += row_html(table, "td", row.cells);
    if (row.usage)
      body += html(R"(<td class="chart">{}</td>)", bar_html(*row.usage, largest->cores, "width"));
    if (!row.note.empty()) body += html("<td>{}</td>", row.note);
    body += html("\n");
  }
  Html panel = html("<table><thead>{}</thead><tbody>{}</tbody></table>", head, body);
  if (table.left_out > 0)
    panel += html(R"(<p class="hint">The JSON and the CSV have {} more.</p>)", count_text(table.left_out));
  return html("<section><{0}>{1}</{0}><div class=\"panel\">{2}</div></section>\n", largest ? "h3" : "h2",
              table.title, panel);
}

}  // namespace

std::string night_page(const Night& night) {
  const std::string title = night_title(night);
  Html page = installed_markup("nightly.html");
  page += html("<title>{}</title>\n", title);
  page += style_element({"report.css", "nightly.css"});
  page += html("<main>\n<h1>{}</h1>\n<p class=\"lead\">{}</p>\n", title, join(night_headline(night), " "));
  if (!night.jobs.empty()) page += html("<h2>New or worse</h2>{}\n", concerns_html(night));
  for (const NightTable& table : trouble_tables(night, most_on_page)) page += table_html(table);
  if (!night.jobs.empty()) page += html("<h2>Where the core-hours went</h2>{}\n", days_html(night));
  for (const NightTable& table : usage_tables(night, most_on_page)) page += table_html(table);
  Html coverage;
  for (const std::string& line : coverage_lines(night, most_on_page)) coverage += html("<li>{}</li>\n", line);
  page += html("<h2>Coverage</h2><ul id=\"coverage-list\">{}</ul>\n</main>\n", coverage);
  return page.markup();
}

}  // namespace jobwake
