// What no mock can stand in for: CUDA's runtime, NVML and PyTorch on a real GPU. check.sh runs these.

#include <csignal>
#include <iostream>
#include "gpu_support.hpp"

namespace jobwake::test {

class OnAGpu : public Sandbox {
 protected:
  void SetUp() override {
    if (gpu_bundle().empty()) GTEST_SKIP() << "needs a GPU; see ./dev gpu-check";
  }

  std::string training(const std::string& argument = "") const {
    return "python3 " + shell_word(program_source("torch_step.py").native()) + " " + argument;
  }
};

TEST_F(OnAGpu, TheRuntimesLaunchesHaveTheirCallers) {
  output("jobwake run --gpu -- " + program("kernels") + " 0.5");
  const Json gpu = report()["gpu"];
  for (const auto& [name, caller] : {std::pair{"advect", "transport"}, {"mix", "stir"}}) {
    const Json kernel = having(gpu["kernels"], "name", name);
    const Json launch = having(kernel["launches"], "frames", caller);
    EXPECT_GT(launch["count"], 0);
    EXPECT_EQ(launch["count"].get<int>() % 10'000, 0) << launch;
    EXPECT_EQ(launch["frames"][0]["line"], line_of("kernels.cu", std::string("// launches ") + name));
    EXPECT_EQ(kernel["own"], true);
  }
}

TEST_F(OnAGpu, NvmlShowsTheJobsGpuBusy) {
  run("jobwake run -- timeout 6 " + program("gpu_work") + " endless");
  const Json devices = report()["gpu"]["devices"];
  ASSERT_EQ(devices.size(), 1) << "NVML names no process of the job, as in a container with its own pids";
  const std::string known = output("nvidia-smi --query-gpu=uuid,name --format=csv,noheader");
  EXPECT_THAT(
      known, HasSubstr(devices[0]["uuid"].get<std::string>() + ", " + devices[0]["name"].get<std::string>()));
  EXPECT_GT(devices[0]["busy_share"], 0.5);
  EXPECT_GT(devices[0]["peak_memory_bytes"], 0);
}

TEST_F(OnAGpu, APyTorchStepIsTracedAndUnchanged) {
  const std::string loss = lines_of(output(training())).at(0);
  EXPECT_EQ(lines_of(output("jobwake run --gpu -- " + training())).at(0), loss);
  const Json gpu = report()["gpu"];
  const Json activation = having(gpu["kernels"], "name", "tanh_kernel");
  EXPECT_EQ(activation["count"], 200);
  EXPECT_THAT(activation["launches"][0]["frames"].dump(), HasSubstr("libtorch"));
  EXPECT_THAT(activation["launches"][0]["frames"].dump(), HasSubstr("torch_step.py"));
  EXPECT_EQ(gpu["lost_records"], 0);
  EXPECT_EQ(having(gpu["modules"], "path", "libtorch_cuda.so")["vendor"], true);
  const Json cubins = Json::parse(output("jobwake cubins last --format json"))["cubins"];
  EXPECT_THAT(values_of(cubins, "traced"), testing::AllOf(Not(IsEmpty()), testing::Each(true)));
}

TEST_F(OnAGpu, PyTorchCanBeImportedAfterCudaHasStarted) {
  EXPECT_EQ(output("jobwake run --gpu -- python3 -c \"import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0); "
                   "import torch;"
                   "print(int(torch.ones(3).cuda().sum()))\""),
            "3\n");
  EXPECT_THAT(report()["gpu"]["kernels"], Not(IsEmpty())) << notes();
}

TEST_F(OnAGpu, TrainingThatHangsOnNcclHasItsOddRank) {
  for (const auto& [habit, marker] : {std::pair{"stuck", "# stuck"}, {"skip", "# last barrier"}}) {
    SCOPED_TRACE(habit);
    Started job(
        in_context(fmt::format("exec jobwake run -- python3 -m torch.distributed.run --nproc_per_node=2 "
                               "--master-addr=127.0.0.1 {} {} nccl",
                               program_source("training.py").native(), habit)));
    ASSERT_TRUE(eventually([&] { return job.out().find("troubled") != std::string::npos; })) << job.err();
    EXPECT_TRUE(eventually([&] { return diagnosis()["verdict"] == "hang"; }, 20s))
        << output("jobwake diagnose last");
    const Diagnosed found = diagnosis();
    std::cout << found.headline() << "\n";
    EXPECT_THAT(found.culprit_ranks(), ElementsAre(1));
    EXPECT_THAT(found.headline(), HasSubstr(fmt::format("(training.py:{})", line_of("training.py", marker))));
    ::kill(job.pid(), SIGTERM);
    job.wait();
  }
}

TEST_F(OnAGpu, PyTorchsProfilerStillSeesItsKernels) {
  const std::string alone = lines_of(output(training("profile"))).at(0);
  ASSERT_GT(std::stoi(alone), 0);
  EXPECT_EQ(lines_of(output("jobwake run --gpu -- " + training("profile"))).at(0), alone);
  EXPECT_THAT(notes(), HasSubstr("the tracer gave way"));
}

}  // namespace jobwake::test
