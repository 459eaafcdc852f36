// A cubin says what its kernels need in the attributes of .nv.info, and by the sizes of their sections.

#include <unordered_set>

#include "analyzer/gpu/code_image.hpp"
#include "lib/gpu_code/bytes.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

enum class Attribute : uint8_t {
  max_threads = 0x05,
  frame_size = 0x11,
  stack_size = 0x12,
  register_count = 0x2f,
  cuda_version = 0x37,
  annotations = 0x55
};

/// Calls `visit` with each attribute that has more than two bytes of value.
void read_attributes(std::string_view bytes, const auto& visit) {
  struct Header {
    uint8_t format;
    Attribute attribute;
    uint16_t length;
  };
  constexpr uint8_t sized_format = 4;
  for (size_t at = 0; has_room(bytes, at, sizeof(Header));) {
    const auto header = load<Header>(bytes, at);
    at += sizeof header;
    if (header.format != sized_format) continue;
    if (!has_room(bytes, at, header.length)) fail("an attribute of its kernels is truncated");
    visit(header.attribute, bytes.substr(at, header.length));
    at += header.length;
  }
}

/// What the cubin's common attributes say of one function.
struct Needs {
  std::optional<uint32_t> registers;
  std::optional<uint32_t> frame_bytes;
  std::optional<uint32_t> stack_bytes;
};

std::unordered_map<uint32_t, Needs> needs_by_symbol(const CodeImage& image) {
  std::unordered_map<uint32_t, Needs> needs;
  read_attributes(image.section(".nv.info").bytes, [&](Attribute attribute, std::string_view value) {
    const auto symbol = load<uint32_t>(value, 0);
    const auto amount = load<uint32_t>(value, 4);
    if (attribute == Attribute::register_count) needs[symbol].registers = amount;
    if (attribute == Attribute::frame_size) needs[symbol].frame_bytes = amount;
    if (attribute == Attribute::stack_size) needs[symbol].stack_bytes = amount;
  });
  return needs;
}

void read_own_attributes(std::string_view bytes, const Needs& needs, Kernel& kernel) {
  constexpr uint32_t first_version_with_spills = 130;
  constexpr uint32_t spill_or_refill = 1;
  // Stack use is no spill, but without a frame there is nowhere to spill to.
  bool spills_known = needs.frame_bytes == 0;
  uint32_t spills = 0;
  read_attributes(bytes, [&](Attribute attribute, std::string_view value) {
    const auto number = [&](size_t index) { return load<uint32_t>(value, index * sizeof(uint32_t)); };
    if (attribute == Attribute::max_threads) kernel.max_threads = number(0) * number(1) * number(2);
    if (attribute == Attribute::cuda_version) spills_known |= number(0) >= first_version_with_spills;
    for (size_t i = 0; attribute == Attribute::annotations && number(i) == spill_or_refill; i += 2) ++spills;
  });
  if (spills_known || spills > 0) kernel.spills = spills;
}

}  // namespace

std::vector<Kernel> read_cuda_kernels(CodeImage& image) {
  constexpr uint8_t entry_point_flag = 0x10;
  std::unordered_map<uint32_t, Needs> all_needs = needs_by_symbol(image);
  std::vector<Kernel> kernels;
  std::vector<uint32_t> symbols;
  std::unordered_set<std::string_view> names;
  for (uint32_t number = 0; number < image.symbols().size(); ++number) {
    const Elf64_Sym& symbol = image.symbols()[number];
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !(symbol.st_other & entry_point_flag) ||
        symbol.st_shndx == SHN_UNDEF || !names.insert(image.name_of(symbol)).second)
      continue;
    const std::string name(image.name_of(symbol));
    const auto header_of = [&](const char* prefix) { return image.section(prefix + name).header; };
    const Needs& needs = all_needs[number];
    Kernel kernel{.symbol = name,
                  .registers = needs.registers.value_or(header_of(".text.").sh_info >> 24),
                  .shared_bytes = header_of(".nv.shared.").sh_size,
                  .local_bytes = header_of(".nv.local.").sh_size,
                  .constant_bytes = header_of(".nv.constant0.").sh_size};
    if (needs.stack_bytes != UINT32_MAX) kernel.stack_bytes = needs.stack_bytes.value_or(0);
    read_own_attributes(image.section(".nv.info." + name).bytes, needs, kernel);
    kernels.push_back(std::move(kernel));
    symbols.push_back(number);
  }
  add_kernel_lines(image, symbols, kernels);
  return kernels;
}

}  // namespace jobwake
