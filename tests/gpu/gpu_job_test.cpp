// Real nvcc programs on real Slurm. The GPUs are mocks: files for Slurm, and the mock of NVML for the
// collector.

#include "gpu_support.hpp"
#include "spank_plugin/collector/probes/gpu/device_choice.hpp"
#include "tests/support/cluster.hpp"
#include "tests/support/mishap.hpp"

namespace jobwake::test {

class SlurmGpus : public Cluster {
 protected:
  void SetUp() override {
    NEEDS_FILE(built("mocks/libnvidia-ml.so.1"), "nvml.h");
    fs::copy(built("mocks/libnvidia-ml.so.1"), work());
    write_settings(fmt::format("[gpu]\nnvml = '{}/libnvidia-ml.so.1'", work().native()));
    start_cluster("WITH_MOCK_GPUS=1");
  }

  /// A shell command that sets the lines of mock_nvml.cpp.
  static std::string set_gpus(const std::string& lines) { return "echo " + lines + " >next; mv next gpus; "; }
  std::vector<Json> finding_ids() const {
    std::vector<Json> ids = values_of(report()["findings"], "id");
    std::erase_if(ids, [](const Json& id) { return id == "waiting_for_cpu" || id == "too_short"; });
    return ids;
  }
  std::string finding(const std::string& id) const { return having(report()["findings"], "id", id).dump(); }
};

TEST_F(SlurmGpus, ACallerIsLinkedToItsKernelAfterTheBinaryIsGone) {
  NEEDS_NVCC();
  output("srun -N2 --profile-calls=hz=500 " + program("kernels") + " 0.3 && rm kernels");
  const Json all = report();
  for (const auto& [name, caller] : {std::pair{"advect", "transport"}, {"mix", "stir"}}) {
    const Json kernel = having(all["gpu"]["kernels"], "name", name);
    ASSERT_EQ(kernel["launches"].size(), 1) << kernel;
    const Json frames = kernel["launches"][0]["frames"];
    EXPECT_THAT(frames[0]["function"], StartsWith(caller));
    EXPECT_EQ(frames[0]["line"], line_of("kernels.cu", std::string("// launches ") + name));
    EXPECT_EQ(frames[1]["function"], "main");
    EXPECT_EQ(kernel["line"], line_of("kernels.cu", std::string("// ") + name));
    EXPECT_EQ(kernel["arch"], "sm_86");
    EXPECT_TRUE(fs::exists(files_under(store()).at(0).parent_path() / "../../cubins" / kernel["cubin"]));
  }
  EXPECT_THAT(having(all["gpu"]["kernels"], "name", "lookup")["launches"], IsEmpty());
  EXPECT_GT(all["time"]["cuda"]["mean"], 2 * all["time"]["compute"]["mean"].get<double>());
  EXPECT_THAT(finding_ids(), IsEmpty());
  EXPECT_THAT(output("jobwake report 1"),
              testing::ContainsRegex("ocean::mix .*cubin of kernels.*\n.* from stir "));

  // Another job, and a copy under another name, add nothing to the store.
  output("cp " + program("kernels") + " copy; srun --profile-calls ./copy");
  EXPECT_EQ(output("ls ../store/*/cubins | wc -l"), "2\n");
  output("jobwake cubins --extract of_job 1; jobwake cubins --extract of_file kernels");
  EXPECT_EQ(output("cat of_job/*.cubin | cksum"), output("cat of_file/*.cubin | cksum"));

  output("truncate -s 100 ../store/*/cubins/*");
  EXPECT_THAT(notes("1"), HasSubstr("2 of the job's 2 cubins cannot be read"));
  EXPECT_EQ(run("jobwake cubins --kernels 1").status, 1);
}

TEST_F(SlurmGpus, AVendorsLibraryLeavesOnlyItsInventory) {
  NEEDS_FILE(cuda_library("libcublas.so"), "cuBLAS");
  const std::string job =
      "srun --profile-calls env LD_PRELOAD=" + cuda_library("libcublas.so").native() + " sleep 2";
  const Json file =
      Json::parse(output("jobwake cubins --format json " + cuda_library("libcublas.so").native()));
  // The second has it from the store.
  for (int round = 0; round < 2; ++round) {
    output(job);
    const Json module = having(report()["gpu"]["modules"], "path", "libcublas.so");
    size_t count = 0;
    for (const Json& each : module["inventory"]) count += each["count"].get<size_t>();
    EXPECT_EQ(count, file["cubins"].size() + file["ptx"].size());
    EXPECT_EQ(module["vendor"], true);
  }
  EXPECT_EQ(output("ls ../store/*/cubins | sed 's/.*[.]//' | uniq"), "inventory\n");
}

TEST_F(SlurmGpus, UseAndMemoryAreFollowedOverTime) {
  output(set_gpus("0 90 90 1000 0  1 90 -1 7 0"));
  output("srun --gres=gpu:2 --profile-calls sh -c '" + set_gpus("0 90 90 1000 $$  1 90 -1 7 0") +
         "sleep 3; " + set_gpus("0 90 30 5000 $$  1 90 -1 7 $$") + "sleep 3'");
  const Json devices = report()["gpu"]["devices"];
  ASSERT_EQ(devices.size(), 2);
  const Json& first = devices[0];
  EXPECT_EQ(first["node"], "n1");
  EXPECT_EQ(first["name"], "Mock GPU");
  EXPECT_EQ(first["arch"], "sm_90");
  EXPECT_EQ(first["used"], true);
  EXPECT_NEAR(first["busy_share"], 0.6, 0.1);
  EXPECT_EQ(first["peak_memory_bytes"], uint64_t{5000} << 20);
  EXPECT_EQ(first["timeline"][1]["busy_share"], 0.9);
  EXPECT_EQ(first["timeline"][1]["memory_bytes"], 1000 << 20);
  EXPECT_EQ(first["timeline"].back()["busy_share"], 0.3);
  EXPECT_EQ(devices[1]["busy_share"], nullptr);
  EXPECT_EQ(devices[1]["used"], true);
  EXPECT_THAT(finding_ids(), IsEmpty());
}

TEST_F(SlurmGpus, UnusedAndIdleOnesAreFindings) {
  output(set_gpus("0 90 4 500 0  1 90 0 0 0") + "srun --gres=gpu:2 --profile-calls sleep 6");
  EXPECT_THAT(finding_ids(), ElementsAre("gpus_unused", "gpus_idle"));
  EXPECT_THAT(finding("gpus_unused"), HasSubstr("1 of the job's 2 GPUs, on n1"));
  EXPECT_THAT(finding("gpus_idle"), HasSubstr("1 of the job's 2 GPUs ran kernels for only 4% of the time"));

  output("srun --profile-calls true");
  EXPECT_THAT(report()["gpu"]["devices"], IsEmpty());
  output("sbatch_and_wait --gres=gpu:1 --profile-calls --wrap 'srun sleep 0.5'");
  EXPECT_THAT(values_of(report("3")["gpu"]["devices"], "uuid"), ElementsAre("GPU-mock-0"));
}

TEST_F(SlurmGpus, ThatStandIdleGetOneWarningAndNoMore) {
  write_settings(fmt::format("[gpu]\nnvml = '{}'\n[diagnosis]\nhang_seconds = 1",
                             (work() / "libnvidia-ml.so.1").native()));
  const std::string job = "srun --gres=gpu:1 --profile-calls=on-hang=cancel sleep 14";
  const Outcome idle = run(set_gpus("0 90 0 500 0") + job);
  EXPECT_EQ(idle.status, 0);
  EXPECT_THAT(our_lines(idle.err),
              Contains(HasSubstr("The GPU of job 1 on n1 has run no kernel for")).Times(1));
  EXPECT_THAT(run(set_gpus("0 90 4 500 0") + job).err, Not(HasSubstr("has run no kernel")));
}

TEST_F(SlurmGpus, ABrokenNvmlCostsOnlyItsFigures) {
  output("srun --gres=gpu:1 --profile-calls sleep 1.2");
  EXPECT_THAT(notes(), HasSubstr("NVML did not start: Driver Not Loaded"));
  EXPECT_THAT(finding_ids(), ElementsAre("gpus_unused"));
  output("mkfifo gpus; srun --gres=gpu:1 --profile-calls true");
  EXPECT_EQ(report()["job"]["exit_code"], 0);
  EXPECT_THAT(values_of(report()["gpu"]["devices"], "name"), ElementsAre(nullptr));
}

TEST_F(SlurmGpus, BadBuildsAreFindings) {
  NEEDS_NVCC();
  const auto run_on = [&](const std::string& sm, const std::string& command) {
    output(set_gpus("0 " + sm + " 95 100 0") + "srun --gres=gpu:1 --profile-calls " + command);
    return finding_ids();
  };
  EXPECT_THAT(run_on("89", program("kernels")), IsEmpty());
  EXPECT_THAT(run_on("90", "./kernels"), ElementsAre("no_gpu_machine_code"));
  EXPECT_THAT(finding("no_gpu_machine_code"), HasSubstr("has to compile its PTX"));
  EXPECT_THAT(run_on("80", "./kernels"), ElementsAre("no_gpu_machine_code"));
  EXPECT_THAT(finding("no_gpu_machine_code"), HasSubstr("only for sm_86, so its kernels cannot run"));

  output(compile_kernels() + "-arch=sm_86 -DWITH_SPILLS -G -o debug");
  EXPECT_THAT(run_on("86", "./debug"), ElementsAre("gpu_debug_build"));
  output(compile_kernels() + "-arch=sm_86 -DWITH_SPILLS -lineinfo -o spilling");
  EXPECT_THAT(run_on("86", "./spilling"), ElementsAre("gpu_spills"));
  EXPECT_THAT(finding("gpu_spills"),
              HasSubstr(fmt::format("crowded (kernels.cu:{})", line_of("kernels.cu", "// crowded"))));
}

TEST_F(SlurmGpus, TheTracerFollowsEachRank) {
  NEEDS_FILE(built("programs/gpu_work"), "nvcc with NVRTC and CUPTI");
  output("LD_LIBRARY_PATH=" + shell_word(built("mocks").native()) + " srun -N2 -n3 --profile-calls=gpu " +
         program("gpu_work") + " threads");
  EXPECT_EQ(having(report()["gpu"]["kernels"], "name", "spin")["count"], 60'000);
  EXPECT_EQ(having(report("last --ranks 2")["gpu"]["kernels"], "name", "spin")["count"], 20'000);
}

TEST_F(SlurmGpus, ALibraryWhoseCubinHasNoKernelsIsNoFinding) {
  NEEDS_FILE(cuda_library("libcufftw.so"), "cuFFT");
  output(set_gpus("0 90 95 100 0") + "srun --gres=gpu:1 --profile-calls env LD_PRELOAD=" +
         cuda_library("libcufftw.so").native() + " sleep 2");
  EXPECT_THAT(report()["gpu"]["modules"].dump(), HasSubstr("libcufftw"));
  EXPECT_THAT(finding_ids(), Not(Contains("no_gpu_machine_code")));
}

TEST_F(SlurmGpus, AnNvmlThatOnlyTheJobKnowsIsFoundOrMissed) {
  write_settings("[gpu]\nnvml = 'libnvml-of-a-module.so'");
  output(set_gpus("0 90 95 100 0") + "mv libnvidia-ml.so.1 libnvml-of-a-module.so");
  output("LD_LIBRARY_PATH=$PWD srun --gres=gpu:1 --profile-calls sleep 2");
  EXPECT_THAT(values_of(report()["gpu"]["devices"], "uuid"), ElementsAre("GPU-mock-0"));
  EXPECT_THAT(notes(), Not(HasSubstr("GPUs")));
  output("srun --gres=gpu:1 --profile-calls sleep 1");
  EXPECT_THAT(notes(), HasSubstr("the use of the GPUs is unknown"));
}

TEST_F(SlurmGpus, AreCountedByTheirInstancesUnderMig) {
  output(set_gpus("0 90 -2 7 0  1 90 95 100 0") + "srun --gres=gpu:2 --profile-calls sleep 1");
  EXPECT_THAT(values_of(report()["gpu"]["devices"], "uuid"), ElementsAre("GPU-mock-0", "GPU-mock-0"));
}

/// With the mocks of the driver and of NCCL.
class GpuWaits : public Mishap {
 protected:
  void SetUp() override {
    NEEDS_FILE(built("programs/gpu_work"), "nvcc with NVRTC and CUPTI");
    Mishap::SetUp();
    program("spin.cubin");
  }
  static std::string job(const std::string& mode) {
    return fmt::format("LD_LIBRARY_PATH={} srun -N2 --profile-calls /usr/bin/python3 {} {}",
                       shell_word(built("mocks").native()), program_source("gpu_steps.py").native(), mode);
  }
};

TEST_F(GpuWaits, AreForOtherRanksOnlyWhereCollectivesRunOnTheGpu) {
  Started stuck(in_context(job("stuck")));
  await_start(stuck);
  const Diagnosed found = await_diagnosis(
      "1", [](const Diagnosed& each) { return each["verdict"] == "hang" && each["hang"]["seconds"] > 2; });
  found.expect_culprit(1, "gpu_steps.py", line_of("gpu_steps.py", "# stuck"));
  EXPECT_THAT(found.headline(), HasSubstr("in cuStreamSynchronize (gpu_steps.py:"));
  output("scancel 1");
  stuck.wait();

  Started busy(in_context(job("long_kernel")));
  await_start(busy);
  const Diagnosed later = await_diagnosis("2", [](const Diagnosed& each) {
    return each["verdict"] != "running" || each["job"]["elapsed_seconds"] > 6;
  });
  EXPECT_EQ(later["verdict"], "running") << later.headline();
  EXPECT_THAT(later.headline(), HasSubstr("in cuStreamSynchronize, from step"));
}

TEST_F(GpuWaits, ShowAStraggler) {
  output(job("straggler"));
  const Json found = having(report()["findings"], "id", "load_imbalance");
  EXPECT_THAT(found["summary"], HasSubstr("rank 1 took longer than the rest, in augment"));
  EXPECT_GT(report()["account"]["waiting"], 1);
}

namespace {

/// Each of `visible` is a bus and a minor number.
std::string chosen(const std::vector<std::pair<uint32_t, uint32_t>>& visible, const GpuAllocation& allocation,
                   bool are_instances = false) {
  std::vector<Nvml::Device> devices;
  for (const auto& [bus, minor_number] : visible) {
    const auto index = static_cast<uint32_t>(devices.size());
    devices.push_back({nullptr,
                       minor_number,
                       {.index = index, .uuid = fmt::format("MIG-{}", index)},
                       std::to_string(bus),
                       are_instances});
  }
  std::string text;
  for (const Nvml::Device& each : choose_devices(devices, allocation))
    text += fmt::format("{}=nvidia{} ", each.record.index, each.minor_number);
  return text;
}

}  // namespace

TEST(GpuChoice, FollowsSlurmsNumbersWhereACgroupHidesDevices) {
  const std::vector<std::string> buses{"0", "1", "2", "3"};
  EXPECT_EQ(chosen({{0, 0}, {1, 1}, {2, 2}, {3, 3}}, {{1, 3}, "", buses}), "1=nvidia1 3=nvidia3 ");
  EXPECT_EQ(chosen({{2, 2}, {3, 3}}, {{2, 3}, "", buses}), "2=nvidia2 3=nvidia3 ");
  EXPECT_EQ(chosen({{1, 1}, {2, 2}, {3, 3}}, {{3}}), "3=nvidia3 ");
  EXPECT_EQ(chosen({{0, 0}}, {{2}}), "2=nvidia0 ");
}

TEST(GpuChoice, CountsByBusWhereTheFilesAreInAnotherOrder) {
  const std::vector<std::string> buses{"0", "1", "2", "3"};
  EXPECT_EQ(chosen({{0, 1}, {1, 0}, {2, 3}, {3, 2}}, {{0}, "", buses}), "0=nvidia1 ");
  EXPECT_EQ(chosen({{2, 3}, {3, 2}}, {{2}, "", buses}), "2=nvidia3 ");
  EXPECT_EQ(chosen({{0, 1}, {1, 0}}, {{1}, "", buses}), "1=nvidia0 ");
}

TEST(GpuChoice, TakesInstancesByTheirNamesOrNotAtAll) {
  const std::vector<std::string> buses{"0", "1", "2"};
  EXPECT_EQ(chosen({{1, 1}, {2, 2}}, {{9}, "MIG-1", buses}, true), "9=nvidia2 ");
  EXPECT_EQ(chosen({{1, 1}, {2, 2}}, {{1}, "0", buses}, true), "");
}

}  // namespace jobwake::test
