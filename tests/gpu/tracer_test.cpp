// The GPU tracer: on the mocks of CUPTI and the driver, or, from check.sh, on a real GPU.

#include <csignal>

#include "gpu_support.hpp"

namespace jobwake::test {

class Tracer : public Sandbox {
 protected:
  void SetUp() override {
    NEEDS_FILE(built("programs/gpu_work"), "nvcc with NVRTC and CUPTI");
    // From a cold disk, reading NVRTC would keep the collector for as long as the program runs.
    output("ldd " + program("gpu_work") + " | awk '/nvrtc/ { print $3 }' | xargs cat >/dev/null");
  }

  std::string in_context(const std::string& command) const override {
    const std::string mocks = "export LD_LIBRARY_PATH=" + shell_word(built("mocks").native()) + "; ";
    return Sandbox::in_context((gpu_bundle().empty() ? mocks : "") + command);
  }

  std::string traced(const std::string& mode, const std::string& options = "") const {
    return "jobwake run --gpu " + options + " -- " + program("gpu_work") + " " + mode;
  }
  Json kernel(const std::string& name) const { return having(report()["gpu"]["kernels"], "name", name); }

  /// A real kernel takes some microseconds more than it spins.
  static void expect_work(const Json& work, int count, double seconds) {
    EXPECT_EQ(work["count"], count) << work;
    EXPECT_NEAR(work["gpu_seconds"], seconds, gpu_bundle().empty() ? 1e-9 : seconds * 0.03) << work;
  }

  void expect_two_paths() const {
    const Json spin = kernel("spin");
    ASSERT_EQ(spin["launches"].size(), 2) << spin;
    expect_work(spin, 70, 0.4);
    expect_work(having(spin["launches"], "frames", "first_path"), 20, 0.3);
    expect_work(having(spin["launches"], "frames", "second_path"), 50, 0.1);
    const Json frames = spin["launches"][0]["frames"];
    EXPECT_EQ(frames[0]["line"], line_of("gpu_work.cpp", "// launches"));
    EXPECT_EQ(frames[1]["line"], line_of("gpu_work.cpp", "// first path"));
    EXPECT_THAT(values_of(frames, "function"), Contains("main"));
    EXPECT_EQ(spin["module"], (work() / "gpu_work").native());
    EXPECT_EQ(spin["line"], line_of("spin.cu", "// spin"));
  }
};

TEST_F(Tracer, GivesKernelsCopiesAndGraphsUnderTheirLaunchingPaths) {
  EXPECT_EQ(output(traced("known")), "with CUPTI\n");
  expect_two_paths();
  const Json node = kernel("graph_node");
  expect_work(having(node["launches"], "frames", "replay"), 10, 0.04);
  EXPECT_EQ(node["graph_count"], 10);

  const Json all = report();
  const Json inward = having(all["gpu"]["copies"], "kind", "host to device");
  EXPECT_EQ(having(inward["launches"], "frames", "copy_fields")["count"], 3);
  EXPECT_EQ(having(inward["launches"], "frames", "copy_fields")["bytes"], 3 << 20);
  EXPECT_EQ(having(all["gpu"]["copies"], "kind", "device to host")["bytes"], 4096);
  EXPECT_GT(all["time"]["cuda"]["mean"], 0.3);
  EXPECT_THAT(notes(), Not(HasSubstr("GPU")));
  EXPECT_THAT(output("jobwake report last"), testing::ContainsRegex(" 20 +from .*launch .* < .*first_path "));
}

TEST_F(Tracer, WorksWithTheSignalSource) {
  output(traced("known", "--source signal"));
  expect_two_paths();
}

TEST_F(Tracer, KeepsTheCompiledCubinsThatRan) {
  output(traced("known"));
  const Json late = kernel("compiled_late");
  EXPECT_EQ(having(late["launches"], "frames", "run_compiled")["count"], 3);
  EXPECT_GT(late["registers"], 0);
  const Json cubins = Json::parse(output("jobwake cubins last --kernels --format json"))["cubins"];
  const Json kept = having(cubins, "kernels", "compiled_late");
  EXPECT_EQ(kept["id"], late["cubin"]);
  EXPECT_EQ(kept["traced"], true);
  EXPECT_GT(kept["size_bytes"], 200'000);
  EXPECT_THAT(cubins.dump(), Not(HasSubstr("never_run")));
}

TEST_F(Tracer, CountsEveryLaunchOfManyThreadsAndProcesses) {
  output("jobwake run --gpu -- sh -c '" + program("gpu_work") + " threads & ./gpu_work threads; wait'");
  const Json spin = kernel("spin");
  EXPECT_EQ(spin["count"], 40'000);
  EXPECT_EQ(having(spin["launches"], "frames", "one_of_the_threads")["count"], 40'000);
}

TEST_F(Tracer, LeavesItsTotalsAfterSigkill) {
  Started job(in_context("exec " + traced("endless")));
  ASSERT_TRUE(eventually([&] { return lines_of(job.out()).size() >= 150; })) << job.err();
  output(fmt::format("pkill -KILL -g {} -x gpu_work", job.pid()));
  const Outcome outcome = job.wait();
  EXPECT_EQ(outcome.signal, SIGKILL);
  // CUPTI still has the last few reports' worth.
  const int count = kernel("spin")["count"];
  EXPECT_GE(count, 75);
  EXPECT_LE(count, lines_of(outcome.out).size() + 1);
  expect_work(kernel("spin"), count, count * 0.02);
}

TEST_F(Tracer, GivesWayToAnotherUserOfCupti) {
  for (const std::string manner : {"subscriber", "reader"}) {
    SCOPED_TRACE(manner);
    const std::string rival = "rival " + program("librival_profiler.so");
    EXPECT_THAT(output(traced(rival + " before " + manner)), StartsWith("the rival saw 7 kernels"));
    EXPECT_THAT(notes(), HasSubstr("GPU work is not traced: another tool uses CUPTI"));
    EXPECT_THAT(output(traced(rival + " after " + manner)), StartsWith("the rival saw 5 kernels"));
    EXPECT_THAT(notes(), HasSubstr("the GPU trace ends early: another tool began to use CUPTI"));
    expect_work(kernel("spin"), 2, 0.03);
  }
  const std::string variable = "jobwake run --gpu -- printenv CUDA_INJECTION64_PATH";
  EXPECT_EQ(output("CUDA_INJECTION64_PATH=/opt/other.so " + variable), "/opt/other.so\n");
  EXPECT_THAT(notes(), HasSubstr("CUDA_INJECTION64_PATH names another tool"));
}

TEST_F(Tracer, GivesPythonsFramesToLaunches) {
  program("spin.cubin");
  for (const std::string version : {"", "9", "10", "12", "13", "14", "15"}) {
    const fs::path python = version.empty() ? fs::path(gpu_bundle().empty() ? "/usr/bin/python3" : "python3")
                                            : built("../python-3." + version + "/bin/python3");
    if (!version.empty() && !fs::exists(python)) continue;
    SCOPED_TRACE(python);
    output(fmt::format("jobwake run --gpu -- {} {} lines", python.native(),
                       program_source("gpu_steps.py").native()));
    const Json launches = kernel("spin")["launches"];
    std::map<int, int> counts;
    for (const Json& launch : launches) {
      EXPECT_EQ(having(launch["frames"], "function", "launch")["line"],
                line_of("gpu_steps.py", "# launches"));
      counts[having(launch["frames"], "function", "lines")["line"]] += launch["count"].get<int>();
    }
    const int first = line_of("gpu_steps.py", "# forward");
    EXPECT_EQ(counts, (std::map<int, int>{{first, 3}, {first + 1, 3}, {first + 2, 3}}));
  }
}

TEST_F(Tracer, TakesTheCuptiThatTheProgramMayYetLoadAndTheDriverSupports) {
  if (!gpu_bundle().empty()) GTEST_SKIP() << "needs the mock of the driver";
  const std::string of_environment = "venv/lib/python3.11/site-packages/nvidia/cuda_cupti/lib";
  output(
      fmt::format("mkdir -p venv/bin {0} toolkit/lib64; ln -s /usr/bin/python3 venv/bin/python; cp {1} "
                  "{0}/libcupti.so.12; cp {1} toolkit/lib64",
                  of_environment, built("mocks/libcupti.so").native()));
  output("mkdir driver; cp " + built("mocks/libcuda.so.1").native() + " driver");
  const auto taken = [&](const std::string& variables, const std::string& python) {
    return output("LD_LIBRARY_PATH=$PWD/driver; " + variables + " jobwake run --gpu -- " + python +
                  " -c \"import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0); "
                  "print(open('/proc/self/maps').read())\" | grep -o '/.*libcupti.*' | uniq");
  };
  EXPECT_THAT(taken("CUDA_HOME=toolkit", "venv/bin/python"),
              testing::EndsWith(of_environment + "/libcupti.so.12\n"));
  EXPECT_EQ(taken("CUDA_HOME=toolkit", "/usr/bin/python3"),
            (work() / "toolkit/lib64/libcupti.so\n").native());
  output(fmt::format("mkdir -p old/lib64; ln -s $PWD/{}/libcupti.so.12 old/lib64", of_environment));
  EXPECT_THAT(taken("MOCK_DRIVER_VERSION=12040 LD_LIBRARY_PATH=$PWD/driver:toolkit/lib64:old/lib64",
                    "/usr/bin/python3"),
              testing::EndsWith("/libcupti.so.12\n"));
  EXPECT_THAT(notes(), Not(HasSubstr("not traced")));
}

TEST_F(Tracer, IsOffWithoutTheOption) {
  const std::string plain = "jobwake run -- " + program("gpu_work") + " known";
  EXPECT_EQ(output(plain), "without CUPTI\n");
  EXPECT_EQ(report()["gpu"]["traced"], false);
  EXPECT_GT(report()["time"]["cuda"]["mean"], 0.3);
  EXPECT_THAT(output("jobwake report last"), HasSubstr("the gpu option"));
  // Nor does it pass on to a step within.
  EXPECT_EQ(output("jobwake run --gpu -- " + plain), "without CUPTI\n");
}

TEST_F(Tracer, SaysWhatItHasMissed) {
  output("jobwake run --gpu -- true");
  EXPECT_THAT(notes(), HasSubstr("the GPU tracer never started"));
  if (!gpu_bundle().empty()) return;
  output("MOCK_CUPTI_DROPS=7 " + traced("threads"));
  EXPECT_EQ(kernel("spin")["count"], 20'000 - 7);
  EXPECT_THAT(notes(), HasSubstr("lost the times of 7 kernels"));
}

TEST_F(Tracer, LetsTheProgramRunWhenTheRealCuptiFindsNoGpu) {
  if (!gpu_bundle().empty()) GTEST_SKIP() << "needs the mock of the driver";
  EXPECT_EQ(output("LD_LIBRARY_PATH= " + traced("threads")), "with CUPTI\n");
  EXPECT_THAT(notes(), HasSubstr("GPU work is not traced: cuptiSubscribe failed with CUPTI_ERROR_"));
}

}  // namespace jobwake::test
