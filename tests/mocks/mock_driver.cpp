// A mock of CUDA's driver, for tests/programs/gpu_work.cpp. Its GPU has one queue, and a kernel takes as many
// nanoseconds as its first parameter says.

#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "mock_gpu.hpp"

struct CUfunc_st {
  std::string name;
};
struct CUgraph_st {
  std::vector<mock::Work> nodes;
};

namespace {

std::atomic<const mock::Listener*> listener;
std::atomic<uint32_t> last_correlation;
std::mutex queue_mutex;
uint64_t busy_until_ns;
CUgraph capture;

class Call {
 public:
  explicit Call(CUpti_CallbackId id) : id_(id) { tell(CUPTI_API_ENTER); }
  ~Call() { tell(CUPTI_API_EXIT); }

  void enqueue(mock::Work work) const {
    if (capture) return capture->nodes.push_back(work);
    work.correlation = correlation_;
    const std::lock_guard lock(queue_mutex);
    work.end_ns = busy_until_ns = std::max(busy_until_ns, mock::now_ns()) + work.time_ns;
    if (const mock::Listener* cupti = listener) cupti->on_work(work);
  }

 private:
  void tell(CUpti_ApiCallbackSite site) const {
    if (const mock::Listener* cupti = listener) cupti->on_call(id_, correlation_, site);
  }

  CUpti_CallbackId id_;
  uint32_t correlation_ = ++last_correlation;
};

}  // namespace

void mock::listen(const Listener* cupti) { listener = cupti; }
uint64_t mock::now_ns() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

CUresult cuInit(unsigned /*flags*/) {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (void* tool = path && *path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : nullptr)
    reinterpret_cast<int (*)()>(dlsym(tool, "InitializeInjection"))();
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version =
      std::getenv("MOCK_DRIVER_VERSION") ? std::atoi(std::getenv("MOCK_DRIVER_VERSION")) : CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* /*context*/, CUdevice /*device*/) { return CUDA_SUCCESS; }
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuCtxSetCurrent(CUcontext /*context*/) { return CUDA_SUCCESS; }
CUresult cuStreamCreate(CUstream* /*stream*/, unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuMemAlloc(CUdeviceptr* /*memory*/, size_t /*bytes*/) { return CUDA_SUCCESS; }

CUresult cuModuleLoadData(CUmodule* /*module*/, const void* image) {
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof header);
  std::string cubin(static_cast<const char*>(image),
                    std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                             header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr)));
  if (const mock::Listener* cupti = listener) cupti->on_module(cubin);
  explicit_bzero(cubin.data(), cubin.size());
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* name) {
  *function = new CUfunc_st{name};
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned /*shared_bytes*/, CUstream /*stream*/, void** parameters, void** /*extra*/) {
  Call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel)
      .enqueue({.kernel = function->name.c_str(), .time_ns = *static_cast<uint64_t*>(parameters[0])});
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream /*stream*/) {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize);
  std::unique_lock lock(queue_mutex);
  const std::chrono::nanoseconds end(busy_until_ns);
  lock.unlock();
  // The real one always spins. Here only a long wait does, so that tests can run side by side.
  while (static_cast<uint64_t>(end.count()) > mock::now_ns() + 10'000'000'000) std::this_thread::yield();
  std::this_thread::sleep_until(std::chrono::steady_clock::time_point(end));
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr /*to*/, const void* /*from*/, size_t bytes) {
  Call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2)
      .enqueue({.direction = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, .bytes = bytes, .time_ns = bytes / 10});
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void* /*to*/, CUdeviceptr /*from*/, size_t bytes) {
  Call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2)
      .enqueue({.direction = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, .bytes = bytes, .time_ns = bytes / 10});
  return cuStreamSynchronize(nullptr);
}

CUresult cuStreamBeginCapture(CUstream /*stream*/, CUstreamCaptureMode /*mode*/) {
  capture = new CUgraph_st;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream /*stream*/, CUgraph* graph) {
  *graph = std::exchange(capture, nullptr);
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec* ready, CUgraph graph, unsigned long long /*flags*/) {
  *ready = reinterpret_cast<CUgraphExec>(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec ready, CUstream /*stream*/) {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch);
  for (mock::Work node : reinterpret_cast<CUgraph>(ready)->nodes) {
    node.graph = 1;
    call.enqueue(node);
  }
  return CUDA_SUCCESS;
}
