// A visitor for std::visit, made of one lambda for each alternative.
#pragma once

namespace sparsa {

template <class... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};

template <class... Lambdas>
Overloaded(Lambdas...) -> Overloaded<Lambdas...>;

}  // namespace sparsa
