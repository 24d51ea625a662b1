#!/bin/sh
# Kafka's name for `millrace broker-api-versions`.
exec "$(dirname "$(readlink -f "$0")")/millrace" broker-api-versions "$@"
