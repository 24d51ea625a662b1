#!/bin/sh
# Kafka's name for `millrace consumer-groups`.
exec "$(dirname "$(readlink -f "$0")")/millrace" consumer-groups "$@"
