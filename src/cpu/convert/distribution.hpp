// Where each slice of an array of keys goes in a stable counting sort.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <sparsa/buffer.hpp>

namespace sparsa::cpu {

/// A counter for each of the buckets from `first` to before `last`.
template <Index I>
struct Cursors {
  I* counters;
  I first;
  I last;

  I& operator[](I bucket) const { return counters[bucket - first]; }
};

/// Key k belongs to bucket `k >> shift()`. The shift is 0 if the keys can be written straight to
/// their places at little cost, and at most 16.
template <Index I>
class Distribution {
 public:
  /// There is at least one key, and all are in [0, limit).
  Distribution(const I* keys, I count, I limit);

  int shift() const { return shift_; }
  std::int64_t size() const { return starts_.size() - 1; }
  /// Where each bucket starts, and where the last one ends.
  const I* starts() const& { return starts_.data(); }
  Buffer<I> starts() && { return std::move(starts_); }

  /// The slices are those of `for_each_part`.
  int parts() const { return static_cast<int>(cursors_.size()); }
  /// Where a slice's first key in each bucket goes.
  Cursors<I> cursors(int part) const { return cursors_[part]; }

 private:
  void choose_buckets(const I* keys, I count, I limit);
  void place_buckets();

  int shift_ = 0;
  Buffer<I> starts_;
  Buffer<I> counters_;
  std::vector<Cursors<I>> cursors_;
};

}  // namespace sparsa::cpu
