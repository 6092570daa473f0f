# shellcheck shell=bash
# Sourced from the repository's root. Puts programs on the PATH, and installs missing ones into .cache/tools.

repository=$PWD
tools=$repository/.cache/tools

# provide PROGRAM PACKAGE: the machine's own PROGRAM, or else the one in conda-forge's PACKAGE.
provide() {
  command -v "$1" >/dev/null || use_package "$2"
}

use_package() {
  local prefix=$tools/${1%%[=<>]*}
  install_once "$prefix" install_package "$1"
  PATH=$prefix/bin:$PATH
}

# install_once FOLDER COMMAND...: runs COMMAND... FOLDER, unless that has succeeded before.
install_once() {
  local folder=$1
  shift
  [ ! -e "$folder/.installed" ] || return 0
  echo "Installing $(basename "$folder") into $tools" >&2
  mkdir -p "$tools"
  rm -rf "$folder"
  "$@" "$folder" >&2
  touch "$folder/.installed"
}

install_package() {
  local package=$1 prefix=$2 client
  for client in micromamba mamba conda; do
    if command -v "$client" >/dev/null; then
      "$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package"
      return
    fi
  done
  # Rattler is the conda project's own client library, and needs only pip.
  install_once "$tools/rattler" python3 -m pip install --quiet 'py-rattler==0.28.*' --target
  PYTHONPATH=$tools/rattler python3 "$repository/scripts/lib/install_package.py" "$package" "$prefix"
}
