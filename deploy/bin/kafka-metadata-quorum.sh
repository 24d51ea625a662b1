#!/bin/sh
# Kafka's name for `millrace metadata-quorum`.
exec "$(dirname "$(readlink -f "$0")")/millrace" metadata-quorum "$@"
