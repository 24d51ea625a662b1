#!/bin/sh
# Kafka's name for `millrace get-offsets`.
exec "$(dirname "$(readlink -f "$0")")/millrace" get-offsets "$@"
