package io.millrace.cli.groups;

/** One row of a reset's result. It is printed as it stands by --json, so its names are a promise. */
record NewOffset(String group, String topic, int partition, long newOffset) {}
