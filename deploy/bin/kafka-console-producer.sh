#!/bin/sh
# Kafka's name for `millrace console-producer`.
exec "$(dirname "$(readlink -f "$0")")/millrace" console-producer "$@"
