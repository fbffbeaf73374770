#!/usr/bin/env bash
# Run a command beside a one-node Slurm that lasts only as long as the command does. Needs root,
# and Debian's slurm-wlm, munge and iproute2.
#
#   tests/workflow/slurm.sh make test
#
# The daemons live in a network namespace that has loopback and nothing else. The command stays
# outside it, and finds Slurm's clients first on its PATH as wrappers that step in.
set -euo pipefail

if (($# == 0)); then
    echo "usage: $0 COMMAND..." >&2
    exit 2
fi

home=$(mktemp -d "${SLURM_LOCAL_DIR:-/tmp}/treefit-slurm.XXXXXX")
namespace=${home##*/}
host=$(hostname -s)
daemons=()

clean_up() {
    if ((${#daemons[@]} == 3)); then
        timeout 5 "$home/bin/scancel" --partition=local || true
        for _ in {1..20}; do
            [[ $(timeout 2 "$home/bin/squeue" --noheader) ]] || break
            sleep 0.5
        done
    fi
    if ((${#daemons[@]})); then
        kill "${daemons[@]}" || true
        wait
    fi
    ip netns delete "$namespace" || true
    rm -rf "$home"
}
trap clean_up EXIT

# Wait up to 20 s for a test to pass.
await() {
    for _ in {1..80}; do
        if "$@"; then return; fi
        sleep 0.25
    done
    echo "Slurm did not start:" >&2
    tail "$home"/*.log >&2
    exit 1
}

node_is_idle() { [[ $(timeout 2 "$home/bin/sinfo" --noheader --format=%t 2>/dev/null) == idle ]]; }

daemon() {
    SLURM_CONF=$home/slurm.conf nsenter --net="/run/netns/$namespace" "$@" >"$home/$1.log" 2>&1 &
    daemons+=($!)
}

chmod 755 "$home"
mkdir "$home"/{bin,spool,state}
ip netns add "$namespace"
ip -netns "$namespace" link set lo up
# With 127.0.0.1 as the only address, Slurm's look-up of that very address fails.
ip -netns "$namespace" address add 127.0.0.2/8 dev lo

cat >"$home/slurm.conf" <<CONF
ClusterName=treefit
SlurmUser=root
SlurmctldHost=$host(127.0.0.1)
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=8000
PartitionName=local Nodes=$host Default=YES
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
# A container offers no cgroups or mail, and may report more processors than it has.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
# There is no accounting database, so squeue has to remember finished jobs.
MinJobAge=3600
CONF

for client in sacct sacctmgr sbatch scancel scontrol sinfo squeue srun; do
    printf '#!/bin/sh\nSLURM_CONF=%q exec nsenter --net=%q %q "$@"\n' \
        "$home/slurm.conf" "/run/netns/$namespace" "$(command -v "$client")" >"$home/bin/$client"
    chmod +x "$home/bin/$client"
done

mungekey --keyfile="$home/munge.key"
daemon munged --foreground --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munged.pid" --seed-file="$home/munged.seed"
await test -S "$home/munge.socket"
daemon slurmctld -D
daemon slurmd -D
await node_is_idle

TREEFIT_TEST_SLURM=1 PATH=$home/bin:$PATH "$@"
