#!/usr/bin/env bash
# Runs every benchmark that was built, on the generated suite and on the real matrices.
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
suite=$build/suite-$seed-$scale
if [[ ! -d $suite ]]; then
  "${PYTHON:-python3}" "$data/suite.py" "$suite.part" --seed "$seed" --scale "$scale" >&2
  mv "$suite.part" "$suite"
fi

status=0
for program in "$build"/bench/bench_*; do
  "$program" "$suite"/*.npz && "$program" "$data"/matrices/*.mtx.xz || status=1
done
exit $status
