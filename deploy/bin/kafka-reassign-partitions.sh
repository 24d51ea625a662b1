#!/bin/sh
# Kafka's name for `millrace reassign-partitions`.
exec "$(dirname "$(readlink -f "$0")")/millrace" reassign-partitions "$@"
