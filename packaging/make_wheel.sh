#!/usr/bin/env bash
# Makes a wheel in dist/ that needs only Python 3.9 or later and glibc 2.28 or later. The compilers
# and libraries come from conda-forge, through micromamba, and are kept in build-wheel/.
# Usage: packaging/make_wheel.sh [CMAKE_OPTION ...]
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
work=${SEINE_WHEEL_BUILD:-$root/build-wheel}
tools=$work/tools
glibc=2.28
[ "$(uname -m)" = x86_64 ] && platform=linux-64 || platform=linux-aarch64

# Usage: create FOLDER PACKAGE ...
create() {
  [ -d "$1/conda-meta" ] || micromamba create -qy --override-channels -c conda-forge -p "$@"
}

# CUDA 12 runs on older drivers than CUDA 13. The pin chooses the libxml2 that does without ICU.
MAMBA_PINNED_PACKAGES='icu<0a0' create "$tools" python=3.9 cmake ninja pkg-config jq \
  "gcc_$platform=13" "gxx_$platform=13" "sysroot_$platform=$glibc" cuda-version=12.9 cuda-nvcc \
  cuda-cudart-static 'libhwloc>=2.12' libxml2-devel xxhash jansson zlib isa-l zstd liblzma-devel bzip2
"$tools/bin/python" -m pip install -q scikit-build-core auditwheel wheel 'patchelf>=0.18'
# Only the headers of these are used. Those of an old MPI also serve its later versions.
create "$work/openmpi" --no-deps 'openmpi=4.1=h*'
create "$work/mpich" --no-deps 'mpich=4.0=h*'
create "$work/nccl" --no-deps nccl=2.27

export PATH=$tools/bin:$PATH PKG_CONFIG_LIBDIR=$tools/lib/pkgconfig
compiler=$tools/bin/$(uname -m)-conda-linux-gnu
rm -rf "$work/wheel"
CC=$compiler-gcc CXX=$compiler-g++ CUDAHOSTCXX=$compiler-g++ LDFLAGS=-Wl,-rpath-link,$tools/lib \
  python -m pip wheel -v --no-deps --no-build-isolation -w "$work/wheel" -C "build-dir=$work/cmake" \
  "${@/#/-Ccmake.args=}" -Ccmake.args=-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON \
  -Ccmake.define.{SEINE_CUDA=ON,"CMAKE_PREFIX_PATH=$tools","NCCL_INCLUDE=$work/nccl/include"} \
  -Ccmake.define.{"SEINE_OPENMPI_INCLUDE=$work/openmpi/include","SEINE_MPICH_INCLUDE=$work/mpich/include"} .

cd "$work/wheel"
auditwheel repair --only-plat --plat "manylinux_${glibc/./_}_$(uname -m)" -w repaired ./*.whl
wheel unpack repaired/*.whl
tree=$(echo seine-*/)

# auditwheel leaves the compiler's search path in the files that needed no repair.
patchelf --remove-rpath "$tree"*.data/scripts/seine "$tree"seine/lib/seine-mpi/*
# An MPI has its own hwloc and libxml2, of other versions, and its calls must not end up in these.
clashing=("$tree"seine.libs/lib{hwloc,xml2}-*)
"$compiler-nm" -D --defined-only "${clashing[@]}" | awk 'NF == 3 { print $3, "bundled_" $3 }' | sort -u >symbols
patchelf --rename-dynamic-symbols symbols "${clashing[@]}" "$tree"seine/lib/libseine.so.*

# Usage: add_license PACKAGE_RECORD
add_license() {
  local folder
  folder=$(echo "$tree"*.dist-info)/licenses/$(jq -r '.name + "-" + .version' "$1")
  cp -rT "$(jq -r .link.source "$1")/info/licenses" "$folder"
}
for library in "$tree"seine.libs/*; do
  # auditwheel has put a hash in each name.
  name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}[.]/./')
  add_license "$(grep -lF "\"lib/$name\"" "$tools"/conda-meta/*.json)"
done
# Parts of these are compiled in.
for record in "$tools"/conda-meta/cuda-{cudart-static,cccl}_*.json; do add_license "$record"; done

mkdir -p "$root/dist"
rm -f "$root"/dist/seine-*.whl
wheel pack -d "$root/dist" "$tree"
