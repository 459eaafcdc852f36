#include "spank_plugin/cuda/tracer.hpp"

#include <dlfcn.h>

#include <csignal>
#include <thread>

#include "lib/sys/error.hpp"
#include "spank_plugin/cuda/gate.hpp"
#include "spank_plugin/cuda/launch_paths.hpp"
#include "spank_plugin/cuda/loaded_cubins.hpp"
#include "spank_plugin/cuda/outbox.hpp"
#include "spank_plugin/cuda/work_totals.hpp"

namespace jobwake {
namespace {

constexpr Duration report_interval = 250ms;
constexpr Duration longest_exit_delay = 500ms;

/// While the GPU is kept busy, CUPTI holds back each buffer until it is full, and a SIGKILL loses it. So they
/// are sized to fill within a report's interval.
size_t next_buffer_bytes() {
  constexpr size_t smallest = 4096;
  constexpr size_t largest = 262144;
  static std::atomic<size_t> latest_bytes = smallest;
  static std::atomic<Instant> latest_time;
  const Instant now = Clock::now();
  const auto lasted = now - latest_time.exchange(now);
  if (lasted > report_interval * 4) return latest_bytes = smallest;
  if (lasted > report_interval) return latest_bytes = std::max(latest_bytes / 2, smallest);
  return latest_bytes =
             lasted < report_interval / 10 ? std::min(latest_bytes * 2, largest) : latest_bytes.load();
}

/// Nothing that goes wrong in the tracer may reach CUPTI or the program.
void quietly(const auto& action) noexcept {
  try {
    action();
  } catch (const std::exception&) {
    return;
  }
}

/// The driver's name of a call starts with "cu", and the runtime's with "cuda".
bool starts_gpu_work(std::string_view call) {
  call.remove_prefix(std::min<size_t>(call.size(), call.starts_with("cuda") ? 4 : 2));
  return (call.starts_with("Launch") && !call.starts_with("LaunchHostFunc")) ||
         call.starts_with("GraphLaunch") || call.starts_with("Memcpy") || call.starts_with("Memset");
}

class Tracer;
/// Never destroyed: CUDA is called from the destructors of other libraries.
Tracer* tracer = nullptr;

class Tracer {
 public:
  explicit Tracer(Outbox outbox) : cubins_(outbox.max_cubin_bytes()), outbox_(std::move(outbox)) {}

  void start() {
    outbox_.add({});
    try {
      // CUPTI itself refuses a second subscriber, but lets anyone take over another's records.
      auto* gate = static_cast<CuptiGate*>(::dlsym(RTLD_DEFAULT, "jobwake_cupti_gate"));
      if (gate && gate->other_user_came) fail("{}", cupti_is_taken);
      cupti_.emplace();
      subscribe();
      // Handlers run in reverse order, so the last flush comes before CUPTI takes itself apart.
      std::atexit([] { quietly([] { tracer->at_exit(); }); });
      start_thread();
      if (gate) gate->give_way = [] { quietly([] { tracer->give_way(); }); };
    } catch (const std::exception& error) {
      stop(fmt::format("GPU work is not traced: {}", error.what()));
    }
  }

 private:
  void subscribe() {
    const Cupti& cupti = *cupti_;
    const auto on_call = [](void* /*data*/, CUpti_CallbackDomain domain, CUpti_CallbackId /*id*/,
                            const void* call) { quietly([&] { tracer->on_callback(domain, call); }); };
    cupti.check(cupti.Subscribe(&subscriber_, on_call, nullptr), "cuptiSubscribe");
    subscribed_ = true;
    constexpr CUpti_CallbackId most_calls = 2048;
    for (const CUpti_CallbackDomain domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
      for (CUpti_CallbackId id = 1; id < most_calls; ++id) {
        const char* name = nullptr;
        if (cupti.GetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name && starts_gpu_work(name))
          cupti.EnableCallback(1, subscriber_, domain, id);
      }
    }
    cupti.check(
        cupti.EnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED),
        "cuptiEnableCallback");
    const auto lend = [](uint8_t** buffer, size_t* size, size_t* most_records) {
      const size_t bytes = next_buffer_bytes();
      *buffer = static_cast<uint8_t*>(std::malloc(bytes));
      *size = *buffer ? bytes : 0;
      *most_records = 0;
    };
    const auto take_back = [](CUcontext context, uint32_t stream, uint8_t* buffer, size_t /*size*/,
                              size_t filled) {
      quietly([&] { tracer->on_records(context, stream, buffer, filled); });
      std::free(buffer);
    };
    cupti.check(cupti.ActivityRegisterCallbacks(lend, take_back), "cuptiActivityRegisterCallbacks");
    for (const CUpti_ActivityKind kind : WorkTotals::kinds)
      cupti.check(cupti.ActivityEnable(kind), "cuptiActivityEnable");
  }

  /// The program's signals are not for it.
  void start_thread() {
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread{};
    const auto run = [](void* /*unused*/) -> void* {
      quietly([] { tracer->keep_reporting(); });
      return nullptr;
    };
    const int error = ::pthread_create(&thread, nullptr, run, nullptr);
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (error != 0) fail("no thread can be started");
    ::pthread_setname_np(thread, "jobwake-tracer");
    ::pthread_detach(thread);
  }

  void on_callback(CUpti_CallbackDomain domain, const void* data) {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      const void* module = static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor;
      const auto* loaded = static_cast<const CUpti_ModuleResourceData*>(module);
      if (loaded && loaded->pCubin) cubins_.add({loaded->pCubin, loaded->cubinSize});
      return;
    }
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    // The runtime's call and the driver's within it have one id.
    if (call.callbackSite == CUPTI_API_ENTER && !totals_.knows_launch(call.correlationId))
      totals_.note_launch(call.correlationId, paths_.current());
  }

  void on_records(CUcontext context, uint32_t stream, uint8_t* buffer, size_t filled) {
    for (CUpti_Activity* record = nullptr;
         filled > 0 && cupti_->ActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;)
      totals_.add(*record);
    if (size_t dropped = 0; cupti_->ActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS)
      totals_.add_lost(dropped);
  }

  void report() {
    TraceMessage message;
    // In this order, no work can have a path that is yet to be told.
    const std::vector<std::string> kernels = totals_.take(message);
    message.paths = paths_.take_new();
    if (!message.paths.empty() || !message.work.empty() || message.lost_records > 0) outbox_.add(message);
    for (const std::string& kernel : kernels) {
      LoadedCubins::Taken taken = cubins_.take_that_of(kernel);
      if (!taken.cubin.empty()) outbox_.add({.cubin = std::move(taken.cubin)});
      if (taken.too_late)
        outbox_.add({.problems = {"some cubins that ran are not kept, because of [store] max_cubin_mib"}});
    }
  }

  void keep_reporting() {
    for (Instant due = Clock::now() + report_interval;;) {
      std::unique_lock lock(mutex_);
      if (!subscribed_) return;
      if (!outbox_.is_heard()) {
        lock.unlock();
        return stop("the GPU trace ends early: the collector did not keep up");
      }
      if (Clock::now() >= due) {
        cupti_->ActivityFlushAll(0);
        report();
        due = Clock::now() + report_interval;
      }
      const bool sent = outbox_.send();
      lock.unlock();
      std::this_thread::sleep_until(sent ? due : Clock::now() + 5ms);
    }
  }

  /// Leaves CUPTI as it was found, and waits briefly for the collector to take what is left.
  void stop(const std::string& reason) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(stopped_, true)) return;
    if (std::exchange(subscribed_, false)) {
      cupti_->ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
      // At the exit, the driver may be half gone.
      if (!reason.empty()) {
        for (const CUpti_ActivityKind kind : WorkTotals::kinds) cupti_->ActivityDisable(kind);
        cupti_->Unsubscribe(subscriber_);
      }
    }
    if (!reason.empty()) outbox_.add({.problems = {reason}});
    report();
    for (const Instant deadline = Clock::now() + longest_exit_delay;
         !outbox_.send() && outbox_.is_heard() && Clock::now() < deadline;)
      std::this_thread::sleep_for(1ms);
  }

  // A fork has the handlers, but neither the thread nor the use of CUDA.
  void give_way() {
    if (::getpid() == process_)
      stop("the GPU trace ends early: another tool began to use CUPTI, and the tracer gave way");
  }
  void at_exit() {
    if (::getpid() == process_) stop("");
  }

  const pid_t process_ = ::getpid();
  std::optional<Cupti> cupti_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  LaunchPaths paths_;
  WorkTotals totals_;
  LoadedCubins cubins_;

  std::mutex mutex_;  ///< For the next three. No callback takes it.
  Outbox outbox_;
  bool subscribed_ = false;
  bool stopped_ = false;
};

}  // namespace

void start_tracer() noexcept {
  static std::atomic_flag started;
  if (started.test_and_set()) return;
  quietly([] {
    std::optional<Outbox> outbox = Outbox::connect();
    if (outbox) (tracer = new Tracer(std::move(*outbox)))->start();
  });
}

}  // namespace jobwake
