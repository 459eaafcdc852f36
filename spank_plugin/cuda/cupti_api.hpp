// The functions of CUPTI that the tracer calls, from a library that is found at run time.
#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <string_view>

namespace jobwake {

constexpr std::string_view cupti_is_taken = "another tool uses CUPTI, and the tracer gave way";

class Cupti {
  void* library_;

 public:
  /// Takes the program's own copy if it has loaded one. Throws if there is none of a known release.
  Cupti();

  /// Throws, naming the call, unless it has succeeded.
  void check(CUptiResult result, std::string_view call) const;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name.
#define JOBWAKE_CUPTI_FUNCTION(name) \
  decltype(&cupti##name) name = reinterpret_cast<decltype(&cupti##name)>(find("cupti" #name))
  // NOLINTEND(bugprone-macro-parentheses)
  JOBWAKE_CUPTI_FUNCTION(GetVersion);
  JOBWAKE_CUPTI_FUNCTION(GetResultString);
  JOBWAKE_CUPTI_FUNCTION(Subscribe);
  JOBWAKE_CUPTI_FUNCTION(Unsubscribe);
  JOBWAKE_CUPTI_FUNCTION(GetCallbackName);
  JOBWAKE_CUPTI_FUNCTION(EnableCallback);
  JOBWAKE_CUPTI_FUNCTION(ActivityRegisterCallbacks);
  JOBWAKE_CUPTI_FUNCTION(ActivityEnable);
  JOBWAKE_CUPTI_FUNCTION(ActivityDisable);
  JOBWAKE_CUPTI_FUNCTION(ActivityFlushAll);
  JOBWAKE_CUPTI_FUNCTION(ActivityGetNextRecord);
  JOBWAKE_CUPTI_FUNCTION(ActivityGetNumDroppedRecords);
#undef JOBWAKE_CUPTI_FUNCTION

 private:
  void* find(const char* name) const;
};

}  // namespace jobwake
