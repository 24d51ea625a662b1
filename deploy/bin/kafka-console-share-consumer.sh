#!/bin/sh
# Kafka's name for `millrace console-share-consumer`.
exec "$(dirname "$(readlink -f "$0")")/millrace" console-share-consumer "$@"
