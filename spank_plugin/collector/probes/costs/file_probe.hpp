// Records which files the ranks' time in I/O goes to, from the arguments of the system calls in which they
// are sampled or found blocked.
#pragma once

#include "spank_plugin/collector/probes/costs/file_names.hpp"
#include "spank_plugin/collector/probes/costs/file_table.hpp"
#include "spank_plugin/collector/probes/costs/late_names.hpp"
#include "spank_plugin/collector/probes/costs/name_checker.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class FileProbe final : public Probe {
 public:
  explicit FileProbe(const ProbeContext& context) : table_(context.table), recorder_(context.recorder) {}

  void on_samples(std::span<const Sample> samples) override;
  void on_look(const LiveThread& thread, const LookedAt& found) override;
  void after_survey() override;
  void between_rounds(Instant now) override;
  void record_results(Instant /*deadline*/) override { files_.write(recorder_.costs()); }

 private:
  struct Stay {
    uint32_t row = 0;
    FileTable::Use use;
  };

  std::optional<Stay> stay_in_call(const LiveThread& thread, const SeenCall& seen, const SeenFile& file,
                                   const std::string& name, uint32_t path);
  std::optional<Stay> stay_in_wait(const LiveThread& thread, const LookedAt::Blocked& wait);
  /// `name` is what the file is listed as.
  uint32_t row_of(pid_t process, const SeenFile& file, const std::string& name, FileOperation operation,
                  uint32_t path);
  void name_file_system(uint32_t row, pid_t process, const std::string& real_path);

  const ProcessTable& table_;
  Recorder& recorder_;
  FileTable files_;
  LateNames late_names_;
  NameChecker checker_;
  std::map<pid_t, Stay> blocked_;                ///< By thread.
  std::map<uint32_t, uint32_t> rows_by_caller_;  ///< Of the latest file that was known.
  std::map<pid_t, std::string> mapped_files_;    ///< By process, since the last survey.
  std::set<uint32_t> typed_rows_;
};

}  // namespace jobwake
