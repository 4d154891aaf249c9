#!/bin/sh
# Run this on every node of a Runpod Instant Cluster. The node whose NODE_RANK is 0 prints the table.

# eth0 carries only internet traffic there.
export NCCL_SOCKET_IFNAME=ens1
exec all_reduce_perf --job join -g "$NUM_TRAINERS" -b 8 -e 8G -f 2 -T 300 --explain
