package io.millrace.core.transactions;

import io.millrace.core.proto.PeerAnswers;
import io.millrace.core.proto.PeerCalls;
import io.millrace.runtime.Dialer;
import io.millrace.runtime.Loop;
import java.util.List;
import java.util.function.IntFunction;

/** The brokers of a cluster, as each shard reaches them. */
public record PeerNetwork(String clusterId, List<Loop> shards, IntFunction<Dialer<PeerCalls, PeerAnswers>> dialers) {}
