// Records the MPI, BLAS and GPU libraries that a job loads, even if no call path leads through them.
#pragma once

#include "lib/recording/libraries.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class LibraryProbe final : public Probe {
 public:
  explicit LibraryProbe(const ProbeContext& context) : recorder_(context.recorder) {}

  void on_module(const std::shared_ptr<CodeModule>& module) override {
    if (!census_kind(module->record().path).empty()) recorder_.note_module(module->record());
  }

 private:
  Recorder& recorder_;
};

}  // namespace jobwake
