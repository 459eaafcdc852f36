// A mock of CUPTI, after its manual: one subscriber, one pair of buffer callbacks that the latest caller
// owns, and buffers that are held back while any of their work runs. Its records are the newest of the
// headers. MOCK_CUPTI_DROPS gives a number of records to lose.

#include <cupti_version.h>

#include <dlfcn.h>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <utility>

#include "mock_gpu.hpp"

namespace {

#if CUDA_VERSION >= 13000
using KernelRecord = CUpti_ActivityKernel10;
using CopyRecord = CUpti_ActivityMemcpy6;
#else
using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;
#endif

struct Buffer {
  uint8_t* bytes = nullptr;
  size_t size = 0;
  size_t filled = 0;
  uint64_t end_ns = 0;
};

std::atomic<CUpti_CallbackFunc> subscriber;
std::array<std::atomic<bool>, CUPTI_DRIVER_TRACE_CBID_SIZE> wants_call;
std::atomic<bool> wants_modules;
std::array<std::atomic<bool>, CUPTI_ACTIVITY_KIND_COUNT> wants_kind;

std::mutex buffer_mutex;
CUpti_BuffersCallbackRequestFunc request_buffer;
CUpti_BuffersCallbackCompleteFunc return_buffer;
std::deque<Buffer>& buffers = *new std::deque<Buffer>;
size_t to_drop = std::getenv("MOCK_CUPTI_DROPS") ? std::atoi(std::getenv("MOCK_CUPTI_DROPS")) : 0;
std::atomic<size_t> dropped;

void on_call(CUpti_CallbackId id, uint32_t correlation, CUpti_ApiCallbackSite site) {
  const CUpti_CallbackData data{.callbackSite = site, .correlationId = correlation};
  if (const CUpti_CallbackFunc callback = subscriber; callback && wants_call[id])
    callback(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
}

void on_module(std::string_view cubin) {
  CUpti_ModuleResourceData module{.cubinSize = cubin.size(), .pCubin = cubin.data()};
  const CUpti_ResourceData data{.resourceDescriptor = &module};
  if (const CUpti_CallbackFunc callback = subscriber; callback && wants_modules)
    callback(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &data);
}

template <class Record>
void add_record(Record record, const mock::Work& work) {
  if (!wants_kind[record.kind]) return;
  record.start = work.end_ns - work.time_ns;
  record.end = work.end_ns;
  record.correlationId = work.correlation;
  record.graphId = work.graph;
  const std::lock_guard lock(buffer_mutex);
  if (to_drop > 0) {
    --to_drop;
    ++dropped;
    return;
  }
  if (buffers.empty() || buffers.back().filled + sizeof record > buffers.back().size) {
    size_t most_records = 0;
    Buffer& fresh = buffers.emplace_back();
    request_buffer(&fresh.bytes, &fresh.size, &most_records);
  }
  Buffer& buffer = buffers.back();
  std::memcpy(buffer.bytes + buffer.filled, &record, sizeof record);
  buffer.filled += sizeof record;
  buffer.end_ns = work.end_ns;
}

void on_work(const mock::Work& work) {
  if (work.kernel)
    return add_record(KernelRecord{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = work.kernel}, work);
  add_record(CopyRecord{.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                        .copyKind = static_cast<uint8_t>(work.direction),
                        .bytes = work.bytes},
             work);
}

/// The real one has destructors too.
std::atomic<bool> is_taken_apart;
const int has_exit_handler = std::atexit([] { is_taken_apart = true; });

constexpr mock::Listener listener{on_call, on_module, on_work};
const bool listening = (mock::listen(&listener), true);

}  // namespace

CUptiResult cuptiGetVersion(uint32_t* version) {
  // A copy that is named for CUDA 12 is of that release.
  Dl_info library{};
  dladdr(&to_drop, &library);
  *version = std::string_view(library.dli_fname).ends_with(".12") ? 26 : CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  *text = "an error of the mock";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback, void* /*data*/) {
  CUpti_CallbackFunc none = nullptr;
  return subscriber.compare_exchange_strong(none, callback) ? CUPTI_SUCCESS
                                                            : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  for (auto& wanted : wants_call) wanted = false;
  wants_modules = false;
  subscriber = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return CUPTI_ERROR_INVALID_PARAMETER;
  switch (id) {
    case CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch: *name = "cuGraphLaunch"; return CUPTI_SUCCESS;
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel: *name = "cuLaunchKernel"; return CUPTI_SUCCESS;
    case CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2: *name = "cuMemcpyDtoH_v2"; return CUPTI_SUCCESS;
    case CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2: *name = "cuMemcpyHtoD_v2"; return CUPTI_SUCCESS;
    case CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize: *name = "cuStreamSynchronize"; return CUPTI_SUCCESS;
    default: return CUPTI_ERROR_INVALID_PARAMETER;
  }
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) wants_call.at(id) = enable != 0;
  if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
    wants_modules = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  const std::lock_guard lock(buffer_mutex);
  request_buffer = request;
  return_buffer = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc /*clock*/) {
  return subscriber ? CUPTI_ERROR_INVALID_OPERATION : CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute /*attribute*/, size_t* /*size*/,
                                      void* /*value*/) {
  return subscriber ? CUPTI_ERROR_INVALID_OPERATION : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  wants_kind.at(kind) = true;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  wants_kind.at(kind) = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  if (is_taken_apart) return CUPTI_ERROR_NOT_INITIALIZED;
  for (std::unique_lock lock(buffer_mutex); !buffers.empty(); lock.lock()) {
    const Buffer buffer = buffers.front();
    if (buffer.end_ns > mock::now_ns() && flag != CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) break;
    buffers.pop_front();
    lock.unlock();
    return_buffer(nullptr, 0, buffer.bytes, buffer.size, buffer.filled);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t filled, CUpti_Activity** record) {
  uint8_t* next = buffer;
  if (*record) {
    next = reinterpret_cast<uint8_t*>(*record) +
           ((*record)->kind == CUPTI_ACTIVITY_KIND_MEMCPY ? sizeof(CopyRecord) : sizeof(KernelRecord));
  }
  if (next >= buffer + filled) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/, size_t* count) {
  *count = dropped.exchange(0);
  return CUPTI_SUCCESS;
}
