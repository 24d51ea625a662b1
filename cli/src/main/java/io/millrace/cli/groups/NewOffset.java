package io.millrace.cli.groups;

/** One row of a reset's result. The component names are the keys of --json, and must not change. */
record NewOffset(String group, String topic, int partition, long newOffset) {}
