#include "lib/debug_files/unpacked_elf.hpp"

#include <elf.h>
#include <fcntl.h>
#include <zlib.h>
#include <zstd.h>

#include "lib/sys/error.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/standard_streams.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr uint64_t most_unpacked_in_memory = uint64_t{256} << 20;
constexpr uint64_t most_unpacked_on_disk = uint64_t{64} << 30;
constexpr size_t block_bytes = size_t{1} << 20;
/// ELFCOMPRESS_ZSTD. libelf reads it only from 0.189 on, and only if it was built so.
constexpr uint32_t packed_by_zstd = 2;

template <class T>
bool read_at(const Fd& file, uint64_t offset, T* into, size_t count = 1) {
  return ::pread(file.get(), into, sizeof(T) * count, static_cast<off_t>(offset)) ==
         static_cast<ssize_t>(sizeof(T) * count);
}

/// NFS and older Lustre have no O_TMPFILE.
Fd nameless_file_for(const std::string& name) {
  std::string path = fs::temp_directory_path() / "jobwake-XXXXXX";
  Fd file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) fail_errno("cannot unpack {} in {}", name, fs::temp_directory_path().native());
  ::unlink(path.c_str());
  return file;
}

class Unpacker {
 public:
  Unpacker(const Fd& file, const std::string& name, uint64_t total_bytes)
      : file_(file), name_(name), total_bytes_(total_bytes), copy_(nameless_file_for(name)) {}

  /// Calls `take` with each block of a range of the file.
  void read(uint64_t offset, uint64_t size, const auto& take) const {
    std::string block;
    for (const uint64_t end = offset + size; offset < end; offset += block.size()) {
      block.resize(std::min<uint64_t>(block_bytes, end - offset));
      if (!read_at(file_, offset, block.data(), block.size())) fail("{} is cut off", name_);
      take(block);
    }
  }

  void append(std::string_view bytes) {
    write_all(copy_, bytes, "the unpacked copy of " + name_);
    size_ += bytes.size();
  }

  /// Appends the section's content, and points its header there.
  void unpack(Elf64_Shdr& section, const Elf64_Chdr& packing) {
    append(std::string(-size_ % 16, '\0'));
    const uint64_t start = size_;
    const auto take = [&](std::string_view bytes) {
      if (size_ - start + bytes.size() > packing.ch_size)
        fail("the debug information of {} is damaged", name_);
      append(bytes);
      advance(bytes.size());
    };
    if (packing.ch_type == packed_by_zstd) {
      unpack_zstd(section.sh_offset + sizeof packing, section.sh_size - sizeof packing, take);
    } else {
      unpack_zlib(section.sh_offset + sizeof packing, section.sh_size - sizeof packing, take);
    }
    section.sh_flags &= ~uint64_t{SHF_COMPRESSED};
    section.sh_offset = start;
    section.sh_size = size_ - start;
    section.sh_addralign = 1;
  }

  Fd finish(const Elf64_Ehdr& header, const std::vector<Elf64_Shdr>& sections) {
    if (::pwrite(copy_.get(), sections.data(), sections.size() * sizeof(Elf64_Shdr),
                 static_cast<off_t>(header.e_shoff)) < 0)
      fail_errno("cannot unpack {}", name_);
    return std::move(copy_);
  }

  void advance(uint64_t bytes) {
    if (total_bytes_ <= most_unpacked_in_memory) return;
    const uint64_t quarter = (done_bytes_ += bytes) * 4 / total_bytes_;
    if (std::exchange(reported_quarter_, quarter) == quarter) return;
    say(fmt::format("unpacking {} MiB of debug information of {}: {}%", total_bytes_ >> 20, name_,
                    quarter * 25));
  }

 private:
  void unpack_zlib(uint64_t offset, uint64_t size, const TextSink& take) const {
    z_stream stream{};
    if (inflateInit(&stream) != Z_OK) fail("cannot unpack {}", name_);
    const Owned<z_stream, inflateEnd> owner(&stream);
    std::string out(block_bytes, '\0');
    read(offset, size, [&](std::string& block) {
      stream.next_in = reinterpret_cast<Bytef*>(block.data());
      stream.avail_in = static_cast<uInt>(block.size());
      do {
        stream.next_out = reinterpret_cast<Bytef*>(out.data());
        stream.avail_out = block_bytes;
        const int status = inflate(&stream, Z_NO_FLUSH);
        if (status < 0 && status != Z_BUF_ERROR) fail("the debug information of {} is damaged", name_);
        take({out.data(), block_bytes - stream.avail_out});
      } while (stream.avail_out == 0);
    });
  }

  void unpack_zstd(uint64_t offset, uint64_t size, const TextSink& take) const {
    const Owned<ZSTD_DCtx, ZSTD_freeDCtx> context(ZSTD_createDCtx());
    std::string bytes(block_bytes, '\0');
    read(offset, size, [&](const std::string& block) {
      ZSTD_inBuffer in{block.data(), block.size(), 0};
      ZSTD_outBuffer out{};
      do {
        out = {bytes.data(), bytes.size(), 0};
        if (ZSTD_isError(ZSTD_decompressStream(context.get(), &out, &in)))
          fail("the debug information of {} is damaged", name_);
        take({bytes.data(), out.pos});
      } while (in.pos < in.size || out.pos == out.size);
    });
  }

  const Fd& file_;
  const std::string& name_;
  uint64_t total_bytes_;
  Fd copy_;
  uint64_t size_ = 0;
  uint64_t done_bytes_ = 0;
  uint64_t reported_quarter_ = UINT64_MAX;
};

}  // namespace

Fd with_large_sections_unpacked(Fd file, const std::string& name) {
  Elf64_Ehdr header{};
  if (!read_at(file, 0, &header) || header.e_shentsize != sizeof(Elf64_Shdr)) return file;
  std::vector<Elf64_Shdr> sections(header.e_shnum);
  if (!read_at(file, header.e_shoff, sections.data(), sections.size())) return file;
  std::vector<std::pair<Elf64_Shdr*, Elf64_Chdr>> packed;
  uint64_t total_bytes = 0;
  bool has_zstd = false;
  for (Elf64_Shdr& section : sections) {
    Elf64_Chdr packing{};
    if (!(section.sh_flags & SHF_COMPRESSED) || section.sh_size < sizeof packing ||
        !read_at(file, section.sh_offset, &packing) ||
        (packing.ch_type != ELFCOMPRESS_ZLIB && packing.ch_type != packed_by_zstd))
      continue;
    packed.emplace_back(&section, packing);
    has_zstd |= packing.ch_type == packed_by_zstd;
    total_bytes += std::min(packing.ch_size, most_unpacked_on_disk + 1);
  }
  if (total_bytes <= most_unpacked_in_memory && !has_zstd) return file;
  const uint64_t file_bytes = ::lseek(file.get(), 0, SEEK_END);
  if (file_bytes + total_bytes > most_unpacked_on_disk)
    fail("the debug information of {} unpacks to more than the limit of {} GiB", name,
         most_unpacked_on_disk >> 30);
  if (file_bytes + total_bytes > fs::space(fs::temp_directory_path()).available / 2)
    fail(
        "the debug information of {} would take more than half of the room in {}; set TMPDIR to a larger "
        "place",
        name, fs::temp_directory_path().native());

  Unpacker unpacker(file, name, total_bytes);
  unpacker.advance(0);
  unpacker.read(0, file_bytes, [&](const std::string& block) { unpacker.append(block); });
  for (const auto& [section, packing] : packed) unpacker.unpack(*section, packing);
  return unpacker.finish(header, sections);
}

}  // namespace jobwake
