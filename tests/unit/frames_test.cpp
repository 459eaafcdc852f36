// The user's code, start-up, MPI's calls and waits, as all commands see them.

#include <gmock/gmock.h>
#include "analyzer/account/build_profile.hpp"
#include "analyzer/account/own_code.hpp"
#include "analyzer/diagnose/stacks.hpp"
#include "lib/frames/known_frames.hpp"
#include "lib/frames/mpi_calls.hpp"
#include "lib/frames/users_code.hpp"
#include "lib/recording/writer.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {
namespace {

Function function_in(const std::string& module, const std::string& name) {
  return compiled_function(name, name, module);
}

/// One thread with one sample, in which the program's `solve` calls a function of this module.
Recording call_into(const std::string& module, const std::string& symbol) {
  constexpr uint32_t program = first_file_module;
  constexpr uint32_t library = program + 1;
  Recording recording;
  recording.step = Step{.job = "1", .job_id = 1, .id = "0", .node = "n1"};
  recording.progress = Progress{.sample_period_ns = 1'000'000};
  recording.processes = {{.id = 1}};
  recording.threads = {{.id = 1, .process = 1, .main = true, .times = {.running_us = 1000}}};
  recording.modules = {{program, "/home/app"}, {library, module}};
  recording.symbols = {{program, 16, "solve"}, {library, 16, symbol}};
  recording.sites.add(unknown_module, 0, 0);
  recording.paths.add(complete_root, unknown_site);
  recording.paths.add(incomplete_root, unknown_site);
  const uint32_t caller = recording.paths.add(complete_root, recording.sites.add(program, 16, 0));
  const uint32_t callee = recording.paths.add(caller, recording.sites.add(library, 16, 0));
  recording.weights = {{.thread = 1, .samples = {{callee}, {1}}}};
  return recording;
}

std::string place_by_report(const Recording& recording) {
  const Run run{{fresh_node_recording(encode_snapshot(recording), "n1", 0)}};
  const Profile profile = build_profile({run}, {.read_dwarf = false});
  const Spot& spot = *std::ranges::max_element(profile.spots, {}, &Spot::cpu_us);
  return profile.function_at(program_line_at(profile, profile.nodes[spot.node], spot.location)).name;
}

std::string place_by_diagnose(const Recording& recording) {
  StackTable stacks(false);
  stacks.use(recording);
  const Stack& stack = stacks[stacks.sampled(recording.paths.size() - 1)];
  return stacks.function_at(stack.frames.at(stack.own_frame.value())).name;
}

}  // namespace

TEST(UsersCode, IsTheSameForReportAndDiagnose) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"/usr/lib/libm.so.6", "pow", "solve"},
      {"/usr/lib/libgfortran.so.5", "_gfortran_matmul_r8", "solve"},
      {"/usr/lib/libc.so.6", "memcpy", "solve"},
      {"/home/libmesh.so", "refine", "refine"}};
  for (const auto& [module, symbol, place] : cases) {
    const Recording recording = call_into(module, symbol);
    EXPECT_EQ(place_by_report(recording), place) << module;
    EXPECT_EQ(place_by_diagnose(recording), place) << module;
  }
}

TEST(UsersCode, HasNoSystemHeaderAndNoStaticLibc) {
  EXPECT_TRUE(is_programs_code(function_in("/app", "sort"), "/home/include/sort.h", 3));
  EXPECT_FALSE(is_programs_code(function_in("/app", "sort"), "/usr/include/c++/12/algorithm", 3));
  EXPECT_TRUE(is_programs_code(function_in("/app", "access"), "app.c", 3));
  EXPECT_FALSE(is_programs_code(function_in("/app", "access"), "", 0));
  EXPECT_EQ(interpreted_function("dumps", "/usr/lib/python3.11/json/__init__.py").maker,
            Maker::python_library);
  EXPECT_EQ(interpreted_function("train", "/home/train.py").maker, Maker::user);
}

TEST(Startup, IsKnownByNameOrInStrippedFilesByWhatItCalls) {
  const Function start_main = function_in("/libc.so.6", "__libc_start_main");
  const Function solve = function_in("/app", "solve");
  EXPECT_TRUE(is_startup(start_main, nullptr));
  EXPECT_TRUE(is_startup(function_in("/libc.so.6", "libc.so.6+0x27"), &solve));
  EXPECT_FALSE(is_startup(function_in("/libc.so.6", "qsort"), &solve));
  EXPECT_TRUE(is_startup(function_in("/app", "app+0x10"), &start_main));
  EXPECT_FALSE(is_startup(function_in("/app", "app+0x10"), &solve));
}

TEST(MpiCalls, AreKnownByWholeWordsInEveryBinding) {
  const std::pair<const char*, MpiCall> cases[] = {{"MPI_Comm_rank", MpiCall::local},
                                                   {"MPI_Comm_split", MpiCall::setup},
                                                   {"MPI_Comm_group", MpiCall::local},
                                                   {"MPI_Comm_create_group", MpiCall::setup},
                                                   {"MPI_Cart_shift", MpiCall::local},
                                                   {"MPI_Cart_create", MpiCall::setup},
                                                   {"MPI_Initialized", MpiCall::local},
                                                   {"PMPI_Init_thread", MpiCall::start_or_end},
                                                   {"opal_init", MpiCall::setup},
                                                   {"MPI_Send_init", MpiCall::send},
                                                   {"MPI_Iallreduce", MpiCall::collective},
                                                   {"mpi_allreduce_f08_", MpiCall::collective},
                                                   {"MPI::Comm::Barrier()", MpiCall::barrier},
                                                   {"ompi_coll_base_bcast_intra", MpiCall::collective},
                                                   {"MPI_Sendrecv_replace", MpiCall::send_and_receive},
                                                   {"mpi_recv_", MpiCall::receive},
                                                   {"MPI_Waitany", MpiCall::wait},
                                                   {"MPI_Waitall", MpiCall::wait_for_all},
                                                   {"MPI_Win_wait", MpiCall::other},
                                                   {"MPI_Win_fence", MpiCall::setup},
                                                   {"MPI_File_write_all", MpiCall::file},
                                                   {"libmpi.so.40+0x10", MpiCall::other}};
  for (const auto& [name, call] : cases) EXPECT_EQ(mpi_call_named(name), call) << name;
  EXPECT_FALSE(is_collective(mpi_call_named("MPI_Comm_rank")));
  EXPECT_TRUE(is_collective(mpi_call_named("MPI_Comm_dup")));
}

TEST(Waits, AreKnownByWholeNames) {
  EXPECT_EQ(wait_kind_of(""), WaitKind::none);
  EXPECT_EQ(wait_kind_of("epoll_pwait"), WaitKind::poll);
  EXPECT_EQ(wait_kind_of("epoll_ctl"), WaitKind::other);
  EXPECT_EQ(wait_kind_of("page fault"), WaitKind::page_fault);
  EXPECT_TRUE(is_io(wait_kind_of("sendfile")));
  EXPECT_FALSE(is_io(wait_kind_of("sendmsg")));
}

TEST(KnownFrames, AreAddedAsDataAndTheirErrorsNameTheLine) {
  KnownFrames frames;
  frames.add(
      "[[frames]]\nfiles = ['*/sync.py']\nfunctions = ['meet']\nmeans = ['collective']\n"
      "[[frames]]\nfunctions = ['beat']\nmeans = ['heartbeat']\n[[frames]]\nmeans = ['pool']\n"
      "[[frames]]\nfunctions = ['[Bb]eat']\nmeans = ['background']\n",
      "site.toml");
  EXPECT_TRUE(frames.find("Group.meet", "/opt/sync.py").meanings.is_communication());
  EXPECT_FALSE(frames.find("meeting", "/opt/sync.py").meanings.is_communication());
  EXPECT_FALSE(frames.find("meet", "/opt/async.py").meanings.is_communication());
  EXPECT_THAT(frames.errors,
              testing::ElementsAre(
                  testing::StartsWith("site.toml:7: 'means' has 'heartbeat', which is none of collective,"),
                  testing::StartsWith("site.toml:8: the rule needs"),
                  "site.toml:11: 'functions' has '[Bb]eat', but only * stands for other text"));
}

TEST(KnownFrames, OfNcclsWatchdogsNeverMakeProgress) {
  KnownFrames frames;
  frames.add(read_text(SOURCE_DIR "/share/frames/training.toml"), "training.toml");
  const auto is_background = [&](const std::string& member) {
    return frames.find("_ZN4c10d16ProcessGroupNCCL" + member, "/site-packages/torch/lib/libtorch_cuda.so")
        .meanings.has(Meaning::background);
  };
  for (const char* member : {"8Watchdog7runLoopEv", "16HeartbeatMonitor7runLoopEv", "15watchdogHandlerEv",
                             "16ncclCommWatchdogEv", "16heartbeatMonitorEv"})
    EXPECT_TRUE(is_background(member)) << member;
  EXPECT_FALSE(is_background("7barrierERKNS_14BarrierOptionsE"));
  EXPECT_THAT(frames.errors, IsEmpty());
}

}  // namespace jobwake::test
