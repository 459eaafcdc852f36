#include "tests/fuzz/targets.hpp"

#include "analyzer/account/build_profile.hpp"
#include "analyzer/diagnose/diagnose.hpp"
#include "analyzer/diagnose/print/diagnosis_formats.hpp"
#include "analyzer/gpu/kernels.hpp"
#include "analyzer/jobs/job_name.hpp"
#include "analyzer/report/findings/findings.hpp"
#include "analyzer/report/print/report_json.hpp"
#include "analyzer/report/print/report_text.hpp"
#include "config/options.hpp"
#include "config/runtime_descriptor.hpp"
#include "config/settings_file.hpp"
#include "lib/gpu_code/find.hpp"
#include "lib/recording/framing.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/ranges.hpp"

namespace jobwake::test {
namespace {

void expect(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

/// A checksum would stop every mutation, so bytes without a file's header are the content of its one frame.
void recording(std::string_view bytes) {
  std::string file(bytes.starts_with(file_header()) ? bytes : file_header());
  if (!bytes.starts_with(file_header())) append_frame(file, bytes);
  const Run run{{fresh_node_recording(file, "n1", 0)}};
  Profile profile = build_profile({run}, {.read_dwarf = false, .spot_times = true, .courses = true});
  std::vector<Finding> findings = find_findings(profile, {});
  const Report report = report_on(std::move(profile), std::move(findings));
  report_text(report, 0);
  report_json(report, 0);
  const Diagnosis found = diagnose({.run = run, .over = bytes.size() % 2 == 0}, {4s, false});
  diagnosis_text(found);
  diagnosis_json(found);
  diagnosis_dot(found);
}

void fatbin(std::string_view bytes) {
  const FoundGpuCode found = find_gpu_code(bytes, Origin::memory);
  for (const GpuEntry& entry : found.entries) {
    expect(entry.payload.empty() ||
               (entry.payload.begin() >= bytes.begin() && entry.payload.end() <= bytes.end()),
           "an entry lies outside of its file");
    unpack(entry);
  }
  if (found.entries.empty()) fail("there is no GPU code");
}

void cubin(std::string_view bytes) { read_kernels(std::string(bytes)); }

/// The settings share its TOML parser.
void descriptor(std::string_view bytes) {
  if (bytes.starts_with("# jobwake")) {
    parse_settings(bytes, "fuzzed");
    return;
  }
  parse_runtime_descriptor(bytes, "fuzzed");
}

void option(std::string_view bytes) {
  const Options options = parse_options(bytes);
  const uint32_t hz = options.applied_to({}).hz;
  expect(hz >= 1 && hz <= max_hz, "a rate is out of range");
  expect(options.hold_ranks.size() > 1000 || options.hold_ranks.empty() ||
             parse_ranges(format_ranges(options.hold_ranks)) == options.hold_ranks,
         "a list of ranks is written wrongly");
}

/// What is no job's name may be a list of nodes.
void job_id(std::string_view bytes) {
  const auto name = parse_job_name(bytes);
  if (!name) {
    expand_node_list(bytes);
    return;
  }
  const auto again = parse_job_name(name->job + (name->step.empty() ? "" : "." + name->step));
  expect(again && again->job == name->job && again->step == name->step,
         "a job's name changes when it is read again");
  expect(name->job.find('/') == std::string::npos, "a job's name is a path");
  array_index(name->job);
}

}  // namespace

bool feed_parser(const std::string& name, std::string_view bytes) {
  static const std::map<std::string, void (*)(std::string_view)> parsers{
      {"recording", recording},   {"fatbin", fatbin}, {"cubin", cubin},
      {"descriptor", descriptor}, {"option", option}, {"job_id", job_id}};
  try {
    parsers.at(name)(bytes);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace jobwake::test
