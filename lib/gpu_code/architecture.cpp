#include "lib/gpu_code/architecture.hpp"

#include <fmt/format.h>

#include "lib/gpu_code/bytes.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

uint32_t sm_number(std::string_view arch) {
  if (!arch.starts_with("sm_")) return 0;
  return parse_number<uint32_t>(arch.substr(3, arch.find_first_of("af") - 3)).value_or(0);
}

std::string arch_of_cubin(std::string_view bytes) {
  constexpr uint8_t older_abi = 0x33;
  const auto header = load<Elf64_Ehdr>(bytes, 0);
  if (elf_extent(bytes) == 0 || header.e_machine != EM_CUDA) return "";
  return fmt::format("sm_{}", (header.e_flags >> (header.e_ident[EI_OSABI] == older_abi ? 0 : 8)) & 0xff);
}

bool runs_cubin(std::string_view gpu, std::string_view code) {
  const uint32_t has = sm_number(gpu);
  const uint32_t needs = sm_number(code);
  return needs != 0 && (code.ends_with('a') ? has == needs : has / 10 == needs / 10 && has >= needs);
}

bool compiles_ptx(std::string_view gpu, std::string_view code) {
  if (code.ends_with('a') || code.ends_with('f')) return runs_cubin(gpu, code);
  return sm_number(code) != 0 && sm_number(gpu) >= sm_number(code);
}

}  // namespace jobwake
