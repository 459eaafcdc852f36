#include "lib/frames/function.hpp"

#include <utility>

#include "lib/frames/known_frames.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// What compilers and MPI link a program with, the usual numerical libraries, and what jobwake loads into it.
bool is_runtime_library(std::string_view module) {
  return starts_with_any(base_name(module), {"libgfortran",
                                             "libstdc++",
                                             "libgcc_s",
                                             "libc++",
                                             "libifcore",
                                             "libflang",
                                             "libnvf",
                                             "libm.so",
                                             "libm-2",
                                             "ld-musl",
                                             "libjobwake",
                                             "libasan",
                                             "liblsan",
                                             "libubsan",
                                             "libevent",
                                             "libucs",
                                             "libuct",
                                             "libucp",
                                             "libfabric",
                                             "libblas.",
                                             "liblapack.",
                                             "libopenblas",
                                             "libscipy_openblas",
                                             "libmkl_",
                                             "libblis",
                                             "libflexiblas",
                                             "libfftw3"});
}

Maker maker_of_python(std::string_view path) {
  const bool is_installed = starts_with_any(path, {"<frozen ", "<__array_function__ "}) ||
                            contains_any(path, {"/lib/python3", "/lib64/python3", "/site-packages/"});
  return is_installed ? Maker::python_library : Maker::user;
}

Maker maker_of(std::string_view module) {
  if (module.empty()) return Maker::none;
  if (role_of_function("", module) != FrameRole::program || is_runtime_library(module)) return Maker::library;
  // conda has PyTorch's libraries outside of its packages.
  return starts_with_any(base_name(module), {"libtorch", "libc10"}) ? Maker::python_library
                                                                    : maker_of_python(module);
}

}  // namespace

Function compiled_function(std::string name, std::string_view symbol, const std::string& module) {
  const bool is_interpreter = contains_any(module, {"/bin/python", "/libpython3"});
  const Maker maker = maker_of(module);
  const KnownFrame& known = known_frames().find(symbol, module);
  return {.name = std::move(name),
          .module = module,
          .role = role_with(known.meanings, role_of_function(symbol, module)),
          .maker = maker == Maker::user && is_interpreter ? Maker::python_library : maker,
          .holdup = holdup_of_symbol(symbol),
          .meanings = known.meanings,
          .call = known.call};
}

Function interpreted_function(std::string name, const std::string& source) {
  const Holdup holdup = holdup_of_python(name, source);
  const KnownFrame& known = known_frames().find(name, source);
  // What was compiled at run time has no file, and neither has a marker.
  const Maker maker = !source.empty()         ? maker_of_python(source)
                      : name.starts_with('[') ? Maker::none
                                              : Maker::user;
  return {.name = std::move(name),
          .module = source,
          .role = role_with(known.meanings, FrameRole::program),
          .maker = maker,
          .interpreted = true,
          .holdup = holdup,
          .meanings = known.meanings,
          .call = known.call};
}

Function wait_marker(std::string_view wait_name) {
  if (wait_name.empty()) wait_name = "unknown";
  Function marker{.role = role_of_wait(wait_name), .wait = wait_named(wait_name)};
  const Wait& wait = marker.wait;
  if (wait.kind == WaitKind::file_lock) marker.holdup = Holdup::file_lock;
  if (wait.is_for_gil) marker.holdup = Holdup::gil;
  switch (wait.kind) {
    case WaitKind::none: marker.name = "[" + wait.words() + "]"; break;
    case WaitKind::unknown: marker.name = "[blocked]"; break;
    case WaitKind::stopped: marker.name = "[stopped]"; break;
    default: marker.name = "[blocked in " + wait.words() + "]";
  }
  return marker;
}

MpiCall call_kind_of(const Function& function) {
  if (function.role != FrameRole::collective) return mpi_call_named(function.name);
  if (function.meanings.has(Meaning::setup)) return MpiCall::start_or_end;
  if (function.meanings.has(Meaning::message)) return MpiCall::wait;
  return function.name.ends_with("barrier") ? MpiCall::barrier : MpiCall::collective;
}

}  // namespace jobwake
