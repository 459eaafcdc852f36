#include "spank_plugin/collector/probes/waits/wait_probe.hpp"

#include "spank_plugin/collector/probes/waits/wait_inquiry.hpp"

namespace jobwake {
namespace {

/// Of the time, each kind of work takes one part in so many, after a first allowance.
constexpr int budget_share = 1000;
constexpr Duration allowance = 200ms;

void charge(Instant began, Instant& next) {
  const Instant now = Clock::now();
  next = std::max(next, now - allowance * budget_share) + (now - began) * budget_share;
}

}  // namespace

bool WaitProbe::is_of_interest(const LookedAt& found) const {
  if (!found.wait || is_opaque(recorder_.paths().activity(found.wait->path))) return false;
  return !recorder_.paths().meanings(found.wait->path).has(Meaning::background);
}

bool WaitProbe::is_idle_loop(const LookedAt::Blocked& wait) const {
  return recorder_.paths().meanings(wait.path).has(Meaning::event_loop) && wait.name.starts_with("epoll");
}

Blocker::Kind WaitProbe::inquire(const LiveThread& thread, const LookedAt::Blocked& wait) {
  Blocker awaited = WaitInquiry(table_, recorder_, descriptors_, thread, wait).run();
  const Blocker::Kind kind = awaited.kind;
  thread.log.standstill().set_awaited(std::move(awaited));
  return kind;
}

void WaitProbe::list_coroutines(LiveThread& thread) {
  UserThreads coroutines{.process = thread.process->id,
                         .time_us = recorder_.offset_us(thread.watch.last_look()),
                         .runtime = std::string(runtime_of_coroutines)};
  const python::Coroutines found = thread.watch.python().pending_coroutines(thread.tid);
  if (!found.is_whole)
    coroutines.problem = "the process has too many objects, so older coroutines are missing";
  for (const python::Call& call : found.calls) {
    const uint32_t path =
        recorder_.add_path({{ScriptModule::instance().frame(call.code.known, call.line)}, true});
    auto group = std::ranges::find(coroutines.groups, path, &UserThreadGroup::path);
    if (group == coroutines.groups.end())
      group = coroutines.groups.insert(
          group, {.state = "pending", .path = path, .names = {call.code.known.function->name}});
    ++group->count;
  }
  recorder_.runtimes().set(coroutines);
}

void WaitProbe::on_look(const LiveThread& thread, const LookedAt& found) {
  if (!is_of_interest(found) || !std::as_const(thread.log).standstill().is_due_for_inquiry()) return;
  const Instant began = Clock::now();
  if (began < next_inquiry_) return;
  const LookedAt::Blocked& wait = found.wait.value();
  const bool is_server = inquire(thread, wait) == Blocker::Kind::connection;
  charge(began, next_inquiry_);

  const Instant now = Clock::now();
  if (is_server || now < next_listing_ || !is_idle_loop(wait)) return;
  list_coroutines(*table_.find(thread.tid));
  charge(now, next_listing_);
}

void WaitProbe::record_gathered(BellCall& call) {
  if (!call.asks_for_looks) return;
  // `jobwake diagnose` waits for this.
  const Instant deadline = Clock::now() + 500ms;
  for (const auto& thread : table_.threads()) {
    const LookedAt found = thread->watch.last_findings();
    if (thread->ended || !is_of_interest(found) || table_.is_left_alone(*thread->process)) continue;
    if (Clock::now() > deadline) return;
    const LookedAt::Blocked& wait = found.wait.value();
    inquire(*thread, wait);
    if (is_idle_loop(wait)) list_coroutines(*thread);
  }
}

}  // namespace jobwake
