#include "analyzer/site/pages.hpp"

#include <unistd.h>

#include "analyzer/nightly/print/night_page.hpp"
#include "analyzer/site/index_page.hpp"
#include "analyzer/site/job_pages.hpp"
#include "analyzer/site/page_mark.hpp"

namespace jobwake {
namespace {

/// The date, or for another span its start, so that a later run with the same --since takes its place.
std::string folder_name_of(const Span& span) {
  std::string name = span_text(span);
  name.erase(std::min(name.size(), name.find(" to ")));
  std::ranges::replace(name, ' ', 'T');
  std::erase(name, ':');
  return name;
}

/// Whatever else is in it stays.
void remove_night(const PrivateFolder& folder) {
  for (const std::string& name : list_directory(folder.path())) {
    if (name.ends_with(".html")) folder.remove(name, page_mark);
  }
  folder.remove(std::string(entry_file_name), entry_mark);
  ::rmdir(folder.path().c_str());
}

}  // namespace

void write_pages(const Night& night, const StoreChoice& choice, const fs::path& directory,
                 std::optional<uint64_t> keep_s) {
  const PrivateFolder site(directory, choice.store_path());
  const std::string name = folder_name_of(night.span);
  const PrivateFolder folder = site.child(name);
  JobLinks links(night);
  const std::string page = night_page(night, links);
  // No link leads to a page that is yet to come.
  write_job_pages(links.named(), choice, folder);
  folder.write("index.html", page, page_mark);
  write_index_entry(night, folder);

  std::vector<IndexEntry> entries = read_index_entries(site);
  std::erase_if(entries, [&](const IndexEntry& entry) {
    const bool is_old =
        keep_s && entry.folder != name && entry.until_unix_s < elapsed(*keep_s, unix_now_us() / 1'000'000);
    if (is_old) remove_night(site.child(entry.folder));
    return is_old;
  });
  site.write("index.html", index_page(entries), page_mark);
}

}  // namespace jobwake
