#!/bin/sh
# Kafka's name for `millrace storage`.
exec "$(dirname "$(readlink -f "$0")")/millrace" storage "$@"
