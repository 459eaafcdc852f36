#include "spank_plugin/inspect/thread_lists.hpp"

#include <dwarf.h>

#include <unordered_set>

#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

constexpr size_t max_elements = 200'000;
constexpr Duration longest_walk = 2s;

class ListWalker {
 public:
  ListWalker(const RuntimeDescriptor& runtime, Target& target, ValueReader& values,
             const std::function<void(const Value&)>& visit)
      : walks_(runtime.walks), target_(target), values_(values), visit_(visit) {}

  /// A broken list costs its own rest, and not the lists after it.
  void descend(const Value& value, size_t level) {
    if (level == walks_.size()) return visit_(value);
    try {
      walks_[level].length ? walk_array(value, level) : walk_list(value, level);
    } catch (const std::runtime_error& error) {
      if (problem_.empty()) problem_ = error.what();
    }
  }

  const std::string& problem() const { return problem_; }

 private:
  void count_element() {
    if (++elements_ > max_elements) fail("there are more than {} of them", max_elements);
    if (Clock::now() > deadline_) fail("reading them takes more than {} s", longest_walk / 1s);
  }

  Value pointee(const Value& pointer, const RuntimeDescriptor::Walk& walk) {
    const Value value = walk.type.text.empty()
                            ? values_.element(pointer, 0, walk.first.line)
                            : Value{values_.structure(walk.type), values_.number(pointer, walk.first.line)};
    if (!target_.memory().get<char>(value.address))
      fail("a list leads to {:#x}, which cannot be read", value.address);
    return value;
  }

  void walk_array(const Value& owner, size_t level) {
    const RuntimeDescriptor::Walk& walk = walks_[level];
    const Value array = values_.follow(owner, walk.first);
    const uint64_t length = values_.number(values_.follow(owner, *walk.length), walk.length->line);
    for (uint64_t index = 0; index < length; ++index) {
      count_element();
      Value element = values_.element(array, index, walk.first.line);
      if (dwarf_tag(&element.type) != DW_TAG_pointer_type) {
        descend(element, level + 1);
      } else if (target_.read(element.address) != 0) {
        descend(pointee(element, walk), level + 1);
      }
    }
  }

  void walk_list(const Value& owner, size_t level) {
    const RuntimeDescriptor::Walk& walk = walks_[level];
    std::unordered_set<uint64_t> seen;
    Value link = values_.follow(owner, walk.first);
    for (const uint64_t first = values_.number(link, walk.first.line);;) {
      const uint64_t address = values_.number(link, walk.next.line);
      const bool is_round = walk.circular && address == first && !seen.empty();
      if (address == 0 || is_round || (walk.end_bit && (address >> *walk.end_bit & 1))) return;
      if (!seen.insert(address).second) fail("a list runs in a cycle at {:#x}", address);
      count_element();
      const Value element = pointee(link, walk);
      descend(element, level + 1);
      link = values_.follow(element, walk.next);
    }
  }

  const std::vector<RuntimeDescriptor::Walk>& walks_;
  Target& target_;
  ValueReader& values_;
  const std::function<void(const Value&)>& visit_;
  Instant deadline_ = Clock::now() + longest_walk;
  size_t elements_ = 0;
  std::string problem_;
};

}  // namespace

std::string walk_thread_lists(const RuntimeDescriptor& runtime, Target& target, ValueReader& values,
                              const std::function<void(const Value&)>& visit) {
  const Value root = values.variable(runtime.root);
  ListWalker walker(runtime, target, values, visit);
  walker.descend(root, 0);
  return walker.problem();
}

}  // namespace jobwake
