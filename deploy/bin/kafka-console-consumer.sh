#!/bin/sh
# Kafka's name for `millrace console-consumer`.
exec "$(dirname "$(readlink -f "$0")")/millrace" console-consumer "$@"
