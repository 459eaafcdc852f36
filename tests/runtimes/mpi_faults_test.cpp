// Faulty MPI programs, each of which must be named by its fault, and sound ones, which must not.

#include "tests/support/mishap.hpp"

namespace jobwake::test {

class MpiCalls : public Mishap {
 protected:
  std::string launch(const std::string& options = "") const {
    return fmt::format("srun -N4 -K --mpi={} --profile-calls{} ", mpi() == "mpich" ? "pmi2" : "pmix",
                       options);
  }

  /// However the job ends, or once it hangs for a reason that is known. It is then killed, and must tell the
  /// same.
  Diagnosed outcome_of(const std::string& command) {
    const std::string id = std::to_string(++jobs_);
    Started job(in_context(command));
    const Diagnosed live = await_diagnosis(id, [](const Diagnosed& each) {
      return each["profiled"] == true &&
             (each["running"] == false || (each["verdict"] == "hang" && each["hang"]["suspected"] == false));
    });
    if (live["running"] == true) run("scancel --signal=KILL " + id + ".0");
    err_ = job.wait().err;
    Diagnosed dead = diagnosis(id);
    for (const char* key : {"mismatches", "wait_cycles", "near_misses", "abandoned"}) {
      if (live["verdict"] == "hang") {
        EXPECT_EQ(dead[key], live[key]) << key;
      }
    }
    return dead;
  }

  static Json party_of(const Json& mismatch, int rank) {
    for (const Json& party : mismatch["calls"]) {
      if (std::count(party["ranks"].begin(), party["ranks"].end(), rank) > 0) return party;
    }
    return Json::object({{"call", "none"}, {"place", nullptr}});
  }

  void expect_other_operation(const std::string& command, const std::string& file,
                              const std::string& comment) {
    const Diagnosed found = outcome_of(command);
    ASSERT_EQ(found["mismatches"].size(), 1) << command << "\n" << found.headline() << err_;
    EXPECT_THAT(
        found.headline(),
        HasSubstr(fmt::format("Ranks 0-1,3 called MPI_Allreduce ({0}:{1}) with MPI_SUM; rank 2 called "
                              "MPI_Allreduce ({0}:{2}) with MPI_MAX.",
                              file, line_of(file, comment + " usual"), line_of(file, comment + " odd"))));
  }

  int jobs_ = 0;
  std::string err_;
};

class FaultyMpi : public MpiCalls, public testing::WithParamInterface<const char*> {
 protected:
  struct Mismatched {
    const char* name;
    const char* differs_in;
    int number;
    int rank;  ///< One that makes the marked call.
    const char* call;
  };

  std::string mpi() const override { return GetParam(); }
  std::string faulty(const std::string& name) const {
    return launch() + program("mpi_faults_" + mpi()) + " " + name;
  }

  void expect_mismatches(const std::vector<Mismatched>& table) {
    for (const Mismatched& row : table) {
      const Diagnosed found = outcome_of(faulty(row.name));
      SCOPED_TRACE(fmt::format("{}: {}", row.name, found.headline()));
      EXPECT_EQ(found["mismatches"].size(), 1);
      if (found["mismatches"].empty()) continue;
      const Json& mismatch = found["mismatches"][0];
      Json party = party_of(mismatch, row.rank);
      EXPECT_EQ(mismatch["differs_in"], row.differs_in);
      EXPECT_EQ(mismatch["number"], row.number);
      EXPECT_EQ(party["call"], row.call);
      EXPECT_EQ(party["place"]["line"], line_of("mpi_faults.c", fmt::format("/* {} */", row.name)));
      EXPECT_THAT(err_, HasSubstr("ismatched collectives"));
    }
  }

  void expect_stories(const std::vector<std::pair<const char*, const char*>>& table) {
    for (const auto& [name, story] : table) {
      const Diagnosed found = outcome_of(faulty(name));
      // MPICH 5 itself ends a job that has a message left over.
      const bool is_left_over = name == std::string("never_received") && found["verdict"] == "abort";
      EXPECT_THAT(found.headline(), HasSubstr(is_left_over ? "MPI_Finalize failed" : story)) << name;
      const bool is_of_a_tag = std::string_view(name).find("other") != std::string_view::npos ||
                               name == std::string("tag_of_a_later_step");
      EXPECT_EQ(found["near_misses"].size(), is_of_a_tag ? 1 : 0) << name;
    }
  }
};
WITH_EACH_MPI(FaultyMpi);

TEST_P(FaultyMpi, WithOtherCallsIsNamed) {
  expect_mismatches({{"other_call", "call", 1, 2, "MPI_Bcast"},
                     {"barrier_for_sum", "call", 1, 2, "MPI_Barrier"},
                     {"late_other_call", "call", 1204, 2, "MPI_Bcast"},
                     {"swapped", "call", 1, 2, "MPI_Allreduce"},
                     {"not_blocking", "call", 1, 2, "MPI_Ibarrier"},
                     {"on_a_half", "call", 1, 2, "MPI_Barrier"},
                     {"on_a_grid", "call", 1, 2, "MPI_Barrier"},
                     {"lone_split", "call", 1, 2, "MPI_Comm_split"}});
  EXPECT_THAT(diagnosis("6").headline(),
              HasSubstr("call 1 on the communicator from MPI_Comm_split (mpi_faults.c:"));
}

TEST_P(FaultyMpi, WithOtherArgumentsIsNamed) {
  expect_mismatches({{"other_op", "op", 1, 2, "MPI_Allreduce"},
                     {"op_once", "op", 701, 2, "MPI_Allreduce"},
                     {"op_on_a_freed", "op", 1, 2, "MPI_Reduce"},
                     {"other_root", "root", 1, 2, "MPI_Bcast"},
                     {"no_root", "root", 1, 2, "MPI_Bcast"},
                     {"own_root", "root", 1, 2, "MPI_Bcast"},
                     {"gather_root", "root", 1, 2, "MPI_Gather"},
                     {"other_count", "size", 1, 2, "MPI_Bcast"},
                     {"other_type", "size", 1, 2, "MPI_Bcast"},
                     {"truncated", "size", 1, 2, "MPI_Bcast"},
                     {"size_once", "size", 299, 3, "MPI_Bcast"},
                     {"gather_size", "size", 1, 3, "MPI_Gather"}});
  const Json finding = report("2")["findings"][0];
  EXPECT_EQ(finding["id"], "collective_mismatch");
  EXPECT_THAT(finding["summary"].get<std::string>(),
              testing::ContainsRegex(
                  "call 701 on MPI_COMM_WORLD. Ranks 0-1,3 .* with MPI_SUM; rank 2 .* with MPI_MAX"));
}

TEST_P(FaultyMpi, ThatLeavesOutACallIsNamed) {
  expect_mismatches({{"skips", "missing", 1, 0, "MPI_Barrier"},
                     {"fewer_steps", "missing", 50, 0, "MPI_Allreduce"},
                     {"only_the_root", "missing", 1, 0, "MPI_Bcast"},
                     {"never_waited_for", "missing", 1, 0, "MPI_Ibarrier"}});
  EXPECT_THAT(diagnosis("1").culprit_ranks(), ElementsAre(2));
  EXPECT_EQ(diagnosis("1")["cause"]["kind"], "collective_mismatch");
  EXPECT_THAT(diagnosis("1").headline(),
              HasSubstr("rank 2 never did, and called MPI_Finalize (mpi_world.h:"));
}

TEST_P(FaultyMpi, ThatWaitsInACycleIsNamed) {
  expect_stories(
      {{"both_receive", "cycle 0 -> 1 -> 0: rank 0 waits to receive from rank 1 (tag 3, MPI_COMM_WORLD)"},
       {"ring_of_sends", "cycle 0 -> 1 -> 2 -> 3 -> 0: rank 0 waits to send to rank 1 (tag 5,"},
       {"both_ssend", "cycle 0 -> 1 -> 0: rank 0 waits to send to rank 1 (tag 4,"},
       {"both_wait", "cycle 0 -> 1 -> 0: rank 0 waits to receive from rank 1 (tag 6,"},
       {"both_probe", "cycle 0 -> 1 -> 0: rank 0 waits to receive from rank 1 (tag 2,"},
       {"halo_without_a_send",
        "rank 1 waits to receive from rank 2 (tag 19, MPI_COMM_WORLD); rank 2 waits for rank 1 in "
        "MPI_Allreduce"},
       {"receive_before_barrier",
        "rank 0 waits for rank 1 in MPI_Barrier (MPI_COMM_WORLD); rank 1 waits to receive from rank 0"},
       {"two_communicators", "rank 2 waits for rank 0 in MPI_Barrier (the communicator from MPI_Comm_dup"}});
  EXPECT_EQ(diagnosis("1")["cause"]["kind"], "deadlock");
  EXPECT_THAT(diagnosis("1")["mismatches"], IsEmpty()) << "the barrier of the others is no part of the cycle";
}

TEST_P(FaultyMpi, WhoseMessagesDoNotMeetIsNamed) {
  const char* const two_tags = "differ only in tag: rank 0 sends to rank 1 with tag 7, which expects tag 8.";
  expect_stories(
      {{"never_sent",
        "Rank 1 waits to receive from rank 0 (tag 8, MPI_COMM_WORLD), but that rank has called "
        "MPI_Finalize."},
       {"never_received",
        "Rank 0 waits to send to rank 1 (tag 8, MPI_COMM_WORLD), but that rank has called MPI_Finalize."},
       {"one_more_result", "from any rank (tag 1, MPI_COMM_WORLD), but all others have called MPI_Finalize."},
       {"small_with_other_tag", two_tags},
       {"large_with_other_tag", two_tags},
       {"tag_of_a_later_step", "with tag 7, which expects tag 60."},
       {"any_with_other_tag", "to rank 0 with tag 7, which expects tag 8."},
       {"other_communicator", "differ only in communicator"}});
  EXPECT_THAT(diagnosis("4").headline(), testing::ContainsRegex("3 ranks waited [^ ]* s in MPI_Finalize"));
}

TEST_P(FaultyMpi, IsNoSoundProgram) {
  for (const char* name : {" all_sound", " threads"}) {
    const Diagnosed found = outcome_of(launch() + program("mpi_habits_" + mpi()) + name);
    EXPECT_EQ(found["verdict"], "completed") << err_;
    EXPECT_THAT(found["mismatches"], IsEmpty()) << found.headline();
  }
  const Json calls = report()["mpi_calls"];
  const auto sums = std::find_if(calls.begin(), calls.end(),
                                 [](const Json& each) { return each["call"] == "MPI_Allreduce"; });
  ASSERT_NE(sums, calls.end());
  EXPECT_EQ((*sums)["count"], 4 * 3 * 100);
  EXPECT_EQ((*sums)["bytes"], 4 * 3 * 100 * sizeof(int));
  EXPECT_EQ((*sums)["place"]["line"], line_of("mpi_habits.c", "/* converse */"));
}

TEST_P(FaultyMpi, InFortranHasItsLinesUnderEachBinding) {
  for (const int binding : {77, 90, 2008}) {
    output(fmt::format("mpif90.{} -O0 -g -DBINDING={} -o mismatch {}", mpi(), binding,
                       program_source("mismatch.F90").native()));
    expect_other_operation(launch() + "./mismatch", "mismatch.F90", "!");
  }
}

TEST_P(FaultyMpi, UnderMpirunIsToldFromOtherRuns) {
  const std::string mpirun =
      mpi() == "mpich" ? "mpirun.mpich -n 4 " : "mpirun.openmpi --allow-run-as-root --oversubscribe -n 4 ";
  output(fmt::format("jobwake run -- sh -c '{0}{1} in_place; {0}{2} other_op & {0}{1} uneven; wait'", mpirun,
                     program("mpi_habits_" + mpi()), program("mpi_faults_" + mpi())));
  const Json mismatches = diagnosis()["mismatches"];
  ASSERT_EQ(mismatches.size(), 1) << mismatches;
  EXPECT_EQ(party_of(mismatches[0], 2)["op"], "MPI_MAX");
}

TEST_F(MpiCalls, OfMpi4pyHaveTheirPythonLines) {
  const std::string command = launch() + "/usr/bin/python3 " + program_source("mismatch.py").native();
  expect_other_operation(command + " operation", "mismatch.py", "#");
  EXPECT_THAT(outcome_of(command + " tag").headline(), HasSubstr("with tag 7, which expects tag 8."));
}

TEST_F(MpiCalls, StillReachAnotherTool) {
  const Outcome outcome = run(
      fmt::format("{}env LD_PRELOAD={}:{} {} op_once", launch(), built("programs/libpmpi_tool.so").native(),
                  (prefix() / "lib/jobwake/libjobwake_rank.so").native(), program("mpi_faults_openmpi")));
  EXPECT_THAT(lines_of(outcome.out), testing::AllOf(testing::SizeIs(4), testing::Each("the tool saw 1500")));
  EXPECT_EQ(diagnosis()["mismatches"][0]["number"], 701);
}

TEST_F(MpiCalls, AreNotRecordedIfTheUserOrTheSiteSaysSo) {
  const std::string command = program("mpi_faults_openmpi") + " other_op";
  output(launch("=mpi=off") + command);
  EXPECT_THAT(report()["mpi_calls"], IsEmpty());
  output(launch() + command);
  EXPECT_THAT(report()["mpi_calls"], Not(IsEmpty()));
  write_settings("[policy]\nrecord_mpi_calls = false");
  output(launch() + command);
  EXPECT_THAT(report()["mpi_calls"], IsEmpty());
}

class OtherMpi : public MpiCalls, public testing::WithParamInterface<const char*> {
 protected:
  std::string mpi() const override { return GetParam() == std::string("intel") ? "mpich" : "openmpi"; }
};
INSTANTIATE_TEST_SUITE_P(Such, OtherMpi, testing::Values("openmpi5", "intel"), parameter_name);

TEST_P(OtherMpi, IsServedByTheSameBuild) {
  const bool is_intel = GetParam() == std::string("intel");
  const fs::path home = built(is_intel ? "../intel-mpi" : "../openmpi-5");
  if (!fs::exists(home)) GTEST_SKIP() << "needs " << home << ", which ./dev test installs with micromamba";
  // Intel's runtime comes without a header, and has MPICH's interface.
  const std::string header = is_intel ? "$(pkg-config --cflags mpich)" : "-I" + home.native() + "/include";
  output(fmt::format("cc -g -O2 -o faults {0} {1} -L{2}/lib -Wl,-rpath,{2}/lib -lmpi",
                     program_source("mpi_faults.c").native(), header, home.native()));
  const std::string start = (is_intel ? "I_MPI_ROOT=" + home.native() + " " : "") + launch() + "./faults ";
  EXPECT_THAT(outcome_of(start + "other_op").headline(), HasSubstr("with MPI_SUM; rank 2 called")) << err_;
  EXPECT_THAT(outcome_of(start + "on_a_grid").headline(),
              HasSubstr("call 1 on the communicator from MPI_Cart_sub"));
  EXPECT_THAT(outcome_of(start + "any_with_other_tag").headline(),
              HasSubstr("with tag 7, which expects tag 8."));
}

using WithoutARealMpi = Sandbox;

TEST_F(WithoutARealMpi, AProgramRunsAsItDoesWithoutUs) {
  for (const std::string mock : {"", "libmock_serial_mpi.so", "libmock_other_mpi.so"}) {
    const std::string preload = mock.empty() ? "" : "LD_PRELOAD=" + built("mocks/" + mock).native() + " ";
    const std::string plain = output(preload + program("asks_for_mpi"));
    EXPECT_EQ(lines_of(plain).size(), mock.empty() ? 1 : 4);
    EXPECT_EQ(output(preload + "jobwake run -- ./asks_for_mpi"), plain) << mock;
    EXPECT_EQ(notes().find("neither Open MPI's nor MPICH's") != std::string::npos,
              mock == "libmock_other_mpi.so")
        << mock;
  }
}

}  // namespace jobwake::test
