// Counts the triangles of a graph with a masked product.
//
// usage: example_triangles [GRAPH]
// An entry (i, j) of GRAPH joins i and j, whatever its value and direction. Loops are ignored.

#include <cmath>
#include <iostream>

#include <sparsa/sparsa.hpp>

using namespace sparsa;

namespace {

long long count_triangles(const Csr<double>& graph) {
  if (graph.rows() != graph.cols()) throw InvalidArgument("the matrix of a graph is square");
  // Each edge leads to its lower end. A triangle is then one path of two edges whose ends are
  // joined by a third, and no other path is ever stored.
  const Csr<double> edges = ones_like(lower_triangle(graph + graph.transpose(), -1));
  return std::llround(sum(row_sums(masked_product(edges, edges, edges))));
}

}  // namespace

int main(int argc, char** argv) try {
  const Device device = Device::best();
  if (argc > 1) {
    std::cout << count_triangles(read<Csr<double>>(argv[1]).to(device)) << " triangles\n";
    return 0;
  }
  const long long count = count_triangles(from_dense(Dense<double>(100, 100, 1.0, device)));
  std::cout << count << " triangles among 100 vertices that are all joined\n";
  return count == 100 * 99 * 98 / 6 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
