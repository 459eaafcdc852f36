#include "analyzer/site/index_page.hpp"

#include "analyzer/format/amounts.hpp"
#include "analyzer/format/clipped.hpp"
#include "analyzer/html/page_parts.hpp"
#include "analyzer/nightly/print/night_words.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t entry_cell_count = 6;

}  // namespace

void write_index_entry(const Night& night, const PrivateFolder& folder) {
  const bool has_news = !night.concerns.empty() && night.concerns.front().trend != Concern::Trend::as_before;
  const std::vector<std::string> lines{
      std::to_string(night.span.until),
      span_text(night.span),
      count_text(night.jobs.size()),
      count_text(night.failed_jobs()),
      hours_text(night.totals.usage.cores),
      hours_text(night.totals.usage.wasted()),
      has_news ? printable(clipped(night.concerns.front().summary, 160)) : "Nothing."};
  folder.write(std::string(entry_file_name), std::string(entry_mark) + join(lines, "\n") + "\n", entry_mark);
}

std::vector<IndexEntry> read_index_entries(const PrivateFolder& site) {
  constexpr size_t most_entry_bytes = 4096;
  std::vector<IndexEntry> entries;
  for (const std::string& name : list_directory(site.path())) {
    if (name.starts_with('.') || !fs::is_directory(fs::symlink_status(site.path() / name))) continue;
    const std::optional<OpenFile> file = site.child(name).own_file(std::string(entry_file_name), entry_mark);
    const std::string text = file ? read_part(file->fd, entry_mark.size(), most_entry_bytes, name) : "";
    const std::vector<std::string_view> lines = split(text, '\n');
    if (lines.size() == entry_cell_count + 1)
      entries.push_back(
          {name, parse_number<uint64_t>(lines.front()).value_or(0), {lines.begin() + 1, lines.end()}});
  }
  std::ranges::sort(entries, std::greater(), &IndexEntry::folder);
  return entries;
}

std::string index_page(const std::vector<IndexEntry>& entries) {
  Html rows;
  for (const IndexEntry& entry : entries) {
    rows += html(R"(<tr><td class="whole"><a href="./{}/index.html">{}</a></td>)", entry.folder,
                 entry.cells.front());
    for (const std::string& cell : std::span(entry.cells).subspan(1, entry_cell_count - 2))
      rows += html(R"(<td class="number">{}</td>)", cell);
    rows += html("<td>{}</td>\n", entry.cells.back());
  }
  Html page = site_page_start("Nightly reports", {});
  page += html(
      R"(<main><h1>Nightly reports</h1><div class="panel"><table><thead><tr><th>night</th><th class="number">jobs</th>)"
      R"(<th class="number">failed</th><th class="number">core-h</th><th class="number">wasted</th><th>new or worse</th></thead>)"
      "<tbody>{}</tbody></table></div></main>\n",
      rows);
  page += site_page_end();
  return page.markup();
}

}  // namespace jobwake
