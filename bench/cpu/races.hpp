// The operations that the CPU benchmark times, each beside the peers.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cpu/peer.hpp"

namespace sparsa::bench {

/// In milliseconds.
struct Times {
  double ours = 0;
  /// Inputs read once and outputs written once, at the speed of a large copy.
  double floor = 0;
  /// What `ours` is set against: the fastest peer, or another way of sparsa's own.
  double rival = 0;
  /// NaN for a peer that did not run.
  std::vector<double> peers;
};

struct Race {
  std::string name;
  std::function<Times()> run;
};

/// Every race on `a`. Each compares the peers' results with sparsa's before it times them. Both
/// arguments must outlive the races.
template <Value T>
std::vector<Race> races(const Csr<T>& a, const std::vector<Peer<T>>& peers);

}  // namespace sparsa::bench
