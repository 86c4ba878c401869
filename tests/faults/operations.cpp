#include "faults/operations.hpp"

#include <numeric>

#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using O = Operands&;

template <class T>
void append(std::string& bytes, const T* data, std::int64_t count, Device device) {
  const std::size_t end = bytes.size();
  bytes.resize(end + count * sizeof(T));
  copy<char>(reinterpret_cast<const char*>(data), device, &bytes[end], Device::cpu(),
             std::ssize(bytes) - end);
}

/// The same arrays, of which sparsa may keep no analysis.
CsrView<const double> borrowed(const Csr<double>& a) {
  return {unchecked, a.rows(), a.cols(), a.nnz(), a.offsets(), a.indices(), a.values(), a.device()};
}

std::vector<int> backwards(std::int64_t count) {
  std::vector<int> order(count);
  std::iota(order.rbegin(), order.rend(), 0);
  return order;
}

void make_prepared(O o) { o.prepared = prepare(o.a); }

}  // namespace

Csr<double> mixed_matrix(Device device, bool large) {
  Generator make;
  const std::int64_t side = large ? 12 : 2;
  return upload(block_diagonal({make.box_stencil({side, side, side}), make.arrow(6 * side),
                                make.power_law(20 * side, 60 * side)}),
                device);
}

Operands::Operands(const Csr<double>& matrix, const Scratch& folder)
    : device(matrix.device()),
      scratch(folder),
      a(matrix.clone()),
      c(matrix.clone()),
      triplets(to_coo(matrix).transpose()),
      blocks(to_bsr(matrix, {2, 2})),
      x(row_sums(matrix)),
      y(matrix.rows(), 1.0, device),
      wide_x(matrix.rows(), 24, 2.0, device, Layout::col_major),
      wide_y(matrix.rows(), 24, 3.0, device) {}

std::string Operands::state() const {
  std::string bytes;
  for (const Csr<double>* matrix : {&a, &c}) {
    append(bytes, matrix->offsets(), matrix->rows() + 1, matrix->device());
    append(bytes, matrix->indices(), matrix->nnz(), matrix->device());
    append(bytes, matrix->values(), matrix->nnz(), matrix->device());
  }
  append(bytes, triplets.row_indices(), triplets.nnz(), device);
  append(bytes, triplets.col_indices(), triplets.nnz(), device);
  append(bytes, triplets.values(), triplets.nnz(), device);
  append(bytes, blocks.indices(), blocks.blocks(), device);
  append(bytes, blocks.values(), blocks.nnz(), device);
  for (const Vector<double>* v : {&x, &y}) append(bytes, v->data(), v->size(), v->device());
  for (const Dense<double>* d : {&wide_x, &wide_y}) append(bytes, d->data(), d->size(), device);
  return bytes;
}

std::vector<Operation> conversions() {
  return {{"there and back", [](O o) { o.c = o.a.to(Device::cpu()).clone().to(o.device); }},
          {"a transpose", [](O o) { o.c = to_csr(o.a.transpose()); }},
          {"from triplets", [](O o) { o.c = to_csr(o.triplets); }},
          {"to triplets", [](O o) { o.triplets = to_coo(o.blocks); }},
          {"to blocks", [](O o) { o.blocks = to_bsr(o.triplets, {4, 2}); }},
          {"from blocks", [](O o) { o.c = to_csr(o.blocks.transpose()); }},
          {"from dense", [](O o) { o.c = from_dense(o.wide_x); }},
          {"to dense", [](O o) { o.wide_y = to_dense(slice_cols(o.triplets, 0, 24)); }}};
}

std::vector<Operation> sparse_products() {
  return {{"A = A A", [](O o) { o.a = o.a * o.a; }},
          {"C = 2 A' B + 3 C", [](O o) { multiply(2, o.a.transpose(), o.triplets, 3, o.c); }},
          {"blocks", [](O o) { o.blocks = o.blocks * o.blocks; }},
          {"a sum", [](O o) { o.c += o.triplets; }},
          {"host data", [](O o) { o.c = multiply(o.device, o.a.to(Device::cpu()), o.a); }},
          {"within a mask", [](O o) { o.c = masked_product(o.a, o.a, o.c); }},
          {"outside a mask", [](O o) { o.c = masked_product(o.a, o.a, o.c, Masking::outside); }},
          {"top k", [](O o) { o.c = top_k_product(o.a, o.a, 3); }},
          {"samples", [](O o) { sampled_product(2, o.wide_x, o.wide_y.transpose(), 3, o.c); }}};
}

std::vector<Operation> plans() {
  return {{"plan", [](O o) { plan_product(o.a, o.a).multiply(o.a, o.a, o.c); }},
          {"refill", [](O o) { o.plan.multiply(o.a.transpose(), o.a, o.c); },
           [](O o) {
             o.plan = plan_product(o.a.transpose(), o.a);
             o.c = -1.0 * o.plan.multiply(o.a.transpose(), o.a);
           },
           true},
          {"blocks", [](O o) { o.block_plan.multiply(o.blocks, o.blocks, o.blocks); },
           [](O o) { o.block_plan = plan_product(o.blocks, o.blocks); }},
          {"Galerkin", [](O o) { plan_galerkin(o.a, o.c).multiply(o.a, o.c, o.c); },
           [](O o) { o.c = slice_cols(o.a, 0, 8); }},
          {"assembly", [](O o) {
             plan_assembly(o.triplets).assemble({o.a.nnz(), o.a.values(), o.device}, o.c);
           }}};
}

std::vector<Operation> dense_products() {
  return {
      {"y = A y", [](O o) { o.y = o.a * o.y; }},
      {"borrowed", [](O o) { multiply(2, borrowed(o.a).transpose(), o.x, 3, o.y); }},
      {"by columns", [](O o) { multiply(2, o.triplets, o.wide_x, 3, o.wide_y); }},
      {"prepare", [](O o) { o.y = prepare(o.a) * o.x + o.y; }},
      {"prepared", [](O o) { o.y = o.x + o.prepared.transpose() * o.x; }, make_prepared},
      {"refresh",
       [](O o) {
         o.prepared.refresh(o.triplets.transpose());
         o.y = o.prepared.transpose() * o.x;
       },
       make_prepared},
      {"several products",
       [](O o) { o.y = o.x - o.y + o.a.transpose() * o.x + o.blocks * o.x + borrowed(o.a) * o.x; }},
      {"several columns",
       [](O o) { o.wide_y += o.a * o.wide_x + o.triplets * (o.blocks.transpose() * o.wide_x); }},
      {"many terms", [](O o) { o.y = o.x + o.y + o.x + o.x + o.x + o.x + o.a * o.x; }},
      {"hadamard", [](O o) { o.y = hadamard(o.a * o.x, o.triplets * o.x) + o.blocks * o.x; }},
      {"a norm", [](O o) { o.y *= norm(o.a * o.x) + norm(o.triplets) + sum(o.wide_x); }}};
}

std::vector<Operation> toolbox() {
  return {{"prune", [](O o) { o.c = prune(o.a, 1); }},
          {"triangle", [](O o) { o.c = lower_triangle(o.triplets); }},
          {"slice", [](O o) { o.c = slice_rows(slice_cols(o.a, 2, 20), 1, 30); }},
          {"permute", [](O o) { o.c = permute(o.a, backwards(o.a.rows())); }},
          {"select", [](O o) { o.c = select_cols(select_rows(o.a, {5, 1, 5}), {3, 0, 3}); }},
          {"stack", [](O o) { o.c = vstack(hstack(o.a, o.c), hstack(o.c, o.a)); }},
          {"kron", [](O o) { o.c = kron(o.a, identity<double>(2, o.device)); }},
          {"diagonal", [](O o) { o.c = diagonal_matrix(diagonal(o.a, 1)); }},
          {"scale", [](O o) { o.c = scale_cols(o.a, col_norms(o.a)); }},
          {"entrywise", [](O o) { o.c = hadamard(cast<double>(abs(cast<float>(o.a))), o.c); }}};
}

std::vector<Operation> solvers() {
  const auto make_definite = [](O o) {
    o.a = add(1, o.a + o.a.transpose(), 1000, identity<double>(o.a.rows(), o.device));
  };
  std::vector<Operation> all{
      {"block Jacobi", [](O o) { o.c = block_jacobi(o.a, 4); }, make_definite},
      {"Lanczos",
       [](O o) { o.wide_y = lanczos(o.a, {.max_iterations = 6, .basis_size = 4}).vectors; },
       make_definite}};
  for (const SolveMethod method :
       {SolveMethod::cg, SolveMethod::gmres, SolveMethod::bicgstab, SolveMethod::lsqr}) {
    const auto run = [=](O o) {
      solve(method, o.a, o.x, o.y, {.max_iterations = 3, .restart = 2});
    };
    all.push_back({name(method), run, make_definite});
  }
  return all;
}

std::vector<Operation> files() {
  std::vector<Operation> all;
  for (const std::string file : {"a.mtx", "a.tar.gz", "a.npz"}) {
    all.push_back({"read " + file, [=](O o) { o.c = read<Csr<double>>(o.scratch / file); },
                   [=](O o) { write(o.scratch / file, slice_rows(o.triplets, 0, 20)); }});
  }
  for (const std::string file : {"a.mtx", "a.mtx.zst", "a.npz"}) {
    all.push_back({"write " + file, [=](O o) { write(o.scratch / file, o.blocks); }});
  }
  all.push_back({"dense", [](O o) {
                   write(o.scratch / "x.npy", o.a * o.x);
                   o.y = read<Vector<double>>(o.scratch / "x.npy");
                 }});
  return all;
}

}  // namespace sparsa::test
