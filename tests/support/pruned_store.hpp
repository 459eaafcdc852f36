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
  /// The command under tests/site/mock_site.c, with those of its variables.
  std::string mocked(const std::string& variables) const {
    fs::copy_file(built("site/libmock_site.so"), work() / "mock.so", fs::copy_options::skip_existing);
    return fmt::format("env PATH={}/bin LD_PRELOAD=$HOME/mock.so {} jobwake ", prefix().native(), variables);
  }
  /// As the user's own, in the store.
  void give_to(const std::string& user, const std::string& jobs) const {
    output(fmt::format(
        "cd ../store/root; for job in {1}; do for each in */$job; do mkdir -p ../{0}/${{each%/*}}; "
        "mv $each ../{0}/$each; done; done; chown -R {0} ../{0}; chmod -R o= ../{0}",
        user, jobs));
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
