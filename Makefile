# A front to CMake that also installs what is missing. docs/building.md describes the targets.

PREFIX ?= /usr/local
HIP_ARCHITECTURES ?= gfx90a gfx1030
CMAKE_FLAGS ?=
FILES ?=
PYTHON ?= python3
FUZZ_SECONDS ?= 1800

# Paths reach the shell through the environment, so that no character in them has a meaning.
override MATRIX := $(value MATRIX)
override PREFIX := $(value PREFIX)
export MATRIX PREFIX
MAKEOVERRIDES :=

export CMAKE_GENERATOR ?= Ninja

build_packages := g++ cmake ninja-build pkg-config libfmt-dev libarchive-dev libcli11-dev \
                  libeigen3-dev libfast-float-dev libhwy-dev libpng-dev nlohmann-json3-dev zlib1g-dev
test_packages := libgtest-dev libgmock-dev libboost-context-dev locales \
                 libopenmpi-dev openmpi-bin python3-dev python3-venv
lint_packages := git clang-format-19 clang-tidy-22 libomp-22-dev libclang-rt-22-dev
# A ROCm from AMD has its own compiler and rocPRIM.
hip_packages := $(if $(wildcard $(or $(ROCM_PATH),/opt/rocm)/bin/hipcc),,\
                     hipcc libamdhip64-dev librocprim-dev)

venv := build/venv
need := @tools/install_packages.sh $(build_packages)
configure := cmake -S . --no-warn-unused-cli $(CMAKE_FLAGS)
interpreter := -DPython3_EXECUTABLE="$$PWD/$(venv)/bin/python"
with_tests := -DSPARSA_BUILD_TESTS=ON $(interpreter)
with_python := -DSPARSA_BUILD_PYTHON=ON $(interpreter)
# Left to itself, the program starts no GPU for a job as small as the demo.
best_device := $$(build/sparsa devices | grep -o "^gpu:0" || echo cpu)
ctest := ctest --output-on-failure --no-tests=error --parallel $$(nproc) --test-dir
sources := git ls-files -z --cached --others --exclude-standard -- $(or $(FILES),.) | grep -zE
clang_format := $(sources) '\.(cpp|hpp|cu|cuh)$$' | xargs -0r clang-format-19

.PHONY: all demo test lint format hip test-hip sanitize-gpu fuzz bench wheel install clean
.NOTPARALLEL:

all:
	$(need)
	$(configure) -B build
	cmake --build build --target sparsa_programs

demo: all
ifeq ($(MATRIX),)
	build/sparsa generate fem 20 -o build/demo.mtx
	build/sparsa multiply build/demo.mtx --device $(best_device)
else
	build/sparsa multiply --device $(best_device) -- "$$MATRIX"
endif

test: $(venv)/installed
	$(need) $(test_packages)
	$(configure) -B build $(with_tests) $(with_python) -DSPARSA_BUILD_BENCH=OFF
	cmake --build build
	$(ctest) build

lint: $(venv)/installed
	$(need) $(test_packages) $(lint_packages)
	$(configure) -B build $(with_tests) $(with_python) -DSPARSA_BUILD_BENCH=ON
	$(clang_format) --dry-run --Werror
	$(sources) '\.pyi?$$' | xargs -0r $(venv)/bin/ruff format --check
	$(sources) '\.pyi?$$' | xargs -0r $(venv)/bin/ruff check
	$(sources) '\.py$$' | grep -zv '^tests/' | xargs -0r $(venv)/bin/mypy
	$(venv)/bin/python tools/tidy.py build $(FILES)

format: $(venv)/installed
	$(need) $(lint_packages)
	$(clang_format) -i
	$(sources) '\.pyi?$$' | xargs -0r $(venv)/bin/ruff format

hip: $(venv)/installed
	$(need) $(test_packages) $(hip_packages)
	$(configure) -B build-hip $(with_tests) -DSPARSA_BUILD_EMULATOR=OFF -DSPARSA_GPU=hip \
	  -DSPARSA_BUILD_SANITIZED=OFF -DSPARSA_HIP_ARCHITECTURES="$(subst $() ,;,$(strip $(HIP_ARCHITECTURES)))"
	cmake --build build-hip

test-hip: hip
	build-hip/sparsa devices
	$(ctest) build-hip

# Left out: tests that only add size or count, and for racecheck those with threads on the host, of
# whose launches it loses track.
sanitize-gpu: all $(venv)/installed
	$(need) $(test_packages)
	$(configure) -B build $(with_tests)
	cmake --build build --target sparsa_tests
	build/sparsa devices | grep gpu:0
	for tool in memcheck initcheck synccheck racecheck; do \
	  threads=$$([ $$tool != racecheck ] || echo 'Load.*:*.Threads*'); \
	  SPARSA_SLOW_GPU=1 compute-sanitizer --tool $$tool --report-api-errors no --error-exitcode 1 \
	    build/tests/sparsa_tests --gtest_filter="*/gpu*:-Large*:$$threads" || exit; \
	done

fuzz: all $(venv)/installed
	$(need) clang-22 llvm-22 libclang-rt-22-dev libomp-22-dev
	CXX=clang++-22 cmake -S tests/fuzz -B build-fuzz -DSPARSA_LIBRARY="$$PWD/build/src/libsparsa.so"
	cmake --build build-fuzz
	$(venv)/bin/python tests/fuzz/seeds.py build-fuzz/corpus
	cd build-fuzz && printf '%s\n' matrix_market numpy | xargs -P 2 -I % env ./fuzz_% corpus/% \
	  -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -timeout=60 -print_final_stats=1

bench: $(venv)/installed
	$(need) $(test_packages)
	$(configure) -B build $(with_python) -DSPARSA_BUILD_BENCH=ON
	cmake --build build
	PATH="$$PWD/$(venv)/bin:$$PATH" bench/run.sh build

# auditwheel copies in the libraries that sparsa uses, but for the GPU's own.
wheel: $(venv)/installed
	$(need) python3-dev
	rm -rf build/wheel
	CMAKE_ARGS="$(CMAKE_FLAGS)" $(venv)/bin/pip --python "$$(command -v "$(PYTHON)")" \
	  wheel --no-deps --wheel-dir build/wheel .
	PATH="$$PWD/$(venv)/bin:$$PATH" auditwheel repair --exclude 'libamdhip64.so*' \
	  --wheel-dir dist build/wheel/*.whl

install: all
	cmake --install build --prefix "$$PREFIX"

clean:
	rm -rf build build-fuzz build-hip dist

$(venv)/installed: tools/requirements.txt
	$(need) python3-venv
	python3 -m venv $(venv)
	$(venv)/bin/pip install --quiet --requirement $<
	@touch $@
