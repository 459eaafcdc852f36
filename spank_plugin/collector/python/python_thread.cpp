#include "spank_plugin/collector/python/python_thread.hpp"

#include <bit>
#include "lib/frames/activity.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/python/interleave.hpp"

namespace jobwake {
namespace {

using python::Call;
using python::Calls;

constexpr Duration longest_delay = 5ms;

/// A call is taken to have lasted between readings if it was in the latest few, at a depth that rarely
/// changes.
bool is_lasting(uint64_t changes) { return (changes & 0b111) == 0 && std::popcount(changes) <= 3; }

/// What the interpreter calls for its own ends, such as malloc, pow or a module of the standard library.
bool serves_interpreter(const Frame& frame) {
  if (!frame.module) return false;
  const std::string& file = frame.module->record().path;
  if (base_name(file).starts_with("libm.so") || file.find("/lib-dynload/") != std::string::npos) return true;
  const auto function = frame.module->function_at(frame.address);
  return role_of_function(function ? function->symbol : "", file) == FrameRole::system;
}

/// What a frame held at the sample: first its registers, then its part of the stack.
struct FrameWords {
  std::vector<uint64_t> words;
  size_t register_count = 0;
};

FrameWords words_of(size_t frame, const AddressSpace& space, pid_t thread,
                    const PythonThread::Sampled& sampled) {
  constexpr uint64_t most_frame_bytes = 4096;
  const auto above = [&](size_t frames) {
    return sampled.unwinder.registers_above(space, thread, sampled.registers, sampled.stack, frames);
  };
  const Registers own = above(frame);
  const Registers callers = above(frame + 1);
  FrameWords held;
  for (uint8_t number = 0; number < Registers::count; ++number) {
    if (own.has(number)) held.words.push_back(own[number]);
  }
  held.register_count = held.words.size();
  if (!own.has(Registers::sp) || !callers.has(Registers::sp)) return held;
  // The registers that the frame has saved are its caller's.
  const uint64_t end =
      std::min(callers[Registers::sp] - 7 * sizeof(uint64_t), own[Registers::sp] + most_frame_bytes);
  for (uint64_t at = own[Registers::sp]; at < end; at += sizeof at)
    held.words.push_back(sampled.stack.word_at(at).value_or(0));
  return held;
}

/// Ends the calls at the one whose bytecode the sampled loop was in, with its line then. False if there is
/// none.
bool cut_to_sampled(Calls& calls, const FrameWords& held, std::optional<size_t> loop_count,
                    const python::CodeObjects& codes) {
  const auto registers = std::span(held.words).first(held.register_count);
  const bool in_register =
      std::ranges::any_of(registers, [&](uint64_t word) { return codes.holding(word - 2) != nullptr; });
  size_t loops = std::ranges::count_if(calls, [](const Call& call) { return call.from_c; });
  for (size_t end = calls.size(); end > 0 && loops >= loop_count.value_or(0); loops -= calls[--end].from_c) {
    if (loop_count && loops > *loop_count) continue;
    Call& call = calls[end - 1];
    if (codes.has_twin(call.code) && std::ranges::count(held.words, call.code.address) == 0) continue;
    // The stack may still hold a caller's place from before its call, or that of a call that has returned.
    const bool may_be_stale = in_register || (end < calls.size() && !calls[end].from_c);
    std::optional<uint32_t> line;
    for (const uint64_t word : may_be_stale ? registers : std::span(held.words)) {
      // It points at the next instruction. Of several places, the one that the call is still at is the fresh
      // one.
      if (call.code.bytecode.contains(word - 2) && (!line || call.code.line_at(word - 2) == call.line))
        line = call.code.line_at(word - 2);
    }
    if (!line) continue;
    call.line = *line;
    calls.resize(end);
    return true;
  }
  return false;
}

/// By place in the loop's frame, how often that pointed into the innermost call.
using SlotVotes = std::map<size_t, uint32_t>;

void vote_for_slots(const FrameWords& held, const Call& innermost, SlotVotes& votes) {
  for (size_t i = held.register_count; i < held.words.size(); ++i) {
    if (innermost.code.bytecode.contains(held.words[i] - 2)) ++votes[i - held.register_count];
  }
}

/// The place in a function that has returned since the sample. If the loop pointed into several, it is the
/// one from the slot that nearly always has the running call.
std::optional<Call> returned_call(const FrameWords& held, const python::CodeObjects& codes,
                                  const SlotVotes& votes) {
  constexpr uint32_t clear_lead = 8;
  std::vector<std::pair<uint32_t, Call>> candidates;
  for (size_t i = 0; i < held.words.size() && (i != held.register_count || candidates.empty()); ++i) {
    const python::Code* code = codes.holding(held.words[i] - 2);
    const auto vote = i < held.register_count ? votes.end() : votes.find(i - held.register_count);
    if (code)
      candidates.emplace_back(vote == votes.end() ? 0 : vote->second,
                              Call{*code, code->line_at(held.words[i] - 2)});
  }
  if (candidates.empty()) return std::nullopt;
  const auto best = *std::ranges::max_element(candidates, {}, [](const auto& each) { return each.first; });
  const bool has_rival = std::ranges::any_of(candidates, [&](const auto& each) {
    return each.second.code.address != best.second.code.address && each.first * clear_lead >= best.first;
  });
  return has_rival || codes.has_twin(best.second.code) ? std::nullopt : std::optional(best.second);
}

}  // namespace

CodeModule* python_in(const CallPath& path) {
  const CodeModule* last = nullptr;
  for (const Frame& frame : path.frames) {
    if (frame.module && frame.module != last && frame.module->holds_python()) return frame.module;
    last = frame.module;
  }
  return nullptr;
}

bool is_wait_for_gil(const CallPath& path) {
  constexpr size_t most_frames_of_libc = 6;
  const size_t count = std::min(path.frames.size(), most_frames_of_libc + 1);
  for (size_t i = 1; i < count && path.frames[i - 1].module && path.frames[i].module; ++i) {
    const Frame& callee = path.frames[i - 1];
    const Frame& caller = path.frames[i];
    if (caller.module == callee.module) continue;
    if (!caller.module->holds_python() ||
        base_name(caller.module->record().path).find("python") == std::string::npos)
      return false;
    const std::optional<ElfFunction> function = callee.module->function_at(callee.address);
    return function && function->symbol.find("pthread_cond_") != std::string::npos;
  }
  return false;
}

std::vector<size_t> PythonThread::find_loops(const AddressSpace& space, pid_t thread, const CallPath& path) {
  CodeModule* module = python_in(path);
  if (!module) return {};
  const uint64_t bias = space.bias_of(*module);
  if (!interpreter_ || !interpreter_->is(*module, bias)) {
    *this = {};
    interpreter_.emplace(*module, bias, thread);
  }
  std::vector<size_t> loops;
  for (size_t i = 0; interpreter_->layout() && i < path.frames.size(); ++i) {
    if (interpreter_->evaluates(path.frames[i])) loops.push_back(i);
  }
  return loops;
}

void PythonThread::complete_at_rest(const AddressSpace& space, pid_t thread, CallPath& path,
                                    bool keep_innermost) {
  const std::vector<size_t> loops = find_loops(space, thread, path);
  if (loops.empty()) return;
  const python::Interpreter& interpreter = interpreter_.value();
  python::interleave(path, loops, reader_.read(interpreter, thread), interpreter,
                     keep_innermost ? loops.front() : 0);
}

void PythonThread::complete_blocked(const AddressSpace& space, pid_t thread, CallPath& path) {
  complete_at_rest(space, thread, path, false);
}

void PythonThread::complete_failed(const AddressSpace& space, pid_t thread, CallPath& path) {
  complete_at_rest(space, thread, path, true);
}

void PythonThread::complete_told(const AddressSpace& space, pid_t thread, CallPath& path,
                                 const Calls& calls) {
  const std::vector<size_t> loops = find_loops(space, thread, path);
  if (!loops.empty()) python::interleave(path, loops, calls, interpreter_.value(), 0);
}

python::Coroutines PythonThread::pending_coroutines(pid_t thread) {
  if (!interpreter_ || !interpreter_->layout()) return {};
  return python::find_coroutines(*interpreter_, thread, reader_.codes());
}

size_t PythonThread::count_lasting(const Calls& calls) {
  // Samples that have waited together are one reading.
  const Instant now = Clock::now();
  const uint32_t step = now - std::exchange(last_reading_, now) > 400us;
  changes_.resize(std::max(changes_.size(), calls.size()), 1);
  bool same = true;
  for (size_t i = 0; i < changes_.size(); ++i) {
    same = same && i < std::min(calls.size(), last_calls_.size()) &&
           calls[i].code.address == last_calls_[i].code.address;
    changes_[i] = changes_[i] << step | !same;
    same = same && calls[i].line == last_calls_[i].line;
  }
  last_calls_ = calls;
  return std::ranges::find_if_not(changes_, is_lasting) - changes_.begin();
}

bool PythonThread::complete_sampled(const AddressSpace& space, pid_t thread, CallPath& path,
                                    const Sampled& sampled) {
  // A process that ends takes its code with it, and a young one may end soon.
  constexpr uint64_t samples_of_youth = 100;
  std::vector<size_t> loops = find_loops(space, thread, path);
  if (loops.empty()) {
    if (!path.complete) add_excerpted_callers(thread, path, sampled.excerpts);
    return false;
  }
  const python::Layout& layout = *interpreter_.value().layout();
  const bool is_young = ++samples_ <= samples_of_youth;
  const auto excerpted = reader_.read_excerpts(layout, thread, sampled.excerpts);
  if (!excerpted.calls.empty()) {
    python::interleave(path, loops, excerpted.calls, interpreter_.value(), 0);
    return excerpted.has_fleeting_code || (is_young && excerpted.has_new_code);
  }
  complete_late(space, thread, path, std::move(loops), sampled);
  reader_.order_frames(layout, sampled.order);
  return true;
}

/// For a path that breaks off before it reaches the interpreter, as in a kernel that was compiled at run
/// time.
void PythonThread::add_excerpted_callers(pid_t thread, CallPath& path, const Excerpts& excerpts) {
  if (!interpreter_ || !interpreter_->layout() || path.frames.empty()) return;
  const Calls calls = reader_.read_excerpts(*interpreter_->layout(), thread, excerpts).calls;
  if (!calls.empty()) path.frames.push_back(omitted_frames);
  for (auto call = calls.rbegin(); call != calls.rend(); ++call)
    path.frames.push_back(ScriptModule::instance().frame(call->code.known, call->line));
}

void PythonThread::complete_late(const AddressSpace& space, pid_t thread, CallPath& path,
                                 std::vector<size_t> loops, const Sampled& sampled) {
  const python::Interpreter& interpreter = interpreter_.value();
  Calls calls = reader_.read(interpreter, thread);
  const auto address_of = [](const Call& call) { return call.code.address; };
  const size_t unchanged =
      std::ranges::mismatch(calls, last_calls_, {}, address_of, address_of).in1 - calls.begin();
  const size_t lasting = count_lasting(calls);
  callers_.learn(calls);

  const std::span<const Frame> callees = std::span(path.frames).first(loops.front());
  const auto all_callees = [&](const auto& are) { return std::ranges::all_of(callees, are); };
  const auto is_own = [&](const Frame& frame) { return interpreter.owns(frame); };
  const bool in_time =
      sampled.runs_steadily && !calls.empty() && Clock::now() - sampled.time <= longest_delay;
  const FrameWords held = words_of(loops.front(), space, thread, sampled);
  if (!calls.empty()) vote_for_slots(held, calls.back(), slot_votes_);
  bool holds = cut_to_sampled(calls, held, path.complete ? std::optional(loops.size()) : std::nullopt,
                              reader_.codes());
  if (const std::optional<Call> returned =
          holds ? std::nullopt : returned_call(held, reader_.codes(), slot_votes_)) {
    Calls proven = callers_.calls_to(returned->code, returned->line, std::span(calls).first(unchanged));
    if (proven.front().code.address != 0 || !in_time) {
      calls = std::move(proven);
      holds = true;
    }
  }
  // Freed code can hide the proof. To look for that takes time, so it gets ever rarer.
  if (!holds && std::has_single_bit(++unproven_samples_)) {
    RemoteMemory memory(thread);
    reader_.codes().forget_freed(*interpreter.layout(), memory);
  }
  holds |= in_time && all_callees(is_own);
  // During a call of compiled code, the loop may keep no pointer into its bytecode.
  const bool is_in_jit_code =
      !callees.empty() && callees.front().module && callees.front().module->record().id == jit_module;
  holds |= in_time && is_in_jit_code && lasting >= calls.size();
  if (!holds && in_time &&
      all_callees([&](const Frame& frame) { return is_own(frame) || serves_interpreter(frame); })) {
    path.frames.erase(path.frames.begin(), path.frames.begin() + std::ssize(callees));
    for (size_t& loop : loops) loop -= callees.size();
  } else if (!holds) {
    calls.resize(std::min(lasting, calls.size() - !calls.empty()));
    if (!calls.empty()) calls.back().line = 0;
    calls.push_back({{ScriptModule::instance().unseen()}, 0, calls.empty()});
  }
  python::interleave(path, loops, calls, interpreter, 0);
}

}  // namespace jobwake
