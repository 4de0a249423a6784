#!/usr/bin/env bash
# tests/sanitize_gpu.sh [BACKEND ...]  runs the GPU tests that ./run test built under
# compute-sanitizer's memcheck, racecheck and initcheck, on a sample of the random formulas.
set -euo pipefail
cd "$(dirname "$0")/../build/tests"

export CUEXPR_REQUIRE_GPU=1 CUEXPR_RANDOM_SCALE=${CUEXPR_RANDOM_SCALE:-0.05}
(($#)) || set -- switch pointers virtual jit

# TOOL BACKEND AREA
sanitize() {
  local tool=(compute-sanitizer --error-exitcode 1 --tool "$1") log=$1.$2.$3.log
  if [[ $1 == memcheck ]]; then
    tool+=(--leak-check full)
  else
    tool+=(--force-blocking-launches) # or they lose track of launches from several threads
  fi
  # Compiling is slow, so jit gets a smaller sample.
  [[ $2 != jit ]] || local -x CUEXPR_SHARD=0/11
  # These areas have long fixed series too, and many launches a job.
  [[ $3 != shapes && $3 != reductions && $3 != lines ]] || local -x CUEXPR_SHARD=${CUEXPR_SHARD:-0/7}
  local test=(conformance/conformance_tests --subcase="$2" --test-suite="$3"
    --test-case-exclude='spilled values over*,long reductions*')
  [[ $3 != batch ]] || test=(batch/batch_tests --subcase="$2" --test-suite-exclude=gpu)
  [[ $3 != language ]] || test=(api/api_tests --source-file='*language_test*')
  if [[ "$1 $3" == 'racecheck batch' ]]; then
    # racecheck is slow for each launch, and these tests make thousands to get what they expect.
    tool+=(--kernel-name kns=interpret_batch)
    # A million rows are too many for it, and it can hang when several threads launch at once.
    test+=(--test-case-exclude='neither the bound*,threads share*')
  fi
  if timeout --foreground --verbose --kill-after 10 15m "${tool[@]}" "${test[@]}" &>"$log"; then
    echo "$*: $(tail -n 1 "$log") ($SECONDS s)"
  else
    echo "$*: FAILED, see $PWD/$log"$'\n'"$(head -n 40 "$log")"
    return 1
  fi
}
export -f sanitize

{
  for side in gpu staged; do
    printf "%s $side batch\n" racecheck memcheck initcheck
  done
  printf '%s gpu language\n' memcheck initcheck
  for area in shapes reductions lines layout spills operations random cases; do
    for backend; do
      printf "%s $backend $area\n" racecheck memcheck initcheck
    done
  done
} | xargs -L 1 -P "$(nproc)" bash -c 'sanitize "$@"' sanitize
