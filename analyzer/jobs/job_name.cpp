#include "analyzer/jobs/job_name.hpp"

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Empty unless it is a number.
std::string plain_number(std::string_view text) {
  const auto number = parse_number<uint32_t>(text);
  return number ? std::to_string(*number) : "";
}

std::string plain_job(std::string_view text) {
  if (text == "last") return "last";
  const size_t mark = text.find_first_of("_+-");
  if (mark == std::string::npos) return plain_number(text);
  const std::string_view head = text.substr(0, mark);
  const std::string first = text[mark] != '-' ? plain_number(head) : head == "run" ? "run" : "";
  const std::string second = plain_number(text.substr(mark + 1));
  return first.empty() || second.empty() ? "" : first + text[mark] + second;
}

}  // namespace

uint32_t array_index(std::string_view task) {
  return parse_number<uint32_t>(task.substr(task.find('_') + 1)).value_or(0);
}

std::optional<JobName> parse_job_name(std::string_view text) {
  text = trim(text);
  const size_t dot = text.find('.');
  JobName name{plain_job(text.substr(0, dot))};
  if (name.job.empty()) return std::nullopt;
  if (dot == std::string::npos) return name;
  const std::string_view step = text.substr(dot + 1);
  name.step = step == "batch" || step == "interactive" ? std::string(step) : plain_number(step);
  return name.step.empty() ? std::nullopt : std::optional(name);
}

}  // namespace jobwake
