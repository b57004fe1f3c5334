# ./dev install and ./dev package. docs/installing.md describes them.

# Refuses, before a build that may take long, a prefix where installing would fail or do harm.
check_prefix() {
  local prefix=$1 folder nearest
  # The loader splits a run path at a colon and expands $NAME in it. CMake misreads the others.
  if [[ $prefix == *[:\$\;\\[:cntrl:]]* ]]; then
    fail "cannot install in '$prefix': the path may hold none of : \$ ; \\ and no control character" 2
  fi
  if [[ -L $prefix/lib/mlc/libraries ]]; then
    fail "'$prefix' holds mlc's conda package or its build; choose another prefix" 2
  fi
  if [[ $prefix/ == "$PWD"/docs/* || $prefix/ == "$PWD"/examples/* ]]; then
    fail "cannot install in '$prefix': docs and examples are themselves installed" 2
  fi
  for folder in bin include lib/mlc share; do
    nearest=$prefix/$folder
    until [[ -e $nearest ]]; do
      nearest=$(dirname "$nearest")
    done
    [[ -d $nearest ]] || fail "cannot install in '$prefix': '$nearest' is not a folder" 2
    [[ -w $nearest ]] || fail "cannot write to '$nearest'; choose another prefix, such as ~/.local, \
or install as root as docs/installing.md says" 2
  done
}

command_install() {
  [[ $# == 1 && $1 == [!-]* ]] || fail "install takes one folder, such as ~/.local" 2
  local prefix=$1
  [[ $prefix == /* ]] || prefix=$caller_folder/$prefix
  prefix=$(realpath -m "$prefix")
  check_prefix "$prefix"
  command_build mlc >&2
  umask 022
  "$toolchain/bin/cmake" --install build --prefix "$prefix" >/dev/null
  echo "installed ${prefix%/}/bin/mlc"
}

command_package() {
  (($# == 0)) || fail "package takes no arguments" 2
  need_environment package
  command_build mlc >&2
  umask 022
  exec "$toolchain/bin/python" -m tools.package
}
