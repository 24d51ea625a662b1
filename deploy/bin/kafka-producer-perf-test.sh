#!/bin/sh
# Kafka's name for `millrace producer-perf-test`.
exec "$(dirname "$(readlink -f "$0")")/millrace" producer-perf-test "$@"
