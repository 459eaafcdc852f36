#include "spank_plugin/collector/unwind/unwinder.hpp"

#include <algorithm>

#include <bit>
#include "spank_plugin/collector/unwind/call_site.hpp"

namespace jobwake {
namespace {

constexpr uint64_t max_searched_bytes = uint64_t{4} << 20;
constexpr int max_candidates = 256;

}  // namespace

class Unwinder::Walk {
 public:
  Walk(Unwinder& unwinder, const AddressSpace& space, pid_t thread, StackMemory& stack,
       std::vector<Frame>& frames, size_t max_frames)
      : unwinder_(unwinder),
        space_(space),
        thread_(thread),
        stack_(stack),
        frames_(frames),
        max_frames_(max_frames) {}

  /// Adds frames outwards, and turns the registers into those of the next. True if it reaches the entry
  /// point.
  bool follow(Registers& registers, bool is_return_address) {
    for (uint64_t sp = registers[Registers::sp]; frames_.size() < max_frames_;) {
      const FrameRule* rule = visit(registers[Registers::pc], sp, is_return_address);
      if (!rule) return false;
      outermost_sp_ = sp;
      if (rule->kind() == FrameRule::Kind::outermost) return true;
      const uint64_t frame_address = rule->frame_address(registers, stack_);
      if (frame_address == 0) return search_for_caller(registers, *rule);

      // Only a signal frame may lead down the stack, from an alternate one.
      is_return_address = rule->kind() == FrameRule::Kind::call;
      if (is_return_address && frame_address < sp) return false;
      rule->restore(registers, frame_address, stack_);
      if (!registers.has(Registers::pc)) return false;
      sp = is_return_address ? frame_address : registers[Registers::sp];
      if (!stack_.left_copy()) last_copied_frame_ = frames_.size();
    }
    return false;
  }

  bool live_calls_hold() const { return calls_hold_above(last_copied_frame_, CallEvidence::possible); }

 private:
  /// Adds the frame and gives its rule; null if the address is in no module.
  const FrameRule* visit(uint64_t pc, uint64_t sp, bool is_return_address) {
    // A call can be a function's last instruction, so its return address may belong to the next function.
    const uint64_t address = pc - (is_return_address ? 1 : 0);
    if (!mapping_ || address < mapping_->start || address >= mapping_->end) mapping_ = space_.find(address);
    if (!mapping_) {
      // Code without a file is a frame only where the thread was seen in it; elsewhere it may be garbage.
      if (!is_return_address) push({}, {pc, sp, false});
      return nullptr;
    }
    const FrameRule& rule = unwinder_.rule_at(*mapping_->module, address - mapping_->bias);
    push({mapping_->module.get(), address - mapping_->bias},
         {pc, sp, is_return_address && rule.kind() != FrameRule::Kind::signal});
    return &rule;
  }

  void push(Frame frame, Visited visited) {
    frames_.emplace_back(frame.module, frame.address);
    unwinder_.visited_.emplace_back(visited.address, visited.sp, visited.is_return_address);
  }

  /// A frame's unset locals hold the return addresses of earlier calls, often in whole chains. A call through
  /// a pointer could have led anywhere, so it counts only in the very slot that the prologue gives.
  bool search_for_caller(const Registers& callee, const FrameRule& rule) {
    const Frame own = frames_.back();
    const uint64_t expected_slot = callee[Registers::sp] + prologue_frame_bytes(*own.module, own.address);
    if (try_slot(expected_slot, CallEvidence::proven, callee, rule)) return true;
    // A search is dear, and in a function without tables it mostly fails each time or never.
    constexpr uint32_t few = 3;
    const bool lacks_tables = rule.kind() == FrameRule::Kind::missing;
    if (lacks_tables) {
      const uint32_t failures = ++unwinder_.failed_searches_in(own);
      if (failures > few && !std::has_single_bit(failures))
        return try_slot(expected_slot, CallEvidence::possible, callee, rule);
    }
    const std::vector<uint64_t> slots = proven_slots(callee, rule);
    if (lacks_tables && slots.size() == 1) unwinder_.failed_searches_in(own) = 0;
    if (slots.size() > 1) return false;
    return slots.empty() ? try_slot(expected_slot, CallEvidence::possible, callee, rule)
                         : try_slot(slots.front(), CallEvidence::proven, callee, rule);
  }

  /// Up to two slots that each start a sound path of their own.
  std::vector<uint64_t> proven_slots(const Registers& callee, const FrameRule& rule) {
    const size_t depth = frames_.size();
    std::vector<uint64_t> slots;
    std::vector<Visited> first_found;
    uint64_t end = callee[Registers::sp] + max_searched_bytes;
    for (uint64_t slot = callee[Registers::sp]; slot < end && slots.size() < 2; slot += sizeof slot) {
      const auto word = stack_.word_at(slot);
      if (!word) break;
      const auto same = [&](const Visited& each) { return each.address == *word; };
      if (std::ranges::any_of(first_found, same) || !try_slot(slot, CallEvidence::proven, callee, rule))
        continue;
      if (!calls_hold_above(depth, CallEvidence::proven)) {
        cut_to(depth);
        continue;
      }
      slots.push_back(slot);
      end = outermost_sp_;
      first_found = unwinder_.visited_;
      cut_to(depth);
    }
    return slots;
  }

  /// Adds the path that a return address in the slot gives, if the code bears it out.
  bool try_slot(uint64_t slot, CallEvidence least, const Registers& callee, const FrameRule& rule) {
    const size_t depth = frames_.size();
    const auto word = stack_.word_at(slot);
    if (!word || !space_.find(*word) || check_call(space_, thread_, *word, address_of(depth - 1)) < least ||
        --candidates_left_ < 0)
      return false;
    Registers caller = callee;
    rule.restore(caller, slot + Registers::return_address_bytes, stack_);
    caller.set(Registers::pc, *word);
    if (follow(caller, true) && calls_hold_above(depth, CallEvidence::possible) &&
        (least == CallEvidence::proven || !recurs_above(depth - 1)))
      return true;
    cut_to(depth);
    return false;
  }

  void cut_to(size_t depth) {
    frames_.resize(depth);
    unwinder_.visited_.resize(depth);
  }

  uint64_t address_of(size_t frame) const {
    const Visited& visited = unwinder_.visited_[frame];
    return visited.address - (visited.is_return_address ? 1 : 0);
  }

  /// Stale frames can look sound among themselves, but not where they join the live ones, unless that
  /// call is through a pointer. libc's call of main or of a thread's routine always is.
  bool calls_hold_above(size_t frame, CallEvidence least) const {
    for (size_t caller = frame + 1; caller < frames_.size(); ++caller) {
      const Visited& visited = unwinder_.visited_[caller];
      const bool recurs = caller > frame + 1 && frames_[caller] == frames_[caller - 1] &&
                          frames_[caller] == frames_[caller - 2];
      if (recurs) continue;
      const bool in_startup =
          caller + 2 >= frames_.size() ||
          (caller + 3 == frames_.size() && frames_[caller].module == frames_[caller + 1].module);
      if (visited.is_return_address && check_call(space_, thread_, visited.address, address_of(caller - 1)) <
                                           (in_startup ? CallEvidence::possible : least)) {
        return false;
      }
    }
    return true;
  }

  /// What a function's earlier callees left in its frame leads back into the function itself.
  bool recurs_above(size_t frame) const {
    const Frame& own = frames_[frame];
    const auto function = own.module->function_at(own.address);
    for (size_t outer = frame + 1; function && outer < frames_.size(); ++outer) {
      if (frames_[outer].module == own.module && function->range.contains(frames_[outer].address))
        return true;
    }
    return false;
  }

  Unwinder& unwinder_;
  const AddressSpace& space_;
  pid_t thread_;
  StackMemory& stack_;
  std::vector<Frame>& frames_;
  size_t max_frames_;
  const Mapping* mapping_ = nullptr;
  uint64_t outermost_sp_ = 0;
  size_t last_copied_frame_ = 0;
  int candidates_left_ = max_candidates;
};

void Unwinder::unwind(const AddressSpace& space, pid_t thread, Registers registers, StackMemory& stack,
                      CallPath& path, size_t max_frames) {
  path.frames.clear();
  path.frames.reserve(std::min(visited_.size(), max_path_frames) + 8);
  visited_.clear();
  path.complete = Walk(*this, space, thread, stack, path.frames, max_frames).follow(registers, false);
}

bool Unwinder::unwind_and_check(const AddressSpace& space, pid_t thread, Registers registers,
                                CopiedStack& stack, CallPath& path, size_t max_frames) {
  path.frames.clear();
  visited_.clear();
  Walk walk(*this, space, thread, stack, path.frames, max_frames);
  return path.complete = walk.follow(registers, false) && walk.live_calls_hold();
}

Registers Unwinder::registers_above(const AddressSpace& space, pid_t thread, Registers registers,
                                    StackMemory& stack, size_t frames) {
  std::vector<Frame> callees;
  visited_.clear();
  Walk(*this, space, thread, stack, callees, frames).follow(registers, false);
  return callees.size() == frames ? registers : Registers();
}

uint64_t Unwinder::mark_of_callers(const AddressSpace& space, pid_t thread, Registers registers,
                                   StackMemory& stack, size_t frames) {
  constexpr uint64_t marked_bytes = 2048;
  registers = registers_above(space, thread, registers, stack, frames);
  if (!registers.has(Registers::pc)) return 0;
  uint64_t mark = 0;
  const auto mix = [&](uint64_t word) { mark = (std::rotl(mark, 23) ^ word) * 0x9e3779b97f4a7c15; };
  for (uint8_t number = 0; number < Registers::count; ++number) {
    if (!(Registers::callee_saved >> number & 1)) continue;
    if (!registers.has(number)) return 0;
    mix(registers[number]);
  }
  // A stack that ends sooner does so in every sample.
  for (uint64_t offset = 0; offset < marked_bytes; offset += sizeof offset) {
    mix(stack.word_at(registers[Registers::sp] + offset).value_or(0));
  }
  return mark | 1;
}

uint32_t& Unwinder::failed_searches_in(const Frame& frame) {
  const std::optional<ElfFunction> function = frame.module->function_at(frame.address);
  return failed_searches_[{frame.module->serial(), function ? function->range.start : frame.address}];
}

const FrameRule& Unwinder::rule_at(CodeModule& module, uint64_t address) {
  CachedRule& cached = rules_[(address ^ address >> 12 ^ module.serial() * 0x9e37) & (rules_.size() - 1)];
  if (cached.address != address || cached.module_serial != module.serial()) {
    cached = {module.serial(), address, &module.rule_at(address)};
  }
  return *cached.rule;
}

}  // namespace jobwake
