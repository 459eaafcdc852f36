// The base of the tests that start their cluster themselves, with settings of their own.
#pragma once

#include "tests/support/cluster.hpp"

namespace jobwake::test {

/// `Fixture` is `Cluster` or one derived from it.
template <class Fixture = Cluster>
class Unstarted : public Fixture {
 protected:
  void SetUp() override {}
};

}  // namespace jobwake::test
