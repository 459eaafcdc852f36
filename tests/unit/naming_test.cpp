// Demangling, short names, and the activity that a path's names stand for.

#include "analyzer/symbols/demangle.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

TEST(Demangling, KnowsCppAndFortranAndLeavesCAlone) {
  const std::pair<const char*, const char*> cases[] = {
      {"_ZN2ns3addEii", "ns::add(int, int)"},
      {"_ZN2ns3addEii.constprop.0.cold", "ns::add(int, int)"},
      {"__solver_MOD_relax", "solver::relax"},
      {"solver_mp_relax_", "solver::relax"},
      {"a", "a"},
      {"_Zbad", "_Zbad"},
      {"use_mp_lock", "use_mp_lock"},
      {"solve.part.0", "solve"},
      {"main._omp_fn.1", "main._omp_fn.1"},
      {"main._omp_fn.1.cold", "main._omp_fn.1"},
      {"runtime.partition", "runtime.partition"}};
  for (const auto& [symbol, name] : cases) EXPECT_EQ(demangle(symbol), name);
}

TEST(Demangle, RustInBothManglingsAndCforall) {
  const std::pair<const char*, const char*> cases[] = {
      {"_ZN6solver4main28_$u7b$$u7b$closure$u7d$$u7d$17h6f1c3b9a2d4e8a07E", "solver::main::{{closure}}"},
      {"_ZN6solver5relax17h0a1b2c3d4e5f6789E.llvm.123", "solver::relax"},
      {"_RNvNtCs1234_6solver4grid5relax", "solver::grid::relax"},
      {"_ZN6solver5relaxEv", "solver::relax()"},
      {"_Reduce", "_Reduce"},
      {"_X4mainFv_S7Spinner__1", "main"},
      {"_X4parkFv___1", "park"},
      {"_X11TransSocketFree", "_X11TransSocketFree"},
      {"_X99shortFv___1", "_X99shortFv___1"}};
  for (const auto& [symbol, name] : cases) EXPECT_EQ(demangle(symbol), name);
}

TEST(ShortNames, DropParametersAndLongTemplateArguments) {
  const std::pair<const char*, const char*> cases[] = {
      {"ns::add(int, void (*)(int)) const", "ns::add"},
      {"(anonymous namespace)::f", "(anonymous namespace)::f"},
      {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda(int)#1}::operator()"},
      {"ns::f(int) [clone ._omp_fn.1]", "ns::f._omp_fn.1"},
      {"std::vector<std::pair<long, long>, std::allocator<std::pair<long, long> > >::operator<<(int)",
       "std::vector<...>::operator<<"}};
  for (const auto& [name, shortened] : cases) EXPECT_EQ(short_function_name(name), shortened);
}

namespace {

/// Of frames given as (symbol, module), outermost first; a module of "" marks a system call.
Activity activity_of(const std::vector<std::pair<std::string, std::string>>& frames) {
  Activity activity = Activity::compute;
  for (const auto& [symbol, module] : frames) {
    activity =
        activity_within(activity, module.empty() ? role_of_wait(symbol) : role_of_function(symbol, module));
  }
  return activity;
}

}  // namespace

TEST(Activities, TheOutermostLibraryDecides) {
  EXPECT_EQ(activity_of({{"MPI_Send", "/app"}, {"writev", "/libc.so.6"}, {"writev", ""}}), Activity::mpi);
  EXPECT_EQ(activity_of({{"mpi_send_", "/libmpi_mpifh.so.40"}}), Activity::mpi);
  EXPECT_EQ(activity_of({{"MPI_File_write", "/libmpi.so.40"}, {"MPI_Wait", "/libmpi.so.40"}}), Activity::io);
  EXPECT_EQ(activity_of({{"mpi_setup", "/app"}, {"MPI_SETUP", "/libmpir.so"}}), Activity::compute);
  EXPECT_EQ(activity_of({{"main", "/app"}, {"futex", ""}}), Activity::other_blocking);
  EXPECT_EQ(activity_of({{"main", "/app"}, {"fsync", ""}}), Activity::io);
}

TEST(Activities, OpenMpWaitsOnlyUntilItCallsTheProgram) {
  EXPECT_EQ(
      activity_of({{"GOMP_parallel", "/libgomp.so.1"}, {"main._omp_fn.0", "/app"}, {"memcpy", "/libc.so.6"}}),
      Activity::compute);
  EXPECT_EQ(
      activity_of(
          {{"main._omp_fn.0", "/app"}, {"", "/libgomp.so.1"}, {"syscall", "/libc.so.6"}, {"futex", ""}}),
      Activity::openmp_wait);
}

}  // namespace jobwake::test
