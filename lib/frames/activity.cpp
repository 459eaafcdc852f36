#include "lib/frames/activity.hpp"

#include <algorithm>

#include "lib/frames/file_calls.hpp"
#include "lib/frames/mpi_calls.hpp"
#include "lib/frames/waits.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

bool is_any(std::string_view text, Texts words) { return std::ranges::find(words, text) != words.end(); }

bool is_io_function(std::string_view symbol) {
  return is_io(wait_kind_of(symbol)) ||
         is_any(symbol, {"pread", "pwrite", "fopen", "fclose", "fread", "fwrite", "fflush", "fgets", "fputs",
                         "getline", "fprintf", "__fprintf_chk", "__isoc99_fscanf", "fstatat"}) ||
         starts_with_any(symbol, {"MPI_File_", "PMPI_File_", "mpi_file_", "_gfortran_st_",
                                  "_gfortran_transfer_", "for_write_", "for_read_", "_ZNSt13basic_filebuf",
                                  "_ZNSo5write", "_ZNSi4read", "_ZNSo9_M_insert", "_ZNSi10_M_extract"});
}

/// The runtime is mostly linked into the program, whose own helpers have names such as cudaCheck.
bool is_cuda_runtime_function(std::string_view symbol) {
  return starts_with_any(symbol,
                         {"cudaLaunch",       "cudaMemcpy",          "cudaMemset",    "cudaMemPrefetch",
                          "cudaMemGetInfo",   "cudaMalloc",          "cudaFree",      "cudaHostAlloc",
                          "cudaHostRegister", "cudaHostUnregister",  "cudaDevice",    "cudaStream",
                          "cudaEvent",        "cudaGraph",           "cudaGetDevice", "cudaSetDevice",
                          "cudaGetLastError", "cudaPeekAtLastError", "cudaFunc",      "cudaThreadSynchronize",
                          "__cuda",           "libcudart_static_",   "_ZN6cudart"});
}

}  // namespace

FrameRole role_of_function(std::string_view symbol, std::string_view module_path) {
  const std::string_view file = base_name(module_path);
  const bool is_libc = starts_with_any(file, {"libc.so", "libc-2", "libpthread"});
  if (is_io_function(symbol) || (is_libc && file_call_of_function(symbol)) ||
      starts_with_any(file, {"libhdf5", "libnetcdf", "libpnetcdf", "libadios2"})) {
    return FrameRole::io;
  }
  if (starts_with_any(
          file, {"libz.", "libz-", "libzstd", "liblz4", "libbz2", "liblzma", "libsz", "libaec", "libblosc"}))
    return FrameRole::compression;
  if (is_mpi_function(symbol) ||
      starts_with_any(file, {"libmpi.", "libmpi_", "libmpich", "libmpifort", "libmpicxx", "libopen-pal",
                             "libopen-rte", "libpmix"})) {
    return FrameRole::mpi;
  }
  if (is_cuda_runtime_function(symbol) ||
      starts_with_any(file, {"libcuda.so", "libcudart", "libcupti", "libnvidia-", "libjobwake_cuda",
                             "libamdhip64", "libhsa-runtime"})) {
    return FrameRole::cuda;
  }
  if (starts_with_any(file, {"libgomp", "libomp.", "libomp-", "libiomp5", "libnvomp"}) ||
      starts_with_any(symbol, {"GOMP_", "gomp_", "__kmp"})) {
    return FrameRole::openmp;
  }
  if (is_libc || starts_with_any(file, {"librt", "ld-linux", "[vdso]"}) ||
      is_any(symbol, {"sched_yield", "syscall"}) || symbol.starts_with("pthread_")) {
    return FrameRole::system;
  }
  return FrameRole::program;
}

FrameRole role_with(Meanings meanings, FrameRole role) {
  if (meanings.is_communication()) return FrameRole::collective;
  return meanings.has(Meaning::gpu_wait) ? FrameRole::cuda : role;
}

FrameRole role_of_wait(std::string_view wait_name) {
  const Wait wait = wait_named(wait_name);
  switch (wait.channel) {
    case Channel::pipe: return FrameRole::pipe;
    case Channel::socket: return FrameRole::socket;
    case Channel::terminal: return FrameRole::terminal;
    case Channel::file: break;
  }
  return is_io(wait.kind) || wait.kind == WaitKind::page_fault ? FrameRole::io_wait : FrameRole::wait;
}

Activity activity_within(Activity callers, FrameRole frame) {
  // The outermost of these decides: MPI's writes to sockets are MPI, and HDF5's use of MPI is I/O.
  if (is_opaque(callers)) return callers;
  const bool refines_io = frame == FrameRole::compression || frame == FrameRole::pipe ||
                          frame == FrameRole::socket || frame == FrameRole::terminal;
  if (callers == Activity::io && !refines_io) return callers;
  switch (frame) {
    case FrameRole::pipe: return Activity::pipe;
    case FrameRole::socket: return Activity::socket;
    case FrameRole::terminal: return Activity::terminal;
    case FrameRole::compression:
    case FrameRole::program: return Activity::compute;
    case FrameRole::system: return callers;
    case FrameRole::collective:
    case FrameRole::mpi: return Activity::mpi;
    case FrameRole::cuda: return Activity::cuda;
    case FrameRole::openmp: return Activity::openmp_wait;
    case FrameRole::io:
    case FrameRole::io_wait: return Activity::io;
    case FrameRole::wait: return callers == Activity::openmp_wait ? callers : Activity::other_blocking;
  }
  return callers;
}

}  // namespace jobwake
