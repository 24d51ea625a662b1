#!/bin/sh
# Kafka's name for `millrace consumer-perf-test`.
exec "$(dirname "$(readlink -f "$0")")/millrace" consumer-perf-test "$@"
