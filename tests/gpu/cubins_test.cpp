// `jobwake cubins FILE`, with cuobjdump as the judge.

#include <set>

#include "gpu_support.hpp"
#include "lib/gpu_code/architecture.hpp"
#include "lib/gpu_code/entry.hpp"

namespace jobwake::test {

class Cubins : public Sandbox {
 protected:
  static constexpr const char* cuobjdump_13 = BUILD_DIR "/cuda-13/bin/cuobjdump";

  Json listing(const std::string& arguments) const {
    return Json::parse(output("jobwake cubins --format json " + arguments));
  }

  /// Compares the bytes of all cubins and the resources of all kernels in the sections that cuobjdump reads.
  Json expect_as_cuobjdump(const std::string& cuobjdump, const std::string& file) const {
    SCOPED_TRACE(file);
    Json ours = listing("--kernels --extract ours " + file);
    std::multiset<std::string> our_bytes;
    std::multiset<std::string> our_kernels;
    for (const Json& cubin : ours["cubins"]) {
      if (cubin["section"] == ".cask_resource") continue;
      our_bytes.insert(content_id(read_text(work() / cubin["path"].get<std::string>())));
      for (const Json& kernel : cubin["kernels"]) our_kernels.insert(resources(kernel));
    }
    std::multiset<std::string> their_bytes;
    output(fmt::format("file=$(realpath {}); mkdir theirs; cd theirs; {} -xelf all $file", file, cuobjdump));
    for (const fs::path& cubin : files_under(work() / "theirs"))
      their_bytes.insert(content_id(read_text(cubin)));
    EXPECT_THAT(our_kernels, Not(IsEmpty()));
    EXPECT_THAT(difference(our_bytes, their_bytes), IsEmpty());
    EXPECT_THAT(difference(our_kernels, kernels_in(output(cuobjdump + " -res-usage " + file))), IsEmpty());
    EXPECT_EQ(ours["ptx"].size(),
              std::stoul(output(cuobjdump + " -lptx " + file + " | awk '/^PTX/' | wc -l")));
    output("rm -r ours theirs");
    return ours;
  }

  /// Gives the packings that it has met.
  std::set<Json> expect_each_form_as_cuobjdump(const std::string& nvcc, const std::string& cuobjdump,
                                               const std::string& lz4) const {
    const std::string archs = "-gencode=arch=compute_75,code=sm_75 -arch=sm_90a -DWITH_SPILLS ";
    output(compile_kernels(nvcc) + archs + "-c -Xcompiler=-fPIC -Xfatbin=-compress-all -o packed.o");
    output(compile_kernels(nvcc) + "-arch=sm_80 -dc " + lz4 + " -o relocatable.o");
    output(compile_kernels(nvcc) + "-arch=sm_86 -o program");
    output(nvcc + " -shared packed.o -o library.so && ar rc archive.a packed.o relocatable.o");
    output(nvcc + " -arch=sm_80 -rdc=true relocatable.o -o linked");
    std::set<Json> packings;
    for (const char* file : {"program", "packed.o", "relocatable.o", "library.so", "archive.a", "linked"}) {
      for (const Json& each : values_of(expect_as_cuobjdump(cuobjdump, file)["cubins"], "packing"))
        packings.insert(each);
    }
    EXPECT_THAT(values_of(listing("packed.o")["cubins"], "arch"), testing::IsSupersetOf({"sm_75", "sm_90a"}));
    EXPECT_EQ(listing("archive.a")["cubins"].back()["member"], "relocatable.o");
    EXPECT_THAT(values_of(listing("linked")["cubins"], "section"), ElementsAre(".nv_fatbin"));
    return packings;
  }

 private:
  static std::string resources(const Json& kernel) {
    const Json& stack = kernel["stack_bytes"];
    return fmt::format("{} REG:{} STACK:{} SHARED:{} LOCAL:{} CONSTANT[0]:{}",
                       kernel["symbol"].get<std::string>(), kernel["registers"].dump(),
                       stack.is_null() ? "UNKNOWN" : stack.dump(), kernel["shared_bytes"].dump(),
                       kernel["local_bytes"].dump(), kernel["constant_bytes"].dump());
  }

  /// Only a kernel has parameters in constant bank 0.
  static std::multiset<std::string> kernels_in(const std::string& usage) {
    std::multiset<std::string> kernels;
    std::string name;
    for (const std::string& line : lines_of(usage)) {
      if (line.starts_with("Function ")) name = line.substr(9, line.size() - 10);
      if (!line.starts_with("REG:") || line.find("CONSTANT[0]") == std::string::npos) continue;
      std::string text = name;
      for (const char* key : {"REG:", "STACK:", "SHARED:", "LOCAL:", "CONSTANT[0]:"}) {
        const size_t at = line.find(key);
        text += ' ' + line.substr(at, line.find(' ', at) - at);
      }
      kernels.insert(text);
    }
    return kernels;
  }

  static std::vector<std::string> difference(const std::multiset<std::string>& a,
                                             const std::multiset<std::string>& b) {
    std::vector<std::string> rest;
    std::set_symmetric_difference(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(rest));
    return rest;
  }
};

TEST_F(Cubins, OfTheMachinesNvccMatchCuobjdump) {
  NEEDS_NVCC();
  NEEDS_FILE(cuobjdump_13, "conda-forge's cuobjdump 13");
  if (output(NVCC " --version").find("release 13") == std::string::npos) GTEST_SKIP() << "needs nvcc 13";
  EXPECT_THAT(expect_each_form_as_cuobjdump(NVCC, cuobjdump_13, "-compress-mode=speed"),
              ElementsAre("lz4", "none", "zstd"));
}

TEST_F(Cubins, OfNvcc12MatchCuobjdump) {
  const std::string root = BUILD_DIR "/cuda-12";
  NEEDS_FILE(root, "conda-forge's nvcc 12");
  const std::string nvcc = fmt::format("{0}/bin/nvcc -L{0}/lib -I{0}/targets/x86_64-linux/include", root);
  EXPECT_THAT(expect_each_form_as_cuobjdump(nvcc, root + "/bin/cuobjdump", ""), ElementsAre("lz4", "none"));
}

TEST_F(Cubins, OfNvidiasLibrariesMatchCuobjdump) {
  ONLY_IN_FULL_TESTS();
  NEEDS_FILE(cuobjdump_13, "conda-forge's cuobjdump 13");
  NEEDS_FILE(cuda_library("libcublasLt.so"), "cuBLAS and cuRAND");
  for (const char* name : {"libcurand.so", "libcublas.so", "libcublasLt.so"})
    expect_as_cuobjdump(cuobjdump_13, cuda_library(name));
}

TEST_F(Cubins, AreFoundOutsideTheUsualSections) {
  NEEDS_NVCC();
  // The section does not start on the boundary that its fatbin does, as in cuFFT.
  output(compile_kernels() + "-fatbin -Xfatbin=-compress-all -arch=sm_80 -o hidden.fatbin");
  write_text(work() / "hidden.s", fmt::format(R"(.section .odd,"a"; .balign 8; .long 0
      .section .hidden,"a"; .long 0; .incbin "hidden.fatbin"
      .data; .balign 8; .quad 0x100001ba55ed50, 99; .ascii "__CLANG_OFFLOAD_BUNDLE__ is only a string here.."
      .incbin "{}")",
                                              built("programs/spin.cubin").native()) +
                                      "\n");
  output("gcc -shared -nostdlib hidden.s -o hidden.so");
  const Json all = listing("--kernels hidden.so");
  EXPECT_THAT(values_of(all["cubins"], "section"), ElementsAre(".hidden", ".data"));
  EXPECT_EQ(all["ptx"].size(), 1);
  EXPECT_THAT(values_of(all["cubins"][1]["kernels"], "name"),
              testing::UnorderedElementsAre("spin", "graph_node"));
}

TEST_F(Cubins, GiveEachKernelsNameLineAndSpills) {
  NEEDS_NVCC();
  // The two have different kinds of relocation in their line tables.
  const std::string said =
      output(compile_kernels() +
             "-fatbin -lineinfo -DWITH_SPILLS -Xptxas=-v -gencode=arch=compute_80,code=sm_80 "
             "-gencode=arch=compute_90,code=sm_90 -o all.fatbin 2>&1");
  EXPECT_THAT(said, testing::ContainsRegex("400 bytes stack frame, 0 bytes spill stores"));
  const Json all = listing("--kernels all.fatbin");
  ASSERT_THAT(values_of(all["cubins"], "arch"), ElementsAre("sm_80", "sm_90"));
  for (const Json& kernels : values_of(all["cubins"], "kernels")) {
    for (const std::string name : {"advect", "mix", "lookup", "crowded"}) {
      const Json kernel = having(kernels, "name", name);
      EXPECT_EQ(kernel["file"], program_source("kernels.cu").native());
      EXPECT_EQ(kernel["line"], line_of("kernels.cu", "// " + name));
      EXPECT_EQ(kernel["spills"] > 0, name == "crowded") << kernel;
    }
    EXPECT_EQ(having(kernels, "name", "advect")["name"], "void ocean::advect<float>(float*, int)");
    EXPECT_EQ(having(kernels, "name", "crowded")["max_threads"], 1024);
  }
  EXPECT_THAT(output("jobwake cubins --kernels all.fatbin"),
              testing::ContainsRegex(
                  fmt::format(" 2048 .* ocean::mix +kernels.cu:{}\n", line_of("kernels.cu", "// mix"))));
}

TEST_F(Cubins, ExtractionChangesNoFileThatIsThere) {
  NEEDS_NVCC();
  const std::string command = "jobwake cubins --extract 'my dir' " + program("kernels");
  EXPECT_THAT(output(command), HasSubstr("Wrote 3 files to my dir."));
  EXPECT_THAT(read_text(work() / "my dir/kernels.1.sm_86.ptx"), HasSubstr(".entry lookup"));
  output(command);
  write_text(work() / "my dir/kernels.2.sm_86.cubin", "notes");
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("kernels.2.sm_86.cubin exists with other content"));
  EXPECT_EQ(read_text(work() / "my dir/kernels.2.sm_86.cubin"), "notes");
}

TEST_F(Cubins, OfOtherFilesAreNoneOrAnError) {
  EXPECT_EQ(output("jobwake cubins " + program("split")), "./split has no GPU code.\n");
  output("echo text >notes.txt; touch empty; mkfifo pipe; ar rcT thin.a split");
  for (const auto& [file, message] : {std::pair{"notes.txt", "is no program, library"},
                                      {"empty", "is empty"},
                                      {"pipe", "regular file"},
                                      {"thin.a", "thin archive"},
                                      {"missing", "No such file"},
                                      {"split -o ./split", "the file to read"}}) {
    const Outcome outcome = run(std::string("jobwake cubins ") + file);
    EXPECT_EQ(outcome.status, 1) << file;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Cubins, OfAmdAreFoundInDebiansRocrand) {
  const std::string library = "/usr/lib/x86_64-linux-gnu/librocrand.so.1";
  NEEDS_FILE(library, "Debian's librocrand1");
  const Json all = listing("--kernels --extract out " + library);
  EXPECT_THAT(values_of(all["cubins"], "arch"),
              testing::IsSupersetOf({"gfx803", "gfx90a:xnack-", "gfx1030"}));
  for (const Json& object : all["cubins"]) {
    // Each kernel has a descriptor among the symbols.
    const std::string descriptors =
        "readelf -W --dyn-syms " + object["path"].get<std::string>() + " | grep -c '[.]kd$'";
    EXPECT_EQ(object["kernels"].size(), std::stoul(output(descriptors)));
    EXPECT_THAT(values_of(object["kernels"], "registers"), testing::Each(testing::Gt(0)));
  }
}

TEST(Architecture, DecidesWhichCodeAGpuRuns) {
  for (const char* code : {"sm_80", "sm_86", "sm_89"}) EXPECT_TRUE(runs_cubin("sm_89", code)) << code;
  for (const char* code : {"sm_75", "sm_90", "sm_86a", "gfx90a"})
    EXPECT_FALSE(runs_cubin("sm_89", code)) << code;
  EXPECT_FALSE(runs_cubin("sm_80", "sm_86"));
  EXPECT_TRUE(runs_cubin("sm_103", "sm_100f"));
  EXPECT_FALSE(runs_cubin("sm_103", "sm_100a"));
  EXPECT_TRUE(compiles_ptx("sm_120", "sm_75"));
  EXPECT_FALSE(compiles_ptx("sm_120", "sm_90a"));
  EXPECT_FALSE(compiles_ptx("sm_75", "sm_80"));
}

}  // namespace jobwake::test
