// Finds the library that the loader could not. It gives up before the rank library runs, and says so by a
// system call of its own; but it has mapped the libraries that come before the missing one.
#pragma once

#include <deque>
#include <map>

#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class LoaderProbe final : public Probe {
 public:
  explicit LoaderProbe(const ProbeContext& context) : table_(context.table), recorder_(context.recorder) {}

  void on_start(Source source) override { sees_all_mappings_ = source != Source::signal; }
  void after_drain() override;
  void between_rounds(Instant now) override;
  void on_end() override;

 private:
  struct EndedProgram {
    uint32_t process = 0;
    std::string path;
    std::shared_ptr<AddressSpace> space;
    Instant ended;
  };

  ProcessTable& table_;
  Recorder& recorder_;
  bool sees_all_mappings_ = false;
  std::map<uint32_t, std::deque<EndedProgram>> latest_by_task_;
};

}  // namespace jobwake
