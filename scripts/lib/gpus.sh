# shellcheck shell=sh
# Source this file for list_gpus and gencode_for.

# The compute capability of each GPU, such as 90, one a line.
list_gpus() {
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | sed -n 's/^\([0-9]*\)\.\([0-9]\)$/\1\2/p'
}

# Only these GPUs' architectures, which takes a fraction of the time of all.
gencode_for() {
  echo "$1" | sort -u | sed 's/.*/-gencode=arch=compute_&,code=sm_&/' | paste -s -d ' ' -
}
