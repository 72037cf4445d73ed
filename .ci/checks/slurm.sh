#!/bin/bash
# A Slurm array gives the same results as a local run, on a real one-node cluster.
#
# The cluster has no authentication, so it lives in a network namespace of its own, where nobody else can reach it.
# Needs root, Debian's slurmctld, slurmd, slurm-client and iproute2, and the program's path in DUALGAP.
set -euo pipefail
DUALGAP=$(realpath "${DUALGAP:?set DUALGAP to the built program}")
export DUALGAP
if [ "${1:-}" != --inside ]; then
    exec unshare --net "$0" --inside
fi
ip link set lo up
# Slurm resolves no address on a machine that has only 127.0.0.1.
ip addr add 127.0.0.2/8 dev lo

scratch=$(mktemp -d)
daemons=()
finish() {
    status=$?
    if [ "$status" != 0 ]; then tail -n 20 "$scratch"/*.log "$scratch"/*/slurm/*/*.log 2>/dev/null || true; fi
    if [ ${#daemons[@]} -gt 0 ]; then kill "${daemons[@]}" 2>/dev/null || true; fi
    wait
    rm -rf "$scratch"
}
trap finish EXIT
cd "$scratch"
mkdir state spool
host=$(hostname -s)
export SLURM_CONF=$scratch/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=dualgap
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
SlurmctldLogFile=$scratch/slurmctld.log
SlurmdLogFile=$scratch/slurmd.log
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000 State=UNKNOWN
PartitionName=short Nodes=ALL Default=NO MaxTime=10 State=UP
CONF
slurmctld -D >/dev/null 2>&1 &
daemons+=($!)
slurmd -D >/dev/null 2>&1 &
daemons+=($!)
for _ in $(seq 60); do
    [ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ] && break
    sleep 0.5
done

# Neither the experiment's name nor the folder's may be read by a shell or as one of Slurm's patterns.
cat >grid.toml <<'CONFIG'
name = "a; touch $(pwd)/injected `touch injected`\n#SBATCH --partition=none"
solvers = ["smo", "clarabel-dual"]
[[data]]
builtin = "wdbc"
test_fraction = 0.5
[problem]
scale = "standard"
kernel = ["linear", "rbf(gamma=0.03)"]
C = [0.1, 10]
[limits]
seconds = 60
memory_mb = 1000
[slurm]
partition = "short"
time = "7"
memory_mb = 1234
tasks = 3
CONFIG
cluster="it's \$(touch injected) 100%a here"
"$DUALGAP" run grid.toml --out local --json >/dev/null
"$DUALGAP" run grid.toml --out "$cluster" --shard 1/4 --json >/dev/null
timeout 180 "$DUALGAP" run grid.toml --out "$cluster" --slurm --wait --json >submitted.json
scontrol show job --oneliner >jobs.txt
"$DUALGAP" run grid.toml --out "$cluster" --slurm --json >again.json
test -s "$cluster/slurm/1/task-3.log"

# The default time is over the partition's limit, and the default memory over the node's.
cat >plain.toml <<'CONFIG'
solvers = ["smo", "clarabel-dual"]
data = { generator = "moons(rows=40)" }
slurm = { partition = "short" }
CONFIG
timeout 180 "$DUALGAP" run plain.toml --out 'back\slash %j' --slurm --wait --json >/dev/null 2>warnings.txt
grep -q 'the partition allows 10' warnings.txt
grep -q 'the place of --mem=8500M' warnings.txt
grep -q '2 jobs ran' 'back\slash %j'/slurm/1/task-*.log
"$DUALGAP" verify 'back\slash %j' >/dev/null

python3 - "$cluster" <<'PYTHON'
import json
import sys
from pathlib import Path


def numbers(folder: str) -> list[object]:
    results = json.loads(Path(folder, "results.json").read_text())
    kept: list[object] = [results["agreement"]]
    for job in results["jobs"]:
        metrics = {name: value for name, value in job["metrics"].items() if not name.endswith(("seconds", "_mb", "load"))}
        solution = json.loads(Path(folder, "solutions", job["key"] + ".json").read_text())["solution"]
        assert job["verdict"] == "certified", job
        kept.append((job["key"], metrics, solution))
    return kept


assert len(numbers("local")) == 9 and numbers(sys.argv[1]) == numbers("local"), "the cluster's results differ"
submitted, again = (json.loads(Path(name).read_text()) for name in ("submitted.json", "again.json"))
assert submitted["jobs"] == {"total": 8, "ran": 0, "reused": 2, "submitted": 6}, submitted
assert again["jobs"]["reused"] == 8 and "slurm" not in again, again
jobs = Path("jobs.txt").read_text().splitlines()
assert len(jobs) == 4, "expected three tasks and the report's job"
for wanted in ("JobState=COMPLETED", "Partition=short", "TimeLimit=00:07:00", "MinMemoryNode=1234M"):
    assert all(wanted in job for job in jobs), (wanted, jobs)
assert "others could use too" in Path(sys.argv[1], "report.html").read_text()
assert not list(Path().rglob("injected")), "a name was run as a command"
PYTHON
echo "slurm: the array's results equal the local run's"
