#include "spank_plugin/collector/unwind/unwinder.hpp"

#include "spank_plugin/collector/unwind/call_site.hpp"

namespace jobwake {
namespace {

/// One level of a recorded path is left for the system call of a blocked thread.
constexpr size_t max_frames = max_path_depth - 1;
constexpr uint64_t max_searched_bytes = uint64_t{4} << 20;
constexpr int max_candidates = 256;

}  // namespace

class Unwinder::Walk {
 public:
  Walk(Unwinder& unwinder, const AddressSpace& space, pid_t thread, StackMemory& stack,
       std::vector<Frame>& frames)
      : unwinder_(unwinder), space_(space), thread_(thread), stack_(stack), frames_(frames) {}

  /// Adds frames outwards. True if it reaches the entry point.
  bool follow(Registers registers, bool is_return_address) {
    while (frames_.size() < max_frames) {
      const FrameRule* rule = visit(registers[Registers::pc], is_return_address);
      if (!rule) return false;
      if (rule->kind() == FrameRule::Kind::outermost) return true;
      const auto frame_address = rule->frame_address(registers, stack_);
      if (!frame_address) return search_for_caller(registers, *rule);

      // Only a signal frame may lead down the stack, from an alternate one.
      is_return_address = rule->kind() == FrameRule::Kind::call;
      if (is_return_address && *frame_address < registers[Registers::sp]) return false;
      rule->restore(registers, *frame_address, stack_);
      if (!registers.has(Registers::pc)) return false;
    }
    return false;
  }

 private:
  /// Adds the frame and gives its rule; null if the address is in no module.
  const FrameRule* visit(uint64_t pc, bool is_return_address) {
    // A call can be a function's last instruction, so its return address may belong to the next function.
    const uint64_t address = pc - (is_return_address ? 1 : 0);
    if (!mapping_ || address < mapping_->start || address >= mapping_->end) mapping_ = space_.find(address);
    if (!mapping_) {
      // Code without a file is a frame only where the thread was seen in it; elsewhere it may be garbage.
      if (!is_return_address) push({}, {pc, false});
      return nullptr;
    }
    const Frame frame{mapping_->module.get(), address - mapping_->bias};
    const FrameRule& rule = unwinder_.rule_at(*frame.module, frame.address);
    push(frame, {pc, is_return_address && rule.kind() != FrameRule::Kind::signal});
    return &rule;
  }

  void push(Frame frame, Visited visited) {
    frames_.push_back(frame);
    unwinder_.visited_.push_back(visited);
  }

  bool search_for_caller(const Registers& callee, const FrameRule& rule) {
    const size_t depth = frames_.size();
    const uint64_t bottom = callee[Registers::sp];
    for (uint64_t slot = bottom; slot - bottom < max_searched_bytes && candidates_left_ > 0;
         slot += sizeof slot) {
      const auto word = stack_.word_at(slot);
      if (!word) break;
      if (!space_.find(*word)) continue;
      const CallEvidence evidence = check_call(space_, thread_, *word, address_of(depth - 1));
      if (evidence == CallEvidence::refuted) continue;

      --candidates_left_;
      Registers caller = callee;
      rule.restore(caller, slot + Registers::return_address_bytes, stack_);
      caller.set(Registers::pc, *word);
      if (follow(caller, true) && calls_hold_above(depth) &&
          (evidence == CallEvidence::proven || !recurs_above(depth - 1))) {
        return true;
      }
      frames_.resize(depth);
      unwinder_.visited_.resize(depth);
    }
    return false;
  }

  uint64_t address_of(size_t frame) const {
    const Visited& visited = unwinder_.visited_[frame];
    return visited.address - (visited.is_return_address ? 1 : 0);
  }

  /// Stale frames can look sound among themselves, but not where they join the live ones.
  bool calls_hold_above(size_t frame) const {
    for (size_t caller = frame + 1; caller < frames_.size(); ++caller) {
      const Visited& visited = unwinder_.visited_[caller];
      if (visited.is_return_address &&
          check_call(space_, thread_, visited.address, address_of(caller - 1)) == CallEvidence::refuted) {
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
  const Mapping* mapping_ = nullptr;
  int candidates_left_ = max_candidates;
};

void Unwinder::unwind(const AddressSpace& space, pid_t thread, Registers registers, StackMemory& stack,
                      CallPath& path) {
  path.frames.clear();
  visited_.clear();
  path.complete = Walk(*this, space, thread, stack, path.frames).follow(registers, false);
}

const FrameRule& Unwinder::rule_at(CodeModule& module, uint64_t address) {
  CachedRule& cached = rules_[(address ^ address >> 12 ^ module.serial() * 0x9e37) & (rules_.size() - 1)];
  if (cached.address != address || cached.module_serial != module.serial()) {
    cached = {module.serial(), address, &module.rule_at(address)};
  }
  return *cached.rule;
}

}  // namespace jobwake
