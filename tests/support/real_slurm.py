"""A Slurm of the user's own: daemons from one folder, on loopback, without root, cgroups or a service."""

import getpass
import ipaddress
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil

PROGRAMS = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
VARIABLES = ("SLURM", "SBATCH_", "SRUN_", "SQUEUE_", "SCANCEL_", "SINFO_")  # of the user's own cluster
OLDEST = (24, 5)  # before it, slurmd loads a cgroup plugin whatever its configuration says
SETTINGS = """
ClusterName=kgcap
SlurmctldHost={host}({address})
SlurmctldPort={port}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=10
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/%n
SlurmdLogFile={folder}/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
GresTypes=gpu
MinJobAge=7200
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
PartitionName=cpu Nodes=ALL MaxTime=60 Default=YES
PartitionName=gpu Nodes=ALL MaxTime=1-0
PartitionName=spare Nodes=ALL PreemptMode=CANCEL
PartitionName=urgent Nodes=ALL PriorityTier=2
"""
NODE = (
    "NodeName={name} NodeHostname={host} NodeAddr={address} Port={port} CPUs=2 RealMemory=16000 Gres=gpu:2\n"
)
# Slurm deals out whatever devices it is told are GPUs.
GPUS = "AutoDetect=off\nName=gpu File=/dev/null\nName=gpu File=/dev/zero\n"


def wait_for(condition, seconds, what):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, f"Waited {seconds} s for {what}."
        time.sleep(0.1)


class RealSlurm:
    def __init__(self, folder):
        self.folder = folder
        self.environment = {"SLURM_CONF": str(folder / "slurm.conf")}

    def call(self, *command, check=True):
        answer = subprocess.run(
            [*map(str, command)], env=self._all_variables(), cwd=self.folder, capture_output=True, text=True
        )
        assert not (check and answer.returncode), answer.stderr
        return answer.stdout

    def jobs(self, rule=""):
        """Oldest first, as Slurm tells of them."""
        fields = {"id": "%i", "state": "%T", "cpus": "%C", "nodes": "%D", "partition": "%P", "comment": "%k"}
        rows = self.call("squeue", "--noheader", "--states=all", "--sort=i", "-o", "|".join(fields.values()))
        jobs = [dict(zip(fields, row.split("|"), strict=True)) for row in rows.splitlines()]
        for job in jobs:
            job["rule"] = job["comment"].removeprefix("rule_").partition("_wildcards")[0]
        return [job for job in jobs if rule in ("", job["rule"])]

    @contextmanager
    def running(self, nodes=1):
        address, names = _check_machine(), [f"n{number}" for number in range(1, nodes + 1)]
        self._configure(address, names)
        files = [f"--{name}-file={self.folder}/munge.{name}" for name in ("key", "pid", "seed")]
        commands = {
            # It would want everyone to have access to the folder.
            "munged": ["munged", "--foreground", "--force", f"--socket={self.folder}/munge.socket", *files],
            "slurmctld": ["slurmctld", "-D"],
            **{f"slurmd-{name}": ["slurmd", "-D", "-N", name] for name in names},
        }
        with ExitStack() as stack:
            for number in signal.SIGTERM, signal.SIGHUP:  # which would otherwise skip the clearing up
                stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
            daemons = []
            for name, command in commands.items():
                daemons.append(stack.enter_context(self._daemon(name, command)))
                wait_for((self.folder / "munge.socket").exists, 10, f"munged: see {self.folder}")
            idle = ("sinfo", "--noheader", "--partition=cpu", "--states=idle", "--responding", "--format=%D")
            wait_for(
                lambda: self.call(*idle, check=False).strip() == str(nodes), 60, f"Slurm: see {self.folder}"
            )
            listening = {end.laddr.ip for daemon in daemons for end in daemon.net_connections()}
            assert address in listening and all(ipaddress.ip_address(ip).is_loopback for ip in listening)
            assert not [part.path for one in daemons for part in one.memory_maps() if "cgroup" in part.path]
            stack.callback(self._cancel_all)
            yield self

    def _configure(self, address, names):
        with ExitStack() as stack:
            held = [stack.enter_context(socket.create_server((address, 0))) for _ in range(len(names) + 1)]
            first, *ports = (one.getsockname()[1] for one in held)
        site = {"host": socket.gethostname().partition(".")[0], "address": address}
        nodes = [NODE.format(name=name, port=port, **site) for name, port in zip(names, ports, strict=True)]
        settings = SETTINGS.format(folder=self.folder, user=getpass.getuser(), port=first, **site)
        (self.folder / "slurm.conf").write_text("".join(nodes) + settings)
        (self.folder / "cgroup.conf").write_text("CgroupPlugin=disabled\n")
        (self.folder / "gres.conf").write_text(GPUS)
        (self.folder / "munge.key").touch(0o600)
        (self.folder / "munge.key").write_bytes(secrets.token_bytes(128))

    def _all_variables(self):
        own = {name: value for name, value in os.environ.items() if not name.startswith(VARIABLES)}
        return own | self.environment | {"PATH": PROGRAMS}

    @contextmanager
    def _daemon(self, name, command):
        with (self.folder / f"{name}.out").open("w") as log:
            process = psutil.Popen(
                ["setpriv", "--pdeathsig=TERM", *command],
                env=self._all_variables(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            yield process
        finally:
            family = [process, *process.children(recursive=True)]
            process.terminate()
            for left in psutil.wait_procs(family, timeout=20)[1]:
                with suppress(psutil.NoSuchProcess):
                    left.kill()

    def _cancel_all(self):
        """A job's processes are no children of a daemon, and would outlive it."""
        self.call("scancel", "--me")
        wait_for(lambda: not self.call("squeue", "--noheader"), 90, "the jobs to end")


def _check_machine():
    """Returns the address of the host's name, on which Slurm listens."""
    assert os.geteuid() != 0, "Run this as an ordinary user: it starts no daemon as root."
    slurmd = shutil.which("slurmd", path=PROGRAMS)
    assert slurmd, "There is no slurmd. Install slurm-wlm from Debian 13 or later."
    version = subprocess.check_output([slurmd, "-V"], text=True)
    assert tuple(map(int, re.findall(r"\d+", version))) >= OLDEST, (
        f"{version.strip()} cannot run without a cgroup plugin. Install 24.05 or later, as Debian 13 has."
    )
    address = socket.gethostbyname(host := socket.gethostname())
    assert ipaddress.ip_address(address).is_loopback, (
        f"Slurm would listen on {address}. Run this where /etc/hosts gives {host} a loopback address."
    )
    return address
