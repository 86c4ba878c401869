// PageRank, as a linear system whose operator is a lambda.
//
// usage: example_pagerank [GRAPH [RANKS]]
// An entry (i, j) of GRAPH is a link from page i to page j, whatever its value.

#include <algorithm>
#include <iostream>
#include <numeric>

#include <sparsa/sparsa.hpp>

using namespace sparsa;

namespace {

Csr<double> kronecker_graph() {
  const Coo<double> seed(3, 3, {0, 0, 1, 1, 2}, {0, 1, 0, 2, 0}, {1, 1, 1, 1, 1});
  Csr<double> graph = identity<double>(1);
  for (int power = 0; power < 7; ++power) graph = kron(graph, seed);
  return graph;
}

void print_best(const std::vector<double>& ranks) {
  std::vector<int> pages(ranks.size());
  std::iota(pages.begin(), pages.end(), 0);
  std::ranges::stable_sort(pages, std::greater(), [&](int page) { return ranks[page]; });
  pages.resize(std::min<std::size_t>(pages.size(), 10));
  for (const int page : pages) std::cout << "page " << page + 1 << ": " << ranks[page] << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr double damping = 0.85;
  const Device device = Device::best();
  const Csr<double> links =
      ones_like((argc > 1 ? read<Csr<double>>(argv[1]) : kronecker_graph()).to(device));
  if (links.rows() != links.cols()) throw InvalidArgument("the matrix of a graph is square");
  const auto follow = prepare(scale_rows(links, reciprocal(row_sums(links))).transpose());

  // A reader who jumps, or finds no link, goes to any page alike. So the ranks are a multiple of
  // the x for which x - damping * follow * x is all ones.
  const auto apply = [&](VectorView<const double> x, VectorView<double> y) {
    multiply(-damping, follow, x, 0, y);
    axpy(1, x, y);
  };
  Vector<double> ranks;
  const SolveResult result =
      gmres(apply, Vector<double>(links.rows(), 1.0, device), ranks, {.rtol = 1e-10});
  ranks /= sum(ranks);

  std::cout << name(result.status) << " after " << result.iterations << " iterations\n";
  print_best(ranks.to_vector());
  if (argc > 2) write(argv[2], ranks);
  return result.converged() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
