#!/bin/sh
# Kafka's name for `millrace features`.
exec "$(dirname "$(readlink -f "$0")")/millrace" features "$@"
