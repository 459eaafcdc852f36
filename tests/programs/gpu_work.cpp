// GPU work of known size, through the driver's interface, for a real GPU and for the mock alike.
// Usage: gpu_work known | threads | endless | many COUNT | rival LIBRARY before|after subscriber|reader

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "burn.h"

asm(".pushsection .rodata; .balign 8; spin_cubin: .incbin \"spin.cubin\"; .popsection");
extern const char spin_cubin[];

namespace {

constexpr uint64_t millisecond = 1'000'000;
CUcontext context;
CUstream stream;
CUmodule own_module;

void check(int result, int line = __builtin_LINE()) {
  if (result != 0) {
    std::fprintf(stderr, "gpu_work: error %d at line %d\n", result, line);
    std::exit(1);
  }
}

CUfunction kernel(CUmodule module, const char* name) {
  CUfunction function = nullptr;
  check(cuModuleGetFunction(&function, module, name));
  return function;
}

KEEP void launch(CUfunction function, uint64_t nanoseconds, int count) {
  void* parameters[] = {&nanoseconds};
  for (int i = 0; i < count; ++i)
    check(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, nullptr));  // launches
}

// These two have frames of one size, so that their launches have one stack pointer.
KEEP void first_path(CUfunction spin) {
  launch(spin, 15 * millisecond, 2);  // first path
  check(cuStreamSynchronize(stream));
}

KEEP void second_path(CUfunction spin) {
  launch(spin, 2 * millisecond, 5);
  check(cuStreamSynchronize(stream));
}

KEEP void copy_fields() {
  std::vector<char> field(1 << 20);
  CUdeviceptr memory = 0;
  check(cuMemAlloc(&memory, field.size()));
  for (int i = 0; i < 3; ++i) check(cuMemcpyHtoD(memory, field.data(), field.size()));
  check(cuMemcpyDtoH(field.data(), memory, 4096));
}

KEEP void replay(CUgraphExec graph) {
  for (int i = 0; i < 5; ++i) check(cuGraphLaunch(graph, stream));
  check(cuStreamSynchronize(stream));
}

CUgraphExec capture_graph() {
  CUfunction node = kernel(own_module, "graph_node");
  CUgraph graph = nullptr;
  CUgraphExec ready = nullptr;
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch(node, 4 * millisecond, 2);
  check(cuStreamEndCapture(stream, &graph));
  check(cuGraphInstantiate(&ready, graph, 0));
  return ready;
}

CUfunction compile(const std::string& name) {
  int major = 0;
  int minor = 0;
  check(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
  check(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0));
  // The table makes its cubin longer than one of the tracer's parcels.
  const std::string source = "__device__ int table[50000] = {1, 2};\nextern \"C\" __global__ void " + name +
                             "(unsigned long long n) { table[n % 50000] += 1; }";
  const std::string arch = "-arch=sm_" + std::to_string(major * 10 + minor);
  const char* options[] = {arch.c_str()};
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, source.c_str(), "late.cu", 0, nullptr, nullptr));
  check(nvrtcCompileProgram(program, 1, options));
  size_t size = 0;
  check(nvrtcGetCUBINSize(program, &size));
  std::vector<char> cubin(size);
  check(nvrtcGetCUBIN(program, cubin.data()));
  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, cubin.data()));
  return kernel(module, name.c_str());
}

KEEP void run_compiled() {
  compile("never_run");
  launch(compile("compiled_late"), 1000, 3);
  check(cuStreamSynchronize(stream));
}

KEEP void known_work(CUfunction spin) {
  for (int i = 0; i < 10; ++i) {
    first_path(spin);
    second_path(spin);
  }
  copy_fields();
  // A child that ends by exit must not tell the parent's work again.
  if (::fork() == 0) std::exit(0);
  ::wait(nullptr);
  replay(capture_graph());
  run_compiled();
}

KEEP void one_of_the_threads(CUfunction spin) {
  check(cuCtxSetCurrent(context));
  launch(spin, 1000, 5000);
  check(cuStreamSynchronize(stream));
}

void in_threads(CUfunction spin) {
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) thread = std::thread(one_of_the_threads, spin);
  for (std::thread& thread : threads) thread.join();
}

KEEP void endless(CUfunction spin) {
  for (int done = 1;; ++done) {
    launch(spin, 20 * millisecond, 1);
    check(cuStreamSynchronize(stream));
    std::printf("%d\n", done);
    std::fflush(stdout);
  }
}

void time_launches(CUfunction spin, int count) {
  launch(spin, 0, 1000);
  const auto start = std::chrono::steady_clock::now();
  launch(spin, 0, count);
  check(cuStreamSynchronize(stream));
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  std::printf("%.3f\n", time.count() / count);
}

/// As PyTorch's libraries are, it is loaded late and for itself.
int call_rival(const std::vector<std::string>& words, const char* function) {
  void* library = ::dlopen(words.at(1).c_str(), RTLD_NOW | RTLD_LOCAL);
  check(library == nullptr);
  return reinterpret_cast<int (*)(bool)>(::dlsym(library, function))(words.at(3) == "subscriber");
}

bool has_cupti() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("libcupti") != std::string::npos) return true;
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string& mode = words.at(0);
  if (mode == "rival" && words.at(2) == "before") check(call_rival(words, "start_rival"));
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  check(cuModuleLoadData(&own_module, spin_cubin));
  CUfunction spin = kernel(own_module, "spin");

  if (mode == "many") {
    time_launches(spin, std::stoi(words.at(1)));
    return 0;
  }
  if (mode == "known") known_work(spin);
  if (mode == "threads") in_threads(spin);
  if (mode == "endless") endless(spin);
  if (mode == "rival") {
    first_path(spin);
    if (words.at(2) == "after") check(call_rival(words, "start_rival"));
    second_path(spin);
    std::printf("the rival saw %d kernels\n", call_rival(words, "kernels_seen"));
  }
  check(cuStreamSynchronize(stream));
  std::puts(has_cupti() ? "with CUPTI" : "without CUPTI");
} catch (const std::logic_error&) {
  std::fputs("gpu_work: bad arguments\n", stderr);
  return 2;
}
