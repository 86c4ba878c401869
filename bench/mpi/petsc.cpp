#include <petscmat.h>

#include <memory>
#include <stdexcept>

#include "mpi/contender.hpp"

namespace sparsa::bench {
namespace {

using Matrix = std::shared_ptr<std::remove_pointer_t<Mat>>;
using Column = std::shared_ptr<std::remove_pointer_t<Vec>>;

void check(PetscErrorCode code) {
  if (code != 0) throw std::runtime_error("PETSc failed with code " + std::to_string(code));
}

Matrix owned(Mat a) {
  return {a, [](Mat old) { MatDestroy(&old); }};
}

Column owned(Vec x) {
  return {x, [](Vec old) { VecDestroy(&old); }};
}

Matrix copy_of(const mpi::Csr<double>& a, MatType type = MATAIJ) {
  const auto own = a.own_rows();
  const std::vector<PetscInt> offsets(own.offsets(), own.offsets() + own.rows() + 1);
  const std::vector<PetscInt> indices(own.indices(), own.indices() + own.nnz());
  Mat m = nullptr;
  check(MatCreate(PETSC_COMM_WORLD, &m));
  check(MatSetSizes(m, own.rows(), a.col_parts().own().size(), a.rows(), a.cols()));
  check(MatSetType(m, MATAIJ));
  // Only the one that suits the number of ranks does anything.
  check(MatSeqAIJSetPreallocationCSR(m, offsets.data(), indices.data(), own.values()));
  check(MatMPIAIJSetPreallocationCSR(m, offsets.data(), indices.data(), own.values()));
  check(MatConvert(m, type, MAT_INPLACE_MATRIX, &m));
  return owned(m);
}

Contender vector_product(const Matrix& a, const mpi::Vector<double>& operand) {
  Vec right = nullptr;
  Vec left = nullptr;
  check(MatCreateVecs(a.get(), &right, &left));
  check(VecPlaceArray(right, operand.local().data()));
  const Column x = owned(right);
  const Column y = owned(left);
  const auto answer = [y] {
    PetscInt size = 0;
    const double* elements = nullptr;
    check(VecGetLocalSize(y.get(), &size));
    check(VecGetArrayRead(y.get(), &elements));
    std::vector<double> own(elements, elements + size);
    check(VecRestoreArrayRead(y.get(), &elements));
    return own;
  };
  return {[a, x, y] { check(MatMult(a.get(), x.get(), y.get())); }, answer};
}

Contender sparse_product(const Task& task, const Matrix& a, const Matrix& b, const char* method) {
  const auto c = std::make_shared<Matrix>();
  const auto run = [=] {
    if (!task.is_planned || !*c) {
      c->reset();
      Mat m = nullptr;
      check(MatProductCreate(a.get(), b.get(), nullptr, &m));
      *c = owned(m);
      check(MatProductSetType(
          m, task.operation == Operation::product ? MATPRODUCT_AB : MATPRODUCT_PtAP));
      check(MatProductSetAlgorithm(m, method));
      check(MatProductSetFill(m, PETSC_DEFAULT));
      check(MatProductSetFromOptions(m));
      check(MatProductSymbolic(m));
    }
    check(MatProductNumeric(c->get()));
  };
  const auto answer = [c, task] {
    const Contender probe = vector_product(*c, task.x);
    probe.run();
    return probe.answer();
  };
  return {run, answer};
}

std::vector<const char*> algorithms_for(Operation operation, bool is_alone) {
  using Names = std::vector<const char*>;
  if (operation == Operation::product) {
    return is_alone ? Names{"sorted", "scalable", "scalable_fast", "rowmerge", "hypre"}
                    : Names{"nonscalable", "scalable", "seqmpi", "backend", "hypre"};
  }
  return is_alone ? Names{"scalable", "rap", "hypre"}
                  : Names{"nonscalable", "scalable", "allatonce_merged", "backend", "hypre"};
}

}  // namespace

std::vector<Method> petsc_methods(const Task& task) {
  if (PetscInitializeCalled == PETSC_FALSE) check(PetscInitializeNoArguments());
  std::vector<Method> methods;
  if (task.operation == Operation::vector_product) {
    for (const MatType type : {MATAIJ, MATSELL}) {
      methods.push_back({type, [=] { return vector_product(copy_of(task.a, type), task.x); }});
    }
    return methods;
  }
  const Matrix a = copy_of(task.a);
  const Matrix b = copy_of(task.b);
  const mpi::Communicator& ranks = task.a.communicator();
  const bool has_empty_rank = ranks.sum(task.a.local().rows() == 0 ? 1 : 0) > 0;
  for (const char* name : algorithms_for(task.operation, ranks.size() == 1)) {
    if (has_empty_rank && name == std::string("hypre")) continue;  // It would never return.
    methods.push_back({name, [=] { return sparse_product(task, a, b, name); }});
  }
  return methods;
}

}  // namespace sparsa::bench
