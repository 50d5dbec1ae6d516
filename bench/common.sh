# shellcheck shell=bash
# shellcheck disable=SC2034 # The scripts that source this file use its variables.
# What the benchmarks share. WEFT sets the program, which is otherwise built first.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
root=$(dirname "$0")/..
weft=${WEFT:-$root/build/weft}
[[ -n ${WEFT:-} ]] || "$root/scripts/build"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The floor's network, in which a tick is a nanosecond.
like_floor="traffic.size=256B link.rate=256Gb/s link.delay=1ns switch.delay=4ns switch.buffer=1KiB"
like_floor+=" traffic.include_self=true run.warmup=0ns"
torus8="torus:8x8x8 $like_floor traffic.load=0.3 run.duration=150us"
torus16="torus:16x16x16 $like_floor traffic.load=0.15 run.duration=20us"
torus32="torus:32x32x32 $like_floor traffic.load=0.075 run.duration=3us"

# Runs a command with its output in $scratch/output, and prints what the whole process took.
timed() {
    local TIMEFORMAT='%R %U %S' elapsed user system
    { time command time -q -f %M -o "$scratch/memory" "$@" >"$scratch/output" 2>&3; } \
        3>&2 2>"$scratch/time"
    read -r elapsed user system <"$scratch/time"
    jq "{elapsed_s: $elapsed, cpu_s: ($user + $system), peak_mib: (. / 1024)}" "$scratch/memory"
}

# Prints a run's result, with the figures of `timed` and of its `engine` at the top.
time_weft() {
    timed "$weft" run "$@" --json --quiet >"$scratch/took"
    jq -s '.[0] + .[0].engine + .[1]' "$scratch/output" "$scratch/took"
}

describe_machine() {
    echo "$(lscpu | sed -n 's/^Model name: *//p'), $(nproc) cores," \
        "$(awk '/^MemTotal/ { printf "%.0f", $2 / 1048576 }' /proc/meminfo) GiB, $(uname -sm)"
    echo "$("${CC:-cc}" --version | sed -n 1p); load average $(cut -d' ' -f1 /proc/loadavg)"
}

# Calls a function so many times. Each call prints an object of figures, and this prints the median,
# the least and the most of each.
repeat() {
    local count figure median least most
    for ((count = 0; count < $1; count++)); do
        "${@:2}"
    done >"$scratch/figures"
    jq -rs '(.[0] | keys_unsorted[]) as $name | map(.[$name]) | sort
        | [$name, (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2, first, last] | @tsv' \
        "$scratch/figures" |
        while IFS=$'\t' read -r figure median least most; do
            printf '  %-44s %8.3f  (%.3f to %.3f)\n' "$figure" "$median" "$least" "$most"
        done
}

# Makes $scratch/floor from the source that FLOOR names, or fails with a message.
prepare_floor() {
    local source=${FLOOR:-${WEFT_TEST_DATA:-$root/../shared}/bench/floor.c}
    [[ -f $source ]] || { echo "  Skipped the floor: there is no $source" && return 1; }
    [[ -x $scratch/floor ]] || "${CC:-cc}" -O3 -o "$scratch/floor" "$source" -lm || exit
}

# Sattolo's shuffle, in which no host sends to itself, with a generator that is the same in any awk.
write_permutation() {
    awk -v hosts="$1" -v bytes="$2" 'BEGIN {
        for (i = 0; i < hosts; i++) to[i] = i
        for (state = 1; --i > 0;) {
            state = state * 16807 % 2147483647
            other = state % i; swapped = to[i]; to[i] = to[other]; to[other] = swapped
        }
        print "Nodes " hosts "\nConnections " hosts
        for (i = 0; i < hosts; i++) print i "->" to[i] " id " i + 1 " start 0 size " bytes
    }'
}
