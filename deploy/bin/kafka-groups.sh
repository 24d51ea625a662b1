#!/bin/sh
# Kafka's name for `millrace groups`.
exec "$(dirname "$(readlink -f "$0")")/millrace" groups "$@"
