// Damaged GPU code gets a message, and costs only itself.

#include <random>

#include "analyzer/gpu/kernels.hpp"
#include "gpu_support.hpp"
#include "lib/gpu_code/bytes.hpp"
#include "lib/gpu_code/find.hpp"

namespace jobwake::test {

class DamagedCode : public Sandbox {
 protected:
  // Places in the header of a fatbin's entry.
  static constexpr size_t header_size = 4;
  static constexpr size_t padded_size = 8;
  static constexpr size_t unpacked_size = 56;

  /// A fatbin with cubins for sm_75, sm_80 and sm_90.
  std::string compile(const std::string& options) const {
    output(fmt::format("{} {} -fatbin -lineinfo -arch=compute_75 -code=sm_75,sm_80,sm_90 -o whole.fatbin {}",
                       NVCC, options, shell_word(program_source("spin.cu").native())));
    return read_text(work() / "whole.fatbin");
  }

  static size_t second_entry(std::string_view fatbin) {
    return 16 + load<uint32_t>(fatbin, 16 + header_size) + load<uint64_t>(fatbin, 16 + padded_size);
  }

  static std::string with(std::string bytes, size_t at, uint64_t value) {
    return bytes.replace(at, sizeof value, reinterpret_cast<const char*>(&value), sizeof value);
  }

  /// Under a memory cap. `archs` are those whose kernels must still be read.
  void expect_damage(const std::string& bytes, const std::string& message,
                     const std::vector<Json>& archs) const {
    write_text(work() / "damaged", bytes);
    const Outcome outcome = run("ulimit -v 200000; jobwake cubins --kernels --format json damaged");
    EXPECT_EQ(outcome.status, 1) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    const Json all = Json::parse(outcome.out);
    std::vector<Json> whole;
    for (const Json& cubin : all["cubins"]) {
      if (cubin.contains("kernels") && cubin["kernels"].size() == 2) whole.push_back(cubin["arch"]);
    }
    EXPECT_THAT(whole, testing::UnorderedElementsAreArray(archs)) << message;
  }

  static void read_everything(std::string_view bytes) {
    // In memory of its own, so that a sanitizer sees a read past the end.
    const std::vector<char> exact(bytes.begin(), bytes.end());
    for (const GpuEntry& entry : find_gpu_code({exact.data(), exact.size()}, Origin::memory).entries) {
      ASSERT_TRUE(has_room(bytes, entry.offset, entry.payload.size()));
      try {
        if (entry.size_bytes < 1 << 20) read_kernels(unpack(entry));
      } catch (const std::runtime_error& error) {
        ASSERT_NE(error.what()[0], '\0');
      }
    }
  }
};

TEST_F(DamagedCode, InAPlainFatbin) {
  NEEDS_NVCC();
  const std::string whole = compile("");
  const size_t second = second_entry(whole);
  const auto size = load<uint64_t>(whole, second + padded_size);
  const std::vector<Json> others{"sm_75", "sm_90"};
  const Json first = Json::parse(output("jobwake cubins --format json whole.fatbin"))["cubins"][0]["arch"];
  expect_damage(whole.substr(0, whole.size() - 100), "is truncated", {first, "sm_80"});
  expect_damage(with(whole, second + padded_size, UINT64_MAX - 7), "it claims 18446744073709551608 bytes",
                others);
  expect_damage(with(whole, second + padded_size, size + 512), "overlaps the one at byte", others);
  expect_damage(with(whole, second + padded_size, 0), "the entry at byte", others);
  expect_damage(with(whole, second, 0), fmt::format("the entry at byte {} has a damaged", second), others);
  expect_damage(with(whole, 8, uint64_t{1} << 60), "the fatbin at byte 0", {"sm_75", "sm_80", "sm_90"});
  const size_t cubin = second + load<uint32_t>(whole, second + header_size);
  expect_damage(with(whole, cubin, 0), "cubin 2 (sm_80) cannot be read", others);
}

TEST_F(DamagedCode, InAPackedFatbin) {
  NEEDS_NVCC();
  const std::string whole = compile("-Xfatbin=-compress-all");
  const size_t second = second_entry(whole);
  const std::vector<Json> others{"sm_75", "sm_90"};
  expect_damage(with(whole, second + unpacked_size, uint64_t{1} << 50), "claims 1125899906842624 bytes",
                others);
  expect_damage(with(whole, second + unpacked_size, 500'000'000), "500000000 bytes", others);
  expect_damage(with(whole, second + load<uint32_t>(whole, second + header_size), 0), "data is damaged",
                others);
}

TEST_F(DamagedCode, InAHipBundle) {
  const auto bundle = [](const std::vector<std::pair<uint64_t, uint64_t>>& places) {
    std::string bytes = with("__CLANG_OFFLOAD_BUNDLE__", 24, places.size());
    for (const auto& [offset, size] : places) {
      const std::string target = fmt::format("hipv4-amdgcn-amd-amdhsa--gfx{}", offset);
      for (const uint64_t word : {offset, size, target.size()}) bytes = with(bytes, bytes.size(), word);
      bytes += target;
    }
    bytes.resize(1200);
    return bytes;
  };
  const std::string bytes = bundle({{900, 100}, {906, UINT64_MAX}, {1000, 50}, {1030, 70}});
  const FoundGpuCode found = find_gpu_code(bytes, Origin::memory);
  ASSERT_EQ(found.entries.size(), 2);
  EXPECT_EQ(found.entries[0].arch, "gfx900");
  EXPECT_EQ(found.entries[1].arch, "gfx1030");
  EXPECT_THAT(found.problems, ElementsAre(HasSubstr("gfx906 claims"), HasSubstr("at byte 1000 overlaps")));
}

TEST_F(DamagedCode, InATruncatedProgram) {
  NEEDS_NVCC();
  const std::string whole = read_text(built("programs/kernels"));
  write_text(work() / "cut", whole.substr(0, whole.size() - 100));
  const Outcome outcome = run("jobwake cubins cut");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("is truncated"));
  EXPECT_THAT(outcome.out, StartsWith("cut has 2 cubins, 1 PTX entry."));
}

TEST_F(DamagedCode, OfAnyKindIsReadWithinBounds) {
  NEEDS_NVCC();
  const std::string whole = compile("");
  for (size_t size = 1; size < whole.size(); size += 61) read_everything(whole.substr(0, size));
  std::mt19937_64 random(6);
  for (int round = 0; round < (full_tests() ? 100'000 : 3000); ++round) {
    std::string bytes = whole;
    for (int i = 0; i < 8; ++i) {
      const size_t at = random() % (whole.size() / 4 - 2) * 4;
      bytes = with(std::move(bytes), at, random() >> random() % 64);
    }
    read_everything(bytes);
  }
}

}  // namespace jobwake::test
