#!/bin/sh
# Kafka's name for `millrace leader-election`.
exec "$(dirname "$(readlink -f "$0")")/millrace" leader-election "$@"
