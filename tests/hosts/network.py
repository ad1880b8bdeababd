"""Hosts as Linux namespaces on one bridge. That is inside the first, and not in this machine's network."""

import subprocess
from contextlib import ExitStack, contextmanager

import psutil

from tests.running import wait_for


class Host:
    def __init__(self, name, address, pid):
        self.name, self.address, self.pid = name, address, pid
        # This is on the bridge too, but looks like loopback. On any other address, an Elasticsearch that has
        # peers wants more open files than a container may allow.
        self.second_address = address.replace("10.", "127.", 1)

    def command(self, *words, user=None, env=None):
        """Returns the command that runs a program on this host, with only the given variables."""
        as_user = ["setpriv", f"--reuid={user}", "--regid=nogroup", "--clear-groups"] if user else []
        variables = [f"{name}={value}" for name, value in (env or {}).items()]
        return [
            "nsenter",
            "--all",
            "--target",
            str(self.pid),
            *as_user,
            "env",
            "-i",
            *variables,
            *map(str, words),
        ]

    def ip(self, arguments):
        subprocess.run(["nsenter", "--net", "--target", str(self.pid), "ip", *arguments.split()], check=True)


@contextmanager
def network(folder, names, hidden):
    """Gives the hosts by name. Each has its own /tmp and /srv under `folder`, and all share /opt.

    All but the first see an empty folder in place of `hidden`. All their processes end with the block.
    """
    addresses = {name: f"10.77.0.{number}" for number, name in enumerate(names, 10)}
    listed = "".join(
        f"{address} {name}\n" for name, address in {"localhost": "127.0.0.1", **addresses}.items()
    )
    (folder / "hosts").write_text(listed)
    (folder / "resolv.conf").write_text("")
    (folder / "empty").mkdir()
    with ExitStack() as stack:
        hosts = {}
        for name in names:
            mounts = {
                "/etc/hosts": "hosts",
                "/etc/resolv.conf": "resolv.conf",
                "/opt": "opt",
                "/srv": f"{name}/srv",
            }
            mounts |= {"/tmp": f"{name}/tmp", hidden: "empty"} if hosts else {}
            for own in ("srv", "tmp"):
                (folder / name / own).mkdir(parents=True)
                (folder / name / own).chmod(0o1777)
            steps = [f"hostname {name}", *(f"mount --bind {folder}/{a} {b}" for b, a in mounts.items())]
            script = f"{' && '.join(steps)} && echo ready; while :; do sleep 3600 & wait; done"
            spaces = ["--net", "--uts", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
            holder = psutil.Popen(["unshare", *spaces, "bash", "-c", script], stdout=subprocess.PIPE)
            stack.callback(end, holder)
            assert holder.stdout.readline() == b"ready\n"
            hosts[name] = Host(name, addresses[name], holder.children()[0].pid)
        first, *others = hosts.values()
        for step in ("link add br0 type bridge", f"addr add {first.address}/24 dev br0", "link set br0 up"):
            first.ip(step)
        for host in others:
            first.ip(f"link add {host.name} type veth peer name eth0 netns {host.pid}")
            first.ip(f"link set {host.name} master br0 up")
            host.ip(f"addr add {host.address}/24 dev eth0")
            host.ip("link set eth0 up")
        for host in hosts.values():
            host.ip("link set lo up")
        for host in others:
            host.ip("rule add pref 100 lookup local")  # so that a test's rule can apply to the host itself
            host.ip("rule del pref 0")
            host.ip("addr del 127.0.0.1/8 dev lo")
            host.ip("addr add 127.0.0.1/16 dev lo")
            subprocess.run(
                host.command("/sbin/sysctl", "-qw", "net.ipv4.conf.eth0.route_localnet=1"), check=True
            )
            host.ip(f"addr add {host.second_address}/24 dev eth0 scope link")
        yield hosts


def end(holder):
    first = holder.children()
    holder.kill()
    holder.communicate()
    wait_for(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in first))
