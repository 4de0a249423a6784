#!/usr/bin/env bash
# tests/compile_architectures.sh [ARCHITECTURE ...]  compiles every kernel file for each supported
# generation of GPUs, or for those given. It needs nvcc, and no GPU.
set -euo pipefail
cd "$(dirname "$0")/.."

(($#)) || set -- 75 80 89 90 120

# FILE ARCHITECTURE
compile() {
  nvcc -std=c++20 --fmad=false --jump-table-density=20 -Werror=all-warnings -Iinclude \
    -arch="sm_$2" -cubin -o /dev/null "$1" && echo "$1 compiles for sm_$2"
}
export -f compile

for file in kernels/*/*.cu; do
  printf "$file %s\n" "$@"
done | xargs -L 1 -P "$(nproc)" bash -c 'compile "$@"' compile
