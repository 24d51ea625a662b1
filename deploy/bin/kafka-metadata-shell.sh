#!/bin/sh
# Kafka's name for `millrace metadata-shell`.
exec "$(dirname "$(readlink -f "$0")")/millrace" metadata-shell "$@"
