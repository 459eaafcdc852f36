// The rules of share/causes on the real programs' own output.

#include "tests/support/death_table.hpp"

namespace jobwake::test {

using ApplicationDeaths = DeathTable;

TEST_F(ApplicationDeaths, OfSimulations) {
  ONLY_IN_FULL_TESTS();
  const std::string box =
      "lattice fcc 0.8\nregion box block 0 4 0 4 0 4\ncreate_box 1 box\ncreate_atoms 1 box\nmass 1 1\n";
  write_text(work() / "typo.in", box + "pair_styl lj/cut 2.5\n");
  write_text(work() / "hot.in", box +
                                    "velocity all create 3 1\npair_style lj/cut 2.5\npair_coeff 1 1 1 1\n"
                                    "timestep 5\nfix 1 all nve\nthermo 1\nrun 100\n");
  write_text(work() / "pw.in", "&control\n calculaton='scf'\n/\n");
  write_text(work() / "bad.mdp", "integrator = mdd\n");
  const std::string srun = "#SBATCH -n2\nsrun -K --mpi=pmix ";
  expect_all({
      {srun + "lmp -in typo.in", "failed", "lammps_error", "Unknown command: pair_styl"},
      {srun + "lmp -in none.in", "abort", "lammps_error", "Cannot open input script none.in"},
      {"srun --mpi=pmix lmp -in hot.in", "failed", "lammps_error", "Lost atoms", "", "time step"},
      {srun + "pw.x -in pw.in", "abort", "espresso_error", "bad line in namelist"},
      {"gmx mdrun -s none.tpr", "failed", "gromacs_error", "none.tpr"},
      {"srun gmx grompp -f bad.mdp -c bad.mdp", "failed", "gromacs_error", "Error in user input"},
      {"gmx --version", "completed", "", "completed"},
  });
}

TEST_F(ApplicationDeaths, OfFileFormats) {
  ONLY_IN_FULL_TESTS();
  write_text(work() / "text.h5", "no data\n");
  output("/usr/bin/python3 -c 'import h5py; h5py.File(\"empty.h5\", \"w\").close()'");
  expect_all({
      {"/usr/bin/python3 -c 'import h5py; h5py.File(\"text.h5\")'", "failed", "hdf5_error",
       "file signature not found"},
      {"flock empty.h5 /usr/bin/python3 -c 'import h5py; h5py.File(\"empty.h5\", \"a\")'", "failed",
       "hdf5_error", "unable to lock", "", "HDF5_USE_FILE_LOCKING"},
      {"/usr/bin/python3 -c 'import ctypes as c, ctypes.util as u; h = "
       "c.CDLL(u.find_library(\"hdf5_serial\")); "
       "exit(h.H5Fopen(b\"text.h5\", 0, c.c_long(0)) < 0)'",
       "failed", "hdf5_error", "file signature not found"},
      {"ncdump text.h5", "failed", "netcdf_error", "NetCDF: Unknown file format"},
  });
}

TEST_F(ApplicationDeaths, OfPyTorch) {
  ONLY_IN_FULL_TESTS();
  fs::copy_file(program_source("deaths_torch.py"), work() / "deaths_torch.py");
  const std::string python = "/usr/bin/python3 ";
  const std::string forward = at("deaths_torch.py", "forward");
  expect_all({
      {python + "-m torch.distributed.run --redirects=1 --tee=1 --nproc_per_node=2 --master_port=29611 "
                "deaths_torch.py",
       "failed", "shape_mismatch", "Rank 1 on", forward},
      {"#SBATCH -n2\nexport MASTER_ADDR=127.0.0.1 MASTER_PORT=29612 WORLD_SIZE=2\nsrun -K sh -c "
       "'RANK=$SLURM_PROCID exec " +
           python + "deaths_torch.py'",
       "failed", "shape_mismatch", "Rank 1 on", forward},
      {python + "-c 'import torch; torch.ones(1).cuda()'", "failed", "torch_without_cuda",
       "not compiled with CUDA"},
      {python + "-c 'import torch; torch.ones(1 << 45)'", "failed", "allocation_failed", "allocate memory"},
  });
}

TEST_F(ApplicationDeaths, OfCudaWithoutAGpu) {
  ONLY_IN_FULL_TESTS();
  if (run("PATH=$PATH:/usr/local/cuda/bin; command -v nvcc && ! test -e /dev/nvidiactl").status != 0)
    GTEST_SKIP() << "needs nvcc, and a machine without a GPU";
  write_text(
      work() / "first.cu",
      "#include <cstdio>\nint main() {\n  void* p;\n  cudaError_t status = cudaMalloc(&p, 8);\n"
      "  fprintf(stderr, \"cudaMalloc: %s\\n\", cudaGetErrorString(status));\n  return status != 0;\n}\n");
  output("PATH=$PATH:/usr/local/cuda/bin nvcc -o first first.cu");
  expect_all({{"srun ./first", "failed", "gpu_driver", "driver version is insufficient", "", "--gpus"}});
}

TEST_F(ApplicationDeaths, OfJavaAndWorkflows) {
  ONLY_IN_FULL_TESTS();
  write_text(work() / "Poke.java", R"(public class Poke {
  public static void main(String[] arguments) throws Exception {
    var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    ((sun.misc.Unsafe) field.get(null)).putLong(Long.parseLong(arguments[0]), 0);
  }
})");
  write_text(work() / "Snakefile",
             "rule all:\n  input: 'a', 'b'\nrule a:\n  output: 'a'\n  shell: 'sleep 1; ./deaths segv'\n"
             "rule b:\n  output: 'b'\n  shell: 'sleep 7; touch b'\n");
  output("javac Poke.java");
  expect_all({
      {"ulimit -c 0\njava Poke 16", "crash", "jvm_crash", "SIGSEGV in Unsafe_PutLong"},
      {"java Poke sixteen", "failed", "java_exception", "NumberFormatException"},
      {"#SBATCH -c2\nsnakemake --cores 2", "crash", "segmentation_fault", "in segv", at("deaths.c", "segv")},
  });
}

}  // namespace jobwake::test
