#include "config/options.hpp"

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t max_options_bytes = 4096;

uint32_t number_between(std::string_view text, uint32_t low, uint32_t high) {
  const auto number = parse_number<uint32_t>(text);
  if (!number || *number < low || *number > high) fail("must be a whole number from {} to {}", low, high);
  return *number;
}

/// False if there is no such option.
bool set_option(Options& options, std::string_view name, std::string_view value) {
  if (name == "off") {
    if (!value.empty()) fail("takes no value");
    options.off = true;
  } else if (name == "hz") {
    options.hz = number_between(value, 1, max_hz);
  } else if (name == "source") {
    options.source = parse_source(value);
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
  for (const std::string_view option : split(text, ',')) {
    const size_t equals = option.find('=');
    const std::string_view name = trim(option.substr(0, equals));
    bool known = false;
    try {
      known = set_option(options, name, equals == std::string::npos ? "" : trim(option.substr(equals + 1)));
    } catch (const std::runtime_error& error) {
      fail("bad option '{}': {} {}", option, name, error.what());
    }
    if (!known) fail("unknown option '{}'; the options are off, hz=N and source=auto|perf", option);
  }
  return options;
}

Source parse_source(std::string_view name) {
  if (name == "auto") return Source::automatic;
  if (name == "perf") return Source::perf;
  fail("must be auto or perf");
}

}  // namespace jobwake
