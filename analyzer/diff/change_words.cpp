#include "analyzer/diff/change_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "analyzer/account/sentences.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

std::pair<const Profile&, uint32_t> latest_line(const Difference& difference, const SharedFrame& frame) {
  if (frame.after != no_location) return {difference.after.profile, frame.after};
  return {difference.before.profile, frame.before};
}

std::string path_words(const Difference& difference, const PathChange& change, size_t most_frames) {
  std::vector<std::string> names;
  for (const SharedFrame& frame :
       std::span(change.frames).first(std::min(change.frames.size(), most_frames))) {
    const auto [profile, location] = latest_line(difference, frame);
    names.push_back(short_function_name(profile.function_at(location).name));
  }
  return join(names, " < ");
}

std::string change_text(double microseconds) {
  return (microseconds < 0 ? "-" : "+") + duration_text(std::abs(microseconds));
}

std::string difference_sentence(const Difference& difference) {
  const auto before_us = static_cast<double>(difference.before.profile.job.elapsed_us);
  const auto after_us = static_cast<double>(difference.after.profile.job.elapsed_us);
  std::string sentence =
      fmt::format("Job {} took {}, and job {} took {} ({:+.0f}%).", job_title(difference.before.profile.job),
                  duration_text(before_us), job_title(difference.after.profile.job), duration_text(after_us),
                  (after_us / std::max(before_us, 1.0) - 1) * 100);
  if (difference.changes.empty())
    return printable(sentence + " No call path changed by more than sampling noise.");
  const PathChange& largest = difference.changes.front();
  return printable(fmt::format("{} Largest change: {} {} in {}.", sentence,
                               change_text(largest.time.change()), difference.summed ? "in all" : "per rank",
                               path_words(difference, largest, 2)));
}

}  // namespace jobwake
