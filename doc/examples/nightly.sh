#!/bin/sh
# For cron or a CI schedule: nightly.sh FOLDER. Fails if tonight's run fails or is slower than FOLDER/baseline.json.
set -eu

mkdir -p "${1:?usage: $0 FOLDER}"
cd "$1"
tonight=$(date -u +%Y%m%dT%H%M%SZ)

# Five cycles give perf_report a spread to judge by.
all_reduce_perf -g 8 -b 8 -e 8G -f 2 -N 5 -T 300 --record "$tonight.json"

# The first good run becomes the baseline. Delete it to accept a change.
[ -e baseline.json ] || cp "$tonight.json" baseline.json
perf_report compare baseline.json "$tonight.json"
