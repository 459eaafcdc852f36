// CUPTI serves one user at a time. This stands in front of the calls by which another begins, such as
// torch.profiler, so that the tracer can leave first. The tracer's own calls go straight to CUPTI.

#include "gate.hpp"

#include "spank_plugin/rank/next_symbol.hpp"

#pragma GCC visibility push(default)
extern "C" {
jobwake::CuptiGate jobwake_cupti_gate;
}
#pragma GCC visibility pop

namespace {

template <class... Arguments>
int pass_on(const char* name, Arguments... arguments) {
  constexpr int not_initialized = 15;
  jobwake_cupti_gate.other_user_came = true;
  if (void (*const give_way)() = jobwake_cupti_gate.give_way) give_way();
  const auto next = jobwake::rank::Next<int(Arguments...)>(name).get();
  return next ? next(arguments...) : not_initialized;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int cuptiSubscribe(void* subscriber, void* callback, void* data) {
  return pass_on("cuptiSubscribe", subscriber, callback, data);
}

int cuptiSubscribe_v2(void* subscriber, void* callback, void* data, void* parameters) {
  return pass_on("cuptiSubscribe_v2", subscriber, callback, data, parameters);
}

int cuptiActivityRegisterCallbacks(void* requested, void* completed) {
  return pass_on("cuptiActivityRegisterCallbacks", requested, completed);
}

int cuptiActivityRegisterCallbacks_v2(void* subscriber, void* requested, void* completed) {
  return pass_on("cuptiActivityRegisterCallbacks_v2", subscriber, requested, completed);
}

// PyTorch's profiler begins with these two. A new clock would spoil the times of the tracer's records.
int cuptiActivityRegisterTimestampCallback(void* clock) {
  return pass_on("cuptiActivityRegisterTimestampCallback", clock);
}

int cuptiActivitySetAttribute(int attribute, void* size, void* value) {
  return pass_on("cuptiActivitySetAttribute", attribute, size, value);
}
}
#pragma GCC visibility pop
