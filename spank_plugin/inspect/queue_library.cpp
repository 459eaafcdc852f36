#include "spank_plugin/inspect/queue_library.hpp"

#include <dlfcn.h>

#include <climits>

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using mqd::Host;

constexpr size_t max_library_paths = 16;
constexpr size_t max_iterations = 100'000;

/// Open MPI's library leaves the ranks that it cannot translate unset. These make them -1, which is
/// "unknown".
void* allocate_ones(size_t size) {
  void* block = std::malloc(size);
  return block ? std::memset(block, 0xff, size) : nullptr;
}

int find_symbol(Host* host, const char* name, uint64_t* address) {
  const auto found = host->image.symbol(name);
  if (found && address) *address = *found;
  return found ? mqd::ok : mqd::no_information;
}

void* find_type(Host* host, const char* name, int /*language*/) try {
  return host->image.structure(name);
} catch (const std::runtime_error&) {
  return nullptr;
}

int fetch(Host* host, uint64_t address, int size, void* into) {
  const std::span bytes(static_cast<std::byte*>(into), static_cast<size_t>(std::max(size, 0)));
  if (host->image.target().memory().read(address, bytes)) return mqd::ok;
  // Libraries use what they fetch without looking at the result.
  std::ranges::fill(bytes, std::byte());
  return mqd::no_information;
}

constexpr mqd::BasicCallbacks basic_callbacks{allocate_ones,
                                              std::free,
                                              [](const char*) {},
                                              [](int) { return "the debugger has no such information"; },
                                              [](Host* host, void* data) { host->image_data = data; },
                                              [](Host* host) { return host->image_data; },
                                              [](Host* host, void* data) { host->process_data = data; },
                                              [](Host* host) { return host->process_data; }};

constexpr mqd::ImageCallbacks image_callbacks{
    [](Host*, mqd::TypeSizes* sizes) {
      sizes->of_short = sizeof(short);
      sizes->of_int = sizeof(int);
      sizes->of_long = sizes->of_long_long = sizes->of_pointer = sizeof(uint64_t);
    },
    [](Host* host, const char* name, int, uint64_t* address) { return find_symbol(host, name, address); },
    find_symbol,
    find_type,
    [](void* type, const char* name) {
      return static_cast<int>(MpiImage::offset_in(*static_cast<Dwarf_Die*>(type), name).value_or(-1));
    },
    [](void* type) { return dwarf_bytesize(static_cast<Dwarf_Die*>(type)); }};

constexpr mqd::ProcessCallbacks process_callbacks{
    [](Host*) { return -1; }, [](Host* host) { return host; }, fetch,
    [](Host*, const void* from, void* into, int size) { std::memcpy(into, from, size); }};

std::vector<std::string> library_paths(MpiImage& image) {
  RemoteMemory& memory = image.target().memory();
  std::vector<uint64_t> texts;
  if (const auto name = image.symbol("MPIR_dll_name")) texts.push_back(*name);
  const auto variable = image.symbol("mpimsgq_dll_locations");
  const uint64_t list = variable ? memory.get(*variable).value_or(0) : 0;
  for (size_t i = 0; i < max_library_paths && memory.get(list + i * sizeof list).value_or(0) != 0; ++i)
    texts.push_back(image.target().read(list + i * sizeof list));
  std::vector<std::string> paths;
  for (const uint64_t address : texts) {
    const auto path = memory.text(address, PATH_MAX);
    if (!path) fail("the kernel denied reading the process's memory (see kernel.yama.ptrace_scope)");
    if (!path->empty()) paths.push_back(image.target().reachable(*path));
  }
  return paths;
}

}  // namespace

void* QueueLibrary::entry(const char* function) const {
  void* address = ::dlsym(library_, function);
  if (!address) fail("the queue library of {} has no {}", host_.image.name(), function);
  return address;
}

template <class... Arguments>
int QueueLibrary::call(const char* function, Arguments... arguments) const {
  return reinterpret_cast<int (*)(Arguments...)>(entry(function))(arguments...);
}

void QueueLibrary::check(int result) const {
  if (result == mqd::ok) return;
  const MpiImage& image = host_.image;
  if (!image.missing_structure().empty())
    fail("{} has no debug information for its type {}", image.name(), image.missing_structure());
  const char* text = reinterpret_cast<const char* (*)(int)>(entry("mqs_dll_error_string"))(result);
  fail("the queue library of {} says: {}", image.name(), trim(text ? text : "error"));
}

void QueueLibrary::load() {
  std::string complaint = host_.image.name() + " names no library for reading them";
  for (const std::string& path : library_paths(host_.image)) {
    library_ = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_) return;
    complaint = fmt::format("their library cannot be loaded: {}", ::dlerror());
  }
  fail("{}", complaint);
}

QueueLibrary::QueueLibrary(MpiImage& image) : host_{image} {
  load();
  reinterpret_cast<void (*)(const mqd::BasicCallbacks*)>(entry("mqs_setup_basic_callbacks"))(
      &basic_callbacks);
  if (const int level = call("mqs_version_compatibility");
      level != mqd::compatibility || call("mqs_dll_taddr_width") != sizeof(uint64_t))
    fail("the queue library of {} has interface level {}, and only {} for 64 bits is known", image.name(),
         level, mqd::compatibility);
  char* message = nullptr;
  check(call("mqs_setup_image", &host_, &image_callbacks));
  check(call("mqs_image_has_queues", &host_, &message));
  check(call("mqs_setup_process", &host_, &process_callbacks));
  check(call("mqs_process_has_queues", &host_, &message));
}

void QueueLibrary::for_each_communicator(const std::function<void(const mqd::Communicator&)>& visit) {
  check(call("mqs_update_communicator_list", &host_));
  int result = call("mqs_setup_communicator_iterator", &host_);
  for (size_t count = 0; result == mqd::ok; result = call("mqs_next_communicator", &host_)) {
    if (++count > max_iterations) fail("there are more than {} communicators", max_iterations);
    mqd::Communicator communicator{};
    if (call("mqs_get_communicator", &host_, &communicator) != mqd::ok) return;
    visit(communicator);
  }
}

std::vector<mqd::Operation> QueueLibrary::operations(mqd::Queue queue) {
  std::vector<mqd::Operation> all;
  if (call("mqs_setup_operation_iterator", &host_, queue) != mqd::ok) return all;
  for (size_t count = 0; count < max_iterations; ++count) {
    // Open MPI's library leaves it as it is for a request that is no message.
    mqd::Operation operation{.status = -1};
    if (call("mqs_next_operation", &host_, &operation) != mqd::ok) return all;
    if (operation.status != -1) all.push_back(operation);
  }
  fail("a queue has more than {} entries", max_iterations);
}

}  // namespace jobwake
