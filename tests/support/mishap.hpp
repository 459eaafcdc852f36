// The base of the tests in which tests/programs/mishaps.c goes wrong on four nodes.
#pragma once

#include <fmt/format.h>

#include "tests/support/cluster.hpp"

namespace jobwake::test {

class Mishap : public Cluster {
 protected:
  /// A hang is then suspected after a second, and certain after four.
  Mishap() { write_settings("[diagnosis]\nhang_seconds = 4"); }

  /// Debian's Open MPI 5 is stripped, and its headers are too few to give the types.
  bool own_open_mpi_lacks_queues() const {
    return fs::is_empty(built("../stage/lib/jobwake/mpi-types")) &&
           output("mpirun.openmpi --version").find("(Open MPI) 4.") == std::string::npos;
  }

  virtual std::string mpi() const { return "openmpi"; }
  std::string srun(const std::string& options = "") const {
    return fmt::format("srun -N4 --mpi={} --profile-calls {} ", mpi() == "mpich" ? "pmi2" : "pmix", options);
  }
  std::string mishap(const std::string& mode, int rank = 2) const {
    return fmt::format("{} {} {}", program("mishaps_" + mpi()), mode, rank);
  }
  static int line(const std::string& mode) { return line_of("mishaps.c", "/* " + mode + " */"); }

  static void await_start(const Started& job) {
    ASSERT_TRUE(eventually([&] { return job.out().starts_with("started"); })) << job.err();
  }
  /// The first diagnosis of a running job that `wanted` takes, or the last before patience ran out.
  Diagnosed await_diagnosis(const std::string& job,
                            const std::function<bool(const Diagnosed&)>& wanted) const {
    std::optional<Diagnosed> latest;
    EXPECT_TRUE(eventually([&] {
      const Outcome outcome = run("sleep 0.3; jobwake diagnose --format json " + job);
      return outcome.status == 0 && wanted(latest.emplace(outcome.out));
    })) << (latest ? latest->headline() : "");
    return latest.value();
  }
  Diagnosed await_hang(const std::string& job) const {
    return await_diagnosis(job, [](const Diagnosed& each) { return each["verdict"] == "hang"; });
  }
};

class MishapUnderEachMpi : public Mishap, public testing::WithParamInterface<const char*> {
 protected:
  std::string mpi() const override { return GetParam(); }
};

#define WITH_EACH_MPI(suite) \
  INSTANTIATE_TEST_SUITE_P(Under, suite, testing::Values("openmpi", "mpich"), parameter_name)

}  // namespace jobwake::test
