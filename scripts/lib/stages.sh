# shellcheck shell=bash
# The stages of scripts/test. Each starts in the repository's root, with the release build in build/.
# A line of a stage's output that starts with "note: " is shown even when the stage passes.

checks=build-checks

# Instrumented and emulated builds are many times slower, so they draw fewer random cases.
few_cases=25

# Prints the project's files that match the patterns, ended by NULs.
sources() {
  git ls-files -z --cached --others --exclude-standard -- "$@"
}

# install_from_pypi NAME: installs scripts/packages/pypi-NAME.txt in the virtual environment $checks/NAME.
install_from_pypi() {
  local list=scripts/packages/pypi-$1.txt folder=$checks/$1
  if cmp -s "$list" "$folder/installed.txt"; then return; fi

  echo "Installing in $folder: $(grep -v '^#' "$list" | xargs)" >&2
  python3 -m venv --clear "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check --requirement "$list"
  cp "$list" "$folder/installed.txt"
}

provide_nvcc() {
  if command -v nvcc >/dev/null || [[ -x /usr/local/cuda/bin/nvcc ]]; then return; fi

  install_from_pypi cuda
  PATH=$(echo "$PWD/$checks"/cuda/lib/python3*/site-packages/nvidia/cu13/bin):$PATH
}

provide_zig() {
  install_from_pypi zig
  PATH=$(echo "$PWD/$checks"/zig/lib/python3*/site-packages/ziglang):$PATH
  # `zig build` first compiles itself, which takes minutes with optimisation and seconds without.
  export ZIG_DEBUG_CMD=1 ZIG_GLOBAL_CACHE_DIR=$PWD/$checks/zig/cache
}

# configure_check NAME OPTION...: sets up $checks/NAME, which borrows the release build's accy command.
configure_check() {
  local name=$1
  shift
  export PATH=$PWD/build/src:$PATH
  configure "$checks/$name" -Dtool=false -Dwerror=true "$@"
}

# run_tests STAGE FOLDER OPTION...: runs a build's tests, and keeps their log for the summary.
run_tests() {
  local stage=$1 folder=$2 status=0
  shift 2
  rm -f "$folder/meson-logs/testlog.json"
  meson test -C "$folder" --print-errorlogs --timeout-multiplier 10 "$@" || status=$?
  cp "$folder/meson-logs/testlog.json" "$checks/results/$stage.json"
  return "$status"
}

# Installs the release build in $checks/prefix, and lets compilers and programs find it there.
use_installed_accy() {
  local staged=$PWD/$checks/prefix
  flock "$checks/prefix.lock" meson install -C build --no-rebuild --only-changed --quiet --destdir "$staged"

  PKG_CONFIG_PATH=$(dirname "$(find "$staged" -name accy.pc)")
  export PKG_CONFIG_PATH LD_LIBRARY_PATH=${PKG_CONFIG_PATH%/*} PATH=$staged/usr/local/bin:$PATH
}

stage_test() {
  run_tests test build
}

stage_docs() {
  install_from_pypi triton
  use_installed_accy
  PATH=$PWD/$checks/triton/bin:$PATH:/usr/local/cuda/bin
  ACCY=build/src/accy ACCY_BUILD=$PWD/build KERNELS_BUNDLE=build/tests/tool/kernels.accy \
    PYTHONPATH=tests/support:tests/tool python -B -m unittest discover -v -s tests/docs
}

stage_rust() {
  local package
  use_installed_accy
  PATH=$PATH:/usr/local/cuda/bin
  export CARGO_TARGET_DIR=$PWD/$checks/rust CARGO_NET_OFFLINE=true CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0

  sources '*.rs' | xargs -0 rustfmt --check --edition 2021
  for package in bindings/rust examples/rust bench/languages/rust; do
    cargo clippy --manifest-path "$package/Cargo.toml" --workspace --all-targets -- --deny warnings
  done

  LD_LIBRARY_PATH=$PWD/build/tests/cuda/sim CUDA_SIM_PTX_PATH=$PWD/build/src/ops/cuda \
    cargo test --manifest-path tests/rust/Cargo.toml
  python3 -B tests/rust/test_rust.py -v
}

stage_zig() {
  provide_zig
  use_installed_accy
  sources '*.zig' '*.zon' | xargs -0 zig fmt --check
  ACCY=$(command -v accy) PYTHONPATH=tests/support python3 -B tests/zig/test_zig.py -v
}

stage_lint() {
  local status=0
  install_from_pypi linters

  sources '*.c' '*.cc' '*.cpp' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format-22 --dry-run --Werror || status=1
  git grep -lz --untracked -E '^(#!.*sh$|# shellcheck shell=)' -- ':!*.md' |
    xargs -0 shellcheck --external-sources || status=1
  "$checks/linters/bin/ruff" check . || status=1
  # Each folder is a program of its own, and two may have a module of the same name.
  sources '*.py' ':!tests/' | xargs -0 dirname --zero | sort --zero-terminated --unique |
    xargs -0 -n 1 "$checks/linters/bin/mypy" || status=1
  python3 scripts/lib/check_includes.py src || status=1
  return "$status"
}

stage_tidy() {
  # Clang lacks some of GCC's warnings, and would take the system's C++ library, which may be older than the build's.
  local tidy_flags=(-Wno-unknown-warning-option -Wno-error=deprecated-declarations
    "--gcc-install-dir=$(dirname "$("${CXX:-c++}" -print-libgcc-file-name)")")
  mkdir -p "$checks/tidy"
  # This build lacks the files that are left out, so their generated headers are absent.
  sources '*.c' '*.cpp' ':!examples/c/firmware/' ':!tests/firmware/' |
    python3 scripts/lib/tidy_units.py build "$checks/tidy" |
    xargs -0 -P "$(nproc)" -n 1 clang-tidy-22 -p "$checks/tidy" --quiet "${tidy_flags[@]/#/--extra-arg=}"
}

stage_sanitize() {
  # The check of virtual tables needs RTTI, which the library does without.
  local flags='-fno-sanitize-recover=all -fno-sanitize=vptr'
  configure_check sanitize -Doptimization=0 -Db_sanitize=address,undefined \
    -Dc_args="-g1 $flags" -Dcpp_args="-g1 $flags"
  ninja -C "$checks/sanitize" -j "$(nproc)"
  ACCY_TEST_CASES=$few_cases run_tests sanitize "$checks/sanitize"
}

stage_threads() {
  configure_check threads -Doptimization=1 -Db_sanitize=thread -Dcuda=disabled \
    -Dc_args=-g1 -Dcpp_args=-g1
  ACCY_TEST_CASES=$few_cases run_tests threads "$checks/threads" --suite threads
}

# Without optimisation, the standard library's headers are most likely to call into its runtime.
stage_debug() {
  configure_check debug -Doptimization=0 -Ddebug=true
  run_tests debug "$checks/debug" --suite packaging

  # The library is linked as C, so this fails if clang's code needs the C++ runtime.
  CC=clang-22 CXX=clang++-22 configure_check debug-clang -Doptimization=0 -Dtests=false -Dcuda=disabled -Doperations=false
  meson compile -C "$checks/debug-clang" accy:shared_library
}

# Unpacks cmocka for AArch64 in FOLDER, with package lists of its own, so the system gains no architecture.
unpack_arm64_cmocka() (
  local folder=$1 package
  local apt=(apt-get -qq -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder" -o Dir::State::status=/dev/null
    -o APT::Architecture=arm64 -o APT::Architectures=arm64)
  mkdir -p "$folder/lists/partial" && cd "$folder" && "${apt[@]}" update &&
    "${apt[@]}" download libcmocka-dev libcmocka0 || return

  for package in *.deb; do dpkg-deb --extract "$package" . || return; done
)

stage_aarch64() {
  local root=$PWD/$checks/cmocka-arm64
  local options=(--cross-file cross/aarch64-linux.ini -Doptimization=1 -Dcuda=disabled -Dvulkan=disabled)

  if [[ ! -d $root/usr ]] && ! unpack_arm64_cmocka "$root"; then
    configure_check aarch64 "${options[@]}" -Dtests=false
    ninja -C "$checks/aarch64" -j "$(nproc)"
    echo "the library builds, but its tests need cmocka for arm64, which these package sources did not give"
    exit 77
  fi

  export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig
  configure_check aarch64 "${options[@]}" -Dtests=true
  ACCY_TEST_CASES=$few_cases run_tests aarch64 "$checks/aarch64" --suite portable --suite conformance
}

# Prints how far a Cortex-M3 program's stack pointer moves, as QEMU shows it at each branch.
print_stack_peak() {
  local pointers
  mapfile -t pointers < <(
    qemu-system-arm -M mps2-an385 -display none -semihosting -d cpu,nochain -kernel "$1" 2>&1 </dev/null |
      grep -oP 'R13=\K\w+' | sort -u
  )
  echo "its stack peaks at $((16#${pointers[-1]} - 16#${pointers[0]})) bytes"
}

stage_cortex_m3() {
  local example=$checks/cortex-m3/examples/c/firmware/firmware
  configure_check cortex-m3 --cross-file cross/cortex-m3.ini
  ninja -C "$checks/cortex-m3" -j "$(nproc)"
  python3 scripts/lib/firmware_size.py "$example.map" $((22 * 1024)) | sed 's/^/note: /'
  print_stack_peak "$example" | sed 's/^/note: /'

  configure_check cortex-m3-library --cross-file cross/cortex-m3.ini -Doperations=true -Dtests=true
  run_tests cortex-m3 "$checks/cortex-m3-library"
  python3 scripts/lib/firmware_size.py "$checks/cortex-m3-library/tests/firmware/probe.map" $((256 * 1024)) |
    sed 's/^/note: with the kernel library, /'

  configure_check no-os -Dos=false -Doperations=false -Doptimization=0
  run_tests no-os "$checks/no-os"
  cat "$checks/results/no-os.json" >>"$checks/results/cortex-m3.json"

  # Only this build has the firmware programs and their generated headers.
  sources 'examples/c/firmware/*.c' 'tests/firmware/*.c' ':!*/board_cortex_m.c' |
    xargs -0 clang-tidy-22 -p "$checks/no-os" --quiet
}
