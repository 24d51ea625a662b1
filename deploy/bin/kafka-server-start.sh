#!/bin/sh
# Kafka's name for `millrace server start`.
exec "$(dirname "$(readlink -f "$0")")/millrace" server start "$@"
