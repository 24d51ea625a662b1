#!/bin/sh
# Kafka's name for `millrace cluster`.
exec "$(dirname "$(readlink -f "$0")")/millrace" cluster "$@"
