#!/bin/sh
# Kafka's name for `millrace delete-records`.
exec "$(dirname "$(readlink -f "$0")")/millrace" delete-records "$@"
