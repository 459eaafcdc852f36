// MPI's message queues, read through the real queue libraries of Open MPI 4 and 5.

#include "lib/recording/framing.hpp"
#include "lib/recording/reader.hpp"
#include "lib/sys/text.hpp"
#include "tests/support/mishap.hpp"

namespace jobwake::test {

class Queues : public Mishap {
 protected:
  static std::vector<std::string> messages_of(const Diagnosed& found) {
    std::vector<std::string> all;
    for (const Json& each : found["pending_messages"]) {
      all.push_back(fmt::format("{} {} {} tag {} bytes {}", each["rank"].dump(),
                                each["operation"].get<std::string>(), each["peer"].dump(), each["tag"].dump(),
                                each["bytes"].dump()));
    }
    return all;
  }

  /// Of a job that is then cancelled. Nothing but the collector's own look at the stall can have read its
  /// queues.
  Diagnosed after_stall(const std::string& command, size_t queues) const {
    Started job(in_context(command));
    EXPECT_TRUE(eventually([&] {
      size_t seen = 0;
      for (const fs::path& file : files_under(spool())) {
        const std::string bytes = read_text(file);
        if (bytes.size() < file_header_bytes) continue;
        const Recording recording = decode_recording(bytes, file).recording;
        for (const MessageQueues& each : recording.message_queues)
          seen += !each.pending.empty() && recording.progress->recorded_until_us > each.time_us + 700'000;
      }
      return seen == queues;
    })) << job.err();
    output("scancel 1.0");
    job.wait();
    return diagnosis("1");
  }
};

class QueuesOf : public Queues, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    if (GetParam() == std::string("openmpi4") && own_open_mpi_lacks_queues())
      GTEST_SKIP() << "this machine's Open MPI has no types for its queues";
    if (GetParam() == std::string("openmpi4")) {
      program("messages_openmpi");
      return Queues::SetUp();
    }
    const fs::path home = built("../openmpi-5");
    if (!fs::exists(home))
      GTEST_SKIP() << "needs conda-forge's Open MPI 5, which ./dev test installs with micromamba";
    Queues::SetUp();
    output(fmt::format("cc -g -O2 -o messages_openmpi {0} -I{1}/include -L{1}/lib -Wl,-rpath,{1}/lib -lmpi",
                       program_source("messages.c").native(), home.native()));
  }
  std::string command(const std::string& mode) const { return srun() + "./messages_openmpi " + mode; }
};
INSTANTIATE_TEST_SUITE_P(Under, QueuesOf, testing::Values("openmpi4", "openmpi5"), parameter_name);

TEST_P(QueuesOf, ARingOfSendsAreACycleAfterSigkill) {
  const Diagnosed found = after_stall(command("ring"), 4);
  EXPECT_EQ(found["wait_cycles"], Json::parse("[[0, 3, 2, 1]]"));
  EXPECT_THAT(messages_of(found),
              ElementsAre("0 send 3 tag 11 bytes 1048576", "1 send 0 tag 11 bytes 1048576",
                          "2 send 1 tag 11 bytes 1048576", "3 send 2 tag 11 bytes 1048576"));
  EXPECT_EQ(found["pending_messages"][0]["peer_in_communicator"], 0);
  EXPECT_THAT(found.headline(),
              HasSubstr("cycle 0 -> 3 -> 2 -> 1 -> 0: rank 0 waits to send to rank 3 (tag 11, backwards)"));
  EXPECT_EQ(found["hang"]["suspected"], false);
  write_text(work() / "eager.toml",
             "[diagnosis]\nhang_seconds = 4\n[findings]\nmin_samples = 1\ncommunication_percent = 5\n");
  EXPECT_THAT(report("1 --config eager.toml --store " + store().native())["findings"].dump(),
              Not(HasSubstr("communication_bound")));
}

TEST_P(QueuesOf, PairsThatNearlyMatchSayHowTheyDiffer) {
  Started job(in_context(command("mismatch")));
  const Diagnosed found = await_hang("1");
  EXPECT_EQ(found["wait_cycles"], Json::parse("[[0, 1], [2, 3]]"));
  ASSERT_EQ(found["near_misses"].size(), 2);
  EXPECT_THAT(found.headline(),
              HasSubstr("differ only in tag: rank 0 sends to rank 1 with tag 7, which expects tag 8."));
  EXPECT_EQ(found["near_misses"][1]["differs_in"], "communicator");
  EXPECT_EQ(found["near_misses"][1]["receive"]["communicator"], "copy");
  EXPECT_THAT(output("jobwake diagnose 1"),
              testing::ContainsRegex("rank 1 +receives from rank 0 +tag 8 +MPI_COMM_WORLD +20 B"));
}

TEST_P(QueuesOf, AWildcardProvesNoCycle) {
  Started job(in_context(command("wildcard")));
  const Diagnosed found = await_hang("1");
  EXPECT_EQ(found["wait_cycles"], Json::parse("[[2, 3]]"));
  EXPECT_THAT(found.culprit_ranks(), ElementsAre(2, 3));
  EXPECT_THAT(messages_of(found), testing::UnorderedElementsAre(
                                      "0 receive null tag null bytes 20", "1 receive 0 tag null bytes 20",
                                      "2 receive 3 tag 4 bytes 4", "2 receive null tag 5 bytes 4",
                                      "3 receive 2 tag 4 bytes 4", "3 receive null tag 5 bytes 4"));
}

TEST_F(Queues, AreReadAtACrash) {
  if (own_open_mpi_lacks_queues()) GTEST_SKIP() << "this machine's Open MPI has no types for its queues";
  run("srun -N1 -n2 -O --mpi=pmix --profile-calls -K " + program("messages_openmpi") + " crash");
  const Diagnosed found = diagnosis("1");
  EXPECT_EQ(found["verdict"], "crash");
  EXPECT_THAT(messages_of(found), ElementsAre("0 receive 1 tag 9 bytes 20"));
}

class QueuesOfAMock : public Sandbox, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(That, QueuesOfAMock, testing::Values("crashes", "hangs"), parameter_name);

TEST_P(QueuesOfAMock, CostOnlyThemselves) {
  const fs::path library = work() / fmt::format("libmpi.{}.so", GetParam());
  fs::copy_file(built("mocks/libmock_mpi.so"), library);
  ::chmod(library.c_str(), 0755);
  Started job(in_context(fmt::format("exec {}jobwake run -- env LD_PRELOAD={} {}", as_user(),
                                     library.native(), program("fibers"))));
  std::optional<Diagnosed> found;
  const std::string reason = GetParam() == std::string("hangs") ? "took more than 5 s" : "crashed";
  ASSERT_TRUE(eventually([&] {
    const Outcome outcome =
        run(fmt::format("sleep 0.3; {}jobwake diagnose --format json run-{}", as_user(), job.pid()));
    return outcome.status == 0 &&
           found.emplace(outcome.out)["coverage"].dump().find(reason) != std::string::npos;
  }));
  EXPECT_THAT((*found)["coverage"].dump(),
              HasSubstr("no message queues: the MPI library's code for reading them " + reason));
  EXPECT_EQ((*found)["user_threads"].size(), 13);
  EXPECT_EQ(read_text(library.native() + ".seen"),
            fmt::format("user {}, 3 inherited files", trim(output(as_user() + "id -u"))));
}

}  // namespace jobwake::test
