#include "analyzer/live/on_nodes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <span>

#include "analyzer/live/as_owner.hpp"
#include "lib/recording/relay.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// For as long as answers keep coming, the others get this long after the latest.
constexpr Duration patience_for_a_node = 3s;
constexpr size_t most_separate_questions = 16;

class Question {
 public:
  Question(const std::string& job, uint32_t job_id, uid_t owner, const std::vector<std::string>& nodes)
      : child_(command(job, job_id, owner, nodes), variables_for_owner(owner)) {}

  void collect(Instant deadline, NodeAnswers& answers) {
    RelayReader reader;
    for (size_t read = 0; child_.read_more(deadline);) {
      reader.read(child_.out());
      if (std::exchange(read, child_.out().size()) != read) deadline = Clock::now() + patience_for_a_node;
    }
    answers.recordings.insert(reader.answers().begin(), reader.answers().end());
    const auto complaints = split(child_.err(), '\n');
    if (child_.finish(Clock::now()).value_or(0) != 0 && !complaints.empty())
      answers.refusal = complaints.front();
    // So that it takes its step with it.
    child_.signal(SIGTERM);
  }

  void end(Instant deadline) { child_.finish(deadline); }

 private:
  static Words command(const std::string& job, uint32_t job_id, uid_t owner,
                       const std::vector<std::string>& nodes) {
    Words words = on_nodes(job_id, format_node_list(nodes), nodes.size());
    if (job_id != 0)
      words = words + Words{"--quiet", "--chdir=/", "--job-name=jobwake", "--wait=0", "--kill-on-bad-exit=0"};
    const Words look{Installation::of_this_code().node_helper(), "look",
                     job_id == 0 ? job : std::to_string(job_id)};
    return words_as_owner(owner, words + look);
  }

  Child child_;
};

}  // namespace

Words on_nodes(uint32_t job_id, const std::string& nodes, size_t count) {
  if (job_id == 0) return {};
  return {"srun",
          "--overlap",
          fmt::format("--jobid={}", job_id),
          "--nodelist=" + nodes,
          fmt::format("--nodes={}", count),
          fmt::format("--ntasks={}", count),
          "--ntasks-per-node=1",
          "--mpi=none",
          "--profile-calls=off"};
}

NodeAnswers ask_nodes(const std::string& job, uint32_t job_id, uid_t owner,
                      const std::vector<std::string>& nodes) {
  NodeAnswers answers;
  std::list<Question> questions;
  questions.emplace_back(job, job_id, owner, nodes).collect(Clock::now() + patience_for_a_node, answers);

  // Slurm passes a launch from node to node, so one that is silent may have kept it from others.
  std::vector<std::string> missing;
  std::ranges::copy_if(nodes, std::back_inserter(missing),
                       [&](const std::string& node) { return !answers.recordings.contains(node); });
  if (missing.size() > 1) {
    const size_t share = (missing.size() + most_separate_questions - 1) / most_separate_questions;
    for (size_t first = 0; first < missing.size(); first += share) {
      const auto group = std::span(missing).subspan(first, std::min(share, missing.size() - first));
      questions.emplace_back(job, job_id, owner, std::vector(group.begin(), group.end()));
    }
    const Instant deadline = Clock::now() + patience_for_a_node;
    std::for_each(std::next(questions.begin()), questions.end(),
                  [&](Question& each) { each.collect(deadline, answers); });
  }
  const Instant deadline = Clock::now() + 200ms;
  for (Question& question : questions) question.end(deadline);
  if (!answers.recordings.empty()) answers.refusal.clear();
  return answers;
}

}  // namespace jobwake
