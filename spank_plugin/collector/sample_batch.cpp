#include "spank_plugin/collector/sample_batch.hpp"

#include <algorithm>

#include "spank_plugin/collector/track/stack_join.hpp"
#include "spank_plugin/collector/track/transfers.hpp"

namespace jobwake {

void note_samples(std::vector<Sample>& samples, const ProcessTable& table, Duration period) {
  for (const Sample& sample : samples) {
    sample.thread->watch.note_sample(sample.time, period * sample.periods, sample.registers[Registers::sp],
                                     !sample.lacks_stack());
    LiveProcess& process = *sample.thread->process;
    if (!sample.lacks_stack()) process.seen_alive = std::max(process.seen_alive, sample.time);
  }
  std::erase_if(samples, [&](const Sample& sample) { return table.is_left_alone(*sample.thread->process); });
}

void learn_jit_code(std::span<Sample> samples, ProcessTable& table) {
  std::map<const LiveProcess*, bool> has_new_code;
  for (Sample& sample : samples) {
    LiveProcess& process = *sample.thread->process;
    const auto [known, is_first] = has_new_code.try_emplace(&process);
    if (is_first) known->second = table.add_jit_code(process);
    if (known->second) sample.space = process.space;
  }
}

void unwind_samples(std::span<Sample> samples, const WorkerPool& pool, size_t worker, Unwinder& unwinder) {
  for (Sample& sample : samples) {
    if (pool.worker_of(sample.cpu) != worker || !sample.registers.has(Registers::pc)) continue;
    CopiedStack stack(sample.registers[Registers::sp], sample.stack);
    unwinder.unwind(*sample.space, sample.thread->tid, sample.registers, stack, sample.path);
    if (!sample.path.frames.empty()) sample.innermost = sample.path.frames.front();
    sample.file_call = file_call_of(sample);
    sample.cut_off = !sample.path.complete && stack.left_copy();
    sample.in_python = python_in(sample.path) != nullptr;
  }
}

void complete_samples(std::span<Sample> samples, Cadence cadence, WorkerPool& pool,
                      std::span<Unwinder> unwinders) {
  if (std::ranges::none_of(samples, [](const Sample& sample) { return sample.cut_off || sample.in_python; }))
    return;
  pool.run([&](size_t worker) {
    const auto add_python = [&](Sample& sample) {
      CopiedStack stack(sample.registers[Registers::sp], sample.stack);
      const bool runs_steadily =
          sample.time - sample.thread->last_sample < cadence.period * sample.periods * 9 / 8 + cadence.tick;
      sample.in_python = sample.thread->watch.python().complete_sampled(
          *sample.space, sample.thread->tid, sample.path,
          {sample.time, runs_steadily, sample.registers, stack, unwinders[worker]});
    };
    std::vector<Sample*> cut;
    for (Sample& sample : samples) {
      if (sample.thread->tid % pool.size() != worker) continue;
      if (sample.cut_off) {
        cut.push_back(&sample);
      } else if (sample.in_python) {
        add_python(sample);
      }
    }
    join_live_stacks(cut, unwinders[worker]);
    for (Sample* sample : cut) add_python(*sample);
  });
}

void add_samples(std::span<Sample> samples, Recorder& recorder, Unwinder& unwinder) {
  Transfers transfers;
  for (Sample& sample : samples) {
    const std::optional<Transfer> transfer = transfers.of(sample);
    if (transfer) {
      Thread& thread = sample.thread->log.change();
      (transfer->direction == Direction::in ? thread.reads : thread.writes)
          .add_samples(static_cast<size_t>(transfer->channel), sample.periods);
    }
    expect_next_sample(sample, Duration(recorder.progress().sample_period_ns));
    const MarkOfCallers mark_of = [&](size_t frames) {
      CopiedStack stack(sample.registers[Registers::sp], sample.stack);
      return unwinder.mark_of_callers(*sample.space, sample.thread->tid, sample.registers, stack, frames);
    };
    for (uint32_t i = 0; i < sample.periods; ++i) {
      if (sample.lacks_stack()) {
        recorder.add_bare_sample(sample.thread->log, sample.path, sample.time);
      } else {
        sample.recorded_path = recorder.add_sample(sample.thread->log, sample.path, sample.time, mark_of,
                                                   transfer ? transfer->channel : Channel::file);
      }
    }
    const bool in_unknown_code = !sample.path.frames.empty() && !sample.path.frames.front().module;
    sample.thread->process->mappings_in_doubt |= in_unknown_code;
  }
}

}  // namespace jobwake
