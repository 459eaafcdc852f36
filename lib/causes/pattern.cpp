#include "lib/causes/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "lib/sys/error.hpp"
#include "lib/sys/handles.hpp"

namespace jobwake {
namespace {

/// Some tens of milliseconds. The library's own limit starts afresh at each place in the text.
constexpr uint32_t most_steps = 1'000'000;

PCRE2_SPTR bytes_of(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

int count_step(pcre2_callout_block* /*block*/, void* steps) {
  return ++*static_cast<uint32_t*>(steps) > most_steps ? PCRE2_ERROR_CALLOUT : 0;
}

}  // namespace

Pattern::Pattern(std::string_view source) {
  int error = 0;
  size_t offset = 0;
  code_.reset(
      ::pcre2_compile(bytes_of(source), source.size(), PCRE2_MULTILINE | PCRE2_AUTO_CALLOUT | PCRE2_NEVER_UTF,
                      &error, &offset, nullptr),
      ::pcre2_code_free);
  if (!code_) {
    PCRE2_UCHAR complaint[200] = {};
    ::pcre2_get_error_message(error, complaint, sizeof complaint);
    fail("{}, at character {}", reinterpret_cast<const char*>(complaint), offset + 1);
  }
  uint32_t name_count = 0;
  uint32_t entry_bytes = 0;
  PCRE2_SPTR entry = nullptr;
  ::pcre2_pattern_info(code_.get(), PCRE2_INFO_NAMECOUNT, &name_count);
  ::pcre2_pattern_info(code_.get(), PCRE2_INFO_NAMEENTRYSIZE, &entry_bytes);
  ::pcre2_pattern_info(code_.get(), PCRE2_INFO_NAMETABLE, static_cast<void*>(&entry));
  // Each entry has the group's number in two bytes, and then its name.
  for (uint32_t i = 0; i < name_count; ++i) {
    group_numbers_[reinterpret_cast<const char*>(entry + 2)] = entry[0] << 8 | entry[1];
    entry += entry_bytes;
  }
}

std::optional<Match> Pattern::last_match(std::string_view text) const {
  const Owned<pcre2_match_data, pcre2_match_data_free> data(
      ::pcre2_match_data_create_from_pattern(code_.get(), nullptr));
  const Owned<pcre2_match_context, pcre2_match_context_free> context(::pcre2_match_context_create(nullptr));
  uint32_t steps = 0;
  ::pcre2_set_callout(context.get(), count_step, &steps);
  const size_t* bounds = ::pcre2_get_ovector_pointer(data.get());
  const auto text_of = [&](size_t group) {
    const size_t start = bounds[2 * group];
    return start == PCRE2_UNSET ? std::string()
                                : std::string(text.substr(start, bounds[2 * group + 1] - start));
  };

  std::optional<Match> last;
  for (size_t from = 0; from < text.size(); from = std::max(from + 1, bounds[1])) {
    const int result = ::pcre2_match(code_.get(), bytes_of(text), text.size(), from, PCRE2_NOTEMPTY,
                                     data.get(), context.get());
    if (result == PCRE2_ERROR_NOMATCH) break;
    if (result < 0) throw TooManySteps("it takes too long");
    last = Match{bounds[0], text_of(0)};
    for (const auto& [name, number] : group_numbers_) last->groups[name] = text_of(number);
  }
  return last;
}

}  // namespace jobwake
