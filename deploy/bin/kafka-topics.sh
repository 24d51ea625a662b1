#!/bin/sh
# Kafka's name for `millrace topics`.
exec "$(dirname "$(readlink -f "$0")")/millrace" topics "$@"
