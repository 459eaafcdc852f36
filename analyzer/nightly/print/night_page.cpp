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

Html concern_html(const Concern& concern, JobLinks& links) {
  const std::vector<std::string> owners = concern.owners();
  const std::string command = command_for(*concern.of.costliest_first().front());
  const Html more = concern.next_step.ends_with(command) ? Html() : html("<p><code>{}</code></p>", command);
  return html(
      R"(<li class="finding panel"><span class="stake">{}</span><h3>{}</h3><p class="hint">Owner{}: {}. Job{}: {}.</p>)"
      "<p><b>Next:</b> {}</p>{}</li>",
      concern_label(concern), links.with_links(concern.summary), owners.size() == 1 ? "" : "s",
      first_few(owners, 5), concern.of.jobs.size() == 1 ? "" : "s", links.ids_of(concern.of),
      concern.next_step, more);
}

Html concerns_html(const Night& night, JobLinks& links) {
  constexpr size_t most_open = 6;
  constexpr size_t most_listed = 100;
  Html open;
  Html folded;
  size_t count = 0;
  for (const Concern& each : night.concerns) {
    if (each.trend == Concern::Trend::as_before) continue;
    ++count;
    if (count <= most_open) {
      open += concern_html(each, links);
    } else if (count <= most_listed) {
      folded += concern_html(each, links);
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

Html cells_html(const NightTable& table, const char* tag, const std::vector<std::string>& cells) {
  Html row;
  for (size_t i = 0; i < cells.size(); ++i) {
    const Html style = table.alignments[i] == 'r' ? html(R"( class="number")") : Html();
    row += html("<{0}{1}>{2}</{0}>", tag, style, cells[i]);
  }
  return row;
}

Html section_html(const char* heading, const std::string& title, const Html& head, const Html& body,
                  size_t left_out) {
  const Html rest =
      left_out == 0 ? Html()
                    : html(R"(<p class="hint">The JSON and the CSV have {} more.</p>)", count_text(left_out));
  return html(
      "<section><{0}>{1}</{0}><div "
      "class=\"panel\"><table><thead><tr>{2}</thead><tbody>{3}</tbody></table>{4}</div></section>\n",
      heading, title, head, body, rest);
}

/// One with bars stands under the heading about core-hours.
Html table_html(const NightTable& table, JobLinks& links) {
  const Usage* largest = table.rows.front().usage;
  Html head = cells_html(table, "th", table.heads);
  if (largest) head += html("<th></th>");
  if (table.rows.front().jobs) head += html("<th>{}</th><th>job ids</th><th>command</th>", table.note_head);
  Html body;
  for (const NightTable::Row& row : table.rows) {
    body += html("<tr>{}", cells_html(table, "td", row.cells));
    if (row.usage)
      body += html(R"(<td class="chart">{}</td>)", bar_html(*row.usage, largest->cores, "width"));
    if (row.jobs)
      body += html("<td>{}</td><td>{}</td><td><code>{}</code></td>", links.with_links(row.note),
                   links.ids_of(*row.jobs), row.command);
    body += html("\n");
  }
  return section_html(largest ? "h3" : "h2", table.title, head, body, table.left_out);
}

/// Those that lost most come first. A job that has failed has lost all.
Html jobs_html(const Night& night, JobLinks& links) {
  constexpr size_t most_jobs = 2000;
  std::vector<std::pair<Usage, const JobSummary*>> jobs(night.jobs.size());
  for (size_t i = 0; i < jobs.size(); ++i) {
    jobs[i].first.add(night.jobs[i]);
    jobs[i].second = &night.jobs[i];
  }
  std::ranges::stable_sort(jobs, std::greater(), [](const auto& each) {
    return each.second->has_failed() ? each.first.cores : each.first.wasted();
  });
  Html body;
  for (const auto& [usage, job] : std::span(jobs).first(std::min(jobs.size(), most_jobs))) {
    const std::string finding = job->findings.empty() ? "" : job->findings.front().id;
    body += html(
        R"(<tr><td>{}</td><td>{}</td><td>{}</td><td class="number">{}</td><td class="number">{}</td><td>{}</td><td>{}</td>)"
        "\n",
        links.id_of(*job), JobSet{{}, {job->run.owner}}.user_names().front(), job->application,
        hours_text(usage.cores), hours_text(usage.wasted()), verdict_name(job->verdict),
        job->failure ? job->failure->signature : finding);
  }
  const Html head = html(
      R"(<th>job</th><th>user</th><th>application</th><th class="number">core-h</th><th class="number">wasted</th>)"
      "<th>state</th><th>cause or finding</th>");
  const std::string title =
      jobs.size() > most_jobs ? fmt::format("The {} jobs that lost most", count_text(most_jobs)) : "All jobs";
  return html(R"(<div id="jobs">{}</div>)", section_html("h2", title, head, body, 0));
}

}  // namespace

std::string night_page(const Night& night, JobLinks& links) {
  // A table that sorts must have the rows that would come first.
  constexpr size_t most_sorted = 200;
  const std::string title = night_title(night);
  Html page =
      site_page_start(title, links.is_in_site() ? html(R"(<a href="../index.html">All nights</a>)") : Html());
  page += html("<main>\n<h1>{}</h1>\n<p class=\"lead\">{}</p>\n", title, join(night_headline(night), " "));
  if (!night.jobs.empty()) page += html("<h2>New or worse</h2>{}\n", concerns_html(night, links));
  for (const NightTable& table : trouble_tables(night, most_on_page)) page += table_html(table, links);
  if (!night.jobs.empty()) {
    page += html("<h2>Where the core-hours went</h2>{}\n", days_html(night));
    page += html(
        R"(<p class="hint">Wasted core-hours are those spent waiting for other ranks or for a CPU, idle, or hung.</p>)");
  }
  for (const NightTable& table : usage_tables(night, most_on_page, most_sorted))
    page += table_html(table, links);
  if (links.is_in_site() && !night.jobs.empty()) page += jobs_html(night, links);

  Html coverage;
  for (const std::string& line : coverage_lines(night, most_on_page))
    coverage += html("<li>{}</li>\n", links.with_links(line));
  page += html("<h2>Coverage</h2><ul id=\"coverage-list\">{}</ul>\n</main>\n", coverage);
  page += site_page_end();
  return page.markup();
}

}  // namespace jobwake
