#!/usr/bin/env bash
# Runs every benchmark that was built, on the generated suite, on what matrices.py derives from it,
# and on the real matrices.
#
# usage: bench/run.sh BUILD_DIR
# SPARSA_DATA holds suite.py and matrices/. SEED and SCALE choose the suite; the kernels were tuned
# on seed 1 at scale 1.
set -euo pipefail
build=${1:?usage: bench/run.sh BUILD_DIR}
data=${SPARSA_DATA:-$(dirname "$0")/../../shared}
seed=${SEED:-7}
scale=${SCALE:-1.1}

if [[ ! -f $data/suite.py ]]; then
  echo "skipped: $data has no suite.py; set SPARSA_DATA, or give your own files to $build/bench/bench_*" >&2
  exit 1
fi

# usage: generate FOLDER SCRIPT ARGUMENT... The folder is the script's last argument.
generate() {
  [[ -d $1 ]] && return
  "${PYTHON:-python3}" "${@:2}" "$1.part" >&2
  mv "$1.part" "$1"
}
suite=$build/suite-$seed-$scale
generate "$suite" "$data/suite.py" --seed "$seed" --scale "$scale"

status=0
on_both_sets() {
  "$1" "$suite"/*.npz && "$1" "$data"/matrices/*.mtx.xz || status=1
}

with_program() {
  "${PYTHON:-python3}" "$(dirname "$0")/cpu/$1" "$build/sparsa" "${@:2}" || status=1
}

solvers=("${PYTHON:-python3}" "$(dirname "$0")/solvers.py" "$build/sparsa")
spgemm=$build/bench/bench_spgemm
if [[ -x $spgemm && $("$build/sparsa" devices) == *gpu:0* ]]; then
  on_both_sets "$spgemm"
  "$spgemm" --type f32,c64,c128,i64 "$suite"/*.npz || status=1
  "$spgemm" --table plans,transposed,sums "$suite"/*.npz || status=1
  "$spgemm" --table blocks "$suite"/{grid2d,grid7,tet1,circuit,road}.npz || status=1
  more=$suite-more
  generate "$more" "$(dirname "$0")/matrices.py" --seed "$seed" "$suite"
  "$spgemm" "$more"/kinds/*.npz || status=1
  "$spgemm" --table galerkin "$more"/multigrid/*.npz || status=1
  on_both_sets "$build/bench/bench_dense"
  toolbox=$build/bench/bench_toolbox
  on_both_sets "$toolbox"
  "$toolbox" --table partial "$more/names.npz" || status=1
  "$toolbox" --table partial,sampled --type f32,c128,i64 "$suite"/{tet1,rmat}.npz || status=1
  "${solvers[@]}" "$suite"/{grid2d,grid7,tet1,beam3}.npz || status=1
  "$build/bench/bench_copies" || status=1
  with_program devices.py "$suite"/*.npz
  with_program devices.py --output C.npz "$suite"/{web,grid27}.npz
else
  echo "skipped: the comparisons with cuSPARSE need CUDA and an NVIDIA GPU" >&2
fi
# The peers get their memory from malloc, which then asks for huge pages as sparsa does.
GLIBC_TUNABLES=glibc.malloc.hugetlb=1 \
  "$build/bench/bench_cpu" "$data"/matrices/*.mtx.xz "$suite"/*.npz || status=1
with_program files.py "$suite"/{shell6,web}.npz
"${solvers[@]}" --device cpu --repeats 1 "$suite"/{grid2d,tet1,beam3}.npz || status=1
if [[ -x $build/bench/bench_mpi ]]; then
  generate "$suite-more" "$(dirname "$0")/matrices.py" --seed "$seed" "$suite"
  for files in "$suite" "$data/matrices" "$suite-more/multigrid"; do
    # Open MPI refuses to run as root, as containers do, unless told twice.
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
      mpirun "$build/bench/bench_mpi" "$files"/*.*z || status=1
  done
fi

# usage: sweep KIND SIZE SIZE SIZE
sweep() {
  local files=() size
  for size in "${@:2}"; do
    files+=("$build/$1-$size.npz")
    "$build/sparsa" generate "$1" "$size" --seed 11 -o "${files[-1]}" >&2
  done
  "$build/bench/bench_sweep" "${files[@]}" || status=1
  if [[ $("$build/sparsa" devices) == *gpu:0* ]]; then
    "$build/bench/bench_sweep" --gpu "${files[@]}" || status=1
  fi
}
sweep stencil7 3 66 141
sweep fem 2 21 44
sweep powerlaw 63 210000 2100000

in_python() {
  PYTHONPATH=$build/python "${PYTHON:-python3}" "$(dirname "$0")/python/$1" "${@:2}" || status=1
}
in_python sweep.py --device cpu
if [[ $("$build/sparsa" devices) == *gpu:0* ]] && "${PYTHON:-python3}" -c 'import cupy' 2>/dev/null; then
  in_python sweep.py --device gpu
else
  echo "skipped: the sweep on a GPU needs one, and CuPy" >&2
fi
in_python products.py "$suite"/{grid27,beam3,tet1,road,web}.npz
if "${PYTHON:-python3}" -c 'import torch' 2>/dev/null; then
  in_python gradients.py "$data"/matrices/{pubmed,email-Enron,wave,cnr-2000}.mtx.xz \
    "$suite"/{road,web,rmat,uniform}.npz
else
  echo "skipped: the comparison of gradients needs PyTorch" >&2
fi
exit $status
