"""Hadoop's settings, for its daemons and its clients alike. They are written anew for every start."""

from pathlib import Path
from xml.sax.saxutils import escape

from docbarge.sandbox.hadoop import security
from docbarge.sandbox.hadoop.commands import JVM_OPTIONS
from docbarge.sandbox.hadoop.daemons import SUPERUSER, HadoopPaths, HadoopPorts, Role
from docbarge.sandbox.paths import write_public
from docbarge.sandbox.ports import LOOPBACK

_STAGING, _HISTORY, _LOGS = "/tmp/staging", "/tmp/history", "/tmp/logs"
# These HDFS folders are world-writable and sticky: anyone may add a file, and only its owner may remove it.
SHARED_FOLDERS = ("/", "/tmp", "/user", _STAGING, _HISTORY, _LOGS)

_ANY_PORT = f"{LOOPBACK}:0"
# Room for a MapReduce master and four maps, or a Spark driver and two executors.
_NODE_MB = 5120
# A MapReduce job would replace this with a filter that admits everyone on this machine.
_FINAL = ("hadoop.http.filter.initializers",)

_Settings = dict[str, object]


def write(paths: HadoopPaths, ports: HadoopPorts) -> None:
    files = {
        "core-site.xml": _core(ports) | security.core_settings(paths),
        "hdfs-site.xml": _hdfs(paths, ports) | security.hdfs_settings(paths),
        "yarn-site.xml": _resourcemanager(paths, ports)
        | _nodemanager(paths, ports)
        | security.yarn_settings(paths),
        "mapred-site.xml": _mapreduce(paths),
        "capacity-scheduler.xml": _scheduler(),
    }
    paths.conf.mkdir(exist_ok=True)
    paths.conf.chmod(0o755)
    for name, settings in files.items():
        write_public(paths.conf / name, _xml(settings))
    write_public(paths.conf / "krb5.conf", security.krb5_conf(ports))
    write_public(paths.conf / "log4j.properties", Path(__file__).with_name("log4j.properties").read_bytes())


def uri(folder: Path) -> str:
    """Returns a file URI without percent-encoding, because the datanode uses it as a format string."""
    return f"file://{folder}"


def _xml(settings: _Settings) -> bytes:
    lines = [
        f"  <property><name>{name}</name><value>{escape(str(value))}</value>"
        f"{'<final>true</final>' if name in _FINAL else ''}</property>\n"
        for name, value in settings.items()
    ]
    return f"<configuration>\n{''.join(lines)}</configuration>\n".encode()


def _core(ports: HadoopPorts) -> _Settings:
    return {
        "fs.defaultFS": f"hdfs://{LOOPBACK}:{ports.hdfs}",
        # Hadoop's users need not be this machine's.
        "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
        "hadoop.user.group.static.mapping.overrides": f"{SUPERUSER}=supergroup",
        "ipc.client.connect.retry.interval": 250,
    }


def _hdfs(paths: HadoopPaths, ports: HadoopPorts) -> _Settings:
    return {
        "dfs.namenode.http-address": f"{LOOPBACK}:{ports.webhdfs}",
        "dfs.namenode.name.dir": uri(paths.data(Role.NAMENODE)),
        "dfs.datanode.data.dir": uri(paths.data(Role.DATANODE)),
        "dfs.datanode.hostname": LOOPBACK,
        "dfs.datanode.address": _ANY_PORT,
        "dfs.datanode.http.address": _ANY_PORT,
        "dfs.datanode.ipc.address": _ANY_PORT,
        "dfs.replication": 1,
        "dfs.permissions.enabled": "true",
        "dfs.heartbeat.interval": "1s",
        # With no second replica, a lost block would keep HDFS in safe mode for ever.
        "dfs.namenode.safemode.threshold-pct": 0,
        "dfs.namenode.safemode.extension": 0,
        # Closing a file waits this long whenever the datanode's report is a moment late.
        "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 20,
        "dfs.client.block.write.locateFollowingBlock.retries": 10,
    }


def _class_path(paths: HadoopPaths) -> str:
    return ",".join([str(paths.conf), *paths.class_path])


def _resourcemanager(paths: HadoopPaths, ports: HadoopPorts) -> _Settings:
    return {
        "yarn.resourcemanager.hostname": LOOPBACK,
        "yarn.resourcemanager.address": f"{LOOPBACK}:{ports.yarn}",
        "yarn.resourcemanager.webapp.address": f"{LOOPBACK}:{ports.yarn_web}",
        "yarn.resourcemanager.scheduler.address": f"{LOOPBACK}:{ports.scheduler}",
        "yarn.resourcemanager.resource-tracker.address": f"{LOOPBACK}:{ports.tracker}",
        "yarn.resourcemanager.admin.address": _ANY_PORT,
        "yarn.webapp.enable-rest-app-submissions": "false",
        "yarn.node-attribute.fs-store.root-dir": uri(paths.scratch(Role.RESOURCEMANAGER) / "nodes"),
        "yarn.application.classpath": _class_path(paths),
        "yarn.scheduler.minimum-allocation-mb": 128,
        "yarn.scheduler.maximum-allocation-mb": _NODE_MB,
        "yarn.scheduler.maximum-allocation-vcores": 8,
        "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 200,
        # A client of a stopped sandbox would otherwise try for a quarter of an hour.
        "yarn.resourcemanager.connect.max-wait.ms": 2000,
        "yarn.resourcemanager.connect.retry-interval.ms": 250,
        "yarn.nodemanager.resourcemanager.connect.max-wait.ms": -1,
    }


def _nodemanager(paths: HadoopPaths, ports: HadoopPorts) -> _Settings:
    return {
        "yarn.nodemanager.hostname": LOOPBACK,
        "yarn.nodemanager.address": f"{LOOPBACK}:{ports.nodemanager}",
        "yarn.nodemanager.localizer.address": _ANY_PORT,
        "yarn.nodemanager.webapp.address": _ANY_PORT,
        "yarn.nodemanager.aux-services": "mapreduce_shuffle",
        "yarn.nodemanager.aux-services.mapreduce_shuffle.class": "org.apache.hadoop.mapred.ShuffleHandler",
        "yarn.nodemanager.local-dirs": paths.scratch(Role.NODEMANAGER) / "local",
        "yarn.nodemanager.log-dirs": paths.container_logs,
        # `yarn logs` reads the copy in HDFS.
        "yarn.log-aggregation-enable": "true",
        "yarn.log-aggregation.enable-local-cleanup": "false",
        "yarn.nodemanager.remote-app-log-dir": _LOGS,
        "yarn.nodemanager.resource.memory-mb": _NODE_MB,
        "yarn.nodemanager.resource.cpu-vcores": 8,
        "yarn.nodemanager.pmem-check-enabled": "false",
        "yarn.nodemanager.vmem-check-enabled": "false",
        "yarn.nodemanager.container-monitor.enabled": "false",
        # The default is 90, and a laptop's disk is often fuller.
        "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
        "yarn.nodemanager.disk-health-checker.min-free-space-per-disk-mb": 200,
        "yarn.nodemanager.env-whitelist": (
            "JAVA_HOME,HADOOP_HOME,HADOOP_CONF_DIR,PATH,LC_ALL,TZ,SPARK_LOCAL_IP,JAVA_TOOL_OPTIONS"
        ),
    }


def _scheduler() -> _Settings:
    return {
        "yarn.scheduler.capacity.root.queues": "default",
        "yarn.scheduler.capacity.root.default.capacity": 100,
        "yarn.scheduler.capacity.maximum-am-resource-percent": 0.6,
        "yarn.scheduler.capacity.node-locality-delay": 0,
        "yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments": 8,
    }


def _mapreduce(paths: HadoopPaths) -> _Settings:
    options = " ".join(JVM_OPTIONS)
    return {
        "mapreduce.framework.name": "yarn",
        "mapreduce.application.classpath": _class_path(paths),
        "mapreduce.shuffle.port": 0,
        "mapreduce.shuffle.max.threads": 2,
        "mapreduce.reduce.memory.mb": 1024,
        "mapreduce.admin.reduce.child.java.opts": options,
        "mapreduce.map.memory.mb": 1024,
        "mapreduce.admin.map.child.java.opts": options,
        "yarn.app.mapreduce.am.resource.mb": 1024,
        "yarn.app.mapreduce.am.admin-command-opts": f"{options} -javaagent:{paths.own_jar}",
        "yarn.app.mapreduce.am.command-opts": "-Xmx512m",
        "yarn.app.mapreduce.am.staging-dir": _STAGING,
        "mapreduce.jobhistory.intermediate-done-dir": _HISTORY,
        # There is no history server. Clients skip it when its address is empty, but an application master
        # needs a host for its final tracking URL. NM_HOST is set only in containers, so each gets what it
        # needs.
        "mapreduce.jobhistory.address": "${env.NM_HOST:-}",
        "mapreduce.client.submit.file.replication": 1,
        "mapreduce.client.progressmonitor.pollinterval": 200,
        "mapreduce.client.completion.pollinterval": 200,
        "mapreduce.task.progress-report.interval": 500,
        "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": 200,
    }
