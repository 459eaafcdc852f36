#include "analyzer/cli/output_format.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

#include <algorithm>
#include <utility>

namespace jobwake {
namespace {

constexpr std::pair<Format, std::string_view> format_names[] = {
    {Format::text, "text"},     {Format::json, "json"},   {Format::html, "html"},
    {Format::dot, "dot"},       {Format::csv, "csv"},     {Format::prometheus, "prometheus"},
    {Format::folded, "folded"}, {Format::pprof, "pprof"}, {Format::trace, "trace"}};

}  // namespace

Format format_named(std::string_view name) {
  for (const auto& [format, word] : format_names) {
    if (word == name) return format;
  }
  return Format::fixed;
}

std::string_view format_name(Format format) {
  for (const auto& [known, word] : format_names) {
    if (known == format) return word;
  }
  return "";
}

Format format_for_file(std::string_view file, const std::vector<std::string>& formats) {
  constexpr std::pair<std::string_view, Format> extensions[] = {
      {".html", Format::html},  {".htm", Format::html},        {".json", Format::json},
      {".json", Format::trace}, {".csv", Format::csv},         {".dot", Format::dot},
      {".gv", Format::dot},     {".prom", Format::prometheus}, {".pb.gz", Format::pprof},
      {".pprof", Format::pprof}};
  const std::string name = lower_case(file);
  std::string_view lacking;
  for (const auto& [extension, format] : extensions) {
    if (!name.ends_with(extension)) continue;
    if (std::ranges::count(formats, format_name(format)) > 0) return format;
    lacking = extension;
  }
  if (!lacking.empty())
    fail("this command writes no {} file; give another name, or --format with one of {}", lacking,
         join(formats, ", "));
  return format_named(formats.front());
}

}  // namespace jobwake
