#include "spank_plugin/collector/track/transfers.hpp"

namespace jobwake {

std::optional<FileCall> file_call_of(const Sample& sample) {
  if (!sample.registers.is_at_system_call()) return std::nullopt;
  // From glibc 2.41 on, a call that can be cancelled goes through helpers.
  constexpr size_t most_frames = 4;
  const std::vector<Frame>& frames = sample.path.frames;
  for (const Frame& frame : std::span(frames).first(std::min(frames.size(), most_frames))) {
    if (!frame.module || frame.module != frames.front().module) break;
    const std::optional<ElfFunction> function = frame.module->function_at(frame.address);
    if (!function || function->symbol.empty() || function->symbol.find("syscall_cancel") != std::string::npos)
      continue;
    return file_call_of_function(function->symbol);
  }
  return std::nullopt;
}

std::optional<Transfer> Transfers::of(const Sample& sample) {
  constexpr uint64_t most_descriptors = 1 << 20;
  if (!sample.registers.has(Registers::first_argument) || !sample.innermost.module) return std::nullopt;
  const uint64_t descriptor = sample.registers[Registers::first_argument];
  if (descriptor >= most_descriptors) return std::nullopt;
  const std::optional<ElfFunction> function = sample.innermost.module->function_at(sample.innermost.address);
  const std::optional<Direction> direction = function ? direction_of(function->symbol) : std::nullopt;
  if (!direction) return std::nullopt;
  const pid_t process = sample.thread->process->pid;
  const auto [known, is_new] = channels_.try_emplace({process, descriptor});
  if (is_new) known->second = channel_of(read_descriptor_target(process, descriptor));
  const std::optional<Channel> channel = known->second;
  return channel ? std::optional(Transfer{*direction, *channel}) : std::nullopt;
}

}  // namespace jobwake
