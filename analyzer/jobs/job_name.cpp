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

std::string plain_step(std::string_view text) {
  // sacct cuts a name to fit its column, and marks that with a plus.
  const bool is_cut = text.size() > 1 && text.ends_with('+');
  for (const std::string_view name : {"batch", "interactive"}) {
    if (text == name || (is_cut && name.starts_with(text.substr(0, text.size() - 1))))
      return std::string(name);
  }
  return plain_number(text);
}

/// The id in the name of Slurm's output file, or in what sbatch --parsable prints.
std::string_view without_wrapping(std::string_view text) {
  constexpr std::string_view start = "slurm-";
  constexpr std::string_view end = ".out";
  const std::string_view file = base_name(text);
  if (file.starts_with(start) && file.ends_with(end))
    return file.substr(start.size(), file.size() - start.size() - end.size());
  return text.substr(0, text.find(';'));
}

}  // namespace

uint32_t array_index(std::string_view task) {
  return parse_number<uint32_t>(task.substr(task.find('_') + 1)).value_or(0);
}

std::optional<JobName> parse_job_name(std::string_view typed) {
  const std::string lower = lower_case(without_wrapping(trim(typed)));
  std::string_view text = lower;
  JobName name;
  if (const size_t open = text.find("_["); open != std::string_view::npos && text.ends_with(']')) {
    // squeue adds how many may run at once, as in 7_[1-9%2].
    name.indices = text.substr(open + 2, text.find_first_of("%]") - open - 2);
    name.job = plain_number(text.substr(0, open));
    return name.job.empty() ? std::nullopt : std::optional(name);
  }
  const size_t dot = text.find('.');
  name.job = plain_job(text.substr(0, dot));
  if (name.job.empty()) return std::nullopt;
  if (dot == std::string::npos) return name;
  name.step = plain_step(text.substr(dot + 1));
  return name.step.empty() ? std::nullopt : std::optional(name);
}

}  // namespace jobwake
