#include "analyzer/diagnose/task_groups.hpp"

#include <algorithm>
#include <map>

#include "analyzer/account/ending/job_ending.hpp"
#include "analyzer/diagnose/signature.hpp"
#include "analyzer/jobs/job_name.hpp"

namespace jobwake {
namespace {

uint32_t index_of(const Evidence& task) { return array_index(task.run.files.front().step.job); }

std::string program_of(const Diagnosis& diagnosis) {
  const bool is_named = !diagnosis.culprits.empty() && !diagnosis.culprits.front().program.empty();
  return is_named ? diagnosis.culprits.front().program : diagnosis.job.name;
}

}  // namespace

std::vector<TaskGroup> group_tasks(std::span<const Evidence> tasks, Duration hang_time) {
  std::map<std::tuple<Verdict, bool, std::string>, TaskGroup> by_ending;
  for (const Evidence& task : tasks) {
    TaskGroup own{decide_ending(task).job.fate};
    Signature signature;
    if (!own.fate.is_untroubled() && own.fate.verdict != Verdict::running) {
      const Diagnosis diagnosis = diagnose(task, {.hang_time = hang_time, .read_dwarf = false});
      signature = signature_of(diagnosis, program_of(diagnosis)).value_or(Signature());
      own.signature = signature.wording;
      if (diagnosis.cause) own.cause_kind = diagnosis.cause->kind;
    }
    TaskGroup& group =
        by_ending.try_emplace({own.fate.verdict, own.fate.hides_failure, signature.pattern}, own)
            .first->second;
    if (group.signature != signature.wording) group.signature = signature.pattern;
    group.indices.push_back(index_of(task));
  }
  std::vector<TaskGroup> groups;
  groups.reserve(by_ending.size());
  for (auto& [key, group] : by_ending) groups.push_back(std::move(group));
  std::ranges::sort(groups, {}, [](const TaskGroup& group) {
    return std::tuple(!is_failure(group.fate.verdict), group.signature.empty(), group.fate.is_untroubled(),
                      ~group.indices.size(), group.indices.front());
  });
  return groups;
}

size_t task_to_show(std::span<const Evidence> tasks, const std::vector<TaskGroup>& groups) {
  return std::ranges::find(tasks, groups.front().indices.front(), index_of) - tasks.begin();
}

}  // namespace jobwake
