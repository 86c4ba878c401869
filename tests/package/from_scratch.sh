#!/usr/bin/env bash
# Gets sparsa as a user would, in an empty folder away from the checkout, and runs a product.
# Each way compiles the whole library, so `make test` leaves them out.
#
# usage: tests/package/from_scratch.sh pip | fetch_content | WHEEL
# The first two take the last commit. PYTHON names the interpreter, and CMAKE_ARGS adds options.
set -euo pipefail
way=${1:?usage: tests/package/from_scratch.sh pip | fetch_content | WHEEL}
[[ $way != *.whl ]] || way=$(realpath "$way")
here=$(dirname "$(realpath "$0")")
url=file://$(git -C "$here" rev-parse --show-toplevel)
commit=$(git -C "$here" rev-parse HEAD)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$here"/{fetched,square.cpp,square.py} .

install_and_run() {
  "${PYTHON:-python3}" -m venv env
  env/bin/pip install --quiet "$1"
  env/bin/python -I square.py
  env/bin/sparsa multiply C.mtx.xz
}

case $way in
  pip)
    install_and_run "git+$url@$commit"
    ;;
  *.whl)
    install_and_run "$way"
    libraries=$(ldd env/lib/*/site-packages/sparsa/{_core*.so,bin/sparsa})
    on_every_linux='lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z|amdhip64)\.so'
    if grep -F '=>' <<<"$libraries" | grep -vF /site-packages/ | grep -vE "$on_every_linux"; then
      echo "the wheel lacks these libraries" >&2
      exit 1
    fi
    ;;
  fetch_content)
    read -ra options <<<"${CMAKE_ARGS:-}"
    cmake -S fetched -B build -G Ninja -DCMAKE_BUILD_TYPE=Release "${options[@]}" \
      -DSPARSA_URL="$url" -DSPARSA_COMMIT="$commit"
    cmake --build build
    build/square
    ;;
  *)
    echo "there is no way called $way" >&2
    exit 2
    ;;
esac
echo "passed: $way"
