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

/// If no node answers, then Slurm or all of them are more likely slow than dead.
constexpr Duration patience_for_the_first = 20s;
constexpr size_t most_separate_questions = 16;

class Question {
 public:
  Question(const std::string& job, uint32_t job_id, uid_t owner, const std::vector<std::string>& nodes)
      : child_(command(job, job_id, owner, nodes), variables_for_owner(owner)) {}

  bool is_open() const { return !child_.has_closed_output(); }

  /// Takes what comes within a moment. True if that is part of an answer.
  bool listen(NodeAnswers& answers) {
    const size_t bytes_before = child_.out().size();
    if (!child_.read_more(Clock::now() + 10ms)) return false;
    reader_.read(child_.out());
    for (const auto& [node, recordings] : reader_.answers()) answers.recordings.try_emplace(node, recordings);
    return child_.out().size() > bytes_before;
  }

  void withdraw(NodeAnswers& answers) {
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
    Words words = on_nodes(job, job_id, nodes);
    if (job_id != 0)
      words = words + Words{"--quiet", "--chdir=/", "--job-name=jobwake", "--wait=0", "--kill-on-bad-exit=0"};
    const Words look{Installation::of_this_code().node_helper(), "look",
                     job_id == 0 ? job : std::to_string(job_id)};
    return words_as_owner(owner, words + look);
  }

  Child child_;
  RelayReader reader_;
};

class Listener {
 public:
  Listener(std::list<Question>& questions, NodeAnswers& answers, Duration least_patience)
      : questions_(questions), answers_(answers), least_patience_(least_patience) {}

  /// Until all of these many nodes have answered or patience runs out; without any answer, for
  /// `first_patience`.
  void listen(size_t node_count, Duration first_patience) {
    Instant deadline = Clock::now() + patience_.value_or(first_patience);
    while (answers_.recordings.size() < node_count && Clock::now() < deadline &&
           std::ranges::any_of(questions_, &Question::is_open)) {
      for (Question& question : questions_) {
        if (!question.listen(answers_)) continue;
        if (!patience_) patience_ = std::max(least_patience_, Clock::now() - started_);
        deadline = Clock::now() + *patience_;
      }
    }
  }

 private:
  std::list<Question>& questions_;
  NodeAnswers& answers_;
  Duration least_patience_;
  Instant started_ = Clock::now();
  std::optional<Duration> patience_;
};

}  // namespace

Words on_nodes(const std::string& job, uint32_t job_id, const std::vector<std::string>& nodes) {
  if (job_id == 0) return {};
  // srun finds a component only through its leader.
  const size_t plus = job.find('+');
  const Words which = plus == std::string::npos
                          ? Words{fmt::format("--jobid={}", job_id)}
                          : Words{"--jobid=" + job.substr(0, plus), "--het-group=" + job.substr(plus + 1)};
  return Words{"srun", "--overlap"} + which +
         Words{"--nodelist=" + format_node_list(nodes),
               fmt::format("--nodes={}", nodes.size()),
               fmt::format("--ntasks={}", nodes.size()),
               "--ntasks-per-node=1",
               "--gres=none",
               "--mpi=none",
               "--profile-calls=off"};
}

NodeAnswers ask_nodes(const std::string& job, uint32_t job_id, uid_t owner,
                      const std::vector<std::string>& nodes, Duration patience) {
  NodeAnswers answers;
  std::list<Question> questions;
  Listener listener(questions, answers, patience);
  questions.emplace_back(job, job_id, owner, nodes);
  listener.listen(nodes.size(), nodes.size() == 1 ? patience_for_the_first : usual_patience_for_a_node);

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
    listener.listen(nodes.size(), patience_for_the_first);
  }
  const Instant deadline = Clock::now() + 200ms;
  // One that has had all its answers is about to end by itself.
  if (missing.empty()) questions.front().end(deadline);
  for (Question& question : questions) question.withdraw(answers);
  for (Question& question : questions) question.end(deadline + 200ms);
  if (!answers.recordings.empty()) answers.refusal.clear();
  return answers;
}

}  // namespace jobwake
