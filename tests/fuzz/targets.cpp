#include "tests/fuzz/targets.hpp"

#include "analyzer/account/build_profile.hpp"
#include "analyzer/diagnose/diagnose.hpp"
#include "analyzer/diagnose/print/diagnosis_formats.hpp"
#include "analyzer/gpu/kernels.hpp"
#include "analyzer/jobs/job_name.hpp"
#include "analyzer/report/findings/findings.hpp"
#include "analyzer/report/print/report_json.hpp"
#include "analyzer/report/print/report_text.hpp"
#include "analyzer/symbols/demangle.hpp"
#include "config/options.hpp"
#include "config/runtime_descriptor.hpp"
#include "config/settings_file.hpp"
#include "lib/binary/function_index.hpp"
#include "lib/binary/symbols.hpp"
#include "lib/causes/cause_reader.hpp"
#include "lib/causes/script_commands.hpp"
#include "lib/causes/script_lines.hpp"
#include "lib/frames/known_frames.hpp"
#include "lib/gpu_code/find.hpp"
#include "lib/recording/framing.hpp"
#include "lib/slurm/job_state.hpp"
#include "lib/slurm/log_time.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/path_patterns.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/secrets.hpp"
#include "lib/sys/unicode.hpp"
#include "spank_plugin/collector/unwind/jit_code.hpp"
#include "spank_plugin/collector/unwind/perf_map.hpp"
#include "spank_plugin/collector/unwind/remote_memory.hpp"

namespace jobwake::test {
namespace {

void expect(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

/// A checksum would stop every mutation, so bytes without a file's header are the content of its one frame.
void recording(std::string_view bytes) {
  std::string file(bytes.starts_with(file_header()) ? bytes : file_header());
  if (!bytes.starts_with(file_header())) append_frame(file, bytes);
  const Run run{{fresh_node_recording(file, "n1", 0)}};
  Profile profile = build_profile({run}, {.read_dwarf = false, .spot_times = true, .courses = true});
  std::vector<Finding> findings = find_findings(profile, {});
  const Report report = report_on(std::move(profile), std::move(findings));
  report_text(report, 0);
  report_json(report, 0);
  const Diagnosis found = diagnose({.run = run, .over = bytes.size() % 2 == 0}, {4s, false});
  diagnosis_text(found);
  diagnosis_json(found);
  diagnosis_dot(found);
}

void fatbin(std::string_view bytes) {
  const FoundGpuCode found = find_gpu_code(bytes, Origin::memory);
  for (const GpuEntry& entry : found.entries) {
    expect(entry.payload.empty() ||
               (entry.payload.begin() >= bytes.begin() && entry.payload.end() <= bytes.end()),
           "an entry lies outside of its file");
    unpack(entry);
  }
  if (found.entries.empty()) fail("there is no GPU code");
}

void cubin(std::string_view bytes) { read_kernels(std::string(bytes)); }

/// The settings share its TOML parser.
void descriptor(std::string_view bytes) {
  if (bytes.starts_with("# jobwake")) {
    parse_settings(bytes, "fuzzed");
    return;
  }
  parse_runtime_descriptor(bytes, "fuzzed");
}

void option(std::string_view bytes) {
  const Options options = parse_options(bytes);
  const uint32_t hz = options.applied_to({}).hz;
  expect(hz >= 1 && hz <= max_hz, "a rate is out of range");
  expect(options.hold_ranks.size() > 1000 || options.hold_ranks.empty() ||
             parse_ranges(format_ranges(options.hold_ranks)) == options.hold_ranks,
         "a list of ranks is written wrongly");
}

/// What is no job's name may be a list of nodes.
void job_id(std::string_view bytes) {
  const auto name = parse_job_name(bytes);
  if (!name) {
    expand_node_list(bytes);
    return;
  }
  const auto again = parse_job_name(name->job + (name->step.empty() ? "" : "." + name->step));
  expect(again && again->job == name->job && again->step == name->step,
         "a job's name changes when it is read again");
  expect(name->job.find('/') == std::string::npos, "a job's name is a path");
  array_index(name->job);
}

/// A failing program's last words.
void words(std::string_view bytes) {
  static CauseReader reader;
  const std::string masked = mask_secrets(bytes);
  expect(std::ranges::count(masked, '\n') == std::ranges::count(bytes, '\n'),
         "masking has changed the number of lines");
  Failure failure;
  failure.program = bytes.size() % 2 == 0 ? "python3" : "solver";
  failure.words.errors = masked;
  reader.read(failure);
  reader.read_shared(masked, failure.program, 1, bytes.size() % 3 == 0);
  path_family(bytes);
}

void script(std::string_view bytes) {
  const auto lines = static_cast<uint32_t>(std::ranges::count(bytes, '\n') + 1);
  for (const ScriptCommand& command : commands_of(bytes)) {
    expect(command.first_line <= command.last_line && command.last_line <= lines,
           "a command lies outside of its script");
    mask_secrets(command.words);
  }
  line_that_started(bytes, "solver", {"./solver", "-n", "3"}, {});
  line_that_stopped(bytes, "srun", {lines / 2, "srun ./solver"});
}

/// Those for causes and for frames.
void rules(std::string_view bytes) {
  KnownFrames frames;
  frames.add(bytes, "fuzzed");
  frames.find("Thread.join", "/usr/lib/python3/threading.py");
  CauseRules causes;
  add_cause_rules(bytes, "fuzzed", causes);
  CauseReader(std::move(causes)).read_shared("solver: error 3 in mesh.f90:12\n", "solver", 1, false);
}

/// What comes as one line or record: a symbol, a line of a map for perf, a sample's excerpts, a state of
/// Slurm's.
void line(std::string_view bytes) {
  expect(demangle(bytes).size() <= std::max(bytes.size(), max_symbol_bytes), "a name has no bound");
  const std::optional<PerfMapLine> mapped = parse_perf_map_line(bytes);
  expect(!mapped || mapped->range.start <= mapped->range.end, "a function ends before it starts");
  JobState::announced(bytes);
  logged_unix_us(std::string(bytes));
  JobState::listed(bytes, bytes);

  const auto record = std::as_bytes(std::span(bytes));
  Excerpts excerpts;
  excerpts.add({record.begin(), record.end()});
  uint64_t address = 0;
  bytes.copy(reinterpret_cast<char*>(&address), sizeof address);
  RemoteMemory(excerpts).get(address + bytes.size() % 16);
}

void look_up_symbols(const ElfFile& file) {
  exported_symbol(file, "PyEval_EvalCode");
  defined_symbol(file, "__jit_debug_descriptor");
  variable_at(file, file.entry_point());
  library_names(file);
  FunctionIndex functions(file);
  for (const GElf_Phdr& segment : file.code_segments()) functions.find(segment.p_vaddr + segment.p_memsz - 1);
  UnwindRanges(file).find(file.entry_point() + file.bytes().size() % 4096);
}

/// An object that this process announces through gdb's JIT interface.
void object(std::string_view bytes) {
  const std::array<const void*, 4> entry{nullptr, nullptr, bytes.data(),
                                         reinterpret_cast<const void*>(bytes.size())};
  const std::array<const void*, 3> list{nullptr, nullptr, &entry};
  for (const Mapping& mapping : JitCode(reinterpret_cast<uint64_t>(&list)).take_new(::getpid())) {
    const uint64_t address = mapping.start + (mapping.end - mapping.start) / 2;
    mapping.module->rule_at(address);
    named_if_jit({mapping.module.get(), address});
  }
  if (const std::optional<ElfFile> file = ElfFile::of_object(std::string(bytes))) look_up_symbols(*file);
}

}  // namespace

bool feed_parser(const std::string& name, std::string_view bytes) {
  static const std::map<std::string, void (*)(std::string_view)> parsers{
      {"recording", recording}, {"fatbin", fatbin}, {"cubin", cubin},  {"descriptor", descriptor},
      {"option", option},       {"job_id", job_id}, {"words", words},  {"script", script},
      {"rules", rules},         {"line", line},     {"object", object}};
  try {
    parsers.at(name)(bytes);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace jobwake::test
