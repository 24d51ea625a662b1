#!/bin/sh
# Kafka's name for `millrace dump-log`.
exec "$(dirname "$(readlink -f "$0")")/millrace" dump-log "$@"
