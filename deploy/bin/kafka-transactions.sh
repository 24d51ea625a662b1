#!/bin/sh
# Kafka's name for `millrace transactions`.
exec "$(dirname "$(readlink -f "$0")")/millrace" transactions "$@"
