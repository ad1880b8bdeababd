"""Writes the scripts `hadoop`, `hdfs`, `yarn` and `mapred`, which no Maven artifact contains."""

import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

from docbarge.jvm.java import QUICK_START, Java, environment
from docbarge.sandbox.hadoop.daemons import HadoopPaths
from docbarge.sandbox.hadoop.security import REALM, caller
from docbarge.sandbox.paths import write_public

JVM_OPTIONS = (
    *QUICK_START,
    "-Xms32m",
    "-Djava.net.preferIPv4Stack=true",
    *(f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in ("lang", "io", "net")),
)

# Classes are under org.apache.hadoop.
_COMMANDS = {
    "hadoop": {"version": "util.VersionInfo", "fs": "fs.FsShell", "jar": "util.RunJar"},
    "hdfs": {
        "dfs": "fs.FsShell",
        "dfsadmin": "hdfs.tools.DFSAdmin",
        "fsck": "hdfs.tools.DFSck",
        "getconf": "hdfs.tools.GetConf",
        "haadmin": "hdfs.tools.DFSHAAdmin",
    },
    "yarn": {
        "application": "yarn.client.cli.ApplicationCLI application",
        "node": "yarn.client.cli.NodeCLI",
        "logs": "yarn.client.cli.LogsCLI",
    },
    "mapred": {"job": "mapred.JobClient"},
}

_SCRIPT = """\
#!/bin/sh
# Written by docbarge at each start of its sandbox.
set -f
conf={conf}
CLASSPATH={jars}:${{HADOOP_CONF_DIR:-$conf}}${{HADOOP_CLASSPATH:+:$HADOOP_CLASSPATH}}
case $1 in
{cases}
  classpath) echo "$CLASSPATH"; exit ;;
  [!-]*.* | [[:upper:]]*) main=$1 ;;
  *) echo "Usage: {name} {verbs}|classpath|CLASSNAME [ARGUMENT]..." >&2; exit 2 ;;
esac
shift
# A task has tokens, and another configuration may be that of another cluster.
if [ "${{HADOOP_CONF_DIR:-$conf}}" -ef "$conf" ] && [ -z "$HADOOP_TOKEN_FILE_LOCATION" ]; then
  export KRB5KEYTAB={keytab} KRB5PRINCIPAL={principal}
  [ -z "$HADOOP_USER_NAME" ] || export HADOOP_PROXY_USER="$HADOOP_USER_NAME"
fi
classes={classes}
[ -r "$classes" ] && sharing=-XX:SharedArchiveFile=$classes || sharing=
# Java decodes its arguments by the locale.
export CLASSPATH LC_ALL={locale}
exec {java} $sharing $HADOOP_OPTS $HADOOP_CLIENT_OPTS $main "$@"
"""


def write(paths: HadoopPaths, java: Java) -> None:
    # Java reports a stale class archive on stdout, where it would be taken for a file's content.
    options = [*JVM_OPTIONS, "-Xlog:cds*=off", f"-Dhadoop.home.dir={paths.home}", paths.kerberos_option]
    for name, verbs in _COMMANDS.items():
        script = _SCRIPT.format(
            name=name,
            verbs="|".join(verbs),
            cases="\n".join(f"  {verb}) main='org.apache.hadoop.{main}' ;;" for verb, main in verbs.items()),
            conf=shlex.quote(str(paths.conf)),
            jars=":".join(paths.class_path),
            keytab=paths.keytab,
            principal=f"{caller()}@{REALM}",
            classes=shlex.quote(str(_class_archive(paths, java))),
            locale=environment()["LC_ALL"],
            java=shlex.join([str(java.program), *options]),
        )
        write_public(paths.home / "bin" / name, script.encode(), 0o755)


def archive_classes(paths: HadoopPaths, java: Java) -> None:
    """Creates a class-data-sharing archive, which cuts a command's start-up time by a third.

    HDFS must be running.
    """
    archive = _class_archive(paths, java)
    if archive.exists():
        return
    draft = archive.with_suffix(".new")
    # The commands work without the archive, and not every Java can make one.
    with suppress(OSError, subprocess.SubprocessError):
        subprocess.run(
            [paths.home / "bin" / "hadoop", "fs", "-ls", "/"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=60,
            cwd=paths.home,
            env=environment() | {"HADOOP_OPTS": f"-XX:ArchiveClassesAtExit={draft}"},
        )
        draft.chmod(0o644)
        draft.replace(archive)


def _class_archive(paths: HadoopPaths, java: Java) -> Path:
    """Returns the archive's path, which depends on the Java build because it works with only that build."""
    return paths.home / f"classes-{java.version}-{int(java.program.stat().st_mtime)}.jsa"
