# shellcheck shell=bash
# What .ci/run and .ci/full share. Source it.
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/setup.sh"
cd "$root" || exit

if [ -d ../shared ]; then
  SEINE_TEST_SHARED=$(cd ../shared && pwd)
  export SEINE_TEST_SHARED SEINE_TEST_DATA=${SEINE_TEST_DATA:-${XDG_CACHE_HOME:-$HOME/.cache}/seine/data}
  bash ../shared/data/get "$SEINE_TEST_DATA"
fi

# Usage: sanitized NAME LABELS NAMES_LEFT_OUT [CMAKE_OPTION ...]
sanitized() {
  local build=$root/build-$1 labels=$2 left_out=$3
  shift 3
  build_seine -DSEINE_CUDA=OFF -DSEINE_WERROR=ON -DCMAKE_BUILD_TYPE=RelWithDebInfo \
    -DCMAKE_C_FLAGS_RELWITHDEBINFO='-O2 -g1 -DNDEBUG' "$@"
  SEINE_TEST_SECONDS=300 ctest --test-dir "$build" --parallel "$tests_at_once" --timeout 1200 --output-on-failure \
    --no-tests=error -L "$labels" -E "$left_out"
}
