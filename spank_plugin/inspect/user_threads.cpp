#include "spank_plugin/inspect/user_threads.hpp"

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/track/runtime_signs.hpp"
#include "spank_plugin/collector/unwind/unwinder.hpp"
#include "spank_plugin/inspect/thread_lists.hpp"

namespace jobwake {
namespace {

constexpr size_t max_groups = 2000;
constexpr size_t names_of_a_crowd = 3;

class ThreadReader {
 public:
  using Descriptor = RuntimeDescriptor;

  ThreadReader(Target& target, const CodeModule& module, const Descriptor& runtime, Inspection& result)
      : target_(target),
        runtime_(runtime),
        values_(target, module, {runtime.mangling_prefix, runtime.base_members}),
        result_(result) {}

  void read_all() {
    const std::string problem =
        walk_thread_lists(runtime_, target_, values_, [&](const Value& thread) { add(thread); });
    if (!problem.empty())
      result_.threads.problem = fmt::format("the list is partial, with {} threads: {}", count_, problem);
    if (count_ <= max_listed_user_threads) return;
    for (UserThreadGroup& group : result_.threads.groups)
      group.names.resize(std::min(group.names.size(), names_of_a_crowd));
  }

 private:
  uint64_t word(const Value& thread, const Descriptor::Word& how) {
    const uint64_t sum = values_.number(values_.follow(thread, how.field), how.field.line) + how.add;
    return how.load ? target_.read(sum) : sum;
  }

  std::string filled(const Value& thread, const Descriptor::Template& pieces) {
    std::string text;
    for (const Descriptor::Piece& piece : pieces) {
      text += piece.text;
      if (!piece.field) continue;
      Value value = values_.follow(thread, *piece.field);
      if (!piece.table.text.empty())
        value = values_.element(values_.variable(piece.table), values_.number(value, piece.table.line),
                                piece.table.line);
      text += values_.text(value, *piece.field);
    }
    return text;
  }

  bool holds(const Value& thread, const Descriptor::Condition& condition) {
    const Value value = values_.follow(thread, condition.field);
    const auto number = static_cast<int64_t>(values_.number(value, condition.field.line));
    const std::string name(values_.enumerator(value, condition.field.line));
    return std::ranges::any_of(condition.values, [&](const auto& wanted) {
      return wanted.index() == 0 ? std::get<0>(wanted) == number : std::get<1>(wanted) == name;
    });
  }

  const Descriptor::StateRule& rule_for(const Value& thread) {
    const Descriptor::Path* first_tested = nullptr;
    for (const Descriptor::StateRule& rule : runtime_.states) {
      const auto failed =
          std::ranges::find_if_not(rule.when, [&](const auto& each) { return holds(thread, each); });
      if (failed == rule.when.end()) return rule;
      if (!first_tested) first_tested = &failed->field;
    }
    if (!first_tested) fail("there is no rule for states");
    fail("{} has the unknown value {}", join(first_tested->members, "."),
         values_.number(values_.follow(thread, *first_tested), first_tested->line));
  }

  FoundStack unwound(const Value& thread) {
    Registers registers;
    const uint64_t pc = word(thread, runtime_.pc);
    // It is a return address, unless the thread has yet to start.
    const Mapping* code = target_.space().find(pc);
    const auto function = code ? code->module->function_at(pc - code->bias) : std::nullopt;
    if (!code) return {};
    registers.set(Registers::pc, function && function->range.start == pc - code->bias ? pc : pc - 1);
    registers.set(Registers::sp, word(thread, runtime_.sp));
    if (runtime_.bp) registers.set(Registers::frame_pointer, word(thread, *runtime_.bp));
    LiveStack stack(target_.pid());
    unwinder_.unwind(target_.space(), target_.pid(), registers, stack, path_, max_path_frames);
    FoundStack found{.complete = path_.complete};
    for (const Frame& frame : path_.frames)
      found.addresses.push_back(frame.module ? frame.address + bias_of(*frame.module) : 0);
    return found;
  }

  uint64_t bias_of(const CodeModule& module) {
    const auto [entry, is_new] = biases_.try_emplace(&module);
    return is_new ? entry->second = target_.space().bias_of(module) : entry->second;
  }

  /// What cannot be read of one thread costs only that.
  template <class Error = std::runtime_error>
  static auto or_else(const auto& read, decltype(read()) instead) {
    try {
      return read();
    } catch (const Error&) {
      return instead;
    }
  }

  void add(const Value& thread) {
    UserThreadGroup group;
    try {
      const Descriptor::StateRule& rule = rule_for(thread);
      if (rule.skip) return;
      group.state = filled(thread, rule.show);
      group.running = rule.running;
    } catch (const std::runtime_error& error) {
      group.state = fmt::format("error: {}", error.what());
    }
    FoundStack stack;
    if (group.running) {
      stack.saved_sp = or_else([&] { return word(thread, runtime_.sp); }, 0);
      // The collector can do without, so a build of the runtime may lack the member.
      if (runtime_.os_thread)
        group.tid = static_cast<uint32_t>(
            or_else<std::exception>([&] { return word(thread, *runtime_.os_thread); }, 0));
    } else {
      stack = or_else([&] { return unwound(thread); }, {});
    }

    std::vector<UserThreadGroup>& groups = result_.threads.groups;
    const auto [entry, is_new] = places_.try_emplace(
        {group.state, stack.addresses, group.running ? thread.address : 0}, groups.size());
    if (entry->second >= max_groups) fail("they are in more than {} places", max_groups);
    if (is_new) {
      groups.push_back(std::move(group));
      result_.stacks.push_back(std::move(stack));
    }
    UserThreadGroup& joined = groups[entry->second];
    ++joined.count;
    if (++count_ <= max_listed_user_threads || joined.names.size() < names_of_a_crowd)
      joined.names.push_back(or_else([&] { return filled(thread, runtime_.thread_name); },
                                     fmt::format("thread at {:#x}", thread.address)));
  }

  Target& target_;
  const Descriptor& runtime_;
  ValueReader values_;
  Inspection& result_;
  Unwinder unwinder_;
  CallPath path_;
  std::map<const CodeModule*, uint64_t> biases_;
  std::map<std::tuple<std::string, std::vector<uint64_t>, uint64_t>, size_t> places_;
  size_t count_ = 0;
};

Inspection read_runtime(Target& target, const CodeModule& module, const RuntimeDescriptor& runtime) {
  Inspection result{.threads = {.runtime = runtime.name,
                                .entry_functions = runtime.entry_functions,
                                .runtime_functions = runtime.runtime_functions}};
  try {
    if (!target.types_of(module.record()).has_any())
      fail("{} has no debug information", module.record().path);
    ThreadReader(target, module, runtime, result).read_all();
  } catch (const DescriptorError& error) {
    result.threads.problem = fmt::format("{}:{}: {}", runtime.file, error.line, error.what());
  } catch (const std::runtime_error& error) {
    result.threads.problem = error.what();
  }
  return result;
}

}  // namespace

Inspection read_user_threads(Target& target, const std::vector<RuntimeDescriptor>& runtimes) {
  for (const RuntimeDescriptor& runtime : runtimes) {
    for (const CodeModule* module : target.modules()) {
      if (holds_runtime(*module, target.is_program(*module), runtime))
        return read_runtime(target, *module, runtime);
    }
  }
  return {};
}

}  // namespace jobwake
