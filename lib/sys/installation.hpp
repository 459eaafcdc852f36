// Where the installed parts are, found from the file that holds the calling code.
#pragma once

#include <filesystem>

namespace jobwake {

struct Installation {
  std::filesystem::path prefix;

  static Installation of_this_code();

  std::filesystem::path command() const { return prefix / "bin/jobwake"; }
  std::filesystem::path collector() const { return prefix / "lib/jobwake/jobwake-collector"; }
  std::filesystem::path plugin() const { return prefix / "lib/jobwake/spank_jobwake.so"; }
  std::filesystem::path rank_library() const { return prefix / "lib/jobwake/libjobwake_rank.so"; }
  std::filesystem::path tracer() const { return prefix / "lib/jobwake/libjobwake_cuda.so"; }
  std::filesystem::path cupti_gate() const { return prefix / "lib/jobwake/libjobwake_cuda_gate.so"; }
  std::filesystem::path node_helper() const { return prefix / "lib/jobwake/jobwake-node"; }
  std::filesystem::path inspector() const { return prefix / "lib/jobwake/jobwake-inspect"; }
  std::filesystem::path mpi_types() const { return prefix / "lib/jobwake/mpi-types"; }
  std::filesystem::path runtimes() const { return prefix / "share/jobwake/runtimes"; }
  std::filesystem::path causes() const { return prefix / "share/jobwake/causes"; }
  std::filesystem::path frames() const { return prefix / "share/jobwake/frames"; }
  std::filesystem::path page_assets() const { return prefix / "share/jobwake/page"; }
  std::filesystem::path runner() const { return prefix / "lib/jobwake/jobwake-run"; }
};

}  // namespace jobwake
