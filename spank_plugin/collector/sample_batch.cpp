#include "spank_plugin/collector/sample_batch.hpp"

#include <algorithm>
#include <bit>

#include "spank_plugin/collector/track/stack_join.hpp"
#include "spank_plugin/collector/track/transfers.hpp"

namespace jobwake {
namespace {

/// For a sample in no known mapping.
void place_in_perf_map(Sample& sample) {
  LiveProcess& process = *sample.thread->process;
  const uint64_t pc = sample.registers[Registers::pc];
  const AddressRange* anonymous = last_starting_by(process.anonymous_code, pc);
  // It may be in a library whose mapping went unreported. To look takes time, so it gets ever rarer.
  if (!anonymous || !anonymous->contains(pc))
    process.mappings_in_doubt |= std::has_single_bit(++process.unexplained_samples);
  if (!process.perf_map) process.perf_map = std::make_shared<PerfMap>(process.pid, process.program_started);
  sample.path.frames.front() = process.perf_map->frame_at(pc);
}

}  // namespace

void note_samples(std::vector<Sample>& samples, const ProcessTable& table, Duration period) {
  for (const Sample& sample : samples) {
    sample.thread->watch.note_sample(sample.time, period * sample.periods, sample.registers[Registers::sp],
                                     !sample.lacks_stack());
    LiveProcess& process = *sample.thread->process;
    if (!sample.lacks_stack()) process.seen_alive = std::max(process.seen_alive, sample.time);
  }
  std::erase_if(samples, [&](const Sample& sample) {
    return sample.is_left_alone || table.is_left_alone(*sample.thread->process);
  });
}

void learn_jit_code(std::span<Sample> samples, ProcessTable& table) {
  // A sample from before a change of the mappings keeps its own.
  std::map<const LiveProcess*, std::shared_ptr<const AddressSpace>> outdated;
  for (Sample& sample : samples) {
    LiveProcess& process = *sample.thread->process;
    const auto [before, is_first] = outdated.try_emplace(&process, process.space);
    if (is_first) table.add_jit_code(process);
    if (sample.space == before->second) sample.space = process.space;
  }
}

void unwind_samples(std::span<Sample> samples, const WorkerPool& pool, size_t worker, Unwinder& unwinder) {
  for (Sample& sample : samples) {
    if (pool.worker_of(sample.cpu) != worker || !sample.registers.has(Registers::pc)) continue;
    CopiedStack stack = sample.copy();
    unwinder.unwind(*sample.space, sample.thread->tid, sample.registers, stack, sample.path);
    if (!sample.path.frames.empty()) sample.innermost = sample.path.frames.front();
    sample.file_call = file_call_of(sample);
    sample.left_copy = stack.left_copy();
    if (!sample.path.complete) sample.missed = stack.missed();
    sample.needs_live_stack = sample.missed.has_value();
    if (sample.missed) sample.outermost_sp = unwinder.visited().back().sp;
    sample.in_python = python_in(sample.path) != nullptr ||
                       (!sample.path.complete && sample.thread->excerpt_order.has_frames());
  }
}

void complete_samples(std::span<Sample> samples, Cadence cadence, WorkerPool& pool,
                      std::span<Unwinder> unwinders) {
  if (std::ranges::none_of(samples, [](const Sample& sample) { return sample.missed || sample.in_python; }))
    return;
  pool.run([&](size_t worker) {
    const auto add_python = [&](Sample& sample) {
      CopiedStack stack = sample.copy();
      const bool runs_steadily =
          sample.time - sample.thread->last_sample < cadence.period * sample.periods * 9 / 8 + cadence.tick;
      sample.in_python = sample.thread->watch.python().complete_sampled(
          *sample.space, sample.thread->tid, sample.path,
          {sample.time, runs_steadily, sample.registers, stack, unwinders[worker], sample.excerpts,
           sample.thread->excerpt_order});
    };
    std::vector<Sample*> cut;
    for (Sample& sample : samples) {
      if (sample.thread->tid % pool.size() != worker) continue;
      if (sample.missed) {
        cut.push_back(&sample);
      } else if (sample.in_python) {
        add_python(sample);
      }
    }
    add_outer_ends(cut, unwinders[worker]);
    join_live_stacks(cut, unwinders[worker]);
    for (Sample* sample : cut) {
      // The outer end of a deep stack has too few of its loops for Python's frames.
      if (std::ranges::count(sample->path.frames, omitted_frames) == 0) add_python(*sample);
    }
  });
}

void add_samples(std::span<Sample> samples, Recorder& recorder, Unwinder& unwinder) {
  Transfers transfers;
  for (Sample& sample : samples) {
    if (!sample.path.frames.empty() && !sample.path.frames.front().module) place_in_perf_map(sample);
    const std::optional<Transfer> transfer = transfers.of(sample);
    if (transfer) {
      Thread& thread = sample.thread->log.change();
      (transfer->direction == Direction::in ? thread.reads : thread.writes)
          .add_samples(static_cast<size_t>(transfer->channel), sample.periods);
    }
    if (sample.left_copy) {
      sample.thread->excerpt_order.note_callers_beyond(sample.time, sample.missed);
    } else {
      sample.thread->excerpt_order.note_callers_within(sample.time);
    }
    expect_next_sample(sample, Duration(recorder.progress().sample_period_ns));
    const MarkOfCallers mark_of = [&](size_t frames) {
      CopiedStack stack = sample.copy();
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
  }
}

}  // namespace jobwake
