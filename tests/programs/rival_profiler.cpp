// Another user of CUPTI, which counts kernels.

#include <cupti_activity.h>
#include <cupti_callbacks.h>

#include <atomic>
#include <cstdlib>

namespace {

std::atomic<int> kernel_count;

void ignore(void* /*data*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/, const void* /*call*/) {}

void lend(uint8_t** buffer, size_t* size, size_t* most_records) {
  *size = 1 << 20;
  *buffer = static_cast<uint8_t*>(std::malloc(*size));
  *most_records = 0;
}

void count(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/, size_t filled) {
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;)
    ++kernel_count;
  std::free(buffer);
}

}  // namespace

extern "C" int start_rival(bool subscribe) {
  CUpti_SubscriberHandle subscriber = nullptr;
  // PyTorch's begins so.
  size_t size = sizeof(size_t);
  size_t most_buffers = 100;
  CUptiResult result = subscribe ? cuptiSubscribe(&subscriber, ignore, nullptr)
                                 : cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT,
                                                             &size, &most_buffers);
  if (result == CUPTI_SUCCESS) result = cuptiActivityRegisterCallbacks(lend, count);
  return result == CUPTI_SUCCESS ? cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) : result;
}

extern "C" int kernels_seen(bool /*subscribe*/) {
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  return kernel_count;
}
