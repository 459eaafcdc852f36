// Memory that is about to run out, which could cost the whole step.

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/account/own_code.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"

namespace jobwake {
namespace {

/// Of the ranks of one node. Older recordings have only the peak of each.
double peak_bytes_of(const Ranks& ranks) {
  if (const uint64_t bytes = ranks.front()->profile->node_peak_bytes; bytes > 0)
    return static_cast<double>(bytes);
  double sum = 0;
  for (const RankView* rank : ranks) sum += static_cast<double>(rank->profile->peak_rss_bytes);
  return sum;
}

const RankProfile& largest_of(const Ranks& ranks) {
  return *(*std::ranges::max_element(ranks, [](const RankView* a, const RankView* b) {
            return a->profile->peak_rss_bytes < b->profile->peak_rss_bytes;
          }))->profile;
}

/// The program's line that dominated while the most memory was added, from bucket `first` on.
uint32_t line_of_growth(const Profile& profile, const Course& course, size_t first) {
  Times bytes;
  uint64_t highest = 0;
  const std::vector<Course::Bucket> buckets = course.buckets.unpacked();
  for (size_t i = 0; i < buckets.size(); ++i) {
    const Course::Bucket& bucket = buckets[i];
    const Spot& spot = profile.spots[bucket.spot];
    const bool is_at_work =
        bucket.spot != root_spot && profile.function_at(spot.location).wait.kind != WaitKind::child;
    if (i >= first && is_at_work && bucket.rss_bytes > highest)
      bytes[program_line_at(profile, profile.nodes[spot.node], spot.location)] +=
          static_cast<double>(bucket.rss_bytes - highest);
    highest = std::max(highest, bucket.rss_bytes);
  }
  return heaviest_of(bytes);
}

std::string growth_words(const StepView& step, uint32_t line) {
  return line == no_location ? "" : fmt::format(" While it grew, it mostly ran {}.", step.words_at(line));
}

/// Python's large packages take seconds to load.
bool grew_by_imports(const Profile& profile, const std::vector<Course::Bucket>& buckets) {
  const auto importing = std::ranges::count_if(buckets, [&](const Course::Bucket& bucket) {
    return leads_through(profile, bucket.spot, is_importer);
  });
  return 2 * importing > std::ssize(buckets);
}

/// The buckets up to the last in which the memory was read.
size_t read_length(const std::vector<Course::Bucket>& buckets) {
  size_t length = buckets.size();
  while (length > 0 && buckets[length - 1].rss_bytes == 0) --length;
  return length;
}

/// The highest by this place among the buckets. On a busy node the readings are far apart, so it lies on the
/// line between two.
double peak_by(const std::vector<Course::Bucket>& buckets, double place) {
  double peak = 0;
  double read_at = 0;
  for (size_t i = 0; i < buckets.size(); ++i) {
    if (buckets[i].rss_bytes == 0) continue;
    const double next = std::max(peak, static_cast<double>(buckets[i].rss_bytes));
    const auto at = static_cast<double>(i);
    if (at > place) return peak == 0 ? next : peak + (next - peak) * (place - read_at) / (at - read_at);
    peak = next;
    read_at = at;
  }
  return peak;
}

}  // namespace

std::optional<Observation> memory_near_limit(const StepView& step) {
  Ranks fullest;
  double highest_share = 0;
  for (const auto& [node, ranks] : step.by_node()) {
    const auto limit = static_cast<double>(ranks.front()->profile->node_memory_bytes);
    if (limit > 0 && peak_bytes_of(ranks) / limit > highest_share) {
      fullest = ranks;
      highest_share = peak_bytes_of(ranks) / limit;
    }
  }
  if (!reaches(highest_share, 1, step.thresholds.memory_percent)) return std::nullopt;
  const RankProfile& largest = largest_of(fullest);
  const uint32_t line = line_of_growth(step.profile, largest.course, 0);
  constexpr double margin = 1.25;
  return Observation{
      fmt::format("Memory near the limit: the ranks on {} took up to {} of the step's {} there.",
                  largest.node, bytes_text(peak_bytes_of(fullest)),
                  bytes_text(static_cast<double>(largest.node_memory_bytes))),
      fmt::format("Ask for more, as with --mem={:.0f}M, or spread the ranks over more nodes.",
                  peak_bytes_of(fullest) * margin / (1 << 20)),
      fmt::format("Rank {} had the most, {}.{}", largest.rank,
                  bytes_text(static_cast<double>(largest.peak_rss_bytes)), growth_words(step, line)),
      line, step.wall_us * step.width};
}

std::optional<Observation> memory_growing(const StepView& step) {
  constexpr size_t parts = 4;
  constexpr uint32_t least_part_percent = 15;
  constexpr uint32_t least_growth_percent = 20;
  const auto ranks = step.all();
  const RankProfile& rank = largest_of(ranks);
  const std::vector<Course::Bucket> buckets = rank.course.buckets.unpacked();
  // The first quarter is for setting up.
  std::array<double, parts> peaks{};
  const size_t length = read_length(buckets);
  for (size_t part = 0; part < parts; ++part)
    peaks[part] = peak_by(buckets, static_cast<double>(length * (part + 1)) / parts - 1);
  const double growth = peaks.back() - peaks.front();
  for (size_t part = 1; part < parts; ++part) {
    if (!reaches(peaks[part] - peaks[part - 1], growth, least_part_percent)) return std::nullopt;
  }
  if (growth < step.thresholds.memory_growth_mib * 0x1p20 ||
      !reaches(growth, peaks.front(), least_growth_percent))
    return std::nullopt;

  // The node's peak lacks the pages of mapped files, which the kernel can drop.
  if (rank.node_peak_bytes > 0 && growth > 2 * static_cast<double>(rank.node_peak_bytes)) return std::nullopt;
  if (grew_by_imports(step.profile, buckets)) return std::nullopt;
  const double growing_us = static_cast<double>(length * rank.course.bucket_us) * (parts - 1) / parts;
  const double room =
      static_cast<double>(rank.node_memory_bytes) - peak_bytes_of(step.by_node().at(rank.node));
  const double left_us = std::max(room, 0.0) / growth * growing_us;
  const uint32_t line = line_of_growth(step.profile, rank.course, buckets.size() / parts);
  return Observation{
      fmt::format("The memory of rank {} on {} grows steadily, by {} a minute.{}", rank.rank, rank.node,
                  bytes_text(growth / growing_us * 60e6),
                  rank.node_memory_bytes == 0 ? ""
                                              : fmt::format(" It alone would reach the limit in another {}.",
                                                            duration_text(left_us))),
      "Find what is allocated and never freed, as with heaptrack or -fsanitize=leak, before a longer run.",
      fmt::format("After each quarter of its run it had {}, {}, {} and {}.{}", bytes_text(peaks[0]),
                  bytes_text(peaks[1]), bytes_text(peaks[2]), bytes_text(peaks[3]), growth_words(step, line)),
      line,
      rank.node_memory_bytes == 0 ? 0 : step.wall_us * step.width * step.wall_us / (step.wall_us + left_us)};
}

}  // namespace jobwake
