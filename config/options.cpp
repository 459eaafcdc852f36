#include "config/options.hpp"

#include <algorithm>
#include <cctype>

#include "config/option_list.h"
#include "lib/sys/error.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t max_options_bytes = 4096;
constexpr uint32_t max_hold_seconds = 7 * 86400;

uint32_t number_between(std::string_view text, uint32_t low, uint32_t high) {
  const auto number = parse_number<uint32_t>(text);
  if (!number || *number < low || *number > high) fail("must be a whole number from {} to {}", low, high);
  return *number;
}

std::vector<uint32_t> rank_list(std::string_view text) {
  try {
    return parse_ranges(text);
  } catch (const std::runtime_error& error) {
    fail("must list ranks, but {}", error.what());
  }
}

/// A comma before a digit continues a list of ranks.
std::vector<std::string> split_options(std::string_view text) {
  std::vector<std::string> options;
  for (const std::string_view piece : split(text, ',')) {
    if (!options.empty() && std::isdigit(static_cast<unsigned char>(piece.front()))) {
      options.back().append(",").append(piece);
    } else {
      options.emplace_back(piece);
    }
  }
  return options;
}

/// False if there is no such option.
bool set_option(Options& options, std::string_view name, std::string_view value) {
  if (name == "off" || name == "gpu") {
    if (!value.empty()) fail("takes no value");
    (name == "off" ? options.off : options.gpu) = true;
  } else if (name == "hz") {
    options.hz = number_between(value, 1, max_hz);
  } else if (name == "source") {
    options.source = parse_source(value);
  } else if (name == "inject" || name == "mpi") {
    if (value != "on" && value != "off") fail("must be on or off");
    (name == "inject" ? options.inject : options.mpi) = value == "on";
  } else if (name == "on-hang") {
    options.on_hang = on_hang_named(value);
    if (!options.on_hang) fail("must be warn, cancel or off");
  } else if (name == "hold") {
    if (value != "start" && value != "abort") fail("must be start or abort");
    (value == "start" ? options.hold_at_start : options.hold_at_abort) = true;
  } else if (name == "hold-ranks") {
    options.hold_ranks = rank_list(value);
  } else if (name == "hold-timeout") {
    options.hold_timeout_seconds = number_between(value, 1, max_hold_seconds);
  } else {
    return false;
  }
  return true;
}

}  // namespace

Settings Options::applied_to(Settings settings) const {
  settings.hz = hz.value_or(settings.hz);
  settings.source = source.value_or(settings.source);
  return settings;
}

Options parse_options(std::string_view text) {
  if (text.size() > max_options_bytes) fail("the options are longer than {} bytes", max_options_bytes);
  Options options;
  // Slurm passes a bare flag on to the nodes in this form.
  if (text == "(null)") return options;
  for (const std::string_view option : split_options(text)) {
    const size_t equals = option.find('=');
    std::string name = lower_case(trim(option.substr(0, equals)));
    std::ranges::replace(name, '_', '-');
    bool known = false;
    try {
      known = set_option(options, name,
                         equals == std::string::npos ? "" : lower_case(trim(option.substr(equals + 1))));
    } catch (const std::runtime_error& error) {
      fail("bad option '{}': {} {}", option, name, error.what());
    }
    if (!known) fail("unknown option '{}'; the options are {}", option, JOBWAKE_OPTION_LIST);
  }
  if (!options.inject && (options.holds() || options.gpu || options.source == Source::signal)) {
    fail("gpu, hold and source=signal need the rank library, so they cannot go with inject=off");
  }
  if (!options.hold_ranks.empty() && !options.holds()) fail("hold-ranks needs hold=start or hold=abort");
  return options;
}

Source parse_source(std::string_view name) {
  if (name == "auto") return Source::automatic;
  if (name == "perf") return Source::perf;
  if (name == "signal") return Source::signal;
  fail("must be auto, perf or signal");
}

std::optional<OnHang> on_hang_named(std::string_view name) {
  if (name == "off") return OnHang::off;
  if (name == "warn") return OnHang::warn;
  return name == "cancel" ? std::optional(OnHang::cancel) : std::nullopt;
}

}  // namespace jobwake
