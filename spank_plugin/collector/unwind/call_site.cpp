#include "spank_plugin/collector/unwind/call_site.hpp"

#include <algorithm>

#include "lib/arch/machine_code.hpp"
#include "lib/binary/symbols.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/unwind/stack_memory.hpp"

namespace jobwake {
namespace {

using arch::Code;

/// How far a function without known bounds is taken to reach back from an address in it.
constexpr uint64_t unbounded_function_bytes = 256;
constexpr size_t max_searched_function_bytes = 65536;
constexpr size_t small_function_bytes = 512;
constexpr int max_tail_calls = 3;

/// A module's serial, or 0, and an address in it.
using Place = std::pair<uint64_t, uint64_t>;

Place place_of(const AddressSpace& space, uint64_t address) {
  const Mapping* mapping = space.find(address);
  return mapping ? Place(mapping->module->serial(), address - mapping->bias) : Place();
}

struct KnownCall {
  Place site;
  Place callee;
  CallEvidence evidence = CallEvidence::refuted;
};

class CallChecker {
 public:
  CallChecker(const AddressSpace& space, pid_t thread) : space_(space), thread_(thread) {}

  CallEvidence check(uint64_t return_address, uint64_t callee_address) {
    const size_t longest_call = arch::longest_call_bytes();
    const Code ahead = code_at(return_address - longest_call);
    if (ahead.size() < longest_call) return CallEvidence::refuted;
    // A caller's frame is at the same address in each sample, and the innermost at least in the same
    // function.
    return remembered(return_address, callee_address, [&] {
      callee_ = function_around(callee_address)
                    .value_or(AddressRange{callee_address - unbounded_function_bytes, callee_address + 1});
      return remembered(return_address, callee_.start,
                        [&] { return judge(arch::read_call(ahead.first(longest_call), return_address)); });
    });
  }

 private:
  /// A thread's stack has much the same words in each sample.
  CallEvidence remembered(uint64_t return_address, uint64_t callee_address, const auto& find_out) const {
    const Place site = place_of(space_, return_address);
    const Place callee = place_of(space_, callee_address);
    thread_local std::vector<KnownCall> known_calls(4096);
    KnownCall& known = known_calls[(site.second ^ callee.second >> 4) % known_calls.size()];
    if (known.site != site || known.callee != callee || callee == Place()) known = {site, callee, find_out()};
    return known.evidence;
  }

  CallEvidence judge(const arch::CallReadings& call) {
    if (call.target && space_.find(*call.target)) return leads_to_callee(*call.target, 0);
    if (call.slot) return pointer_leads_to_callee(*call.slot, 0);
    return call.is_indirect ? CallEvidence::possible : CallEvidence::refuted;
  }

  Code code_at(uint64_t address) const {
    const Mapping* mapping = space_.find(address);
    return mapping && mapping->module->file() ? mapping->module->file()->code_at(address - mapping->bias)
                                              : Code();
  }

  std::optional<AddressRange> function_around(uint64_t address) const {
    const Mapping* mapping = space_.find(address);
    const auto function = mapping ? mapping->module->function_at(address - mapping->bias) : std::nullopt;
    if (!function) return std::nullopt;
    return AddressRange{function->range.start + mapping->bias, function->range.end + mapping->bias};
  }

  CallEvidence pointer_leads_to_callee(uint64_t pointer, int tail_calls) {
    uint64_t target = 0;
    if (read_process_memory(thread_, pointer, std::as_writable_bytes(std::span(&target, 1))) !=
        sizeof target) {
      return CallEvidence::possible;
    }
    return leads_to_callee(target, tail_calls);
  }

  CallEvidence leads_to_callee(uint64_t target, int tail_calls) {
    if (callee_.contains(target)) return CallEvidence::proven;
    if (tail_calls > max_tail_calls) return CallEvidence::refuted;
    const Code code = code_at(target);
    if (const auto slot = arch::plt_slot(code, target)) return pointer_leads_to_callee(*slot, tail_calls + 1);
    const auto function = function_around(target);
    if (!function || function->start != target) return CallEvidence::refuted;
    const size_t size = std::min({code.size(), function->end - target, max_searched_function_bytes});
    return jumps_to_callee(*function, code.first(size), tail_calls);
  }

  /// A stray match would still have to land on the callee.
  CallEvidence jumps_to_callee(AddressRange function, Code code, int tail_calls) {
    CallEvidence best = CallEvidence::refuted;
    for (size_t at = 0; best != CallEvidence::proven;) {
      const std::optional<arch::Jump> jump = arch::next_jump(code, function.start, at);
      if (!jump) break;
      switch (jump->kind) {
        case arch::Jump::Kind::far:
          if (!function.contains(jump->target))
            best = std::max(best, leads_to_callee(jump->target, tail_calls + 1));
          break;
        case arch::Jump::Kind::near:
          if (jump->target == callee_.start) best = CallEvidence::proven;
          break;
        case arch::Jump::Kind::indirect:
          if (code.size() <= small_function_bytes) best = std::max(best, CallEvidence::possible);
          break;
      }
    }
    return best;
  }

  const AddressSpace& space_;
  pid_t thread_;
  AddressRange callee_;
};

}  // namespace

uint64_t prologue_frame_bytes(CodeModule& module, uint64_t address) {
  const auto function = module.function_at(address);
  Code code = function ? module.file()->code_at(function->range.start) : Code();
  code = code.first(function ? std::min<size_t>(code.size(), address - function->range.start) : 0);
  return arch::prologue_stack_bytes(code, module.rule_at(address).saved_bytes());
}

std::optional<uint64_t> function_named_before(CodeModule& module, uint64_t call_address) {
  constexpr size_t searched_bytes = 512;
  const auto caller = module.function_at(call_address);
  if (!caller) return {};
  const uint64_t start =
      std::max(caller->range.start, call_address - std::min<uint64_t>(call_address, searched_bytes));
  Code code = module.file()->code_at(start);
  code = code.first(std::min<size_t>(code.size(), call_address - start));
  for (const uint64_t target : arch::loaded_addresses(code, start)) {
    const auto function = module.function_at(target);
    if (function && function->range.start == target) return target;
  }
  return {};
}

CallEvidence check_call(const AddressSpace& space, pid_t thread, uint64_t return_address,
                        uint64_t callee_address) {
  return CallChecker(space, thread).check(return_address, callee_address);
}

bool is_gomp_lock(CodeModule& module, uint64_t start) {
  if (!module.file() || !base_name(module.record().path).starts_with("libgomp")) return false;
  const std::optional<uint64_t> entry = exported_symbol(*module.file(), "GOMP_critical_start");
  const std::optional<ElfFunction> function = entry ? module.function_at(*entry) : std::nullopt;
  if (!function) return false;
  const Code rest = module.file()->code_at(function->range.start);
  const Code code = rest.first(std::min<size_t>(rest.size(), function->range.end - function->range.start));
  size_t at = 0;
  while (const std::optional<arch::Jump> jump = arch::next_jump(code, function->range.start, at)) {
    if (jump->kind == arch::Jump::Kind::far && jump->target == start) return true;
  }
  return false;
}

}  // namespace jobwake
