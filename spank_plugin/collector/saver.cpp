#include "spank_plugin/collector/saver.hpp"

#include "spank_plugin/collector/jitter.hpp"

namespace jobwake {
namespace {

/// With the longest pause between rounds, this keeps the spool less than a second behind.
constexpr Duration write_interval = 450ms;
constexpr Duration first_checkpoint = 10s;
constexpr Duration first_local_checkpoint = 500ms;

}  // namespace

Saver::Saver(const Settings& settings, fs::path store, Recorder& recorder, OwnCost& own_cost)
    : store_(std::move(store)),
      checkpoint_interval_(settings.checkpoint_seconds * 1s),
      recorder_(recorder),
      own_cost_(own_cost),
      spool_(settings.spool_path, recorder.step()) {}

void Saver::start(Instant now) {
  started_ = now;
  write_spool(now, Extent::everything);
  // No scheduler knows of a local run, so only the store can tell `last` of it.
  const bool is_local = recorder_.step().job_id == 0;
  next_checkpoint_ =
      now +
      jittered(std::min(is_local ? first_local_checkpoint : first_checkpoint, checkpoint_interval_), random_);
}

void Saver::save(Instant now) {
  try {
    write_spool(now, Extent::changes);
  } catch (const std::runtime_error&) {
    // Nothing is lost unless the collector is killed before the next checkpoint.
    next_write_ = now + 10 * write_interval;
  }
  if (now >= next_checkpoint_ && spool_.checkpoint(store_, recorder_))
    next_checkpoint_ = now + jittered(checkpoint_interval_, random_);
}

void Saver::write_spool(Instant now, Extent extent) {
  next_write_ = now + std::min(write_interval, 50ms + (now - started_));
  own_cost_.measure(recorder_.progress());
  spool_.write(recorder_, extent);
}

void Saver::write_last(Extent extent) {
  try {
    write_spool(Clock::now(), extent);
  } catch (const std::runtime_error&) {
    spool_.bypass(store_, recorder_);
  }
}

}  // namespace jobwake
