// Names jobs on a night's page, as links where the page is part of a site.
#pragma once

#include <map>

#include "analyzer/html/html.hpp"
#include "analyzer/nightly/night.hpp"

namespace jobwake {

class JobLinks {
 public:
  /// Without links.
  JobLinks() = default;
  explicit JobLinks(const Night& night);

  bool is_in_site() const { return is_in_site_; }
  Html id_of(const JobSummary& job);
  /// The costliest few.
  Html ids_of(const JobSet& set);
  /// A sentence that names jobs after the word "job" or "jobs".
  Html with_links(std::string_view sentence);

  /// The jobs that have been named, by the names of their pages.
  const std::map<std::string, const JobSummary*>& named() const { return named_; }

 private:
  bool is_in_site_ = false;
  std::map<std::string, const JobSummary*, std::less<>> by_id_;
  std::map<std::string, const JobSummary*> named_;
};

}  // namespace jobwake
