#include <fmt/format.h>
#include <csignal>
#include "analyzer/account/mpi/mismatch_words.hpp"
#include "analyzer/account/print/job_json.hpp"
#include "analyzer/diagnose/print/diagnosis_formats.hpp"
#include "analyzer/diagnose/print/task_groups_formats.hpp"
#include "analyzer/diagnose/words.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/json.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

void add_stack(Json& object, const Diagnosis& diagnosis, const ThreadPosition& thread) {
  const Stack& stack = diagnosis.stacks[thread.stack];
  Json frames = Json::array();
  for (const uint32_t frame : stack.frames) frames.push_back(frame_json(diagnosis.names, frame));
  object["place"] = stack.own_frame ? frames[*stack.own_frame] : Json();
  object["frames"] = std::move(frames);
  object["complete"] = stack.complete;
  object["blocked_in"] = or_null(stack.wait.name);
  object["blocked_on"] = or_null(thread.object);
}

Json thread_json(const Diagnosis& diagnosis, const ThreadPosition& thread) {
  Json object{{"tid", thread.tid},
              {"name", thread.name},
              {"state", thread_state_name(thread.state)},
              {"seconds", to_seconds(thread.still_us)}};
  add_stack(object, diagnosis, thread);
  return object;
}

Json culprit_json(const Diagnosis& diagnosis, const RankPosition& rank) {
  Json object{{"rank", rank.rank},
              {"node", rank.node},
              {"status", rank_status_name(rank.status)},
              {"exact", rank.exact}};
  add_stack(object, diagnosis, rank.threads.empty() ? ThreadPosition() : rank.threads.front());
  // The classes have those of the others.
  if (&rank != &diagnosis.culprits.front()) return object;
  Json& threads = object["threads"] = Json::array();
  for (const ThreadPosition& thread : rank.threads) threads.push_back(thread_json(diagnosis, thread));
  return object;
}

void add_group(Json& object, const Diagnosis& diagnosis, const ThreadGroup& group) {
  std::map<std::string_view, uint32_t> counts;
  for (size_t state = 0; state < group.states.size() && group.example.tid != 0; ++state) {
    if (group.states[state] > 0)
      counts[thread_state_name(static_cast<ThreadState>(state))] += group.states[state];
  }
  Json& states = object["states"] = Json::object();
  for (const auto& [name, count] : counts) states[std::string(name)] = count;
  object["min_seconds"] = to_seconds(group.least_still_us);
  object["max_seconds"] = to_seconds(group.most_still_us);
  add_stack(object, diagnosis, group.example);
}

Json class_json(const Diagnosis& diagnosis, const RankClass& each) {
  Json object{{"ranks", each.ranks},
              {"rank_list", format_ranges(each.ranks)},
              {"nodes", each.nodes},
              {"status", rank_status_name(each.status)}};
  add_group(object, diagnosis, each.first_threads);
  Json& others = object["other_threads"] = Json::array();
  for (const ThreadGroup& group : each.other_threads) {
    others.push_back({{"name", group.example.name}, {"count", group.count}});
    add_group(others.back(), diagnosis, group);
  }
  Json& children = object["children"] = Json::array();
  for (const ThreadGroup& group : each.children) {
    children.push_back({{"program", group.program}, {"count", group.count}});
    add_group(children.back(), diagnosis, group);
  }
  return object;
}

Json chain_json(const Diagnosis& diagnosis, const WaitChain& chain) {
  // In the order of `Blocker::Kind`.
  constexpr const char* kinds[] = {
      "",          "mutex",        "thread_end", "child_end",  "pipe_reader", "pipe_writer",
      "file_lock", "fifo_partner", "file",       "connection", "terminal",    "pool",
      "step"};
  Json steps = Json::array();
  for (const WaitStep& step : chain.steps) {
    const ProcessThread& waiter = step.waiter;
    Json& object = steps.emplace_back(thread_json(diagnosis, waiter.thread));
    object.update(Json{{"rank", waiter.rank},
                       {"pid", waiter.pid},
                       {"program", waiter.program},
                       {"waits_for", or_null(kinds[static_cast<size_t>(waiter.thread.awaits)])},
                       {"object", or_null(step.name)},
                       {"outside_holder", or_null(step.outsider)}});
  }
  Json object{{"steps", std::move(steps)},
              {"cycle_start", chain.cycle_start ? Json(*chain.cycle_start) : Json()},
              {"deadlock", chain.is_deadlock},
              {"dead_worker", Json()}};
  if (const std::optional<DeadWorker>& worker = chain.dead_worker) {
    object["dead_worker"] = {{"pid", worker->pid},
                             {"signal", worker->signal != 0 ? Json(worker->signal) : Json()},
                             {"code", worker->signal == 0 ? Json(worker->exit_code) : Json()}};
    add_stack(object["dead_worker"], diagnosis, {.stack = worker->stack});
  }
  return object;
}

Json message_json(uint32_t rank, const PendingMessage& message) {
  const auto number = [](std::optional<uint32_t> value) { return value ? Json(*value) : Json(); };
  return {{"rank", rank},
          {"operation", message.is_send ? "send" : "receive"},
          {"communicator", message.communicator_name},
          {"communicator_id", message.communicator},
          {"peer", number(message.world_peer)},
          {"peer_in_communicator", number(message.peer)},
          {"tag", number(message.tag)},
          {"bytes", message.bytes},
          {"matched", message.matched}};
}

Json party_json(const Mismatch::Party& party, const Names& names) {
  const auto value_of = [](const auto& known) { return known ? Json(*known) : Json(); };
  const KnownCall& call = party.call;
  const uint32_t location = call.location.value_or(no_location);
  return {{"ranks", party.ranks},
          {"call", call.function ? Json(mpi_name(*call.function)) : Json()},
          {"place", location == no_location ? Json() : frame_json(names, location)},
          {"absent", party.is_absent},
          {"root", value_of(call.root)},
          {"op", call.operation ? Json(operation_name(*call.operation)) : Json()},
          {"bytes", value_of(call.bytes)}};
}

Json mismatch_json(const Mismatch& mismatch, const Names& names) {
  Json calls = Json::array();
  for (const Mismatch::Party& party : mismatch.parties) calls.push_back(party_json(party, names));
  return {{"differs_in", differs_in_name(mismatch.differs_in)},
          {"communicator", communicator_words(mismatch.communicator, names)},
          {"number", mismatch.number == 0 ? Json() : Json(mismatch.number)},
          {"calls", std::move(calls)}};
}

void add_runtimes(Json& all, const Diagnosis& diagnosis) {
  for (const RankQueue& queue : diagnosis.queues) {
    for (const PendingMessage& message : queue.pending)
      all["pending_messages"].push_back(message_json(queue.rank, message));
  }
  for (const WaitCycle& cycle : diagnosis.wait_cycles) {
    Json& ranks = all["wait_cycles"].emplace_back(Json::array());
    for (const RankMessage& step : cycle) ranks.push_back(step.rank);
  }
  for (const auto& [send, receive] : diagnosis.near_misses) {
    all["near_misses"].push_back(
        {{"differs_in", send.message.communicator == receive.message.communicator ? "tag" : "communicator"},
         {"send", message_json(send.rank, send.message)},
         {"receive", message_json(receive.rank, receive.message)}});
  }
  for (const RankMessage& each : diagnosis.abandoned)
    all["abandoned"].push_back(message_json(each.rank, each.message));
  for (const Mismatch& mismatch : diagnosis.mismatches)
    all["mismatches"].push_back(mismatch_json(mismatch, diagnosis.names));
  for (const UserThreadClass& each : diagnosis.user_threads) {
    Json object{{"rank", each.ranks.front()},
                {"name", each.names.empty() ? "" : each.names.front()},
                {"state", each.state},
                {"runtime", each.runtime},
                {"count", each.count},
                {"ranks", each.ranks},
                {"age_seconds", to_seconds(each.age_us)}};
    add_stack(object, diagnosis, {.stack = each.stack});
    all["user_threads"].push_back(std::move(object));
  }
}

Json failure_json(const FirstFailure& failure) {
  constexpr const char* kinds[] = {"out_of_memory", "crash",     "mpi_abort", "exit",
                                   "signal",        "mpi_error", "early_exit"};
  const std::optional<Failure>& notice = failure.notice;
  const bool by_signal = notice ? notice->kind == Failure::Kind::signal : failure.kind != EndKind::exit;
  const bool has_address = notice && by_signal && static_cast<int32_t>(notice->signal_code) > 0 &&
                           notice->signal_code != SI_KERNEL;
  return {{"kind", kinds[static_cast<size_t>(failure.kind)]},
          {"seconds", to_seconds(failure.elapsed_us)},
          {"signal", by_signal ? Json(failure.code) : Json()},
          {"code", by_signal ? Json() : Json(failure.code)},
          {"address", has_address ? Json(fmt::format("{:#x}", notice->address)) : Json()},
          {"stack_overflow", notice && notice->stack_overflow},
          {"uncaught_exception", failure.uncaught_exception}};
}

Json late_crash_json(const Diagnosis& diagnosis, const LateCrash& crash) {
  Json object{{"rank", crash.rank}, {"node", crash.node}, {"failure", failure_json(crash.failure)}};
  add_stack(object, diagnosis, {.stack = crash.stack});
  return object;
}

}  // namespace

Json cause_json(const Diagnosis& diagnosis) {
  if (!diagnosis.cause) return {};
  const Cause& cause = *diagnosis.cause;
  const Stack& stack = diagnosis.stacks[diagnosis.cause_stack];
  Json chain = Json::array();
  for (const Cause& earlier : cause.chain) {
    Json frames = Json::array();
    for (const NamedPlace& place : earlier.traceback)
      frames.push_back(
          {{"function", place.function}, {"file", place.file}, {"line", place.line}, {"module", place.file}});
    chain.push_back({{"message", earlier.message}, {"frames", frames}});
  }
  return {{"kind", cause.kind},
          {"message", or_null(cause.message)},
          {"place", stack.own_frame ? frame_json(diagnosis.names, stack.frames[*stack.own_frame]) : Json()},
          {"quoted", cause.form == Cause::Form::quotation},
          {"chain", chain}};
}

std::string diagnosis_json(const Diagnosis& diagnosis) {
  Json all{{"schema", json_schema}, {"verdict", verdict_name(diagnosis.verdict)}};
  all["headline"] = join(diagnosis.headline, " ");
  all["next_step"] = diagnosis.next_step;
  all["cause"] = cause_json(diagnosis);
  all["output_file"] = or_null(diagnosis.output_file);
  all["output_line"] = diagnosis.output_line != 0 ? Json(diagnosis.output_line) : Json();
  all["job"] = job_json(diagnosis.job);
  all["runs"] = runs_json(diagnosis.job);
  all["task_groups"] = task_groups_json(diagnosis.task_groups);
  all["step"] = or_null(diagnosis.step);
  all["profiled"] = diagnosis.recording_may_come ? Json() : Json(!diagnosis.job.steps.empty());
  all["running"] = diagnosis.still_running;
  const bool of_account = diagnosis.slurm_state == JobState::unknown && diagnosis.account;
  all["slurm_state"] = or_null(of_account ? diagnosis.account->state.word() : diagnosis.slurm_state.word());
  all["failure"] = diagnosis.failure ? failure_json(*diagnosis.failure) : Json();
  all["crash_in_teardown"] =
      diagnosis.late_crash ? late_crash_json(diagnosis, *diagnosis.late_crash) : Json();
  all["hang"] = diagnosis.hang ? Json{{"suspected", diagnosis.hang->suspected},
                                      {"seconds", to_seconds(diagnosis.hang->duration_us)}}
                               : Json();
  // In the order of `HangAction`.
  constexpr std::array<const char*, 5> actions{"", "warned", "spared_in_trial", "cancelled_by_option",
                                               "cancelled_by_policy"};
  all["on_hang"] =
      or_null(actions.at(std::min(static_cast<size_t>(diagnosis.hang_action), actions.size() - 1)));
  all["wait_chain"] = diagnosis.chain ? chain_json(diagnosis, *diagnosis.chain) : Json();
  all["silent_nodes"] = or_null(diagnosis.silent_nodes);
  for (const char* list : {"culprits", "classes", "pending_messages", "wait_cycles", "near_misses",
                           "abandoned", "mismatches", "user_threads", "memory"})
    all[list] = Json::array();
  add_runtimes(all, diagnosis);
  for (const RankPosition& culprit : diagnosis.culprits)
    all["culprits"].push_back(culprit_json(diagnosis, culprit));
  for (const RankClass& each : diagnosis.classes) all["classes"].push_back(class_json(diagnosis, each));
  for (const MemoryPoint& point : diagnosis.memory)
    all["memory"].push_back({{"seconds", to_seconds(point.time_us)}, {"rss_bytes", point.rss_bytes}});
  all["coverage"] = {{"ranks_expected", diagnosis.ranks_expected},
                     {"ranks_recorded", diagnosis.ranks_recorded},
                     {"notes", diagnosis.notes}};
  return json_text(all);
}

}  // namespace jobwake
