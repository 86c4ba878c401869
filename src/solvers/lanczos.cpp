// Thick-restart Lanczos (Wu and Simon, 2000), with every vector made orthogonal to all the others.
// Many steps are queued at once. When the basis is full, its best Ritz vectors start the next one.
//
// One start vector sees only one direction of a repeated eigenvalue. So when the wanted pairs have
// converged, they are kept and the search starts again from a random vector, until anything
// better would have shown.

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include <sparsa/error.hpp>

#include "core/instantiate.hpp"
#include "solvers/basis.hpp"
#include "solvers/course.hpp"
#include "solvers/ritz.hpp"

namespace sparsa::solvers {
namespace {

template <Value T>
Parts checked_parts(const LinearOperator<T>& a, const EigenOptions<T>& options) {
  if (!a || !a.has_shape()) throw InvalidArgument("lanczos needs an operator that has a shape");
  Parts parts = a.parts().value_or(Parts{a.rows(), a.cols(), 0, {}});
  if (parts.rows != parts.cols || a.rows() != a.cols()) {
    throw InvalidArgument(
        fmt::format("eigenpairs need a square matrix, not a {} x {} one", parts.rows, parts.cols));
  }
  check_positive("count", options.count);
  if (options.count > parts.rows) {
    throw InvalidArgument(
        fmt::format("a {0} x {0} matrix does not have {1} eigenpairs", parts.rows, options.count));
  }
  if (options.basis_size && *options.basis_size < std::min(options.count + 3L, parts.rows)) {
    throw InvalidArgument(fmt::format("a basis of {} vectors is too small for {} eigenpairs",
                                      *options.basis_size, options.count));
  }
  check_not_negative("rtol", options.rtol);
  check_not_negative("max_iterations", static_cast<double>(options.max_iterations.value_or(0)));
  return parts;
}

template <Value T>
class Lanczos {
 public:
  Lanczos(const LinearOperator<T>& a, const EigenOptions<T>& options) : a_(a), options_(options) {}

  Eigenpairs<T> run() {
    draw_vector(0);
    while (true) {
      if (!extend()) return result(SolveStatus::not_finite);
      ritz_.solve(size_);
      norm_ = std::max({norm_, std::abs(ritz_.value(0)), std::abs(ritz_.value(size_ - 1))});
      const double worst = worst_estimate();
      if (callback_ && !callback_({iterations_, norm_ > 0 ? worst / norm_ : 0})) {
        return result(SolveStatus::stopped);
      }
      const bool has_converged = worst <= tolerance();
      const bool is_confirmed = has_converged && !has_gained();
      if (has_converged && (count_ == 1 || size_ == parts_.rows))
        return result(SolveStatus::converged);
      if (is_confirmed && (has_outgrown_hiding_ || is_next_pair_clear()))
        return result(SolveStatus::converged);
      if (iterations_ >= limit_) return result(SolveStatus::iteration_limit);
      if (has_converged && !is_confirmed) {
        search_again();
      } else if (size_ == capacity_) {
        restart();
      }
    }
  }

 private:
  /// Vectors that are kept through a new search add up their errors.
  double tolerance() const {
    return std::max(options_.rtol / (2 * std::sqrt(count_)), epsilon<T> / 4) * norm_;
  }

  /// The residual of Ritz pair k.
  double estimate(int k) const { return std::abs(coupling_ * ritz_.vector(k).back()); }

  double worst_estimate() const {
    double worst = 0;
    for (int k = 0; k < count_; ++k) worst = std::max(worst, estimate(k));
    return worst;
  }

  /// Whether the present search is the first, or has improved on the one before.
  bool has_gained() const {
    const double noise = std::max(2 * tolerance(), 16 * epsilon<T> * norm_);
    for (int k = 0; k < std::ssize(found_); ++k) {
      if (std::abs(ritz_.value(k) - found_[k]) > noise) return true;
    }
    return found_.empty();
  }

  /// A better eigenvector would have grown faster than the next pair's, and left a residual in it.
  bool is_next_pair_clear() const {
    constexpr double share_of_gap = 1e-4;
    if (size_ == count_) return false;
    const double gap = std::abs(ritz_.value(count_) - ritz_.value(count_ - 1));
    return estimate(count_) <= std::max(tolerance(), share_of_gap * gap);
  }

  void draw_vector(int j) {
    space_.draw(basis_[j], options_.seed, ++draws_, parts_.first_row);
    basis_.orthonormalize(j, 0, true);
  }

  /// Grows the basis until the next look at its Ritz pairs. False if NaN or infinity has come up.
  bool extend() {
    const int kept = size_;
    const auto allowed = static_cast<int>(
        std::min<std::int64_t>({limit_ - iterations_, capacity_ - kept, steps_between_looks_}));
    const int full = std::max(kept + allowed, count_);
    while (size_ < full) {
      for (int j = size_; j < full; ++j) {
        a_.apply(basis_[j], basis_[j + 1]);
        basis_.orthonormalize(j + 1, j == kept ? 0 : j - 1, true);
      }
      basis_.fetch(size_ + 1, full - size_);
      do {
        if (!take_row(size_)) return false;
      } while (++size_ < full && coupling_ != 0);
      // The basis spans an invariant subspace, and what was queued beyond that is noise.
      if (coupling_ == 0 && size_ < parts_.rows) draw_vector(size_);
    }
    return true;
  }

  bool take_row(int j) {
    const auto record = basis_.record(j + 1);
    if (!std::isfinite(record.length_before + record.length_after)) return false;
    ++iterations_;
    norm_ = std::max(norm_, record.length_before);
    ritz_(j, j) = (record.first_pass[j] + record.second_pass[j]).real();
    const bool is_invariant = record.length_after <= 4 * epsilon<T> * record.length_before;
    coupling_ = is_invariant || j + 1 == parts_.rows ? 0 : record.length_after;
    ritz_(j + 1, j) = coupling_;
    if (!found_.empty()) follow_hidden_part(j);
    return true;
  }

  /// An eigenvector as good as the worst pair found would grow from vector to vector by the same
  /// recurrence, and a better one faster. No part of a unit vector passes 1, so after enough growth
  /// its part in the drawn vector must have been less than a random one has, but once in 10^5.
  void follow_hidden_part(int j) {
    if (coupling_ == 0) return std::fill(hidden_.begin(), hidden_.end(), 0);
    double next = found_.back() * hidden_[j];
    for (int i = 0; i <= j; ++i) next -= ritz_(j, i) * hidden_[i];
    hidden_[j + 1] = next / coupling_;
    has_outgrown_hiding_ |= std::abs(hidden_[j + 1]) > 1e5 * std::sqrt(parts_.rows);
  }

  /// In the first columns of `target`.
  void form_ritz_vectors(Dense<T>& target, int count) {
    auto end = weights_.begin();
    for (int k = 0; k < count; ++k) end = std::ranges::copy(ritz_.vector(k), end).out;
    basis_.combine(
        1, {weights_.begin(), end}, 0,
        {unchecked, target.rows(), count, target.data(), 1, target.rows(), target.device()});
  }

  /// Makes the first Ritz vectors the basis, each coupled to the vector that comes next.
  void keep(int count) {
    form_ritz_vectors(spare_, count);
    ritz_.clear();
    for (int k = 0; k < count; ++k) {
      space_.run(Step<T>().set(basis_[k], {{1, column(spare_.view(), k)}}));
      ritz_(k, k) = ritz_.value(k);
      ritz_(count, k) = coupling_ * ritz_.vector(k).back();
    }
    size_ = count;
  }

  void restart() {
    const int next = size_;
    keep(std::min(most_kept_, size_ - 1));
    space_.run(Step<T>().set(basis_[size_], {{1, basis_[next]}}));
    std::ranges::copy(hidden_, old_hidden_.begin());
    for (int k = 0; k < size_; ++k) {
      const auto weights = ritz_.vector(k);
      hidden_[k] = std::inner_product(weights.begin(), weights.end(), old_hidden_.begin(), 0.0);
    }
    hidden_[size_] = old_hidden_[next];
    steps_between_looks_ = capacity_;
  }

  void search_again() {
    found_.resize(count_);
    for (int k = 0; k < count_; ++k) found_[k] = ritz_.value(k);
    coupling_ = 0;
    keep(count_);
    draw_vector(count_);
    std::ranges::fill(hidden_, 0);
    hidden_[count_] = 1;
    has_outgrown_hiding_ = false;
    steps_between_looks_ = first_steps_between_looks_;
  }

  Eigenpairs<T> result(SolveStatus status) {
    const std::vector<double> unknown(count_, std::nan(""));
    Eigenpairs<T> pairs{status, iterations_, unknown, unknown,
                        Dense<T>(a_.rows(), count_, a_.device(), Layout::col_major)};
    if (status == SolveStatus::not_finite) return pairs;
    form_ritz_vectors(pairs.vectors, count_);
    const VectorView<T> r = basis_[0];
    for (int k = 0; k < count_; ++k) {
      const VectorView<T> v = column(pairs.vectors.view(), k);
      space_.normalize(v);
      a_.apply(v, r);
      space_.run(Step<T>().set(r, {{1, r}, {-ritz_.value(k), v}}));
      pairs.values[k] = ritz_.value(k);
      pairs.residuals[k] = space_.normalize(r);
      const bool is_true = pairs.residuals[k] <= options_.rtol * norm_;
      if (pairs.converged() && !is_true) pairs.status = SolveStatus::stagnated;
    }
    return pairs;
  }

  const LinearOperator<T>& a_;
  const EigenOptions<T>& options_;
  const Parts parts_ = checked_parts(a_, options_);
  const SolveCallback callback_ = shared_by_parts(options_.callback, parts_.sum);
  const std::int64_t limit_ =
      options_.max_iterations.value_or(10 * std::clamp<std::int64_t>(parts_.rows, 1000, 10'000));
  const int count_ = options_.count;
  const int capacity_ = static_cast<int>(std::min<std::int64_t>(
      {options_.basis_size ? *options_.basis_size : 2L * count_ + 30, parts_.rows, INT32_MAX - 1}));
  const int most_kept_ = std::min(count_ + 1 + (capacity_ - count_) / 3, capacity_);
  /// A search may well end before the basis is full, and with long vectors it pays to look.
  const int first_steps_between_looks_ =
      parts_.rows >= 1 << 15 ? std::max(capacity_ / 6, 6) : capacity_;

  Space<T> space_{a_.device(), parts_.sum};
  Basis<T> basis_{space_, a_.rows(), capacity_, most_kept_};
  Dense<T> spare_ = Dense<T>::uninitialized(a_.rows(), most_kept_, a_.device(), Layout::col_major);
  RitzProblem ritz_{capacity_ + 1, options_.which};
  std::vector<Scalar> weights_ = std::vector<Scalar>(std::int64_t{capacity_} * most_kept_);
  std::vector<double> found_;  ///< The values that the last search ended with.
  /// How much of an eigenvector that it missed each vector would have, if the drawn one had 1.
  std::vector<double> hidden_ = std::vector<double>(capacity_ + 1);
  std::vector<double> old_hidden_ = hidden_;
  bool has_outgrown_hiding_ = false;
  int steps_between_looks_ = first_steps_between_looks_;

  int size_ = 0;         ///< Of the basis, apart from the vector that comes next.
  double coupling_ = 0;  ///< Between its last vector and that one.
  double norm_ = 0;      ///< That of A is at least this.
  std::int64_t iterations_ = 0;
  std::uint64_t draws_ = 0;
};

}  // namespace
}  // namespace sparsa::solvers

namespace sparsa::detail {

template <Value T>
Eigenpairs<T> lanczos(const LinearOperator<T>& a, const EigenOptions<T>& options) {
  return solvers::Lanczos<T>(a, options).run();
}

#define SPARSA_INSTANTIATE(T) \
  template Eigenpairs<T> lanczos(const LinearOperator<T>&, const EigenOptions<T>&);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
