// Each finding on a made-up profile, and not on its near twin.

#include <algorithm>
#include <cstring>

#include "analyzer/report/findings/findings.hpp"
#include "analyzer/report/report.hpp"
#include "tests/support/made_profile.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {
namespace {

constexpr uint64_t mebibyte = 1 << 20;

Profile healthy_profile() {
  MadeProfile made(4);
  return made.with(made.reduce, 5);
}

Profile profile_with_gpu(const GpuDevice& device) {
  Profile profile = healthy_profile();
  profile.gpu.gpus.push_back({"n0", device});
  return profile;
}

Profile profile_with_kernel() {
  Profile profile = healthy_profile();
  profile.gpu.kernels.push_back({.name = "step", .kernel = Kernel(), .cubin = JobCubin(), .own = true});
  return profile;
}

Profile with_collective_mismatch(bool faulty) {
  Profile profile = healthy_profile();
  profile.mismatches.push_back({.number = 3, .differs_in = DiffersIn::op, .parties = {{{0, 1, 2}}, {{3}}}});
  profile.demise.has_died = !faulty;
  return profile;
}

Profile with_communication_bound(bool faulty) {
  MadeProfile made(4);
  return made.with(made.reduce, faulty ? 35 : 25);
}

Profile with_io_bound(bool faulty) {
  MadeProfile made(4);
  return made.with(made.write, faulty ? 30 : 20);
}

Profile with_io_on_one_rank(bool faulty) {
  const uint64_t seconds = faulty ? 12 : 8;
  MadeProfile made(4);
  made.spend(0, made.write, seconds);
  return made.with(made.reduce, seconds, 1);
}

Profile with_load_imbalance(bool faulty) {
  MadeProfile made(4);
  return made.with(made.reduce, faulty ? 16 : 12, 1);
}

Profile with_singleton_ranks(bool faulty) {
  Profile profile = healthy_profile();
  for (RankProfile& rank : profile.ranks) rank.singleton = {rank.rank, faulty ? 0 : rank.rank};
  return profile;
}

Profile with_slow_node(bool faulty) {
  MadeProfile made(6);
  return made.with(made.reduce, faulty ? 14 : 12, 2);
}

Profile with_waiting_for_cpu(bool faulty) {
  MadeProfile made(4);
  return made.with(made.no_cpu, faulty ? 25 : 15);
}

Profile with_ranks_share_cores(bool faulty) {
  MadeProfile made(2);
  for (RankProfile& rank : made.profile.ranks) {
    rank.cpus = {0};
    rank.node_cpus = 2;
  }
  return made.with(made.no_cpu, faulty ? 50 : 15);
}

Profile with_too_many_threads(bool faulty) {
  MadeProfile made(1);
  made.profile.ranks[0].cpus = {0, 1};
  made.profile.ranks[0].node_cpus = 2;
  made.spend(0, made.region, 200);
  made.spend(0, made.no_cpu, faulty ? 100 : 30);
  return made.profile;
}

Profile with_serial_section(bool faulty) {
  const uint64_t serial_s = faulty ? 30 : 20;
  MadeProfile made(1);
  made.spend(0, made.solve, serial_s);
  made.spend(0, made.barrier, 3 * serial_s);
  made.spend(0, made.region, 4 * (MadeProfile::wall_s - serial_s));
  return made.profile;
}

Profile with_idle_threads(bool faulty) {
  const uint64_t idle_s = faulty ? 90 : 70;
  MadeProfile made(1);
  made.spend(0, made.barrier, idle_s);
  made.spend(0, made.region, 4 * MadeProfile::wall_s - idle_s);
  return made.profile;
}

Profile with_memory_near_limit(bool faulty) {
  Profile profile = healthy_profile();
  for (RankProfile& rank : profile.ranks) {
    rank.node_memory_bytes = 1000 * mebibyte;
    rank.peak_rss_bytes = (faulty ? 460 : 440) * mebibyte;
  }
  return profile;
}

Profile with_memory_growing(bool faulty) {
  const uint64_t last_growth = faulty ? 7 : 5;
  Profile profile = healthy_profile();
  Course& course = profile.ranks[0].course;
  course.bucket_us = profile.job.elapsed_us / 8;
  for (uint64_t bucket = 0; bucket < 8; ++bucket)
    course.buckets.push_back({.rss_bytes = (100 + 50 * std::min(bucket, last_growth)) * mebibyte});
  return profile;
}

Profile with_too_short(bool faulty) {
  Profile profile = healthy_profile();
  profile.coverage.samples = faulty ? 49 : 50;
  return profile;
}

Profile with_unused_cpus(bool faulty) {
  Profile profile = healthy_profile();
  profile.allocation = {.cpus = 8, .unused_cpus = faulty ? 2U : 1U, .core_us = 8 * profile.job.elapsed_us};
  return profile;
}

Profile with_gpus_unused(bool faulty) {
  return profile_with_gpu({.allocated = true, .used_by_job = !faulty});
}

Profile with_gpus_idle(bool faulty) {
  const uint64_t busy_s = faulty ? 15 : 25;
  return profile_with_gpu({.allocated = true,
                           .observed_us = MadeProfile::wall_s * MadeProfile::second_us,
                           .busy_us = busy_s * MadeProfile::second_us});
}

Profile with_no_gpu_machine_code(bool faulty) {
  Profile profile = profile_with_gpu({.arch = "sm_90"});
  profile.gpu.modules = {{.path = "/home/app", .inventory = {{"cubin", faulty ? "sm_80" : "sm_90", 1}}}};
  return profile;
}

Profile with_gpu_debug_build(bool faulty) {
  Profile profile = profile_with_kernel();
  profile.gpu.kernels[0].cubin->kept.debug = faulty;
  return profile;
}

Profile with_gpu_spills(bool faulty) {
  Profile profile = profile_with_kernel();
  profile.gpu.kernels[0].kernel->spills = faulty ? 1 : 0;
  return profile;
}

double seconds_us(double seconds) { return seconds * MadeProfile::second_us; }

Profile with_holdup(Holdup kind, double seconds) {
  MadeProfile made(1);
  const uint32_t wait = made.add_call(made.main, "wait", Activity::other_blocking);
  made.profile.nodes[wait].holdup = kind;
  made.costs().holdups[kind].blocked_us[wait] = seconds_us(seconds);
  return made.with(wait, static_cast<uint64_t>(seconds));
}

Profile with_lock_wait(bool faulty) { return with_holdup(Holdup::mutex, faulty ? 22 : 18); }
Profile with_gil_bound(bool faulty) { return with_holdup(Holdup::gil, faulty ? 27 : 23); }
Profile with_input_starved(bool faulty) { return with_holdup(Holdup::loader, faulty ? 32 : 28); }

Profile with_page_faults(bool faulty) {
  MadeProfile made(1);
  made.costs().fault_us[made.solve] = seconds_us(faulty ? 22 : 18);
  return made.with(made.solve, 0);
}

Profile with_node_pressure(bool faulty) {
  MadeProfile made(1);
  made.costs().pressures["n0"] = {.throttled_us = (faulty ? 18 : 2) * MadeProfile::second_us,
                                  .quota_millicpus = 800};
  return made.with(made.no_cpu, 18);
}

Profile with_unoptimized_build(bool faulty) {
  MadeProfile made(1);
  made.profile.names.files.emplace_back("/home/main.c");
  made.profile.names.locations[made.profile.nodes[made.main].location].unoptimized_unit = 1;
  return made.with(made.main, faulty ? 27 : 23);
}

/// `share` gives that of `solve` in each of ten epochs, and `writes` the calls there.
Profile with_shares(double (*share)(int), double (*writes)(int)) {
  MadeProfile made(1);
  for (int i = 0; i < 10; ++i) {
    made.costs().epochs.push_back(
        {{{made.solve, seconds_us(10 * share(i))}, {made.write, seconds_us(10 - 10 * share(i))}},
         0,
         writes(i)});
  }
  return made.with(made.solve, 0);
}

double rising_share(int epoch) { return 1 - 1 / (1.25 + 0.3 * epoch); }
double no_writes(int /*epoch*/) { return 0; }

Profile with_slowing_down(bool faulty) {
  return with_shares(
      faulty ? rising_share : [](int epoch) { return epoch < 4 ? 0.2 : 0.8; }, no_writes);
}

Profile with_steps_in_turn(bool faulty) {
  Profile profile = healthy_profile();
  profile.allocation = {.cpus = 8, .unused_cpus = faulty ? 4U : 0U, .core_us = 8 * profile.job.elapsed_us};
  profile.queued_steps = {.waited_us = 50 * MadeProfile::second_us,
                          .most_sruns = 2,
                          .most_steps = 1,
                          .step_takes_all_cpus = true};
  return profile;
}

Profile with_memory_unused(bool faulty) {
  Profile profile = healthy_profile();
  profile.request = {.is_whole = true,
                     .memory_bytes = 8192 * mebibyte,
                     .needed_memory_bytes = (faulty ? 3000 : 3300) * mebibyte};
  return profile;
}

Profile with_time_unused(bool faulty) {
  Profile profile = healthy_profile();
  profile.request = {.is_whole = true, .time_limit_s = 4 * 3600, .needed_time_s = faulty ? 4500U : 4700U};
  return profile;
}

struct FindingTwins {
  std::string_view id;
  Profile (*make)(bool faulty);
};

constexpr FindingTwins finding_twins[] = {
    {"collective_mismatch", with_collective_mismatch},
    {"communication_bound", with_communication_bound},
    {"io_bound", with_io_bound},
    {"io_on_one_rank", with_io_on_one_rank},
    {"load_imbalance", with_load_imbalance},
    {"singleton_ranks", with_singleton_ranks},
    {"slow_node", with_slow_node},
    {"waiting_for_cpu", with_waiting_for_cpu},
    {"ranks_share_cores", with_ranks_share_cores},
    {"too_many_threads", with_too_many_threads},
    {"serial_section", with_serial_section},
    {"idle_threads", with_idle_threads},
    {"memory_near_limit", with_memory_near_limit},
    {"memory_growing", with_memory_growing},
    {"too_short", with_too_short},
    {"unused_cpus", with_unused_cpus},
    {"gpus_unused", with_gpus_unused},
    {"gpus_idle", with_gpus_idle},
    {"no_gpu_machine_code", with_no_gpu_machine_code},
    {"gpu_debug_build", with_gpu_debug_build},
    {"gpu_spills", with_gpu_spills},
    {"lock_wait", with_lock_wait},
    {"gil_bound", with_gil_bound},
    {"input_starved", with_input_starved},
    {"page_faults", with_page_faults},
    {"node_pressure", with_node_pressure},
    {"unoptimized_build", with_unoptimized_build},
    {"slowing_down", with_slowing_down},
    {"steps_in_turn", with_steps_in_turn},
    {"memory_unused", with_memory_unused},
    {"time_unused", with_time_unused},
};

std::vector<std::string_view> ids_found_in(const Profile& profile) {
  const std::vector<Finding> findings = find_findings(profile, {});
  std::vector<std::string_view> ids(findings.size());
  std::ranges::transform(findings, ids.begin(), &Finding::id);
  return ids;
}

}  // namespace

TEST(EachFinding, IsTheOnlyOneOfItsProfileAndItsTwinHasNone) {
  for (const auto& [id, make] : finding_twins) {
    EXPECT_THAT(ids_found_in(make(true)), ElementsAre(id));
    EXPECT_THAT(ids_found_in(make(false)), IsEmpty()) << id;
  }
}

TEST(EachFinding, HasItsTwinsHere) {
  for (const std::string_view id : finding_ids())
    EXPECT_EQ(std::ranges::count(finding_twins, id, &FindingTwins::id), 1) << id;
}

TEST(EachFinding, GivesItsReportTheNextStep) {
  for (const auto& [id, make] : finding_twins) {
    const Profile profile = make(true);
    const Report report = report_on(profile, find_findings(profile, {}));
    EXPECT_THAT(report.next_step, Not(IsEmpty())) << id;
    EXPECT_EQ(report.next_step == report.findings.at(0).next_step,
              report.findings.at(0).stake != Stake::request)
        << id;
  }
}

TEST(ALoop, WhosePassesKeepTheirPaceIsNotSlowingDown) {
  EXPECT_THAT(ids_found_in(with_shares(rising_share, [](int epoch) { return 20.0 + epoch; })), IsEmpty());
  EXPECT_THAT(ids_found_in(with_shares(rising_share, [](int epoch) { return 40.0 - 3 * epoch; })),
              ElementsAre("slowing_down"));
}

/// Of two ranks. The share of the wait rises, as it also does when other jobs take ever more of the CPUs.
std::vector<std::string_view> ids_with_rising_wait(uint64_t least_of_a_rank_s, uint64_t idle_s) {
  MadeProfile made(2);
  const uint32_t wait = made.add_call(made.main, "sem_wait", Activity::other_blocking);
  made.profile.nodes[wait].total_us.min = least_of_a_rank_s * MadeProfile::second_us;
  made.profile.spots[wait].other_us = 2 * least_of_a_rank_s * MadeProfile::second_us;
  made.profile.spots[wait].idle_us = idle_s * MadeProfile::second_us;
  for (int i = 0; i < 10; ++i) {
    made.costs().epochs.push_back(
        {{{wait, seconds_us(10 * rising_share(i))}, {made.solve, seconds_us(10 - 10 * rising_share(i))}}});
  }
  return ids_found_in(made.with(made.solve, 0));
}

TEST(ALoop, HasAWaitOfAllRanksButNotThatOfAManagerOrAParent) {
  EXPECT_THAT(ids_with_rising_wait(50, 0), ElementsAre("slowing_down"));
  EXPECT_THAT(ids_with_rising_wait(0, 0), IsEmpty());
  EXPECT_THAT(ids_with_rising_wait(1, 100), IsEmpty());
}

TEST(ALoop, OfOneFunctionIsSlowingDownByItsCollectiveCallsAndAProgramOfManyIsNot) {
  for (const double share : {0.95, 0.5}) {
    MadeProfile made(1);
    for (int i = 0; i < 10; ++i) {
      made.costs().epochs.push_back(
          {{{made.solve, seconds_us(10 * share)}, {made.write, seconds_us(10 - 10 * share)}},
           100.0 / (1 + 0.3 * i)});
    }
    EXPECT_EQ(ids_found_in(made.with(made.solve, 0)).size(), share > 0.9 ? 1 : 0);
  }
}

TEST(GrowingMemory, OfAMappedFileIsNoLeak) {
  Profile profile = with_memory_growing(true);
  profile.ranks[0].node_peak_bytes = 20 * mebibyte;
  EXPECT_THAT(ids_found_in(profile), IsEmpty());
}

TEST(AdviceOnTheRequest, NeverLowersWhatTheJobNeeded) {
  Profile profile = healthy_profile();
  for (uint64_t needed = 1; needed < 3'000'000; needed += needed / 3 + 1) {
    profile.request = {.is_whole = true,
                       .memory_bytes = mebibyte << 24,
                       .needed_memory_bytes = needed * mebibyte,
                       .time_limit_s = 300 * 86400,
                       .needed_time_s = needed};
    const std::vector<Finding> findings = find_findings(profile, {});
    ASSERT_EQ(findings.size(), 2);
    const std::string memory = findings[0].next_step.substr(std::strlen("--mem="));
    EXPECT_GE(std::stoull(memory) * (memory.ends_with('G') ? 1024 : 1), needed + needed / 4) << memory;
    std::string time = findings[1].next_step.substr(std::strlen("--time="));
    const uint64_t days = time.find('-') == std::string::npos ? 0 : std::stoull(time);
    time.erase(0, time.find('-') + 1);
    EXPECT_GE(((days * 24 + std::stoull(time)) * 60 + std::stoull(time.substr(3))) * 60, needed + needed / 2)
        << time;
  }
  profile.job.fate.verdict = Verdict::timeout;
  EXPECT_THAT(ids_found_in(profile), IsEmpty());
}

TEST(ASmallStep, HidesItsLossButNotItsRisk) {
  const auto beside_a_long_step = [](Profile profile) {
    profile.ranks.push_back({.job = "1", .step = "1", .node = "n0"});
    profile.nodes[root_node].total_us.total *= 100;
    return profile;
  };
  EXPECT_THAT(ids_found_in(beside_a_long_step(with_io_bound(true))), IsEmpty());
  EXPECT_THAT(ids_found_in(beside_a_long_step(with_memory_near_limit(true))),
              ElementsAre("memory_near_limit"));
}

}  // namespace jobwake::test
