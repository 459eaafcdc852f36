// Everyday deaths under sbatch, each with its cause, and their near twins that have none.

#include "tests/support/death_table.hpp"

namespace jobwake::test {

using Deaths = DeathTable;

TEST_F(Deaths, OfScripts) {
  output(
      "printf '#!/bin/bash\\r\\necho hello\\r\\n' >dos.sh; printf 'echo a\\r\\n\\r\\ncd .\\r\\nls\\r\\n' "
      ">dos_body.sh; "
      "echo '#!/opt/none/python' >old.py; chmod +x dos.sh old.py; cp deaths closed; chmod -x closed; "
      "echo 'int gone(void) { return 0; }' >gone.c; echo 'int gone(void); int main() { return gone(); }' "
      ">needy.c; "
      "gcc -shared -o libgone.so.3 gone.c; gcc -o needy needy.c -L. -l:libgone.so.3; rm libgone.so.3");
  expect_all({
      {"echo a\nsolvr -v", "failed", "command_not_found", "solvr: command not found", at_line(3),
       "load the module"},
      {"#!/bin/sh\necho a\nsolvr -v", "failed", "command_not_found", "solvr: not found", at_line(3)},
      {"./solver", "failed", "command_not_found", "./solver: No such file", at_line(2)},
      {"srun ./solver", "failed", "command_not_found", "solver: No such file"},
      {"./closed", "failed", "not_executable", "Permission denied", at_line(2), "chmod +x ./closed"},
      {"srun ./closed", "failed", "not_executable", "Permission denied", "", "chmod +x"},
      {"./dos.sh", "failed", "crlf", "dos.sh has DOS line ends", at_line(2), "dos2unix"},
      {"srun ./dos.sh", "failed", "crlf", "DOS line ends"},
      {"bash dos_body.sh", "failed", "crlf", "DOS line ends"},
      {"./old.py", "failed", "missing_interpreter", "/opt/none/python", at_line(2)},
      {"echo a\n./needy", "failed", "missing_library", "libgone.so.3", at_line(3), "LD_LIBRARY_PATH"},
      {"srun -N1 ./needy", "failed", "missing_library", "libgone.so.3"},
      {"echo a\nif true; then\necho b\ndone", "failed", "syntax_error", "unexpected token", at_line(5)},
      {"set -u\necho $SCRACH", "failed", "unset_variable", "SCRACH: unbound variable", at_line(3)},
      {"set -e\necho a\ngrep -q x /dev/null\necho b", "failed", "command_failed", "grep -q x /dev/null",
       at_line(4)},
      {"set -e\ncd /scratch/none\necho b", "failed", "missing_file", "script: cd: /scratch/none", at_line(3)},
      {"set -e\ncp none.dat .\necho b", "failed", "missing_file", "none.dat", at_line(3)},
      {"set -eo pipefail\nseq 10000000 | head -1\necho b", "failed", "broken_pipe", "SIGPIPE", at_line(3)},
      {"timeout 1 sleep 20", "failed", "own_time_limit", "timeout", at_line(2)},
      {"srun -N3 true", "failed", "step_refused", "nodes"},
      {"srun --ntask-per-node=2 true", "failed", "step_refused", "unrecognized option"},
      {"echo 'looking for missing files'\ngrep -q x /dev/null", "failed", "command_failed", "grep -q x"},
      {"[ -f input ] || { echo 'ERROR: input is missing' >&2; exit 4; }", "failed", "quoted",
       "ERROR: input is missing"},
      {"ls none\necho a\nexit 2", "failed", "", "exited with code 2 at line 4 of the job script"},
  });
}

TEST_F(Deaths, OfCompiledPrograms) {
  program("deaths_static");
  program("deaths_asan");
  output("gfortran -g -fcheck=bounds -o deaths_fortran " + program_source("deaths.f90").native());
  const auto in_c = [](const std::string& marker) { return at("deaths.c", marker); };
  expect_all({
      {"srun ./deaths segv", "crash", "segmentation_fault", "SIGSEGV at address 0x0", in_c("segv")},
      {"./deaths asserts", "crash", "assertion", "nowhere != NULL", in_c("assert")},
      {"./deaths frees_twice", "crash", "heap_corruption", "double free", in_c("frees_twice")},
      {"./deaths_asan overruns", "failed", "sanitizer", "heap-buffer-overflow"},
      {"srun ./deaths opens mesh.dat", "failed", "missing_file", "mesh.dat: No such file", in_c("opens")},
      {"./deaths_static opens mesh.dat; exit", "failed", "", "exited with code 1"},
      {"./deaths_static asserts", "crash", "assertion", "nowhere != NULL"},
      {"ulimit -n 50\n./deaths opens_many", "failed", "too_many_open_files", "Too many open files", "",
       "which was 50"},
      {"./deaths leaves_mapping short.bin", "crash", "mapped_file_too_short", "short.bin",
       in_c("touch_mapping")},
      {"./deaths foreign", "crash", "wrong_cpu", "built for another CPU", in_c("foreign"), "-march"},
      {"./deaths moves_text", "crash", "segmentation_fault", "in segv", in_c("segv")},
      {"srun ./deaths complains", "failed", "quoted", "To quote its last error: \"ERROR: the mesh has",
       in_c("complains")},
      {"stdbuf -oL ./deaths complains", "failed", "quoted", "ERROR: the mesh has", in_c("complains")},
      {"ls none\nsrun ./deaths silent", "failed", "", "exited with code 3 in silent"},
      {"ulimit -f 10\nsrun ./deaths fills big.bin", "failed", "file_too_large", "SIGXFSZ"},
      {"./deaths_cxx throws", "crash", "cpp_exception", "std::runtime_error: mesh 7 has no cells",
       at("deaths.cpp", "read_mesh")},
      {"./deaths_cxx allocates", "crash", "allocation_failed", "std::bad_alloc"},
      {"./deaths_cxx thread", "crash", "cpp_exception", "std::out_of_range: map::at"},
      {"./deaths_cxx complains", "failed", "quoted", "error: mesh 7 has no cells"},
      {"./deaths_fortran opens", "failed", "fortran_runtime_error", "grid.dat", at("deaths.f90", "opens")},
      {"srun ./deaths_fortran bounds", "failed", "fortran_runtime_error", "above upper bound",
       at("deaths.f90", "bounds")},
      {"./deaths_fortran stops", "failed", "fortran_stop", "the time step is negative",
       at("deaths.f90", "stops")},
      {"./deaths_fortran prints", "failed", "quoted", "nx must be even", at("deaths.f90", "prints")},
      {"./deaths talks_and_segv", "crash", "segmentation_fault", "SIGSEGV", in_c("segv")},
      {"./deaths converges_and_quits", "failed", "",
       "Its last line on standard error was \"Warning: could not"},
      {"srun ./deaths leaves_it_to_libc", "failed", "missing_file", "cannot open mesh.dat"},
  });
}

TEST_F(Deaths, OnAFullDisk) {
  ONLY_AS_ROOT();
  const std::string small = "unshare -m sh -c 'mount -t tmpfs -o size=1m none small; exec ./deaths ";
  output("mkdir small");
  expect_all({
      {"srun " + small + "fills small/out.bin'", "failed", "disk_full", "small/out.bin", "", "Free space on"},
      {"srun " + small + "fills_mapping small/buffer'", "crash", "disk_full", "small/buffer is full"},
  });
}

TEST_F(Deaths, OfPython) {
  const std::string python = "python3 deaths.py ";
  const std::string key_error = "raised KeyError: 'learning_rate', in load_settings";
  const std::string loading = at("deaths.py", "load_settings");
  write_text(work() / "typo.py", "x = 1\nif x\n  pass\n");
  expect_all({
      {python + "load_settings", "failed", "python_exception", key_error, loading},
      {"#SBATCH -N4\nsrun -K " + python + "one_rank", "failed", "python_exception",
       "Rank 2 on n3 " + key_error, loading},
      {python + "chained", "failed", "python_exception", "That followed from KeyError",
       at("deaths.py", "chained")},
      {python + "imports", "failed", "missing_module", "No module named 'scipi'", at("deaths.py", "imports"),
       "Install scipi"},
      {python + "opens", "failed", "missing_file", "raised FileNotFoundError", at("deaths.py", "opens")},
      {"python3 typo.py", "failed", "python_exception", "SyntaxError", "typo.py:2"},
      {"python3 none.py", "failed", "missing_file", "none.py"},
      {python + "in_thread", "completed", "python_exception", key_error, loading},
      {python + "in_pool", "failed", "python_exception", key_error, loading},
      {python + "in_child", "failed", "python_exception", key_error, loading},
      {python + "gives_up", "failed", "quoted",
       "exited with code 1. To quote its last error: \"error: no GPU"},
      {python + "logs_and_exits", "failed", "quoted", "KeyError", loading},
      {python + "probes_and_fails", "failed", "python_exception", key_error, loading},
      {python + "load_settings 2>/dev/null", "failed", "python_exception", key_error, loading},
  });
}

TEST_F(Deaths, OfMpiPrograms) {
  program("deaths_openmpi");
  program("deaths_mpich");
  const std::string sends = at("deaths_mpi.c", "sends");
  const std::string mpirun = "mpirun.openmpi --allow-run-as-root --bind-to none --oversubscribe -n 2 ";
  expect_all(
      {
          {"srun -K --mpi=pmix ./deaths_openmpi sends", "abort", "mpi_error", "MPI_ERR_RANK", sends},
          {"srun -K --mpi=pmi2 ./deaths_mpich sends", "abort", "mpi_error", "MPI_ERR_RANK", sends},
          {mpirun + "./deaths_openmpi sends", "abort", "mpi_error", "MPI_ERR_RANK", sends},
          {"srun -K --mpi=pmix ./deaths_openmpi gives_up", "abort", "quoted", "the grid cannot be divided"},
          {"srun --mpi=none ./deaths_mpich", "completed", "singleton_ranks",
           "2 ranks each ran the whole program alone", "", "--mpi"},
          {"srun --mpi=none sh -c './deaths_mpich $SLURM_PROCID'", "completed", "",
           "all its ranks exited with 0"},
          {"srun --mpi=pmi2 ./deaths_mpich", "completed", "", "all its ranks exited with 0"},
      },
      "-N1 -n2");
  EXPECT_THAT(report("5")["findings"].dump(), HasSubstr("singleton_ranks"));
  EXPECT_THAT(report("6")["findings"].dump(), Not(HasSubstr("singleton_ranks")));
  // Open MPI 5 runs them as singletons too.
  const bool refuses = run("srun -n2 --mpi=none ./deaths_openmpi").status != 0;
  expect_all({{"srun --mpi=none ./deaths_openmpi", refuses ? "abort" : "completed",
               refuses ? "wrong_mpi_launch" : "singleton_ranks", "", "", "--mpi"}},
             "-n2");
}

TEST_F(Deaths, OfAPythonRankThatThenWaitsInMpiFinalize) {
  const std::string srun = "srun -n2 --mpi=pmix --profile-calls /usr/bin/python3 deaths.py ";
  output(srun + "recovers_in_mpi");
  EXPECT_TRUE(diagnosis("1")["cause"].is_null()) << diagnosis("1").headline();

  Started job(in_context(srun + "raises_in_mpi"));
  ASSERT_TRUE(eventually([&] {
    return run("sleep 0.5; jobwake diagnose 2").out.find("and is still running") != std::string::npos;
  }));
  output("scancel 2");
  job.wait();
  EXPECT_THAT(diagnosis("2").headline(),
              HasSubstr("Rank 1 on n1 raised KeyError: 'learning_rate', in load_settings"));
}

TEST_F(Deaths, BehindWrappers) {
  write_text(work() / "Makefile", "all: a b\na:\n\t./deaths segv\nb:\n\tsleep 3\n");
  const auto crash = [](const std::string& script) {
    return Death{script, "crash", "segmentation_fault", "SIGSEGV at address 0x0 in segv",
                 at("deaths.c", "segv")};
  };
  expect_all({
      crash("timeout 20 ./deaths segv"),
      crash("srun timeout 20 ./deaths segv"),
      crash("strace -o /dev/null ./deaths segv"),
      crash("echo segv | xargs ./deaths"),
      crash("python3 deaths.py drives ./deaths segv"),
      crash("make -j2"),
      crash("./deaths segv || exit 1"),
      crash("./deaths segv\npython3 deaths.py opens result.dat"),
      crash("srun ./deaths segv\nsrun python3 deaths.py opens result.dat"),
      crash("python3 deaths.py imports\n./deaths segv"),
      crash("srun grep -q x /dev/null || srun ./deaths segv"),
      {"python3 deaths.py drives python3 deaths.py divides", "failed", "python_exception",
       "ZeroDivisionError", at("deaths.py", "divides")},
      {"echo divides | xargs python3 deaths.py", "failed", "python_exception", "ZeroDivisionError"},
      {"python3 deaths.py divides\nstatus=$?\nls none\nexit $status", "failed", "python_exception",
       "ZeroDivisionError"},
      {"modul load x\npython3 deaths.py divides", "failed", "python_exception", "ZeroDivisionError"},
  });
}

TEST_F(Deaths, ThatTheScriptGoesOnAfter) {
  const std::string segv = at("deaths.c", "segv");
  const auto none = [](const std::string& script) {
    return Death{script, "completed", "", "completed after"};
  };
  expect_all({
      {"./deaths segv | tee log", "completed", "segmentation_fault", "but a program in it crashed", segv},
      {"srun ./deaths segv\necho done", "completed", "segmentation_fault", "but its step 0 crashed", segv},
      {"srun sh -c './deaths segv; true'", "completed", "segmentation_fault", "but a program in it crashed",
       segv},
      {"python3 deaths.py divides 2>&1 | tee log", "completed", "python_exception", "ZeroDivisionError"},
      {"solvr\necho done", "completed", "command_not_found", "solvr: command not found", at_line(2)},
      {"srun ./deaths silent\necho done", "completed", "", "but its step 0 failed"},
      none("./deaths talks"),
      none("srun ./deaths talks"),
      none("python3 deaths.py catches"),
      none("python3 deaths.py probes"),
      none("ls none\nrm none\nmkdir .\necho error"),
      none("python3 deaths.py imports || python3 deaths.py catches"),
      none("python3 deaths.py imports 2>/dev/null\necho done"),
      none("if ./deaths opens cache; then echo warm; fi"),
      none("srun grep -q x /dev/null || srun ./deaths talks"),
  });
  EXPECT_EQ(report("15")["job"]["state"], "completed");
  const Json night = Json::parse(output("jobwake nightly --date today --format json"));
  EXPECT_EQ(night["totals"]["failed_jobs"], 0);
}

}  // namespace jobwake::test
