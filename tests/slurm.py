"""A real SLURM of one node on loopback, without cgroups or accounting. Needs root, and Debian's slurm-wlm and munge."""

import fcntl
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

import runs

# Snakemake's job steps drop SLURM_CONF from their environment, so the files have to be in the usual place.
ETC = Path("/etc/slurm")
FILES = "slurm.conf", "cgroup.conf"
PREFIX = "shardsmith-slurm-"
PARTITION = "tests"
REQUEUING, URGENT = "requeuing", "urgent"
"""A job in URGENT preempts others: those in PARTITION end, and those in REQUEUING go back into the queue."""


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def until(condition, what, seconds=300):
    """The limit is there to end a test that hangs."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return found


def jobs(states="all"):
    """SLURM's account of each submission so far, in order."""
    fields = {"id": "%A", "state": "%T", "cores": "%C", "memory": "%m", "limit": "%l", "folder": "%Z", "comment": "%k"}
    lines = ask("squeue", "--noheader", f"--states={states}", "--sort=i", "--format=" + "|".join(fields.values()))
    return [dict(zip(fields, line.split("|"), strict=True)) for line in lines.splitlines()]


def preempt_all():
    """Take the whole node for a moment."""
    subprocess.run(["srun", f"--partition={URGENT}", "--exclusive", "--chdir=/", "true"], check=True, timeout=300)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def _settings(state, cores):
    return {
        "ClusterName": "shardsmith",
        "SlurmUser": "root",
        "SlurmctldHost": "localhost(127.0.0.1)",
        "SlurmctldPort": _free_port(),
        "SlurmdPort": _free_port(),
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "AuthInfo": f"socket={state}/munge.socket",
        "StateSaveLocation": state / "saved",
        "SlurmdSpoolDir": state / "spool",
        "SlurmctldPidFile": state / "slurmctld.pid",
        "SlurmdPidFile": state / "slurmd.pid",
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU_Memory",
        "SlurmdParameters": "config_overrides",
        "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0",
        "ReturnToService": 2,
        "KillWait": 2,
        "MinJobAge": 3600,
        "NodeName": f"localhost NodeAddr=127.0.0.1 CPUs={cores} RealMemory=16000",
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "CANCEL",
        f"PartitionName={PARTITION} Nodes": "ALL Default=YES",
        f"PartitionName={REQUEUING} Nodes": "ALL PreemptMode=REQUEUE",
        f"PartitionName={URGENT} Nodes": "ALL PreemptMode=OFF PriorityTier=2",
    }


@contextmanager
def _daemon(log, *command):
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            yield
        finally:
            process.kill()  # when asked politely, a daemon may take two minutes


@contextmanager
def _in_usual_place(state):
    """Links that a killed test has left are replaced. Any other configuration is somebody's cluster."""
    links = [ETC / name for name in FILES]
    foreign = [link for link in links if os.path.lexists(link) and PREFIX not in os.path.realpath(link)]
    runs.require(not foreign, "a machine without a SLURM configuration of its own")
    try:
        for link in links:
            link.unlink(missing_ok=True)
            link.symlink_to(state / link.name)
        yield
    finally:
        for link in links:
            link.unlink(missing_ok=True)


@contextmanager
def cluster(cores=2):
    """One at a time on a machine: a second caller waits for the first."""
    programs = all(map(shutil.which, ["munged", "slurmctld", "slurmd", "sbatch"]))
    runs.require(programs and os.geteuid() == 0, "SLURM, or root to start it")
    runs.require(find_spec("snakemake_executor_plugin_slurm"), "snakemake-executor-plugin-slurm")
    with ExitStack() as stack:
        turn = os.open(ETC, os.O_RDONLY)
        stack.callback(os.close, turn)
        fcntl.flock(turn, fcntl.LOCK_EX)

        state = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=PREFIX)))
        state.chmod(0o755)
        (state / "slurm.conf").write_text("".join(f"{key}={value}\n" for key, value in _settings(state, cores).items()))
        (state / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # loaded though unused, and v2 needs systemd
        stack.enter_context(_in_usual_place(state))

        (state / "munge.key").touch(0o600)
        (state / "munge.key").write_bytes(os.urandom(128))
        files = [f"--{name}-file={state}/munge.{name}" for name in ("key", "pid", "seed")]
        munge = "munged", "--foreground", "--force", f"--socket={state}/munge.socket", *files
        stack.enter_context(_daemon(state / "munged.log", *munge))
        until((state / "munge.socket").exists, "munged", 30)
        stack.enter_context(_daemon(state / "slurmctld.log", "slurmctld", "-D"))
        stack.enter_context(_daemon(state / "slurmd.log", "slurmd", "-D", "-N", "localhost"))
        until(lambda: ask("sinfo", "--noheader", "--format=%t") == "idle", "the node", 60)
        try:
            yield
        finally:
            if left := ask("squeue", "--noheader", "--format=%A").split():
                ask("scancel", *left)
                until(lambda: not ask("squeue", "--noheader"), "the jobs to end", 60)
