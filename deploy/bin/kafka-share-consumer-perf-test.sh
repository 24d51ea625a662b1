#!/bin/sh
# Kafka's name for `millrace share-consumer-perf-test`.
exec "$(dirname "$(readlink -f "$0")")/millrace" share-consumer-perf-test "$@"
