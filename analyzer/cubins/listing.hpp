// The model behind `jobwake cubins`: the GPU code of a file, or that which a job has left in the store.
#pragma once

#include "analyzer/gpu/kernels.hpp"
#include "analyzer/jobs/lookup.hpp"
#include "lib/gpu_code/entry.hpp"

namespace jobwake {

struct ListedCode {
  GpuEntry entry;  ///< Its payload is gone.
  uint64_t packed_bytes = 0;
  std::string id;  ///< In the store, if it is a job's, as are the next two.
  std::string module;
  bool traced = false;
  std::optional<std::vector<Kernel>> kernels;  ///< If they were asked for and could be read.
  fs::path extracted;
};

struct Listing {
  std::string title;
  bool of_job = false;
  std::vector<ListedCode> codes;
  std::vector<GpuModule> modules;
  std::vector<std::string> notes;     ///< What the recording lacks.
  std::vector<std::string> problems;  ///< What is damaged.
};

struct ListingOptions {
  bool kernels = false;
  fs::path extract_to;  ///< Empty for nowhere. It is created if need be.
};

/// The request may name a file in place of a job. Throws if that cannot be read, or has no form that can hold
/// GPU code.
Listing list_gpu_code(const JobRequest& request, const ListingOptions& options);

}  // namespace jobwake
