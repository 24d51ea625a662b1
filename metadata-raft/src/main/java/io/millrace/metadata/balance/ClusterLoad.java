package io.millrace.metadata.balance;

import io.millrace.metadata.proto.LoadReport;
import java.util.Map;
import java.util.Set;

/**
 * What a controller has seen of the brokers beside its image, by broker id.
 *
 * @param reports the latest of each; a broker without one is taken to have room
 * @param steadyMs how long each has been up, or down, without a break
 * @param overloaded those that have carried too much traffic for long enough to shed some
 */
public record ClusterLoad(Map<Integer, LoadReport> reports, Map<Integer, Long> steadyMs, Set<Integer> overloaded) {}
