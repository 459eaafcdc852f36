// The base of the tests that prune a store.
#pragma once

#include <random>

#include "tests/support/stocked_store.hpp"

namespace jobwake::test {

class PrunedStore : public StockedStore {
 protected:
  static uint64_t days_ago(uint64_t days) { return ::time(nullptr) - days * 24 * hour_s; }
  Json prune(const std::string& options) const {
    return Json::parse(output("jobwake prune --format json " + options));
  }
  std::string jobs_left() const {
    return output("cd ../store; ls -d */2*/* | sed 's,.*/,,' | sort -n | xargs");
  }
  std::string everything(const std::string& directory = "../store") const {
    return output("find " + directory + " -printf '%p %s %m %T@\\n' | sort");
  }
  static void without_binary(Recording& job) {
    for (Module& module : job.modules) module.build_id = "00";
  }
  /// With that many bytes that do not compress.
  static std::function<void(Recording&)> padded_to(size_t bytes) {
    return [bytes](Recording& job) {
      std::string noise(bytes, '\0');
      std::ranges::generate(noise,
                            [random = std::mt19937()]() mutable { return static_cast<char>(random()); });
      job.symbols.push_back({.name = noise});
    };
  }
};

}  // namespace jobwake::test
