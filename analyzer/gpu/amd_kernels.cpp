// An AMD code object describes its kernels in a note, in MessagePack.

#include <nlohmann/json.hpp>

#include "analyzer/gpu/code_image.hpp"
#include "lib/gpu_code/bytes.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

/// Takes the maps of the list "amdhsa.kernels". Unlike a whole document, it can stop at a depth.
class KernelMetadata final : public nlohmann::json::json_sax_t {
 public:
  std::vector<Kernel> kernels;

  bool key(std::string& text) override {
    if (depth_ == 1) in_kernels_ = text == "amdhsa.kernels";
    key_ = text;
    return true;
  }
  bool start_object(size_t /*size*/) override {
    if (in_kernels_ && depth_ == kernel_depth - 1) kernels.emplace_back();
    return ++depth_ < max_depth;
  }
  bool start_array(size_t /*size*/) override { return ++depth_ < max_depth; }
  bool end_object() override {
    --depth_;
    return true;
  }
  bool end_array() override {
    --depth_;
    return true;
  }

  bool string(std::string& text) override {
    if (in_kernel() && key_ == ".name") kernels.back().symbol = text;
    return true;
  }
  bool number_unsigned(uint64_t value) override {
    if (!in_kernel()) return true;
    Kernel& kernel = kernels.back();
    const auto small = static_cast<uint32_t>(value);
    if (key_ == ".vgpr_count") kernel.registers = small;
    if (key_ == ".group_segment_fixed_size") kernel.shared_bytes = value;
    if (key_ == ".kernarg_segment_size") kernel.constant_bytes = value;
    if (key_ == ".private_segment_fixed_size") kernel.stack_bytes = small;
    if (key_ == ".vgpr_spill_count") kernel.spills = small;
    if (key_ == ".max_flat_workgroup_size") kernel.max_threads = small;
    return true;
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(int64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool parse_error(size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr int kernel_depth = 3;
  static constexpr int max_depth = 32;

  bool in_kernel() const { return in_kernels_ && depth_ == kernel_depth && !kernels.empty(); }

  int depth_ = 0;
  bool in_kernels_ = false;
  std::string key_;
};

}  // namespace

std::vector<Kernel> read_amd_kernels(const CodeImage& image) {
  constexpr uint32_t metadata_note = 32;
  const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  const std::string_view notes = image.section(".note").bytes;
  KernelMetadata metadata;
  for (uint64_t at = 0; has_room(notes, at, sizeof(Elf64_Nhdr));) {
    const auto note = load<Elf64_Nhdr>(notes, at);
    at += sizeof note + padded(note.n_namesz);
    const std::string_view text = slice(notes, at, note.n_descsz);
    if (note.n_type == metadata_note &&
        !nlohmann::json::sax_parse(text.begin(), text.end(), &metadata,
                                   nlohmann::json::input_format_t::msgpack, false))
      fail("the description of its kernels is damaged");
    at += padded(note.n_descsz);
  }
  return std::move(metadata.kernels);
}

}  // namespace jobwake
