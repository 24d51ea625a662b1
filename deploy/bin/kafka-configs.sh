#!/bin/sh
# Kafka's name for `millrace configs`.
exec "$(dirname "$(readlink -f "$0")")/millrace" configs "$@"
