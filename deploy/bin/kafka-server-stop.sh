#!/bin/sh
# Kafka's name for `millrace server stop`.
exec "$(dirname "$(readlink -f "$0")")/millrace" server stop "$@"
