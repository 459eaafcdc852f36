#include "spank_plugin/collector/probes/failures/last_words.hpp"

#include <cstddef>
#include <cstdio>

#include "lib/binary/symbols.hpp"
#include "lib/sys/secrets.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/board/words.hpp"
#include "spank_plugin/collector/unwind/remote_memory.hpp"

namespace jobwake {
namespace {

/// A line whose start is gone may have the value of a secret without its name.
std::string from_whole_line(std::string text) {
  return text.erase(0, std::min(text.size() - 1, text.find('\n')) + 1);
}

std::string ending_of(const std::string& text, size_t most_bytes) {
  return text.size() <= most_bytes ? text : from_whole_line(text.substr(text.size() - most_bytes));
}

struct StreamText {
  std::string earlier;
  std::string recent;
};

StreamText text_in(const board::Tail& tail, std::string_view ring, uint32_t second) {
  const uint64_t written = tail.written;
  std::string text(ring.substr(0, written));
  if (written > ring.size()) {
    const size_t oldest = written % ring.size();
    text = from_whole_line(text.substr(oldest) + text.substr(0, oldest));
  }
  const bool fell_silent = second > tail.latest_second + board::long_silence_seconds;
  const uint64_t recent_bytes = fell_silent ? 0 : std::min<uint64_t>(text.size(), written - tail.recent_from);
  // A line is masked as a whole.
  const size_t split =
      recent_bytes == 0 ? text.size() : text.substr(0, text.size() - recent_bytes).rfind('\n') + 1;
  return {text.substr(0, split), text.substr(split)};
}

std::optional<uint64_t> address_in_libc(const AddressSpace& space, std::string_view name) {
  for (const Mapping& mapping : space.mappings()) {
    const CodeModule& module = *mapping.module;
    if (!module.file() || !starts_with_any(base_name(module.record().path), {"libc.so.6", "libc-2"}))
      continue;
    const std::optional<uint64_t> address = exported_symbol(*module.file(), name);
    return address ? std::optional(*address + mapping.bias) : std::nullopt;
  }
  return std::nullopt;
}

std::string buffered_output(const AddressSpace& space, RemoteMemory& memory) {
  const std::optional<uint64_t> stream = address_in_libc(space, "_IO_2_1_stdout_");
  if (!stream || !board::is_fully_buffered(memory.get<int>(*stream + offsetof(FILE, _flags)).value_or(0)))
    return "";
  const uint64_t start = memory.get(*stream + offsetof(FILE, _IO_write_base)).value_or(0);
  const uint64_t end = memory.get(*stream + offsetof(FILE, _IO_write_ptr)).value_or(0);
  if (end <= start) return "";
  const uint64_t size = std::min<uint64_t>(end - start, 2 * max_output_bytes);
  return memory.bytes(end - size, size).value_or("");
}

std::string abort_message(const AddressSpace& space, RemoteMemory& memory) {
  const std::optional<uint64_t> pointer = address_in_libc(space, "__abort_msg");
  const uint64_t message = pointer ? memory.get(*pointer).value_or(0) : 0;
  // Its size comes first.
  return message == 0 ? "" : memory.text(message + sizeof(unsigned), max_output_bytes).value_or("");
}

}  // namespace

LastWords read_last_words(const Speaker& speaker) {
  RemoteMemory memory(speaker.thread);
  const auto words = std::make_unique<board::Words>();
  StreamText errors;
  StreamText output;
  if (speaker.words_address != 0 &&
      memory.read(speaker.words_address, std::as_writable_bytes(std::span(words.get(), 1)))) {
    errors = text_in(words->errors, {words->error_ring, sizeof words->error_ring}, speaker.second);
    output = text_in(words->output, {words->output_ring, sizeof words->output_ring}, speaker.second);
  }
  const AddressSpace& space = *speaker.process.space;
  if (const std::string message = abort_message(space, memory); !message.empty())
    errors.recent += "\n" + message;
  output.recent += buffered_output(space, memory);
  return {mask_secrets(errors.earlier), ending_of(mask_secrets(errors.recent), max_error_bytes),
          ending_of(mask_secrets(output.recent), max_output_bytes)};
}

}  // namespace jobwake
