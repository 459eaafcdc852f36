#include "config/settings_file.hpp"

#include <functional>
#include <map>

#include "config/options.hpp"
#include "config/toml_file.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Stores a value, or throws what it should have been.
using Setter = std::function<void(const toml::node&)>;
using Section = std::map<std::string, Setter, std::less<>>;

Setter whole_number(uint32_t& setting, uint32_t low, uint32_t high) {
  return [&setting, low, high](const toml::node& node) {
    const auto value = node.is_number() ? node.value<int64_t>() : std::nullopt;
    if (!value || *value < low || *value > high)
      fail("must be a whole number from {} to {}, without quotes", low, high);
    setting = static_cast<uint32_t>(*value);
  };
}

Setter absolute_path(std::string& setting) {
  return [&setting](const toml::node& node) {
    const std::string value = node.value_exact<std::string>().value_or("");
    if (!value.starts_with('/') || value.find('\0') != std::string::npos)
      fail("must be an absolute path in quotes");
    setting = value;
  };
}

Setter library_name(std::string& setting) {
  return [&setting](const toml::node& node) {
    const auto value = node.value_exact<std::string>();
    if (!value || (value->find('/') != std::string::npos && !value->starts_with('/')))
      fail("must be a library's file name or absolute path in quotes, or \"\" for none");
    setting = *value;
  };
}

Setter truth(bool& setting) {
  return [&setting](const toml::node& node) {
    if (!node.is_boolean()) fail("must be true or false, without quotes");
    setting = node.value_or(false);
  };
}

Setter name_list(std::vector<std::string>& setting) {
  return [&setting](const toml::node& node) {
    constexpr size_t max_names = 256;
    constexpr size_t max_name_bytes = 63;
    const toml::array* names = node.as_array();
    if (!names || names->size() > max_names)
      fail(R"(must be a list of up to {} names, as in ["a", "b*"])", max_names);
    for (const toml::node& each : *names) {
      const std::string name = each.value_exact<std::string>().value_or("");
      if (name.empty() || name.size() > max_name_bytes ||
          name.find_first_of(std::string_view(",/\0", 3)) != std::string::npos) {
        fail("must list names in quotes, each of up to {} bytes and without a comma or a directory",
             max_name_bytes);
      }
      setting.push_back(name);
    }
  };
}

Setter source_name(Source& setting) {
  return [&setting](const toml::node& node) {
    setting = parse_source(node.value_exact<std::string>().value_or(""));
  };
}

Setter hang_policy(std::optional<OnHang>& setting) {
  return [&setting](const toml::node& node) {
    const std::string name = node.value_exact<std::string>().value_or("");
    setting = name == "trial" ? OnHang::trial : on_hang_named(name);
    if (!setting) fail(R"(must be "off", "warn", "trial" or "cancel")");
  };
}

std::map<std::string, Section, std::less<>> sections_of(Settings& settings) {
  Thresholds& findings = settings.findings;
  const auto percent = [](uint32_t& setting) { return whole_number(setting, 1, 100); };
  return {
      {"store",
       {{"path", absolute_path(settings.store_path)},
        {"spool", absolute_path(settings.spool_path)},
        {"checkpoint_seconds", whole_number(settings.checkpoint_seconds, 1, 86400)},
        {"max_personal_mib", whole_number(settings.max_personal_mib, 1, 1 << 24)},
        {"max_binary_mib", whole_number(*settings.max_binary_mib, 0, 65536)},
        {"max_cubin_mib", whole_number(*settings.max_cubin_mib, 0, 512)}}},
      {"gpu", {{"nvml", library_name(*settings.nvml_library)}}},
      {"sampling",
       {{"hz", whole_number(settings.hz, 1, max_hz)},
        {"source", source_name(settings.source)},
        {"stack_copy_kib", whole_number(settings.stack_copy_kib, 4, 63)}}},
      {"collector",
       {{"max_events", whole_number(settings.max_events, 1, 1'000'000)},
        {"excerpts", truth(settings.takes_excerpts)},
        {"max_inherited_events", whole_number(settings.max_inherited_events, 0, 8192)},
        {"ring_total_mib", whole_number(settings.ring_total_mib, 1, 4096)},
        {"max_paths", whole_number(settings.max_paths, 100, 1'000'000)},
        {"cpus_per_worker", whole_number(settings.cpus_per_worker, 1, 8192)},
        {"start_timeout_seconds", whole_number(settings.start_timeout_seconds, 1, 15)},
        {"finish_timeout_seconds", whole_number(settings.finish_timeout_seconds, 1, 20)}}},
      {"policy",
       {{"enabled", truth(settings.policy.enabled)},
        {"partitions", name_list(settings.policy.partitions)},
        {"accounts", name_list(settings.policy.accounts)},
        {"hz", whole_number(settings.policy.hz, 1, max_hz)},
        {"max_hz", whole_number(settings.policy.highest_hz, 1, max_hz)},
        {"leave_alone", name_list(settings.programs_left_alone)},
        {"record_command_lines", truth(settings.policy.record_command_lines)},
        {"record_last_words", truth(settings.policy.record_last_words)},
        {"on_hang", hang_policy(settings.policy.on_hang)},
        {"record_mpi_calls", truth(settings.policy.record_mpi_calls)}}},
      {"findings",
       {{"min_samples", whole_number(findings.min_samples, 1, 1'000'000'000)},
        {"imbalance_percent", percent(findings.imbalance_percent)},
        {"slow_node_percent", percent(findings.slow_node_percent)},
        {"communication_percent", percent(findings.communication_percent)},
        {"io_percent", percent(findings.io_percent)},
        {"one_rank_io_percent", percent(findings.one_rank_io_percent)},
        {"openmp_wait_percent", percent(findings.openmp_wait_percent)},
        {"cpu_wait_percent", percent(findings.cpu_wait_percent)},
        {"unused_cpus_percent", percent(findings.unused_cpus_percent)},
        {"memory_percent", percent(findings.memory_percent)},
        {"memory_growth_mib", whole_number(findings.memory_growth_mib, 1, 1'000'000'000)},
        {"small_request_bytes", whole_number(findings.small_request_bytes, 1, 1'000'000'000)},
        {"lock_percent", percent(findings.lock_percent)},
        {"gil_percent", percent(findings.gil_percent)},
        {"input_percent", percent(findings.input_percent)},
        {"page_fault_percent", percent(findings.page_fault_percent)},
        {"pressure_percent", percent(findings.pressure_percent)},
        {"unoptimized_percent", percent(findings.unoptimized_percent)},
        {"queued_steps_percent", percent(findings.queued_steps_percent)},
        {"unused_request_percent", percent(findings.unused_request_percent)},
        {"slowdown_percent", whole_number(findings.slowdown_percent, 1, 100'000)},
        {"memory_margin_percent", whole_number(findings.memory_margin_percent, 1, 100'000)},
        {"time_margin_percent", whole_number(findings.time_margin_percent, 1, 100'000)},
        {"gpu_busy_percent", percent(findings.gpu_busy_percent)}}},
      {"nightly", {{"baseline_days", whole_number(settings.baseline_days, 1, 31)}}},
      {"diagnosis", {{"hang_seconds", whole_number(settings.hang_seconds, 1, 86400)}}},
  };
}

std::string names_in(const auto& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const auto& entry : table) names.push_back(entry.first);
  return join(names, ", ");
}

}  // namespace

Settings parse_settings(std::string_view toml, const std::string& file_name) {
  Settings settings;
  const auto sections = sections_of(settings);
  const auto place = [&](const toml::key& key) {
    return fmt::format("{}:{}", file_name, key.source().begin.line);
  };
  for (const auto& [section_name, content] : parse_toml(toml, file_name)) {
    const auto section = sections.find(section_name.str());
    if (section == sections.end() || !content.is_table()) {
      fail("{}: unknown key '{}'; settings belong in the sections {}", place(section_name),
           section_name.str(), names_in(sections));
    }
    for (const auto& [key, value] : *content.as_table()) {
      const auto setter = section->second.find(key.str());
      if (setter == section->second.end()) {
        fail("{}: unknown key '{}' in [{}], which has {}", place(key), key.str(), section->first,
             names_in(section->second));
      }
      try {
        setter->second(value);
      } catch (const std::runtime_error& error) {
        fail("{}: '{}' in [{}] {}", place(key), key.str(), section->first, error.what());
      }
    }
  }
  settings.withholds_words = !settings.policy.record_command_lines || !settings.policy.record_last_words;
  return settings;
}

Settings load_settings(const fs::path& file) {
  if (file.empty()) return {};
  return parse_settings(read_all(open_regular(file).fd, max_toml_bytes, file), file);
}

fs::path installed_settings_file() {
  for (const fs::path& prefix : {Installation::of_this_code().prefix, fs::path("/")}) {
    fs::path file = prefix / "etc/jobwake.toml";
    if (::access(file.c_str(), F_OK) == 0) return file;
  }
  return {};
}

}  // namespace jobwake
