// Real MPI programs on the cluster.

#include <fmt/format.h>

#include "lib/sys/cpus.hpp"
#include "tests/support/cluster.hpp"

namespace jobwake::test {

class Mpi : public Cluster, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    if (!fs::exists(BUILD_DIR "/tests/programs/heat_" + mpi()))
      GTEST_SKIP() << "mpicc." << mpi() << " is not installed";
    start_cluster();
  }
  static std::string mpi() { return GetParam(); }
  static std::string srun() { return mpi() == "mpich" ? "srun --mpi=pmi2 " : "srun --mpi=pmix "; }
};
INSTANTIATE_TEST_SUITE_P(Each, Mpi, testing::Values("openmpi", "mpich"), parameter_name);

TEST_P(Mpi, ShowsWhoComputesAndWhoWaits) {
  const std::string heat = "-N2 " + program("heat_" + mpi()) + " 150";
  const std::string result = output(srun() + heat);
  EXPECT_THAT(result, StartsWith("total heat of 2 ranks"));
  EXPECT_EQ(output(srun() + "--profile-calls " + heat), result);

  const Json all = report();
  EXPECT_EQ(all["coverage"]["ranks_recorded"], 2);
  EXPECT_GE(all["coverage"]["complete_path_share"], 0.98);
  const Json react = entry_of(all["functions"], "react")["total"];
  EXPECT_EQ(react["min"], 0);
  EXPECT_EQ(react["max_rank"], 0);
  const Json reduce = entry_of(all["call_tree"], "MPI_Allreduce");
  EXPECT_EQ(reduce["activity"], "mpi");
  EXPECT_EQ(reduce["call_site"]["line"], line_of("heat.c", "MPI_Allreduce("));
  // While rank 0 reacts, rank 1 is in MPI, or has yielded its CPU from there.
  const Json waiter = all["ranks"][1]["seconds"];
  EXPECT_GT(waiter["mpi"].get<double>() + waiter["cpu_wait"].get<double>(), react["max"].get<double>() / 2);
  EXPECT_LT(all["time"]["other_blocking"]["share"], 0.1)
      << "the sleep of MPI's helper threads must not count";
}

class Lammps : public Cluster {
 protected:
  void SetUp() override {
    ONLY_IN_FULL_TESTS();
    start_cluster();
    output(
        "sed 's/0 10 0 10 0 10/0 20 0 20 0 20/; s/^run.*/run 1500/' /usr/share/lammps/examples/melt/in.melt "
        ">in.melt");
  }

  std::string melt(const std::string& options) const {
    return output("srun --mpi=pmix " + options + " lmp -in in.melt -log none");
  }

  static std::string thermodynamics(const std::string& log) {
    const size_t start = log.find("Step Temp");
    return log.substr(start, log.find("Loop time") - start);
  }
};

TEST_F(Lammps, RunsUnchangedOnFourNodesWithCompletePaths) {
  EXPECT_EQ(thermodynamics(melt("-N4 --profile-calls")), thermodynamics(melt("-N4")));
  const Json coverage = report()["coverage"];
  EXPECT_EQ(coverage["ranks_expected"], 4);
  EXPECT_EQ(coverage["ranks_recorded"], 4);
  EXPECT_EQ(coverage["lost_samples"], 0);
  EXPECT_GE(coverage["complete_path_share"], 0.995);
  EXPECT_THAT(report()["mpi_calls"], Not(IsEmpty()));
  EXPECT_THAT(diagnosis()["mismatches"], IsEmpty()) << diagnosis().headline();
  fmt::print("{} samples, {} complete\n", coverage["samples"].dump(), coverage["complete_path_share"].dump());
}

TEST_F(Lammps, AgreesWithItsOwnTimingTable) {
  const std::string log =
      melt(fmt::format("-N{} --profile-calls", std::min<size_t>(4, allowed_cpus(0).size())));
  const size_t row_end = log.find('\n', log.find("\nPair ") + 1);
  const double own_share = std::stod(log.substr(log.rfind('|', row_end) + 1)) / 100;
  // Its table covers the time steps, not the start of the program.
  const Folded wall = folded();
  const double share =
      wall.seconds("LAMMPS_NS::PairLJCut::compute(int, int)") / wall.seconds("LAMMPS_NS::Verlet::run(int)");
  EXPECT_NEAR(share, own_share, 0.05);
  const Json hottest = report()["functions"][0];
  EXPECT_EQ(hottest["function"], "LAMMPS_NS::PairLJCut::compute(int, int)");
  fmt::print("pair share: LAMMPS {:.3f}, ours {:.3f}, of the whole run {}\n", own_share, share,
             hottest["total"]["share"].dump());
}

class Application : public Cluster {
 protected:
  void SetUp() override {
    ONLY_IN_FULL_TESTS();
    start_cluster();
  }

  /// `results` is a command that prints what the run has computed.
  void expect_unchanged_and_complete(const std::string& command, const std::string& results) const {
    const std::string plain = output("srun --mpi=pmix " + command + " >log && " + results);
    ASSERT_THAT(plain, Not(IsEmpty()));
    EXPECT_EQ(output("srun --mpi=pmix --profile-calls " + command + " >log && " + results), plain);
    const Json coverage = report()["coverage"];
    EXPECT_EQ(coverage["ranks_recorded"], coverage["ranks_expected"]);
    EXPECT_THAT(report()["mpi_calls"], Not(IsEmpty()));
    EXPECT_THAT(diagnosis()["mismatches"], IsEmpty()) << diagnosis().headline();
    EXPECT_THAT(report()["findings"].dump(),
                Not(testing::ContainsRegex("io_bound|lock_wait|page_faults|slowing_down|unoptimized_build")));
    EXPECT_GT(coverage["samples"], 300);
    EXPECT_GE(coverage["complete_path_share"], 0.99);
    fmt::print("{} samples, {} complete\n", coverage["samples"].dump(),
               coverage["complete_path_share"].dump());
  }
};

TEST_F(Application, HpccWhichIsStripped) {
  output("sed 's/^2 *Ps/1 Ps/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt");
  expect_unchanged_and_complete(
      "-N2 hpcc",
      "grep -E '^(Success|HPL_RnormI|HPL_Xnorm1|PTRANS_residual|MPIRandomAccess_Errors)=' hpccoutf.txt; rm "
      "hpccoutf.txt");
}

TEST_F(Application, GromacsWhichSplitsItsRanks) {
  write_text(work() / "water.top",
             "#include \"oplsaa.ff/forcefield.itp\"\n#include \"oplsaa.ff/spce.itp\"\n[ system ]\nwater\n[ "
             "molecules ]\n");
  write_text(work() / "water.mdp", "nsteps = 400\ncoulombtype = PME\nnstlog = 400\nconstraints = h-bonds\n");
  output(
      "gmx solvate -cs spc216 -box 4 4 4 -o water.gro -p water.top && gmx grompp -f water.mdp -c water.gro "
      "-p water.top -o water.tpr");
  expect_unchanged_and_complete("-N3 gmx_mpi mdrun -s water.tpr -ntomp 1 -npme 1 -reprod -nobackup -pin off",
                                "md5sum confout.gro");
}

TEST_F(Application, QuantumEspressoWhichIsFortran) {
  write_text(work() / "silicon.in",
             "&control\n pseudo_dir='/usr/share/espresso/pseudo', outdir='.'\n/\n&system\n ibrav=2, "
             "celldm(1)=10.2, nat=2, ntyp=1, ecutwfc=50\n/\n&electrons\n/\n"
             "ATOMIC_SPECIES\n Si 28.086 Si.pz-vbc.UPF\nATOMIC_POSITIONS alat\n Si 0 0 0\n Si 0.25 0.25 "
             "0.25\nK_POINTS automatic\n 8 8 8 1 1 1\n");
  expect_unchanged_and_complete("-N2 env OMP_NUM_THREADS=1 pw.x -in silicon.in", "grep '^!' log");
}

}  // namespace jobwake::test
