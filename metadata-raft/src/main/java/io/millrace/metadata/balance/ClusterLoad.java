package io.millrace.metadata.balance;

import io.millrace.metadata.proto.LoadReport;
import java.util.Map;
import java.util.Set;

/**
 * What the active controller knows of the brokers beyond the image, by broker id.
 *
 * @param reports each broker's latest; a broker without one is assumed to have disk space
 * @param steadyMs how long each broker has been continuously active, or continuously fenced
 * @param overloaded the brokers that have carried too much traffic for long enough to be relieved
 */
public record ClusterLoad(Map<Integer, LoadReport> reports, Map<Integer, Long> steadyMs, Set<Integer> overloaded) {}
