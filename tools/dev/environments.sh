# Makes the conda environments under build/envs, and keeps the host's own tools out of them.

micromamba_version=2.9.0-0
micromamba_releases=${MLC_MICROMAMBA_RELEASES:-https://github.com/mamba-org/micromamba-releases/releases/download}

envs=$(realpath -m build/envs)

check_machine() {
  [[ $(uname -sm) == "Linux x86_64" ]] || fail "mlc builds on Linux x86_64, and this is $(uname -sm)"
  # conda's packages and lit paste paths into command lines without quoting them.
  local path
  for path in "$PWD" "$envs"; do
    if [[ ${path//[\/._+@~-]/} == *[[:space:][:punct:]]* ]]; then
      fail "cannot build in '$path': the toolchain breaks on a path with a space, or with \
punctuation other than ._+@~-. Move the checkout to a folder without them." 2
    fi
  done
}

forget_host_settings() {
  host_library_path=${LD_LIBRARY_PATH:-}
  unset CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH \
    LIBRARY_PATH LD_LIBRARY_PATH LD_RUN_PATH COMPILER_PATH PKG_CONFIG_PATH PYTHONHOME PYTHONPATH \
    "${!CMAKE_@}" "${!HDF5_@}"
  export PYTHONNOUSERSITE=1
}

download() {
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 3 --connect-timeout 30 \
      --speed-limit 1 --speed-time 60 --output "$2" "$1"
  elif command -v wget >/dev/null; then
    wget --no-verbose --tries 3 --timeout 60 --output-document "$2" "$1"
  else
    fail "install curl or wget, or put micromamba, mamba or conda on PATH"
  fi || fail "could not download $1; try again, or put micromamba, mamba or conda on PATH"
}

download_micromamba() (
  local url=$micromamba_releases/$micromamba_version/micromamba-linux-64 expected actual
  scratch=$(mktemp -d "$envs/download.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  echo "dev: no micromamba, mamba or conda on PATH; downloading $url" >&2
  download "$url.sha256" "$scratch/checksum"
  download "$url" "$scratch/micromamba"
  expected=$(head -c 64 "$scratch/checksum")
  actual=$(sha256sum "$scratch/micromamba" | head -c 64)
  [[ $actual == "$expected" ]] || fail "$url does not match its published checksum; try again"
  chmod +x "$scratch/micromamba"
  mv "$scratch/micromamba" "$1"
)

# package_manager create|install PREFIX PACKAGE... runs the one on PATH, or else the pinned
# micromamba. Their versions agree on these commands, but not on how they read an environment file.
package_manager() {
  local tool
  if ! tool=$(type -P micromamba || type -P mamba || type -P conda); then
    tool=$envs/micromamba-$micromamba_version
    [[ -x $tool ]] || download_micromamba "$tool"
  fi
  "$tool" "$1" --yes --quiet --prefix "$2" --override-channels --channel conda-forge "${@:3}" >&2 ||
    fail "$(basename "$tool") could not make $2; its message is above"
}

# need_environment NAME makes or updates build/envs/NAME. The stamp is written last, so that an
# interrupted attempt is redone. It holds the prefix, because an environment cannot be moved.
need_environment() (
  local prefix=$envs/$1 stamp=$envs/$1/.mlc-stamp file wanted packages
  case $1 in
    toolchain) file=environment.yml ;;
    test) file=test/environment.yml ;;
    tensorflow) file=test/tensorflow.yml ;;
    browser) file=test/browser.yml ;;
    package) file=tools/package/environment.yml ;;
    *) file=tools/bench/environments/$1.yml ;;
  esac
  [[ $1 != */* && -f $file ]] || fail "there is no environment '$1'; see ./dev --help" 2
  wanted=$(echo "$prefix" && grep -E '^ *- ' "$file")
  mapfile -t packages < <(sed -n '/^dependencies:/,$ s/^ *- \([^ #]*\).*/\1/p' "$file")

  mkdir -p "$envs"
  exec 9>"$envs/.$1.lock"
  flock 9
  if ! grep -qsxF "$prefix" "$stamp"; then
    echo "dev: making the environment build/envs/$1 from $file" >&2
    rm -rf "$prefix"
    package_manager create "$prefix" "${packages[@]}"
  elif grep -qvxFf "$stamp" <<<"$wanted"; then
    echo "dev: updating the environment build/envs/$1 from $file" >&2
    package_manager install "$prefix" "${packages[@]}"
  else
    return 0
  fi
  echo "$wanted" >"$stamp"
)
