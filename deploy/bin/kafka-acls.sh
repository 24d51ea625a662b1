#!/bin/sh
# Kafka's name for `millrace acls`.
exec "$(dirname "$(readlink -f "$0")")/millrace" acls "$@"
