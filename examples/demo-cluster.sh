#!/usr/bin/env bash
# Put an archive's records in the sandbox's HDFS, index them with Hadoop and with Spark, and compare the two.
# `make demo-cluster` runs this.
set -euo pipefail
archive=$1 query=$2

# Exit code 1 means that some files were unread. The rest can still be indexed.
step() {
  printf '\n$ %s\n' "$*"
  "$@" || [ $? -eq 1 ]
}

trap 'step docbarge cluster stop --hadoop' EXIT
step docbarge cluster start --hadoop
exports=$(docbarge cluster env)
eval "$exports"
# A record folder belongs to one archive.
records=hdfs:///records/$(printf %s "$PWD $archive" | cksum | cut -d ' ' -f 1)
step docbarge extract -- "$archive" "$records"
step docbarge index "$records" -r hadoop --index by-hadoop
step docbarge index "$records" -r spark --index by-spark
printf '\n$ docbarge compare by-hadoop by-spark -q text:%s\n' "$query"
docbarge compare by-hadoop by-spark -q "text:$query"
