#include "analyzer/cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "analyzer/admin/quantities.hpp"
#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/output.hpp"
#include "config/options.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/standard_streams.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

using Command = void (*)(const Arguments&);

uint64_t time_or_age(std::string_view option, const std::string& text) {
  const uint64_t now_s = unix_now_us() / 1'000'000;
  // sacct has ages as in now-2days.
  const std::string age = lower_case(text).starts_with("now-") ? text.substr(text.find('-') + 1) : text;
  const bool is_age = age.find_first_of("-:") == std::string::npos && !age.empty() &&
                      std::isdigit(static_cast<unsigned char>(age.front())) &&
                      std::isalpha(static_cast<unsigned char>(age.back()));
  return is_age ? elapsed(parse_age_seconds(age), now_s) : time_of(option, text, now_s);
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "jobwake " JOBWAKE_VERSION);
    app_.footer(
        "Examples:\n  srun --profile-calls ./app && jobwake report last\n  jobwake run -- ./app input.txt\n\n"
        "Exit codes: 0 success, 1 failure, 2 wrong arguments; run ends as its command does.");
    app_.require_subcommand(0, 1);
    add_store_options(app_);
    add_run();
    add_list();
    add_report();
    add_diagnose();
    add_diff();
    add_export();
    add_cubins();
    add_summary();
    add_commands_of_other_parts();
    add_attach();
    add_job(add("release", "Let held ranks go on", release_command, {"4121"}));
    add("recover", "Publish your recordings that were left in this node's spool", recover_command,
        {"--store /shared/jobwake"});
    add_nightly();
    add_doctor();
    add_prune();
    add_setup_store();
  }

  std::vector<CommandHelp> help() const {
    std::vector<CommandHelp> commands;
    for (const CLI::App* app : app_.get_subcommands(nullptr)) {
      if (app->get_group().empty()) continue;
      CommandHelp& command =
          commands.emplace_back(CommandHelp{app->get_name(), app->get_description(), app->get_footer()});
      for (const CLI::Option* option : app->get_options()) {
        if (option->get_group().empty() || option == app->get_help_ptr()) continue;
        const bool takes_value = option->get_type_size_max() > 0 && option->get_items_expected_max() > 0;
        command.options.push_back(
            {option->get_positional() ? option->get_single_name() : option->get_name(false, true),
             takes_value ? option->get_type_name() : "", option->get_description()});
      }
    }
    return commands;
  }

  int run(int argc, char** argv) {
    // What follows `--` is the user's command, and no parser should touch it.
    char** const end = argv + argc;
    char** const dashes = std::find(argv, end, std::string_view("--"));
    try {
      app_.parse(static_cast<int>(dashes - argv), argv);
      if (!command_) throw CLI::CallForHelp();
      if (dashes != end) arguments_.command.assign(dashes + 1, end);
      if (command_ == run_command) complete_run(dashes != end);
      if (command_ == nightly_command)
        as_argument(
            [&] { arguments_.nightly.span = choose_span(date_, since_, until_, unix_now_us() / 1'000'000); });
      arguments_.format = format_named(format_);
      if (format_.empty() && !formats_.empty())
        as_argument([&] { arguments_.format = format_for_file(arguments_.output, formats_); });
      const bool takes_more = command_ == run_command || command_ == attach_command ||
                              arguments_.nightly.shards > 0 || arguments_.nodes;
      if (!takes_more && !arguments_.command.empty()) throw CLI::ExtrasError(arguments_.command);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return app_.exit(error);
      say(error.what());
      write_to_stderr("Run with --help for the options.\n");
      return 2;
    }
    look_at_terminal(arguments_);
    command_(arguments_);
    return 0;
  }

 private:
  /// What `work` throws is a fault of the arguments.
  static void as_argument(const std::function<void()>& work, const std::string& prefix = "") {
    try {
      work();
    } catch (const std::runtime_error& error) {
      throw CLI::ValidationError(prefix + error.what());
    }
  }

  void add_store_options(CLI::App& app) {
    app.add_option("--config", arguments_.choice.config,
                   "The settings; by default $JOBWAKE_CONFIG or the site's")
        ->type_name("FILE");
    app.add_option("--store", arguments_.choice.store,
                   "The store; by default $JOBWAKE_STORE or that of the settings")
        ->type_name("DIR");
  }

  CLI::App& add(const std::string& name, const std::string& description, Command command,
                const std::vector<std::string>& examples) {
    CLI::App& app = *app_.add_subcommand(name, description);
    app.footer("Examples:\n  jobwake " + name + " " + join(examples, "\n  jobwake " + name + " "));
    app.callback([this, command] { command_ = command; });
    add_store_options(app);
    return app;
  }

  void add_job(CLI::App& app, const std::string& name = "JOB", const std::string& other_meaning = "") {
    app.add_option(name, arguments_.job,
                   other_meaning + "123, 123.0, 123.batch, 123_4, 123+1, run-PID, last, or a path")
        ->required();
    app.add_option("--run", arguments_.run,
                   "Which run of a requeued or reused job id, from 1; by default the latest")
        ->type_name("N");
  }

  void add_ranks(CLI::App& app) {
    app.add_option("--ranks", arguments_.ranks, "Only these ranks, as in 0-3,7")->type_name("LIST");
  }

  void add_min_percent(CLI::App& app, const std::string& description) {
    app.add_option("--min-percent", arguments_.min_percent, description)
        ->check(CLI::Range(0.0, 100.0).description(""))
        ->type_name("P");
  }

  void add_output(CLI::App& app, const std::vector<std::string>& formats) {
    app.add_option("--format", format_,
                   "By default that of the output file's extension, or " + formats.front())
        ->transform(CLI::IsMember(formats, CLI::ignore_case));
    app.preparse_callback([this, formats](size_t /*arguments*/) { formats_ = formats; });
    app.add_option("-o,--output", arguments_.output, "Write to this file")->type_name("FILE");
  }

  /// An option of `run` that stands for one of --profile-calls.
  void add_profile_option(const std::string& name, const std::string& type, const std::string& description) {
    const auto take = [this, name](const std::string& value) {
      arguments_.options += name + "=" + value + ",";
    };
    run_->add_option_function<std::string>("--" + name, take, description)->type_name(type);
  }

  void add_run() {
    run_ = &add("run", "Profile a command here, without Slurm: jobwake run [OPTIONS] -- COMMAND...",
                run_command, {"-- ./app input.txt", "--hz 1000 -- mpirun -n 4 ./app"});
    add_profile_option("hz", "N", "Samples per second of CPU time");
    add_profile_option("source", "SOURCE", "auto, perf or signal");
    run_->add_flag_callback(
        "--gpu", [this] { arguments_.options += "gpu,"; }, "Trace GPU kernels and copies through CUPTI");
    add_profile_option("inject", "off", "Profile without the rank library");
    add_profile_option("mpi", "off", "Do not record MPI's calls");
    add_profile_option("on-hang", "ACTION",
                       "warn, cancel or off: what to do if the command hangs; by default warn");
    add_profile_option("hold", "WHEN",
                       "start or abort: hold ranks before main or at a failure, for a debugger");
    add_profile_option("hold-ranks", "LIST", "Hold only these, as in 0-3,7");
    add_profile_option("hold-timeout", "SECONDS", "When held ranks go on by themselves; by default 600");
    run_->prefix_command();
  }

  /// The `--` may be left out, and may then be the command's own.
  void complete_run(bool had_dashes) {
    std::vector<std::string> words = run_->remaining();
    if (!words.empty() && words.front().starts_with('-'))
      throw CLI::ValidationError("run has no option " + words.front());
    if (!words.empty() && had_dashes) words.emplace_back("--");
    arguments_.command.insert(arguments_.command.begin(), words.begin(), words.end());
    if (arguments_.command.empty())
      throw CLI::ValidationError("run needs a command, as in: jobwake run -- ./app");
    as_argument([&] { parse_options(arguments_.options); });
  }

  void add_summary() {
    CLI::App& app =
        add("summary", "Print the few lines that srun prints when a step ends", summary_command, {"4121.0"});
    add_job(app);
    app.add_flag("--job-end", arguments_.unasked.is_job_end)->group("");
    app.add_flag("--job-end-if-failed", arguments_.unasked.only_if_failed)->group("");
  }

  /// For the collector and for jobwake-mail.
  void add_commands_of_other_parts() {
    UnaskedArguments& unasked = arguments_.unasked;
    CLI::App& watch = *add("watch", "Judge a running step", watch_command, {}).group("");
    watch.add_option("FILE", unasked.spool_file)->required();
    watch.add_flag("--may-cancel", unasked.may_cancel);
    CLI::App& mail = *add("mail", "Print the text for a job's mail", mail_command, {}).group("");
    add_job(mail);
    mail.add_option("--owner", unasked.owner)->required();
    mail.add_option("--state", unasked.slurm_state);
  }

  /// `take` may throw.
  static CLI::Option* add_parsed(CLI::App& app, const std::string& name, const std::string& type,
                                 const std::string& description,
                                 const std::function<void(const std::string&)>& take) {
    const auto take_all = [take](const std::vector<std::string>& texts) {
      for (const std::string& text : texts) as_argument([&] { take(text); });
    };
    return app.add_option_function<std::vector<std::string>>(name, take_all, description)
        ->allow_extra_args(false)
        ->type_name(type);
  }

  void add_attach() {
    CLI::App& app = add("attach", "Open gdb on a rank of a running job; what follows -- goes to gdb",
                        attach_command, {"4121 --rank 3", "4121 -- -batch -ex bt"});
    add_job(app);
    app.add_option("--rank", arguments_.rank, "By default 0")->type_name("N");
  }

  void add_list() {
    CLI::App& app = add("list", "List the recorded jobs that you may read, the latest first", list_command,
                        {"-n 10", "--state failed --since yesterday", "--name 'train*'"});
    add_output(app, {"text", "json"});
    JobFilter& filter = arguments_.filter;
    add_parsed(app, "--name", "NAME", "Only jobs of this name, in which * stands for any text",
               [&filter](const std::string& name) { filter.names.push_back(name); });
    add_parsed(app, "-u,--user", "USERS", "Only those of these users", [&filter](const std::string& user) {
      const std::optional<uid_t> id = parse_number<uid_t>(user);
      filter.users.push_back(id ? user_name(*id) : user);
    })->delimiter(',');
    add_parsed(app, "--state", "STATES", "Only those that have ended so, as in failed,timeout",
               [&filter](const std::string& state) { filter.verdicts.merge(verdicts_named(state)); })
        ->delimiter(',');
    add_parsed(app, "--since", "TIME", "Only those that ran since then, as in 2026-03-31, yesterday or 2d",
               [&filter](const std::string& time) { filter.since_unix_s = time_or_age("--since", time); });
    app.add_option("-n,--limit", arguments_.limit, "At most this many; by default 50")
        ->check(CLI::Range(1, 100'000'000).description(""))
        ->type_name("N");
  }

  void add_report() {
    CLI::App& app = add("report", "Show where a job's time went", report_command,
                        {"last", "4121.0 --ranks 0-3,7", "4121 --format html -o 4121.html"});
    add_job(app);
    add_output(app, {"text", "json", "html"});
    add_ranks(app);
    add_min_percent(app, "Leave out what has less of the time; by default 1 in text, 0.01 in JSON");
    app.add_flag("--all-runs", arguments_.all_runs, "Add the runs that a requeued job had before this one");
  }

  void add_diff() {
    CLI::App& app = add("diff", "Show which call paths gained or lost time between two jobs", diff_command,
                        {"4121 4130", "4121 last --sum"});
    add_job(app, "BEFORE");
    app.add_option("AFTER", arguments_.later_job, "Likewise")->required();
    app.add_option("--after-run", arguments_.later_run, "As --run, for the second job")->type_name("N");
    add_output(app, {"text", "json"});
    add_ranks(app);
    add_min_percent(app, "Leave out changes of less of the time; by default 1");
    app.add_flag("--sum", arguments_.summed, "Compare the time of all ranks together, not that per rank");
  }

  void add_diagnose() {
    CLI::App& app = add("diagnose", "Show why a job died or stands still: the rank, the node and the line",
                        diagnose_command, {"4121", "4121 --format dot | dot -Tsvg >4121.svg"});
    add_job(app);
    add_output(app, {"text", "json", "dot"});
  }

  void add_export() {
    CLI::App& app = add("export", "Write a job's call paths for other tools", export_command,
                        {"4121 --metric cpu -o 4121.folded", "4121 --format pprof -o 4121.pb.gz",
                         "4121 --format trace --ranks 0-15 -o 4121.json"});
    add_job(app);
    add_output(app, {"folded", "pprof", "trace", "csv"});
    add_ranks(app);
    app.add_option("--metric", arguments_.metric, "By default wall")
        ->transform(CLI::IsMember({"wall", "cpu"}, CLI::ignore_case));
  }

  void add_cubins() {
    CLI::App& app = add("cubins", "List the GPU code of a file or of a job", cubins_command,
                        {"./app --kernels", "4121 --extract cubins/"});
    add_job(app, "FILE_OR_JOB", "A program, library, object, archive, fatbin or cubin; or a job: ");
    add_output(app, {"text", "json"});
    app.add_flag("--kernels", arguments_.kernels,
                 "Add each kernel's registers, memory, spills and source line");
    app.add_option("--extract", arguments_.extract_to, "Write the cubins and PTX into this directory")
        ->check([](const std::string& name) { return name.empty() ? "it needs a directory's name" : ""; })
        ->type_name("DIR");
  }

  void add_nightly() {
    CLI::App& app =
        add("nightly", "Report on all jobs of a day: what is new, where the time went, what failed",
            nightly_command,
            {"| mail -s jobwake admins", "--date 2026-03-31 --format html -o night.html",
             "--submit 16 -- --partition=service"});
    add_output(app, {"text", "json", "html", "csv", "prometheus"});
    app.add_option("--date", date_, "The jobs that ended on this day, as in 2026-03-31; by default yesterday")
        ->type_name("DATE");
    app.add_option("--since", since_, "Or from this local time, as in 2026-03-31T06:00")->type_name("TIME");
    app.add_option("--until", until_, "To this one; by default now")->type_name("TIME");
    app.add_option("--cache", arguments_.nightly.cache,
                   "Keep the summaries of jobs here, and not in the store")
        ->type_name("DIR");
    app.add_option("--pages", arguments_.nightly.pages,
                   "Also write this night and its jobs into a static site there")
        ->type_name("DIR");
    add_parsed(app, "--keep-pages", "AGE", "Remove the site's nights that are older, as in 90d",
               [this](const std::string& age) { arguments_.nightly.keep_pages_s = parse_age_seconds(age); })
        ->needs("--pages");
    app.add_option("--digests", arguments_.nightly.digests,
                   "Also write a short text there for each user who has something to mend")
        ->type_name("DIR");
    CLI::Option* submit =
        app.add_option("--submit", arguments_.nightly.shards,
                       "Share the work among this many Slurm jobs, and wait; what follows -- goes to Slurm")
            ->check(CLI::Range(1, 1000).description(""))
            ->type_name("N");
    app.add_flag("--for-everyone", arguments_.nightly.for_everyone)->group("");
    app.add_option("--shard", arguments_.nightly.shard)->needs(submit)->group("");
  }

  void add_doctor() {
    CLI::App& app = add("doctor", "Check the installation and the site, and say how to mend what is wrong",
                        doctor_command, {"--nodes", "--nodes 'gpu[1-4]' -- --account=staff"});
    add_output(app, {"text", "json"});
    const auto take = [this](const std::vector<std::string>& lists) { arguments_.nodes = join(lists, ","); };
    app.add_option_function<std::vector<std::string>>(
           "--nodes", take, "Also run a job on each compute node, or on these; what follows -- goes to srun")
        ->expected(0, 1000)
        ->type_name("NODES");
    app.add_flag("--on-node", arguments_.on_node)->group("");
  }

  void add_prune() {
    CLI::App& app =
        add("prune", "Remove the oldest jobs from the store, and pack the files of those that stay",
            prune_command, {"--older-than 90d --max-size 2T --max-user-size 100G --dry-run"});
    add_output(app, {"text", "json"});
    const auto add_limit = [&](const std::string& name, std::optional<uint64_t>& limit, auto parse,
                               const char* description) {
      const auto take = [name, &limit, parse](const std::string& text) {
        as_argument([&] { limit = parse(text); }, name + ": ");
      };
      return app.add_option_function<std::string>(name, take, description);
    };
    PruneRequest& request = arguments_.prune;
    add_limit("--older-than", request.max_age_s, parse_age_seconds,
              "Remove the jobs that ended longer ago, as in 90d")
        ->type_name("AGE");
    add_limit("--max-size", request.max_bytes, parse_size_bytes,
              "Keep at most this much, as in 2T; who holds the most gives first")
        ->type_name("SIZE");
    add_limit("--max-user-size", request.max_user_bytes, parse_size_bytes, "Likewise for each user")
        ->type_name("SIZE");
    app.add_flag("-n,--dry-run", request.dry_run, "Change nothing, and list what would go");
    app.add_flag_callback(
        "--no-pack", [&request] { request.pack = false; }, "Leave each job's files as they are");
  }

  void add_setup_store() {
    CLI::App& app = add("setup-store", "Make a site's store with the right modes, or mend them",
                        setup_store_command, {"/shared/jobwake --group hpcadmins"});
    app.add_option("DIR", arguments_.directory,
                   "On a file system that all nodes share; by default that of the settings")
        ->type_name("DIR");
    app.add_option("--group", arguments_.group, "Its members can read every recording")
        ->required()
        ->type_name("GROUP");
  }

  CLI::App app_{"Shows where a Slurm job spent its time, and why it died.", "jobwake"};
  CLI::App* run_ = nullptr;
  Arguments arguments_;
  Command command_ = nullptr;
  std::string format_;
  std::vector<std::string> formats_;  ///< Those of the command.
  std::string date_;
  std::string since_;
  std::string until_;
};

}  // namespace

std::vector<CommandHelp> help_of_commands() { return CommandLine().help(); }

int run_command_line(int argc, char** argv) {
  try {
    return CommandLine().run(argc, argv);
  } catch (const std::exception& error) {
    say(error.what());
    return 1;
  }
}

}  // namespace jobwake
