// How the mock of CUPTI hears from the mock of CUDA's driver.
#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>

#include <string_view>

namespace mock {

struct Work {
  const char* kernel = nullptr;  ///< Null for a copy.
  CUpti_ActivityMemcpyKind direction = CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN;
  uint64_t bytes = 0;
  uint64_t time_ns = 0;
  uint64_t end_ns = 0;  ///< May be still to come.
  uint32_t correlation = 0;
  uint32_t graph = 0;
};

struct Listener {
  void (*on_call)(CUpti_CallbackId id, uint32_t correlation, CUpti_ApiCallbackSite site);
  void (*on_module)(std::string_view cubin);
  void (*on_work)(const Work& work);
};

void listen(const Listener* listener);
uint64_t now_ns();

}  // namespace mock
