#include "spank_plugin/collector/python/known_callers.hpp"

#include <algorithm>

namespace jobwake::python {

void KnownCallers::learn(const Calls& calls) {
  constexpr size_t most_callees = 4096;
  if (by_callee_.size() > most_callees) by_callee_.clear();
  for (size_t depth = 0; depth < calls.size(); ++depth) {
    const Code& callee = calls[depth].code;
    const Call call = depth == 0 ? Call() : calls[depth - 1];
    Caller& known = by_callee_[callee.address];
    if (known.callee != callee.known.function)
      known = {call, calls[depth].from_c, false, callee.known.function};
    known.varies |= known.call.code.address != call.code.address;
    if (known.call.line != call.line) known.call.line = 0;
  }
}

Calls KnownCallers::calls_to(const Code& code, uint32_t line, std::span<const Call> lasting) const {
  Calls calls{{code, line}};
  for (;;) {
    const auto same = std::ranges::find(lasting.rbegin(), lasting.rend(), calls.back().code.address,
                                        [](const Call& each) { return each.code.address; });
    if (same != lasting.rend()) {
      calls.back().from_c = same->from_c;
      calls.insert(calls.end(), same + 1, lasting.rend());
      break;
    }
    const auto known = by_callee_.find(calls.back().code.address);
    if (known == by_callee_.end() || known->second.varies || calls.size() > by_callee_.size()) {
      calls.push_back({{ScriptModule::instance().unseen()}, 0, true});
      break;
    }
    calls.back().from_c = known->second.from_c;
    if (known->second.call.code.address == 0) break;
    calls.push_back(known->second.call);
  }
  std::ranges::reverse(calls);
  return calls;
}

}  // namespace jobwake::python
