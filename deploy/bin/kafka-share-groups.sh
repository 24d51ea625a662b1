#!/bin/sh
# Kafka's name for `millrace share-groups`.
exec "$(dirname "$(readlink -f "$0")")/millrace" share-groups "$@"
