require_package(libeigen3-dev Eigen3 3.4 NO_MODULE)

target_sources(sparsa_host PRIVATE
  bicgstab.cpp
  cg.cpp
  course.cpp
  gmres.cpp
  lanczos.cpp
  lsqr.cpp
  ritz.cpp
  solve.cpp)
target_link_libraries(sparsa_host PRIVATE Eigen3::Eigen)
