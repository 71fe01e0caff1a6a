#!/usr/bin/env bash
set -euo pipefail

# Only the headers of the two MPIs are used. conda cannot put both in one environment, so MPICH is
# among the build tools.
# shellcheck disable=SC2086 # the compiler packages give several words in CMAKE_ARGS
cmake -S . -B build -G Ninja $CMAKE_ARGS -DSEINE_TESTS=OFF -DSEINE_LINK_SHARED=ON -DSEINE_CUDA=ON \
  -DPython_EXECUTABLE="$PYTHON" -DSEINE_PYTHON_DIR="$SP_DIR" -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON \
  -DSEINE_OPENMPI_INCLUDE="$PREFIX/include" -DSEINE_MPICH_INCLUDE="$BUILD_PREFIX/include"
cmake --build build --parallel "$CPU_COUNT"
cmake --install build --strip

# The environment's Python has matplotlib, whether or not it is on the PATH.
sed -i "1c#!$PREFIX/bin/python" "$PREFIX/share/seine/seine-plot"
# CUDA's runtime is compiled in.
cp -r "$(jq -r .link.source "$PREFIX"/conda-meta/cuda-cudart-static_*.json)/info/licenses" cuda-licenses
