#include "cpu/races.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <memory>
#include <stdexcept>

#include <fmt/format.h>

#include <sparsa/sparsa.hpp>

#include "support/measure.hpp"

namespace sparsa::bench {
namespace {

constexpr Device cpu = Device::cpu();

/// For work that has run before. A long run varies little, and is timed once. So is one that takes
/// several times `to_beat`.
double time_of(const std::function<void()>& work, double to_beat = NAN) {
  const double long_run = std::fmin(100, std::max(3 * to_beat, 2.0));
  constexpr double enough_time = 10;
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  return time.count() > long_run ? time.count() : median_time(cpu, work, 1, enough_time);
}

double bytes_of(std::int64_t values, std::size_t value_bytes, std::int64_t indices) {
  return static_cast<double>(values * value_bytes + indices * sizeof(int));
}

template <Value T>
double bytes_of(const Csr<T>& a) {
  return bytes_of(a.nnz(), sizeof(T), a.nnz() + a.rows());
}

template <Value T>
double bytes_of(const Bsr<T>& a) {
  return bytes_of(a.nnz(), sizeof(T), a.blocks() + a.block_rows());
}

template <Value T>
double bytes_of(const Dense<T>& x) {
  return bytes_of(x.size(), sizeof(T), 0);
}

template <class Element>
bool close(const Element* ours, const Element* theirs, std::int64_t count, double size = 0) {
  const double tolerance = std::norm(1e-12 * size);
  bool all = true;
#pragma omp parallel for reduction(&& : all)
  for (std::int64_t k = 0; k < count; ++k) all = all && std::norm(ours[k] - theirs[k]) <= tolerance;
  return all;
}

template <Value T>
bool agree(const Csr<T>& ours, const Csr<T>& theirs) {
  return ours.rows() == theirs.rows() && close(ours.offsets(), theirs.offsets(), ours.rows() + 1) &&
         close(ours.indices(), theirs.indices(), ours.nnz()) &&
         close(ours.values(), theirs.values(), ours.nnz(), norm(ours));
}

template <Value T>
bool agree(const Dense<T>& ours, const Dense<T>& theirs) {
  return ours.size() == theirs.size() && close(ours.data(), theirs.data(), ours.size(), norm(ours));
}

/// A permutation of [0, count) that looks random, and that threads can work out side by side. Each
/// step permutes a power of two, until the number is back within the range.
std::uint64_t shuffled(std::uint64_t k, std::uint64_t count) {
  const auto bits = static_cast<int>(std::bit_width(count));
  do {
    for (int round = 0; round < 3; ++round) {
      k = (k * 0x9E3779B97F4A7C15 + 1) & ((std::uint64_t{1} << bits) - 1);
      k ^= k >> (bits / 2 + 1);
    }
  } while (k >= count);
  return k;
}

template <Value T>
Coo<T> shuffled_triplets(const Csr<T>& a) {
  const Coo<T> sorted = to_coo(a);
  Buffer<int> rows(a.nnz(), cpu);
  Buffer<int> cols(a.nnz(), cpu);
  Buffer<T> values(a.nnz(), cpu);
#pragma omp parallel for
  for (std::int64_t k = 0; k < a.nnz(); ++k) {
    const std::uint64_t from = shuffled(k, a.nnz());
    rows.data()[k] = sorted.row_indices()[from];
    cols.data()[k] = a.indices()[from];
    values.data()[k] = a.values()[from];
  }
  return {unchecked, a.rows(), a.cols(), std::move(rows), std::move(cols), std::move(values)};
}

template <Value T>
Buffer<T> some_values(std::int64_t count) {
  Buffer<T> values(count, cpu);
#pragma omp parallel for
  for (std::int64_t k = 0; k < count; ++k) {
    values.data()[k] = 0.5 + static_cast<double>(k % 1021) / 1021;
  }
  return values;
}

/// A square block for each entry of `a`. A large pattern gives only a leading square of itself.
template <Value T>
Bsr<T> with_blocks(const Csr<T>& a, int side) {
  constexpr int most_values = 16 << 20;
  const int* const end = a.offsets() + a.rows() + 1;
  const auto rows = std::upper_bound(a.offsets(), end, most_values / side / side) - a.offsets() - 1;
  const std::int64_t cols = a.rows() == a.cols() ? rows : a.cols();
  Buffer<int> offsets = Buffer<int>::zeros(rows + 1, cpu);
  std::vector<int> indices;
  for (std::int64_t row = 0; row < rows; ++row) {
    std::copy_if(a.indices() + a.offsets()[row], a.indices() + a.offsets()[row + 1],
                 std::back_inserter(indices), [=](int col) { return col < cols; });
    offsets.data()[row + 1] = static_cast<int>(indices.size());
  }
  return {unchecked,
          rows * side,
          cols * side,
          {side, side},
          std::move(offsets),
          {indices.data(), std::ssize(indices), cpu, cpu},
          some_values<T>(std::ssize(indices) * side * side)};
}

/// Keeps what one race has measured for those that build on it.
template <Value T>
class Track {
 public:
  Track(const Csr<T>& a, const std::vector<Peer<T>>& peers) : a_(a), peers_(peers) {}

  Times product() {
    const Csr<T> b = right_factor();
    product_ = compare(
        a_ * b, bytes_of(a_) + bytes_of(b), [&] { return a_ * b; },
        [&](const Peer<T>& peer) { return peer.product(a_, b); });
    return product_;
  }

  Times planned_product() {
    const Csr<T> b = right_factor();
    const auto plan = plan_product(a_, b);
    Csr<T> c = a_ * b;
    const double planned = time_of([&] { plan.multiply(a_, b, c); });
    c = {};
    return {planned, NAN, product_time(b), {}};
  }

  Times product_against_one_thread() {
    const Csr<T> b = right_factor();
    const double on_all = product_time(b);
    const int threads = cpu_threads();
    set_cpu_threads(1);
    const double on_one = time_of([&] { return a_ * b; });
    set_cpu_threads(threads);
    return {on_all, NAN, on_one, {}};
  }

  Times transpose() const {
    const auto ours = [&] { return to_csr(a_.transpose()); };
    return compare(ours(), bytes_of(a_), ours,
                   [&](const Peer<T>& peer) { return peer.transpose(a_); });
  }

  Times triplets() const {
    const Coo<T> triplets = shuffled_triplets(a_);
    return compare(
        a_, bytes_of(a_.nnz(), sizeof(T), 2 * a_.nnz()), [&] { return to_csr(triplets); },
        [&](const Peer<T>& peer) { return peer.from_triplets(triplets); });
  }

  /// `ours` is the matrix, or what `prepare` has made of it.
  Times dense_product(const auto& ours, int columns) const {
    const Dense<T> x = operand_for(a_, columns);
    Dense<T> y = ours * x;
    return compare(
        y, bytes_of(a_) + bytes_of(x), [&] { multiply(1, ours, x, 0, y); },
        [&](const Peer<T>& peer) { return peer.multiply(a_, x); });
  }

  /// The peers run on the scalar entries, and on the blocks too if they can.
  Times block_product(int side, int columns) const {
    const Bsr<T> blocks = with_blocks(a_, side);
    const Csr<T> scalars = to_csr(blocks);
    const Dense<T> x = operand_for(blocks, columns);
    Dense<T> y = blocks * x;
    return compare(
        y, bytes_of(blocks) + bytes_of(x), [&] { multiply(1, blocks, x, 0, y); },
        [&](const Peer<T>& peer) { return peer.multiply(scalars, x); },
        [&](const Peer<T>& peer) {
          return peer.multiply_blocks != nullptr ? peer.multiply_blocks(blocks, x) : nullptr;
        });
  }

 private:
  /// A separate copy of A, or its transpose where it is rectangular.
  Csr<T> right_factor() const {
    return a_.rows() == a_.cols() ? a_.clone() : to_csr(a_.transpose());
  }

  static Dense<T> operand_for(const auto& a, int columns) {
    return {a.cols(), columns, some_values<T>(a.cols() * columns)};
  }

  double product_time(const Csr<T>& b) {
    if (product_.ours > 0) return product_.ours;
    const auto ours = [&] { return a_ * b; };
    ours();
    return product_.ours = time_of(ours);
  }

  /// Each `run_of(peer)` is a way, or none, for that peer to get `result` as `ours` does. Short
  /// runs are at the mercy of the machine's other users, so those in contention take turns several
  /// times.
  template <class Result, class... RunOf>
  Times compare(const Result& result, double input_bytes, const std::function<void()>& ours,
                RunOf... run_of) const {
    constexpr double short_run = 2;
    constexpr int rounds = 3;
    ours();
    Times times{time_of(ours), floor_time(cpu, input_bytes + bytes_of(result)), NAN,
                std::vector<double>(peers_.size(), NAN)};
    std::vector<std::pair<std::size_t, Run<Result>>> contenders;
    const auto take_turn = [&](std::size_t p, const Run<Result>& run) {
      const double time = time_of([&] { run(nullptr); }, times.rival);
      times.peers[p] = std::fmin(times.peers[p], time);
      times.rival = std::fmin(times.rival, time);
      return time;
    };
    const auto enter = [&](std::size_t p, Run<Result> run) {
      if (!run) return;
      check(result, peers_[p], run);
      const double time = take_turn(p, run);
      if (time < 2 * times.rival && times.ours < short_run)
        contenders.emplace_back(p, std::move(run));
    };
    for (std::size_t p = 0; p < peers_.size(); ++p) (enter(p, run_of(peers_[p])), ...);
    for (int round = 1; round < rounds && !contenders.empty(); ++round) {
      times.ours = std::min(times.ours, time_of(ours));
      for (const auto& [p, run] : contenders) take_turn(p, run);
    }
    return times;
  }

  template <class Result>
  static void check(const Result& ours, const Peer<T>& peer, const Run<Result>& run) {
    Result theirs;
    run(&theirs);
    if (!agree(ours, theirs)) throw std::runtime_error("sparsa and " + peer.name + " disagree");
  }

  const Csr<T>& a_;
  const std::vector<Peer<T>>& peers_;
  Times product_;
};

}  // namespace

template <Value T>
std::vector<Race> races(const Csr<T>& a, const std::vector<Peer<T>>& peers) {
  const auto track = std::make_shared<Track<T>>(a, peers);
  std::vector<Race> all{{"spgemm", [=] { return track->product(); }},
                        {"plan", [=] { return track->planned_product(); }},
                        {"threads", [=] { return track->product_against_one_thread(); }},
                        {"transpose", [=] { return track->transpose(); }},
                        {"triplets", [=] { return track->triplets(); }},
                        {"spmv", [=, &a] { return track->dense_product(a, 1); }},
                        {"prepared", [=, &a] { return track->dense_product(prepare(a), 1); }}};
  for (const int columns : {8, 32}) {
    all.push_back(
        {fmt::format("spmm{}", columns), [=, &a] { return track->dense_product(a, columns); }});
  }
  for (const int side : {2, 3, 6}) {
    all.push_back({fmt::format("bsr{}", side), [=] { return track->block_product(side, 1); }});
  }
  all.push_back({"bsr3mm16", [=] { return track->block_product(3, 16); }});
  return all;
}

template std::vector<Race> races(const Csr<double>&, const std::vector<Peer<double>>&);
template std::vector<Race> races(const Csr<std::complex<double>>&,
                                 const std::vector<Peer<std::complex<double>>>&);

}  // namespace sparsa::bench
