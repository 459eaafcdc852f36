#include "spank_plugin/rank/mpi/imports.hpp"

#include <sys/mman.h>

#include "spank_plugin/rank/kernel.hpp"

namespace jobwake::rank {
namespace {

/// 0 if there is no such entry.
uint64_t dynamic_value(const dl_phdr_info& module, int64_t tag) {
  for (const ElfW(Dyn)* entry = dynamic_section(module); entry && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

void visit_relocations(const dl_phdr_info& module, int64_t start_tag, int64_t size_tag, uint64_t first,
                       void (*visit)(const dl_phdr_info&, const Import&)) {
  const SymbolTable symbols = symbols_of(module);
  const uint64_t start = dynamic_value(module, start_tag);
  // glibc relocates this in place, and musl does not.
  const auto* all =
      reinterpret_cast<const ElfW(Rela)*>(start + (start < module.dlpi_addr ? module.dlpi_addr : 0));
  const uint64_t count = start == 0 ? 0 : dynamic_value(module, size_tag) / sizeof *all;
  for (uint64_t i = first; i < count; ++i) {
    const uint32_t type = ELF64_R_TYPE(all[i].r_info);
    if (type != arch::call_relocation && type != arch::address_relocation) continue;
    const char* name = symbols.imported_name(static_cast<uint32_t>(ELF64_R_SYM(all[i].r_info)));
    auto** slot = reinterpret_cast<void**>(module.dlpi_addr + all[i].r_offset);
    if (name) visit(module, {name, slot, type != arch::call_relocation || !contains(module, *slot)});
  }
}

uint64_t page_of(uint64_t address) { return address & ~(arch::page_bytes - 1); }

bool is_read_only(const dl_phdr_info& module, uint64_t page) {
  const ElfW(Phdr)* segment = segment_of(module, PT_GNU_RELRO);
  if (!segment) return false;
  const uint64_t start = module.dlpi_addr + segment->p_vaddr;
  return page >= page_of(start) && page < page_of(start + segment->p_memsz);
}

}  // namespace

void for_each_import(const dl_phdr_info& module, void (*visit)(const dl_phdr_info&, const Import&)) {
  visit_relocations(module, DT_JMPREL, DT_PLTRELSZ, 0, visit);
  visit_relocations(module, DT_RELA, DT_RELASZ, dynamic_value(module, DT_RELACOUNT), visit);
}

bool redirect(const dl_phdr_info& module, const Import& import, void* function) {
  const uint64_t page = page_of(reinterpret_cast<uint64_t>(import.slot));
  const bool is_guarded = is_read_only(module, page);
  if (is_guarded && failed(kernel(SYS_mprotect, page, arch::page_bytes, PROT_READ | PROT_WRITE)))
    return false;
  __atomic_store_n(import.slot, function, __ATOMIC_RELEASE);
  if (is_guarded) kernel(SYS_mprotect, page, arch::page_bytes, PROT_READ);
  return true;
}

}  // namespace jobwake::rank
