# The commands of ./dev. They run in the root of the checkout.

toolchain=$envs/toolchain
python_tools=$envs/test/bin
failures=()

# One job for each core, and for each 1.5 GiB of memory: a compiler on MLIR's headers needs that.
job_count() {
  local cores bytes limit
  cores=$(env -u OMP_NUM_THREADS nproc)
  bytes=$(($(getconf _PHYS_PAGES) * $(getconf PAGE_SIZE)))
  if limit=$(grep -sxE '[0-9]+' /sys/fs/cgroup/memory.max) && ((limit < bytes)); then
    bytes=$limit
  fi
  local fit=$((bytes / (1536 << 20)))
  echo $((fit < 1 ? 1 : fit < cores ? fit : cores))
}

jobs=${MLC_JOBS:-$(job_count)}
[[ $jobs =~ ^[1-9][0-9]*$ ]] || fail "MLC_JOBS must be a positive number, not '$jobs'" 2

# step NAME COMMAND... goes on after a failure; finish_steps reports them all.
step() {
  echo "== $1" >&2
  "${@:2}" || failures+=("$1")
}

finish_steps() {
  ((${#failures[@]} == 0)) || fail "failed: ${failures[*]}"
}

# source_files GLOB COMMAND... runs COMMAND on the project's files whose names match.
source_files() {
  find . \( -path ./build -o -path ./.git \) -prune -o -type f -name "$1" -exec "${@:2}" {} +
}

clang_format() {
  source_files '*.cpp' "$toolchain/bin/clang-format" "$@" &&
    source_files '*.[ch]' "$toolchain/bin/clang-format" "$@"
}

configure() {
  local arguments=(
    -S "$PWD" -B build -G Ninja
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2
    -DCMAKE_C_COMPILER="$toolchain/bin/clang" -DCMAKE_CXX_COMPILER="$toolchain/bin/clang++"
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_LINKER_TYPE=LLD
    -DMLC_WARNINGS_AS_ERRORS="${MLC_WARNINGS_AS_ERRORS:-OFF}"
    -DMLC_CUDA="${MLC_CUDA:-}"
    # CMake looks in the environment and in its C library, and nowhere else.
    -DCMAKE_PREFIX_PATH="$toolchain"
    -DCMAKE_LIBRARY_PATH="$toolchain/x86_64-conda-linux-gnu/sysroot/usr/lib64"
    -DCMAKE_FIND_USE_{CMAKE_SYSTEM,SYSTEM_ENVIRONMENT,CMAKE_ENVIRONMENT,PACKAGE_ROOT}_PATH=OFF
    -DCMAKE_FIND_USE_PACKAGE_REGISTRY=OFF
  )
  if ! grep -qsxF -- "${arguments[*]}" build/.configured || [[ ! -f build/build.ninja ]]; then
    rm -f build/.configured
    cmake --fresh --log-level=WARNING "${arguments[@]}" >&2
    echo "${arguments[*]}" >build/.configured
  fi
}

command_setup() {
  (($# > 0)) || fail "setup needs the name of an environment; see ./dev --help" 2
  local name
  for name; do
    need_environment "$name"
  done
}

command_build() (
  need_environment toolchain
  # shellcheck disable=SC2030
  export PATH=$toolchain/bin:$PATH
  # These let checkouts share ccache's results, also where a precompiled header is used.
  export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 CCACHE_PCH_EXTSUM=1
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
  configure
  ninja -C build -j "$jobs" "$@"
)

command_demo() {
  (($# == 0)) || fail "demo takes no arguments" 2
  command_build mlc >&2
  mkdir -p build/demo
  local program=build/demo/digits weights=build/demo/digits.weights.h5 data=examples/digits.npz
  show build/bin/mlc compile examples/digits.json -o $program
  show $program train --data $data --epochs 10 --save-weights $weights
  show $program evaluate --data $data --weights $weights
  show $program predict --data $data --weights $weights --output build/demo/predictions.csv
  show head -n 4 build/demo/predictions.csv
}

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

command_test() {
  local suite
  (($# > 0)) || set -- unit lit python
  for suite; do
    [[ $suite =~ ^(unit|lit|python)$ ]] || fail "the suites are unit, lit and python, not '$suite'" 2
  done
  [[ $* != *python* ]] || command_setup test tensorflow pytorch browser package
  command_build all
  for suite; do
    case $suite in
      unit) step unit "$toolchain/bin/ctest" --test-dir build --parallel "$jobs" --progress \
        --output-on-failure --no-tests=error ;;
      lit) step lit "$toolchain/bin/lit" --succinct --verbose --workers "$jobs" test/lit ;;
      # Each worker imports JAX, so more than a few only cost time and memory.
      python) step python "$python_tools/pytest" --quiet --numprocesses $((jobs < 8 ? jobs : 8)) ;;
    esac
  done
  finish_steps
}

command_lint() {
  command_setup toolchain test
  step clang-format clang_format --dry-run --Werror
  step ruff-format "$python_tools/ruff" format --check
  step ruff "$python_tools/ruff" check
  step mypy "$python_tools/mypy"
  step biome "$python_tools/biome" ci --error-on-warnings tools/mlc/page/web
  step shellcheck "$python_tools/shellcheck" --external-sources --check-sourced dev .ci/run
  # clang-tidy needs the generated headers, and the build's record of what each file includes.
  command_build all
  step clang-tidy "$python_tools/python" -m tools.dev.tidy --jobs "$jobs" "$@"
  finish_steps
}

command_format() {
  (($# == 0)) || fail "format takes no arguments" 2
  command_setup toolchain test
  clang_format -i
  "$python_tools/ruff" check --select I --fix --quiet
  "$python_tools/ruff" format
  "$python_tools/biome" check --write tools/mlc/page/web
}

command_supported() {
  (($# == 0)) || fail "supported takes no arguments" 2
  need_environment test
  command_build mlc-classes >&2
  KERAS_BACKEND=jax KERAS_HOME=$PWD/build/test/keras "$python_tools/python" -m tools.dev.supported
}

command_bench() {
  need_environment test
  [[ " $* " =~ \ (-h|--help)\  ]] || command_build mlc >&2
  # It may be how this machine finds NVIDIA's driver.
  [[ ! " $* " =~ \ --target[\ =]cuda\  ]] || export LD_LIBRARY_PATH=$host_library_path
  exec "$python_tools/python" -m tools.bench "$@"
}

command_gpu_bundle() {
  need_environment test
  if [[ ! " $* " =~ \ (-h|--help)\  ]]; then
    command_build mlc >&2
    [[ -e build/lib/mlc/libdevice.bc ]] ||
      fail "the bundle needs the CUDA toolkit; docs/gpu.md says how to get it"
    command_build cuda_backend_test cuda_kernels_test nccl_processes_test >&2
  fi
  exec "$python_tools/python" -m tools.gpu_bundle "$@"
}
