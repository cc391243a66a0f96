# shellcheck shell=bash
# Shared by the scripts, which all work from the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export CUWHY_CACHE=${CUWHY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/cuwhy-tests}

# Installs those of the Debian or Ubuntu packages that are missing. Elsewhere it only names them.
need_packages() {
  if ! command -v apt-get > /dev/null; then
    echo "This is not Debian or Ubuntu; make sure that you have the equivalents of: $*" >&2
    return
  fi
  local package missing=() sudo=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2> /dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Builds the release preset. Arguments go to CMake.
build_release() {
  need_packages g++ cmake ninja-build ccache git ca-certificates pkg-config libre2-dev libcli11-dev libfmt-dev nlohmann-json3-dev \
    libmbedtls-dev libutfcpp-dev libutf8proc-dev libarchive-dev zlib1g-dev libzstd-dev liblzma-dev liblz4-dev libsquashfuse-dev \
    libyaml-cpp-dev
  # Ubuntu 22.04 has g++ 11, which lacks std::expected, and no toml++, which CMake then fetches.
  if [[ -z ${CXX:-} ]] && (($(g++ -dumpversion | cut -d. -f1) < 12)); then
    need_packages g++-12
    export CC=gcc-12 CXX=g++-12
  fi
  if apt-cache show libtomlplusplus-dev &> /dev/null; then need_packages libtomlplusplus-dev; fi
  cmake --preset release "$@"
  cmake --build --preset release --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

# Puts the Python tools for tests and linting on PATH, in an environment outside the tree.
use_python_tools() {
  need_packages python3 python3-venv
  local tools=$CUWHY_CACHE/tools
  [[ -x $tools/bin/pip ]] || python3 -m venv "$tools"
  "$tools/bin/pip" install --quiet -r tests/requirements.txt -r scripts/requirements.txt
  export PATH=$tools/bin:$PATH
}
