#include "spank_plugin/collector/probes/gpu/inventory.hpp"

#include <map>
#include <set>

#include "config/policy.hpp"
#include "lib/gpu_code/architecture.hpp"
#include "lib/gpu_code/bytes.hpp"
#include "lib/gpu_code/find.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t max_kept_cubins = 2048;
constexpr size_t max_source_bytes = 256;

/// Each function of a cubin has a section of its own. A large cubin is not unpacked to see that.
bool lacks_code(const GpuEntry& entry) {
  constexpr uint64_t most_empty_bytes = 4096;
  if (entry.kind != GpuCodeKind::cubin || entry.size_bytes > most_empty_bytes) return false;
  try {
    return unpack(entry).find(".text.") == std::string::npos;
  } catch (const std::runtime_error&) {
    return false;
  }
}

std::vector<GpuCodeCount> count_entries(const std::vector<GpuEntry>& entries, bool is_vendors) {
  std::map<std::tuple<GpuCodeKind, uint32_t, std::string_view>, GpuCodeCount> counts;
  for (const GpuEntry& entry : entries) {
    GpuCodeCount& sum = counts[{entry.kind, sm_number(entry.arch), entry.arch}];
    sum = {std::string(kind_name(entry.kind)), entry.arch, sum.count + 1, sum.size_bytes + entry.size_bytes,
           sum.without_code + (is_vendors && lacks_code(entry))};
  }
  std::vector<GpuCodeCount> all;
  all.reserve(counts.size());
  for (auto& [key, count] : counts) all.push_back(std::move(count));
  return all;
}

}  // namespace

bool is_gpu_driver(std::string_view path) {
  static const std::vector<std::string> names{"libcuda.so*",     "libnvidia-*",   "lib*_nvidia.so*",
                                              "libhsa-runtime*", "libamdocl*",    "libze_intel_gpu*",
                                              "libigdrcl*",      "libdrm_amdgpu*"};
  return matches_any(names, base_name(path)) && !base_name(path).starts_with("libnvidia-ml.");
}

bool is_vendor_library(std::string_view path) {
  static const std::vector<std::string> names{
      "libcublas*",    "libcudart*",    "libcudnn*",    "libcudss*",      "libcufft*",    "libcufile*",
      "libcupti*",     "libcurand*",    "libcusolver*", "libcusparse*",   "libcutensor*", "libnccl*",
      "libnpp*",       "libnvJitLink*", "libnvblas*",   "libnvinfer*",    "libnvjpeg*",   "libnvrtc*",
      "libnvshmem*",   "libmagma*",     "libtorch*",    "libtensorflow*", "libMIOpen*",   "libamdhip*",
      "libhipblas*",   "libhipsparse*", "librccl*",     "librocblas*",    "librocfft*",   "librocrand*",
      "librocsolver*", "librocsparse*"};
  return matches_any(names, base_name(path)) || path.find("/site-packages/") != std::string::npos ||
         path.find("/dist-packages/") != std::string::npos;
}

bool may_have_gpu_code(const CodeModule& module) {
  const std::string_view name = base_name(module.record().path);
  if (!module.file() || is_gpu_driver(name) || name.starts_with("libcupti")) return false;
  const ElfFile& file = *module.file();
  if (file.section(".nv_fatbin") || file.section("__nv_relfatbin") || file.section(".hip_fatbin"))
    return true;
  GElf_Shdr header{};
  gelf_getshdr(file.section(".dynstr"), &header);
  const std::string_view symbols = slice(file.bytes(), header.sh_offset, header.sh_size);
  const auto names = [&](std::string_view call) {
    return ::memmem(symbols.data(), symbols.size(), call.data(), call.size());
  };
  return !symbols.empty() && (names("cuModuleLoad") || names("LibraryLoadData") || names("hipModuleLoad"));
}

std::vector<std::string> take_inventory(std::string_view file, GpuModule& record, uint64_t max_bytes,
                                        const CubinSink& keep) {
  FoundGpuCode found = find_gpu_code(file, Origin::mapped_file);
  record.read = true;
  record.inventory = count_entries(found.entries, record.vendor);
  std::set<std::string> ids;
  uint64_t unpacked_bytes = 0;
  size_t left_out = 0;
  for (const GpuEntry& entry : found.entries) {
    if (record.vendor || max_bytes == 0 || !is_machine_code(kind_name(entry.kind)) ||
        entry.packing == Packing::obfuscated)
      continue;
    if (entry.size_bytes > max_bytes - unpacked_bytes || ids.size() == max_kept_cubins) {
      ++left_out;
      continue;
    }
    unpacked_bytes += entry.size_bytes;
    std::string bytes;
    try {
      bytes = unpack(entry);
    } catch (const std::runtime_error& error) {
      found.problems.push_back(
          fmt::format("the cubin at byte {} cannot be read: {}", entry.offset, error.what()));
      continue;
    }
    drop_pages(file);
    const std::string id = content_id(bytes);
    if (!ids.insert(id).second) continue;
    keep(id, bytes);
    record.cubins.push_back({id, std::string(kind_name(entry.kind)), entry.arch,
                             entry.source.substr(0, max_source_bytes), bytes.size(), entry.debug});
  }
  // One line says enough; `jobwake cubins FILE` has them all.
  if (!found.problems.empty()) found.problems.erase(found.problems.begin() + 1, found.problems.end());
  if (left_out > 0)
    found.problems.push_back(
        fmt::format("{} of its cubins are not kept, because of [store] max_cubin_mib", left_out));
  return std::move(found.problems);
}

}  // namespace jobwake
