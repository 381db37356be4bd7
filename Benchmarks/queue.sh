#!/usr/bin/env bash
# queue.sh PROGRAM FOLDER: runs one queue of 100,000 beside ten of 10,000.
# They share a core, so that whatever else slows the machine slows both alike.
set -euo pipefail
results=$(mktemp -d)
trap 'rm -r "$results"' EXIT
core=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)

run() { /usr/bin/time -f '%U %S' -o "$results/$3.time" taskset -c "$core" "$1" "$2" "${@:4}" >"$results/$3.table"; }

run "$1" "$2" long 100000 &
run "$1" "$2" short 10000 10000 10000 10000 10000 10000 10000 10000 10000 10000
wait $!
cat "$results/short.table"
tail -n 1 "$results/long.table"
cat "$results/short.time" "$results/long.time" | awk '
    { cpu[NR] = ($1 + $2) * 10 }
    END { printf "\nCPU for each transfer: %.0f µs at 10,000 and %.0f at 100,000, a ratio of %.2f\n", cpu[1], cpu[2], cpu[2] / cpu[1] }'
