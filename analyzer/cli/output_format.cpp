#include "analyzer/cli/output_format.hpp"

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

}  // namespace jobwake
