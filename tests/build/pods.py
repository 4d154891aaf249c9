"""Stand-ins for containers: namespaces over a copy-on-write view of this machine, which they cannot change."""

import json
import os
import re
import shutil
from pathlib import Path

from harness import ROOT, Process, require_that, wait_until
from trees import succeed

DOCKERFILE = (ROOT / "scripts/container/Dockerfile").read_text()
ENTRYPOINT = json.loads(re.search(r"^ENTRYPOINT (.*)", DOCKERFILE, re.MULTILINE)[1])
IMAGE_VARIABLES = dict(pair.split("=") for pair in re.search(r"^ENV (.*)", DOCKERFILE, re.MULTILINE)[1].split())
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
NAMES = ["job-launcher", "job-worker-0", "job-worker-1"]


class Pods:
    """Pod 0 is the launcher, the others are workers. They know each other by name, and share the test's folder."""

    COUNT = len(NAMES)

    def __init__(self, network, folder):
        self.network, self.folder = network, folder
        (folder / "setup").touch()
        self.set_up_with("cp /shared/hosts /etc/hosts")
        hosts = [f"{network.address(pod)} {name}.job.default.svc {name}\n" for pod, name in enumerate(NAMES)]
        (folder / "hosts").write_text("".join(["127.0.0.1 localhost\n", *hosts]))

    def set_up_with(self, line):
        """The line runs in each later pod, before its command."""
        with (self.folder / "setup").open("a") as setup:
            print(line, file=setup)

    def use(self, image):
        """The Dockerfile's second stage. This machine's packages stand in for those that it installs."""
        require_that(all(shutil.which(name, path=PATH) for name in ("sshd", "ssh", "tini")), "sshd, ssh and tini")
        succeed(["cp", "-a", image, self.folder / "image"])
        succeed(["cp", "-a", ROOT / "scripts/container", self.folder / "steps"])
        self.set_up_with("/shared/steps/prepare-system /; cp -R -d /shared/image/. /")
        return self

    def new_key(self, name):
        """Of the type and in the format that the MPI Operator makes."""
        succeed(["ssh-keygen", "-q", "-t", "ecdsa", "-b", 521, "-m", "PEM", "-N", "", "-f", self.folder / name])
        return (self.folder / f"{name}.pub").read_text().strip()

    def mount_operator_secret(self):
        """As Kubernetes mounts one: read-only, in a folder marked writable for all, each file a link."""
        data = self.folder / "secret/..data"
        data.mkdir(parents=True)
        data.parent.chmod(0o1777)
        key = self.new_key("secret/..data/id_rsa")
        (data / "authorized_keys").write_text(f"{key}\n")
        for file in data.iterdir():
            file.chmod(0o600)
            (data.parent / file.name).symlink_to(f"..data/{file.name}")
        self.set_up_with("mkdir /root/.ssh; mount --bind -o ro /shared/secret /root/.ssh")
        return key

    def mount_hostfile(self, line):
        """`line` is a format for a worker's name. Gives the launcher's variables."""
        (self.folder / "hostfile").write_text("".join(line % f"{name}.job.default.svc" + "\n" for name in NAMES[1:]))
        self.set_up_with("install -D /shared/hostfile /etc/mpi/hostfile")
        return {
            "K_MPI_JOB_ROLE": "launcher",
            "OMPI_MCA_orte_keep_fqdn_hostnames": "true",
            "OMPI_MCA_orte_default_hostfile": "/etc/mpi/hostfile",
            "OMPI_MCA_plm_rsh_args": "-o ConnectionAttempts=10",
            "HYDRA_HOST_FILE": "/etc/mpi/hostfile",
        }

    def start(self, pod, args, env=None, command=ENTRYPOINT):
        """`command` and `args` are those of a Kubernetes container."""
        namespaces = ["unshare", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child"]
        line = [*namespaces, Path(__file__).with_name("enter-pod"), self.folder, NAMES[pod], *command, *args]
        variables = {"PATH": PATH, "HOME": "/root", **IMAGE_VARIABLES, **(env or {})}
        return Process(self.network.inside(pod, map(str, line)), variables)

    def run(self, args, env=None, command=ENTRYPOINT):
        return self.start(0, args, env, command).wait()

    @staticmethod
    def wait_for_sshd(process):
        wait_until(lambda: "Server listening" in process.so_far().err or process.so_far().code is not None)
        assert process.so_far().code is None, process.so_far().err
        return process

    @staticmethod
    def signal(process, number):
        """To process 1 alone, as a container runtime does."""
        first = succeed(["pgrep", "--parent", process.popen.pid]).out
        os.kill(int(first), number)
