#include "lib/gpu_code/find.hpp"

#include <ar.h>
#include <gelf.h>

#include "lib/gpu_code/architecture.hpp"
#include "lib/gpu_code/bytes.hpp"
#include "lib/gpu_code/scan.hpp"
#include "lib/sys/handles.hpp"

namespace jobwake {
namespace {

/// All containers are aligned to this in memory.
using Word = uint64_t;
constexpr std::string_view packed_bundle_magic = "CCOB";
constexpr int max_archive_depth = 4;

struct Section {
  std::string_view name;
  std::string_view bytes;
  uint64_t address;
};

/// The first word from `at` on that may start a container or a cubin.
size_t next_candidate(std::string_view bytes, size_t at, GpuScan& scan) {
  const auto may_start = [](uint32_t half) {
    constexpr uint32_t elf = 0x464c457f;
    constexpr uint32_t bundle = 0x4c435f5f;
    return int{half == static_cast<uint32_t>(fatbin_magic)} | int{half == elf} | int{half == bundle};
  };
  // A block is tested without a branch, which the compiler turns into vector code.
  constexpr size_t block_bytes = 1024;
  for (; at < bytes.size(); at += block_bytes) {
    scan.note_progress(&bytes[at]);
    int any = 0;
    if (has_room(bytes, at, block_bytes)) {
      for (size_t byte = 0; byte < block_bytes; byte += sizeof(uint32_t)) {
        uint32_t half = 0;
        std::memcpy(&half, bytes.data() + at + byte, sizeof half);
        any |= may_start(half);
      }
      if (!any) continue;
    }
    for (size_t word = at; word < std::min(at + block_bytes, bytes.size()); word += sizeof(Word)) {
      if (may_start(load<uint32_t>(bytes, word))) return word;
    }
  }
  return bytes.size();
}

size_t read_bare_cubin(std::string_view bytes, uint64_t size, GpuScan& scan) {
  if (elf_extent(bytes) > bytes.size()) {
    scan.complain("the cubin", bytes.data(), "is truncated");
    return 0;
  }
  scan.add({.arch = arch_of_cubin(bytes), .size_bytes = size, .payload = bytes.substr(0, size)});
  return size;
}

/// In a section of any data, only what has the marks of a container counts as one.
size_t read_candidate(std::string_view bytes, GpuScan& scan) {
  if (load<Word>(bytes, 0) == fatbin_magic && has_first_entry(bytes)) return read_fatbin(bytes, scan);
  // Programs that write bundles hold the magic as a string.
  const auto rows = load<uint64_t>(bytes, hip_bundle_magic.size());
  if (bytes.starts_with(hip_bundle_magic) && rows > 0 && rows < 256) return read_hip_bundle(bytes, scan);
  const bool is_cubin = !arch_of_cubin(bytes).empty() && load<Elf64_Ehdr>(bytes, 0).e_shnum > 0;
  return is_cubin ? read_bare_cubin(bytes, elf_extent(bytes), scan) : 0;
}

size_t after(size_t at, size_t bytes_read) {
  return (at + std::max(bytes_read, sizeof(Word)) + sizeof(Word) - 1) / sizeof(Word) * sizeof(Word);
}

void search_data(std::string_view bytes, GpuScan& scan) {
  for (size_t at = 0; (at = next_candidate(bytes, at, scan)) < bytes.size();)
    at = after(at, read_candidate(bytes.substr(at), scan));
}

/// Where nothing but fatbins belongs, anything else is damage.
void read_fatbins(std::string_view bytes, GpuScan& scan) {
  for (size_t at = 0; at < bytes.size();)
    at = after(at, load<Word>(bytes, at) == 0 ? 0 : read_fatbin(bytes.substr(at), scan));
}

void read_hip_bundles(std::string_view bytes, GpuScan& scan) {
  for (size_t at = 0; at < bytes.size();) {
    const std::string_view rest = bytes.substr(at);
    scan.note_progress(rest.data());
    if (rest.starts_with(packed_bundle_magic))
      scan.complain("the HIP bundle", rest.data(), "is compressed, which jobwake does not read");
    at = after(at, rest.starts_with(hip_bundle_magic) ? read_hip_bundle(rest, scan) : 0);
  }
}

/// The sections of data that a program has in memory.
std::vector<Section> data_sections(Elf* elf, std::string_view image, GpuScan& scan) {
  std::vector<Section> sections;
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return sections;
  for (Elf_Scn* each = elf_nextscn(elf, nullptr); each; each = elf_nextscn(elf, each)) {
    GElf_Shdr header;
    if (!gelf_getshdr(each, &header) || header.sh_type != SHT_PROGBITS || !(header.sh_flags & SHF_ALLOC) ||
        (header.sh_flags & SHF_EXECINSTR))
      continue;
    const char* name = elf_strptr(elf, names, header.sh_name);
    const std::string_view rest = image.substr(std::min<uint64_t>(header.sh_offset, image.size()));
    if (header.sh_size > rest.size()) scan.complain("the section", rest.data(), "is truncated");
    sections.push_back({name ? name : "", rest.substr(0, header.sh_size), header.sh_addr});
  }
  std::ranges::stable_sort(
      sections, [](const Section& a, const Section& b) { return a.bytes.data() < b.bytes.data(); });
  // Sections that overlap would have the same bytes read again and again.
  for (size_t i = 1; i < sections.size(); ++i) {
    std::string_view& earlier = sections[i - 1].bytes;
    if (sections[i].bytes.empty())
      std::swap(sections[i - 1], sections[i]);
    else
      earlier = earlier.substr(0, sections[i].bytes.data() - earlier.data());
  }
  return sections;
}

void read_object(Elf* elf, std::string_view image, GpuScan& scan) {
  const std::vector<Section> sections = data_sections(elf, image, scan);
  const bool linked = std::ranges::any_of(
      sections, [](const Section& each) { return each.name == ".nv_fatbin" && !each.bytes.empty(); });
  for (const auto& [name, bytes, address] : sections) {
    scan.enter_section(std::string(name));
    // With -rdc, this holds the inputs from which the device linker made the other.
    if (name == "__nv_relfatbin" && linked) continue;
    if (name == ".nv_fatbin" || name == "__nv_relfatbin") {
      read_fatbins(bytes, scan);
    } else if (name == ".hip_fatbin") {
      read_hip_bundles(bytes, scan);
    } else if (!name.starts_with(".eh_frame") && name != ".gcc_except_table") {
      search_data(bytes.substr(std::min(bytes.size(), -address % sizeof(Word))), scan);
    }
  }
  scan.enter_section("");
  if (!sections.empty()) return;
  if (elf_extent(image) > image.size()) scan.complain("the ELF file", image.data(), "is truncated");
  search_data(image, scan);
}

/// False if the image has no form that can hold GPU code.
bool read_image(std::string_view image, GpuScan& scan, int depth) {
  if (!arch_of_cubin(image).empty()) {
    read_bare_cubin(image, image.size(), scan);
    return true;
  }
  if (load<Word>(image, 0) == fatbin_magic) {
    read_fatbins(image, scan);
    return true;
  }
  if (image.starts_with(hip_bundle_magic) || image.starts_with(packed_bundle_magic)) {
    read_hip_bundles(image, scan);
    return true;
  }
  // libelf writes only to what it is asked to change.
  const Owned<Elf, elf_end> elf(elf_memory(const_cast<char*>(image.data()), image.size()));
  if (image.starts_with(ELFMAG)) {
    read_object(elf.get(), image, scan);
    return true;
  }
  if (elf_kind(elf.get()) != ELF_K_AR) return false;
  if (depth == max_archive_depth) {
    scan.complain("the archive", image.data(), "is nested too deeply");
    return true;
  }

  size_t end = SARMAG;
  for (Elf_Cmd next = ELF_C_READ_MMAP; next != ELF_C_NULL;) {
    const Owned<Elf, elf_end> member(elf_begin(-1, next, elf.get()));
    const Elf_Arhdr* header = elf_getarhdr(member.get());
    if (!header) break;
    const size_t start = std::min<size_t>(elf_getaroff(member.get()) + sizeof(ar_hdr), image.size());
    const std::string_view bytes = image.substr(start, header->ar_size);
    scan.enter_member(header->ar_name);
    read_image(bytes, scan, depth + 1);
    end = start + bytes.size();
    next = elf_next(member.get());
  }
  scan.enter_member("");
  if (image.size() > end + 1)
    scan.complain("the archive's member", &image[end], "has a damaged or truncated header");
  return true;
}

}  // namespace

FoundGpuCode find_gpu_code(std::string_view file, Origin origin) {
  elf_version(EV_CURRENT);
  GpuScan scan(file, origin);
  const bool known_format = read_image(file, scan, 0);
  FoundGpuCode found = scan.finish();
  found.known_format = known_format;
  return found;
}

}  // namespace jobwake
