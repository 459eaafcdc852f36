#include <span>

#include "analyzer/cli/output.hpp"
#include "analyzer/cli/profiles.hpp"
#include "analyzer/render/listing_formats.hpp"
#include "lib/recording/store.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

/// As for the other commands, a job's name goes before a file's, and a directory is one of recordings.
bool names_a_job(const std::string& operand) {
  std::error_code ignored;
  return parse_job_name(operand) || operand.ends_with(recording_extension) ||
         fs::is_directory(operand, ignored);
}

}  // namespace

void cubins_command(const Arguments& arguments) {
  std::error_code ignored;
  if (fs::equivalent(arguments.job, arguments.output, ignored))
    fail("will not write to {}: that is the file to read", arguments.output);
  const ListingOptions options{arguments.kernels, arguments.extract_to};
  const Listing listing =
      names_a_job(arguments.job) ? list_job(job_of(arguments), options) : list_file(arguments.job, options);
  Output output(arguments);
  (arguments.format == "json" ? write_listing_json : write_listing_text)(
      listing, [&](std::string_view text) { output.add(text); });
  output.finish();
  if (listing.problems.empty()) return;
  for (const std::string& problem : std::span(listing.problems).first(listing.problems.size() - 1))
    warn(listing.title + ": " + problem);
  fail("{}: {}", listing.title, listing.problems.back());
}

}  // namespace jobwake
