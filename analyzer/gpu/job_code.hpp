// The GPU code of a job, from the recordings of all its nodes and steps, each piece once.
#pragma once

#include <map>

#include "lib/recording/recording.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

struct JobCubin {
  KeptCubin kept;
  std::string module;  ///< One of the user's own; empty if only the tracer has seen it.
  bool traced = false;
  fs::path file;
  uid_t owner = 0;  ///< Of the recording that names it.

  /// Throws if the store does not have it.
  std::string read() const;
};

class JobGpuCode {
 public:
  void add(const Recording& recording, const fs::path& recording_path, uid_t owner);

  /// The user's own first.
  std::vector<GpuModule> modules() const;
  std::vector<JobCubin> cubins() const;
  /// For the modules whose inventory no node has finished.
  std::vector<std::string> gaps() const;

 private:
  JobCubin& add_cubin(const KeptCubin& kept, const fs::path& recording_path, uid_t owner);

  std::map<std::pair<std::string, std::string>, GpuModule> modules_;
  std::vector<JobCubin> cubins_;
  std::map<std::string, size_t> cubin_places_;
};

}  // namespace jobwake
