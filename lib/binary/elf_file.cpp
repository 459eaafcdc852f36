#include "lib/binary/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fmt/format.h>
#include <sys/auxv.h>
#include <sys/mman.h>

namespace jobwake {

std::optional<ElfFile> ElfFile::open(const Fd& fd) {
  elf_version(EV_CURRENT);
  Elf* elf = elf_begin(fd.get(), ELF_C_READ_MMAP, nullptr);
  // Without its descriptor libelf cannot fall back on reading, so a file that has bytes is mapped.
  if (elf) elf_cntl(elf, ELF_C_FDDONE);
  auto file = adopt(elf);
  if (file) file->is_mapped_ = true;
  return file;
}

std::optional<ElfFile> ElfFile::vdso() {
  // libelf wants a buffer that it may write to.
  static std::string image = [] {
    const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
    if (!header) return std::string();
    return std::string(reinterpret_cast<const char*>(header),
                       header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr));
  }();
  elf_version(EV_CURRENT);
  return adopt(elf_memory(image.data(), image.size()));
}

std::optional<ElfFile> ElfFile::of_object(std::string bytes) {
  auto own = std::make_unique<std::string>(std::move(bytes));
  elf_version(EV_CURRENT);
  std::optional<ElfFile> file = adopt(elf_memory(own->data(), own->size()));
  if (!file) return file;
  GElf_Shdr header;
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(file->handle(), each)) && gelf_getshdr(each, &header);) {
    const bool is_whole = header.sh_offset <= own->size() && header.sh_size <= own->size() - header.sh_offset;
    if ((header.sh_flags & SHF_EXECINSTR) && header.sh_addr != 0 && header.sh_size != 0 && is_whole)
      file->code_segments_.push_back(
          {.p_offset = header.sh_offset, .p_vaddr = header.sh_addr, .p_filesz = header.sh_size});
  }
  file->own_bytes_ = std::move(own);
  return file;
}

std::optional<ElfFile> ElfFile::adopt(Elf* elf) {
  ElfFile file;
  file.elf_.reset(elf);
  GElf_Ehdr header;
  size_t segment_count = 0;
  if (!elf || gelf_getclass(elf) != ELFCLASS64 || !gelf_getehdr(elf, &header) ||
      elf_getphdrnum(elf, &segment_count) != 0) {
    return std::nullopt;
  }
  size_t size = 0;
  const auto* bytes = reinterpret_cast<const uint8_t*>(elf_rawfile(elf, &size));
  file.image_ = {bytes, bytes ? size : 0};
  file.entry_point_ = header.e_entry;
  for (size_t i = 0; i < segment_count; ++i) {
    GElf_Phdr segment;
    if (!gelf_getphdr(elf, static_cast<int>(i), &segment)) break;
    file.has_interpreter_ |= segment.p_type == PT_INTERP;
    const bool in_file =
        segment.p_offset <= file.image_.size() && segment.p_filesz <= size - segment.p_offset;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && in_file)
      file.code_segments_.push_back(segment);
  }
  return file;
}

std::string ElfFile::build_id() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(handle(), &bytes);
  std::string hex;
  for (ssize_t i = 0; i < size; ++i) hex += fmt::format("{:02x}", static_cast<const uint8_t*>(bytes)[i]);
  return hex;
}

Elf_Scn* ElfFile::section(std::string_view name) const {
  size_t names = 0;
  if (elf_getshdrstrndx(handle(), &names) != 0) return nullptr;
  for (Elf_Scn* each = elf_nextscn(handle(), nullptr); each; each = elf_nextscn(handle(), each)) {
    GElf_Shdr header;
    if (!gelf_getshdr(each, &header) || header.sh_type == SHT_NOBITS) continue;
    if (const char* own = elf_strptr(handle(), names, header.sh_name); own && own == name) return each;
  }
  return nullptr;
}

std::optional<uint64_t> ElfFile::code_address_of_offset(uint64_t offset) const {
  const auto page_size = static_cast<uint64_t>(::getpagesize());
  for (const GElf_Phdr& segment : code_segments_) {
    if (offset + page_size > segment.p_offset && offset < segment.p_offset + segment.p_filesz) {
      return segment.p_vaddr - segment.p_offset + offset;
    }
  }
  return std::nullopt;
}

std::span<const uint8_t> ElfFile::code_at(uint64_t address) const {
  for (const GElf_Phdr& segment : code_segments_) {
    const uint64_t inside = address - segment.p_vaddr;
    if (inside < segment.p_filesz)
      return image_.subspan(segment.p_offset + inside, segment.p_filesz - inside);
  }
  return {};
}

void ElfFile::release_pages() const {
  if (is_mapped_) ::madvise(const_cast<uint8_t*>(image_.data()), image_.size(), MADV_DONTNEED);
}

}  // namespace jobwake
