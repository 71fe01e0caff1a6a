# shellcheck shell=bash
# Set-up that scripts/quickstart, scripts/test and .ci/run share. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${SEINE_BUILD:-$root/build}
# Many tests spend half of their time waiting for mpirun.
# shellcheck disable=SC2034
tests_at_once=$(($(nproc) + 2))

say() { printf '== %s\n' "$*" >&2; }

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

# Installs those of these Debian packages that are missing.
install_packages() {
  local package missing=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "installing ${missing[*]}"
  as_root apt-get -qq update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Where packages cannot be installed: fails, listing the programs and pkg-config modules not found.
list_missing() {
  local need missing=()
  for need in "$@"; do
    command -v "$need" >/dev/null || pkg-config --exists "$need" 2>/dev/null || missing+=("$need")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "this is not Debian or Ubuntu; please install: ${missing[*]}"
  return 1
}

install_build_tools() {
  if has_apt; then
    install_packages gcc g++ make cmake pkg-config patchelf python3-dev libopenmpi-dev openmpi-bin \
      libhwloc-dev zlib1g-dev libxxhash-dev libjansson-dev libisal-dev libzstd-dev liblzma-dev libbz2-dev
  else
    list_missing cc make cmake pkg-config python3 hwloc zlib libxxhash jansson
  fi
}

# With a GPU but no toolkit, gets one without touching the driver where that is possible.
# Adds what CMake then needs to cuda_options.
install_cuda() {
  local driver toolkit=$build/cuda/nvidia/cu13
  driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null | head -n 1) || return 0
  if command -v nvcc >/dev/null || [ -x "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc" ]; then return 0; fi
  if [ "${driver%%.*}" -ge 580 ]; then
    if [ ! -x "$toolkit/bin/nvcc" ]; then
      say "installing NVIDIA's compiler and NCCL into $build/cuda"
      if has_apt; then install_packages python3-pip; fi
      python3 -m pip install -q --target "$build/cuda" 'cuda-toolkit[nvcc,cudart,cccl]==13.0.*' nvidia-nccl-cu13
      ln -s lib "$toolkit/lib64"
    fi
    cuda_options=("-DCMAKE_CUDA_COMPILER=$toolkit/bin/nvcc" "-DNCCL_INCLUDE=$build/cuda/nvidia/nccl/include"
      "-DCMAKE_BUILD_RPATH=$build/cuda/nvidia/nccl/lib")
  elif ! has_apt || ! install_packages nvidia-cuda-toolkit; then
    say "there is a GPU, but no CUDA toolkit could be had for driver $driver: building for the CPU only"
  fi
}

# Arguments go to CMake.
build_seine() {
  local cuda_options=()
  install_build_tools
  install_cuda
  say "building in $build"
  cmake -S "$root" -B "$build" "${cuda_options[@]}" "$@" --log-level=WARNING
  cmake --build "$build" --parallel "$(nproc)" | sed -n '/Built target/p'
}
