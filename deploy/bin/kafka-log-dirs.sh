#!/bin/sh
# Kafka's name for `millrace log-dirs`.
exec "$(dirname "$(readlink -f "$0")")/millrace" log-dirs "$@"
