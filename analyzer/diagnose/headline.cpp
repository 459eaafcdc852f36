#include "analyzer/diagnose/headline.hpp"

#include <fmt/format.h>

#include <csignal>

#include <algorithm>
#include <span>
#include "analyzer/account/mpi/mismatch_words.hpp"
#include "analyzer/account/sentences.hpp"
#include "analyzer/account/wording.hpp"
#include "analyzer/diagnose/chain_words.hpp"
#include "analyzer/diagnose/failure_words.hpp"
#include "analyzer/diagnose/message_words.hpp"
#include "analyzer/diagnose/words.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/symbols/names.hpp"
#include "lib/frames/shells.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using Lines = std::vector<std::string>;

std::string time_text(uint64_t time_us) { return duration_text(static_cast<double>(time_us)); }

class HeadlineWriter {
 public:
  explicit HeadlineWriter(const Diagnosis& diagnosis) : d_(diagnosis), job_(opening()) {}

  Lines lines() const {
    if (d_.by_slurm_alone) return slurms_word();
    if (d_.failure) return first_failure(*d_.failure);
    if (d_.step_verdict == Verdict::completed) return {completion()};
    if (d_.step_verdict == Verdict::node_failure && !d_.silent_nodes.empty()) return lost_node();
    Lines lines = d_.hang ? hang(*d_.hang) : no_hang();
    if (std::string chain = chain_sentence(d_); !chain.empty()) lines.push_back(std::move(chain));
    if (d_.late_crash) lines.push_back(late_crash_sentence(d_, *d_.late_crash));
    return lines;
  }

  /// For a reader who has been told the job's verdict and its length.
  std::string why() const {
    if (d_.by_slurm_alone || (d_.step_verdict == Verdict::completed && d_.lone_ranks == 0)) return "";
    if (d_.failure && !has_two_endings()) return culprit_sentence(d_);
    if (d_.step_verdict == Verdict::completed) return "But " + singletons() + ".";
    const bool adds_nothing = !has_two_endings() && !d_.hang && d_.step_verdict != Verdict::node_failure;
    if (adds_nothing) return d_.late_crash ? late_crash_sentence(d_, *d_.late_crash) : "";
    const Lines all = lines();
    if (!has_two_endings()) return join(all, " ");
    return fmt::format("{} {}{}", d_.verdict == Verdict::completed ? "But" : "Before that,", part(),
                       all.front().substr(job_.size()));
  }

 private:
  bool has_two_endings() const {
    return d_.verdict != d_.step_verdict && d_.step_verdict != Verdict::completed;
  }

  /// What the step's story is of, if the job's is another.
  std::string part() const {
    const bool is_step = !d_.went_on && !d_.step.ends_with("batch") && d_.job.job_id != 0;
    return is_step ? "its step " + d_.step : "a program in it";
  }

  /// The subject of the first sentence.
  std::string opening() const {
    std::string job = "Job " + d_.title;
    if (!has_two_endings() || d_.by_slurm_alone) return job;
    if (d_.verdict == Verdict::running) return fmt::format("{} is running, but {}", job, part());
    const char* link = d_.verdict == Verdict::completed ? ", but"
                       : is_failure(d_.verdict)         ? ":"
                                                        : ". Before that,";
    return fmt::format("{} {} after {}{} {}", job, verdict_words(d_.verdict), time_text(d_.job.elapsed_us),
                       link, part());
  }

  std::string singletons() const {
    return fmt::format("{} each ran the whole program alone, as rank 0 of 1",
                       count_of(d_.lone_ranks, "rank"));
  }

  std::string completion() const {
    const std::string start = fmt::format("{} completed after {}", job_, time_text(d_.elapsed_us));
    if (d_.lone_ranks > 0) return fmt::format("{}, but {}.", start, singletons());
    const bool all_ended_well =
        std::ranges::all_of(d_.job.steps, [](const StepOutline& step) { return step.fate.is_untroubled(); });
    return start + (all_ended_well ? ": all its ranks exited with 0." : ".");
  }

  const char* is() const { return d_.still_running ? "is" : "was"; }
  const char* are() const { return d_.still_running ? "are" : "were"; }

  const RankClass* largest_innocent_class() const {
    const bool any = !d_.classes.empty() && !d_.classes.back().has_culprit &&
                     d_.classes.back().status == RankStatus::alive;
    return any ? &d_.classes.back() : nullptr;
  }

  std::string where_the_most_were() const {
    const RankClass* most = largest_innocent_class();
    if (!most || most->first_threads.example.stack == unknown_stack) return "";
    return fmt::format("{} {} {}.", count_of(most->ranks.size(), d_.culprits.empty() ? "rank" : "other rank"),
                       most->ranks.size() == 1 ? is() : are(),
                       activity_phrase(d_, most->first_threads.example));
  }

  /// Follows "Job 1".
  std::string imposed_ending() const {
    if (d_.hang && d_.hang_action == HangAction::cancelled_by_option)
      return "was cancelled by jobwake, as on-hang=cancel asks,";
    if (d_.hang && d_.hang_action == HangAction::cancelled_by_policy)
      return "was cancelled by jobwake, under the site's policy,";
    if (d_.step_verdict == Verdict::out_of_memory) return "ran out of memory, says Slurm,";
    if (d_.step_verdict == Verdict::failed) return "was killed by SIGKILL, from Slurm or another,";
    if (d_.step_verdict != Verdict::cancelled) return std::string(verdict_words(d_.step_verdict));
    if (d_.teardown_signal == SIGINT || d_.teardown_signal == SIGHUP || d_.job.job_id == 0)
      return "was cancelled by " + signal_name(d_.teardown_signal);
    const bool may_be_time_limit = d_.slurm_state == JobState::unknown && d_.teardown_signal != SIGKILL;
    return may_be_time_limit ? "was cancelled or ran out of time (Slurm has not told which)"
                             : "was cancelled";
  }

  Lines slurms_word() const {
    const SlurmAccount& account = d_.account.value();
    std::string ending(verdict_words(d_.verdict));
    if (d_.verdict == Verdict::running && account.state == JobState::pending) ending = "has not started";
    if (d_.verdict == Verdict::crash || d_.verdict == Verdict::failed) {
      ending = account.signal != 0 ? "was killed by " + signal_name(account.signal)
                                   : fmt::format("failed with exit code {}", account.exit_code);
    }
    const bool timed = account.started_unix_s != 0 && account.ended_unix_s >= account.started_unix_s;
    return {
        fmt::format(
            "{} ({}) {}{}{}: Slurm has it as {}.", job_, d_.job.name, ending,
            timed ? " after " + time_text((account.ended_unix_s - account.started_unix_s) * 1'000'000) : "",
            account.started_unix_s != 0 ? " on " + account.node_list : "", account.state.word()),
        d_.recording_may_come  ? "It has no recording yet, so no rank or line can be named."
        : d_.job.steps.empty() ? "It has no recording, so no rank or line can be named."
        : d_.still_running     ? "None of its profiled steps is running now."
                               : "That was outside of its profiled steps."};
  }

  std::vector<std::string> sentences_on_the_others() const {
    std::vector<std::string> sentences;
    if (d_.culprits.size() > 1) {
      std::vector<uint32_t> others;
      for (const RankPosition& other : std::span(d_.culprits).subspan(1)) others.push_back(other.rank);
      sentences.push_back(fmt::format("{} did so at the same time ({}).",
                                      count_of(others.size(), "more rank"), short_ranges(others)));
    }
    if (d_.went_on) return sentences;
    if (std::string most = where_the_most_were(); !most.empty()) sentences.push_back(std::move(most));
    constexpr uint64_t notable_us = 10'000'000;
    const JobState state = d_.account ? d_.account->state : JobState();
    if (state.is_imposed() && state != JobState::completing && !has_two_endings()) {
      sentences.push_back(fmt::format("The job lingered for {}, so Slurm has it as {}.",
                                      time_text(d_.outlived_us), state.word()));
    } else if (d_.outlived_us > notable_us && !d_.still_running) {
      sentences.push_back(fmt::format("The step went on for another {}.", time_text(d_.outlived_us)));
    }
    return sentences;
  }

  Lines first_failure(const FirstFailure& failure) const {
    const bool lingers = d_.still_running && !has_two_endings();
    const std::string first = fmt::format("{} {} after {}{}. {}", job_, verdict_words(d_.step_verdict),
                                          time_text(failure.elapsed_us),
                                          lingers ? ", and is still running" : "", culprit_sentence(d_));
    Lines rest = sentences_around_failure(d_);
    if (d_.lone_ranks > 0) rest.push_back(singletons() + ".");
    std::ranges::move(sentences_on_the_others(), std::back_inserter(rest));
    Lines lines{std::string(trim(first))};
    if (!rest.empty()) lines.push_back(join(rest, " "));
    return lines;
  }

  Lines lost_node() const {
    std::vector<uint32_t> ranks;
    ranks.reserve(d_.culprits.size());
    for (const RankPosition& culprit : d_.culprits) ranks.push_back(culprit.rank);
    const bool confirmed = d_.slurm_state == JobState::node_fail;
    Lines lines{fmt::format(
        "{} {} a node{}: {} went silent{}.", job_, d_.still_running ? "waits for" : "lost",
        confirmed ? "" : " (suspected)", d_.silent_nodes,
        ranks.empty() ? ""
                      : fmt::format(", with rank{} {}", ranks.size() == 1 ? "" : "s", short_ranges(ranks)))};
    if (!d_.culprits.empty() && d_.culprits.front().stack() != unknown_stack) {
      lines.push_back(fmt::format("At its last checkpoint, rank {} was {}.", ranks.front(),
                                  activity_phrase(d_, d_.culprits.front().threads.front())));
    }
    if (std::string most = where_the_most_were(); !most.empty()) lines.push_back(std::move(most));
    return lines;
  }

  std::string culprit_line(const RankClass& odd, bool others_wait) const {
    const bool one = odd.ranks.size() == 1;
    const std::string who = ranks_text(odd.ranks, odd.nodes);
    const ThreadPosition& thread = odd.first_threads.example;
    const std::string arrival =
        others_wait ? fmt::format("{} never arrived: {} ", who, one ? "it" : "they") : who + " ";
    if (odd.status == RankStatus::alive)
      return fmt::format("{}{} {}.", arrival, one ? is() : are(), activity_phrase(d_, thread));
    const std::string own = own_place(d_, d_.stacks[thread.stack]);
    return fmt::format("{}had {}{}.", arrival, odd.status == RankStatus::ended ? "exited" : "gone silent",
                       own.empty() ? "" : " in " + own);
  }

  Lines hang_on(const Mismatch& mismatch) const {
    return {fmt::format("{} {} hung on mismatched collectives: {}.", job_,
                        d_.still_running ? "is" : imposed_ending() + " while",
                        mismatched_call_words(mismatch, d_.names)),
            parties_sentence(mismatch, d_.names)};
  }

  Lines hang(const Hang& found) const {
    if (d_.hang_mismatch) return hang_on(d_.mismatches[*d_.hang_mismatch]);
    const char* doubt = found.suspected ? " (suspected)" : "";
    Lines lines{d_.still_running ? fmt::format("{} is hung{}.", job_, doubt)
                                 : fmt::format("{} {} while hung{}.", job_, imposed_ending(), doubt)};
    const RankClass* most = largest_innocent_class();
    if (most) {
      const Stack& stack = d_.stacks[most->first_threads.example.stack];
      const std::string line = stack.own_frame ? line_text(d_.names, stack.frames[*stack.own_frame]) : "";
      lines.back() +=
          fmt::format(" {} {}waited {} {}.", count_of(most->ranks.size(), "rank"),
                      !d_.still_running         ? ""
                      : most->ranks.size() == 1 ? "has "
                                                : "have ",
                      time_text(most->first_threads.least_still_us),
                      line.empty() || !stack.communication
                          ? place_phrase(d_, stack)
                          : fmt::format("in {} ({})", frame_name(d_, stack.frames.front()), line));
    } else {
      lines.back() += fmt::format(" No rank {} made progress for {}.", d_.still_running ? "has" : "had",
                                  time_text(found.duration_us));
    }
    constexpr size_t most_named = 3;
    for (const RankClass& odd : d_.classes) {
      if (odd.has_culprit && lines.size() <= most_named)
        lines.push_back(culprit_line(odd, most != nullptr && d_.abandoned.empty()));
    }
    return lines;
  }

  std::string idle_words() const {
    if (d_.is_server) return fmt::format("it {} waiting for connections", is());
    const bool is_shell = d_.worker && is_shell_program(d_.worker->program);
    return fmt::format("{} {} waiting for input", is_shell ? "its shell" : "it", is());
  }

  Lines no_hang() const {
    Lines lines{d_.still_running
                    ? fmt::format("{} is running, after {}.", job_, time_text(d_.elapsed_us))
                    : fmt::format("{} {} after {}.", job_, imposed_ending(), time_text(d_.elapsed_us))};
    if (d_.is_idle) return {fmt::format("{} It {} idle: {}.", lines.back(), is(), idle_words())};
    if (const std::string most = where_the_most_were(); !most.empty()) lines.back() += " " + most;
    if (!d_.silent_nodes.empty()) lines.push_back(d_.silent_nodes + " did not answer.");
    for (const RankClass& each : d_.classes) {
      if (each.status == RankStatus::held)
        lines.push_back(fmt::format("{} {} held for a debugger.", ranks_text(each.ranks, each.nodes),
                                    each.ranks.size() == 1 ? is() : are()));
    }
    const RankClass* most = largest_innocent_class();
    if (d_.worker && most && !std::ranges::binary_search(most->ranks, d_.worker->rank)) {
      lines.push_back(fmt::format("{} {} {}.", ranks_text({d_.worker->rank}, d_.worker->node), is(),
                                  activity_phrase(d_, d_.worker->threads.front())));
    }
    if (d_.progressing) lines.back() += fmt::format(" The job {} making progress.", is());
    return lines;
  }

  const Diagnosis& d_;
  std::string job_;
};

/// It joins the last line, unless that is the first.
void add_output(const Diagnosis& diagnosis, Lines& lines) {
  if (diagnosis.output_file.empty() || (!diagnosis.failure && !diagnosis.late_crash)) return;
  const std::string sentence =
      fmt::format("Output: {}{}.", diagnosis.output_file,
                  diagnosis.output_line == 0 ? "" : fmt::format(", line {}", diagnosis.output_line));
  if (lines.size() == 1) {
    lines.push_back(sentence);
  } else {
    lines.back() += " " + sentence;
  }
}

}  // namespace

void write_headline(Diagnosis& diagnosis, bool names_output) {
  const HeadlineWriter writer(diagnosis);
  Lines lines = writer.lines();
  lines.front() += runs_words(diagnosis.job) + owner_words(diagnosis.job);
  if (names_output) add_output(diagnosis, lines);
  for (std::string& line : wait_lines(diagnosis)) lines.push_back(std::move(line));
  for (std::string& line : lines) line = printable(line);
  // The first line of a hang has those that wait, unless it has the mismatch.
  const bool has_culprit_line =
      diagnosis.hang && !diagnosis.hang_mismatch && !diagnosis.culprits.empty() && !diagnosis.failure;
  diagnosis.cause_line = has_culprit_line && lines.size() > 1 ? 1 : 0;
  diagnosis.why = printable(writer.why());
  diagnosis.headline = std::move(lines);
}

}  // namespace jobwake
