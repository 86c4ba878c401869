// The ground state of a complex Hamiltonian, by Lanczos.
//
// usage: example_ground_state [HAMILTONIAN [STATE]]
// Without a file it builds a chain of spins from Kronecker products, whose energy is known.

#include <iomanip>
#include <iostream>
#include <numbers>

#include <sparsa/sparsa.hpp>

using namespace sparsa;
using Number = std::complex<double>;

namespace {

constexpr int spins = 14;

/// Neighbours exchange their spins, and pick up a phase as they do.
Csr<Number> twisted_chain(Device device) {
  const Number phase = std::polar(1.0, 0.3);
  const Coo<Number> exchange(4, 4, {1, 2}, {2, 1}, {phase, std::conj(phase)}, device);
  const auto untouched = [&](int count) { return identity<Number>(1L << count, device); };
  Csr<Number> h(1L << spins, 1L << spins, device);
  for (int left = 0; left + 2 <= spins; ++left) {
    h += kron(kron(untouched(left), exchange), untouched(spins - 2 - left));
  }
  return h;
}

/// The chain is one of free fermions, which fill the modes of negative energy.
double energy_of_chain() {
  double energy = 0;
  for (int mode = 1; mode <= spins / 2; ++mode) {
    energy -= 2 * std::cos(std::numbers::pi * mode / (spins + 1));
  }
  return energy;
}

}  // namespace

int main(int argc, char** argv) try {
  const Device device = Device::best();
  const Csr<Number> h = argc > 1 ? read<Csr<Number>>(argv[1]).to(device) : twisted_chain(device);
  if (norm(h - h.adjoint()) > 1e-12 * norm(h)) throw InvalidArgument("the matrix is not Hermitian");

  const Eigenpairs<Number> ground = lanczos(prepare(h), {.which = Which::smallest});
  std::cout << name(ground.status) << " after " << ground.iterations << " products, with residual "
            << ground.residuals[0] << "\nenergy " << std::setprecision(12) << ground.values[0]
            << '\n';
  if (argc > 2) write(argv[2], ground.vectors);

  const bool is_right = argc > 1 || std::abs(ground.values[0] - energy_of_chain()) < 1e-9;
  return ground.converged() && is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
