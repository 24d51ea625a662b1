package io.millrace.core.settings;

import io.millrace.core.settings.types.InvalidSettingException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Why each of Kafka's node and topic settings that is not honoured has no effect. Either it cannot matter here, and is
 * passed over; or it would matter, and draws a warning unless its value asks for what Millrace does anyway.
 */
final class KeysWithoutEffect {
    /**
     * Keys that have no effect for one reason.
     *
     * @param harmlessValues the values that ask for what Millrace does anyway, or null if no value can matter
     */
    record Reason(String text, Pattern keys, @Nullable Pattern harmlessValues) {
        boolean canMatter() {
            return harmlessValues != null;
        }
    }

    /** The first that matches a key counts. */
    static final List<Reason> REASONS = List.of(
            matters(
                    "Kafka's plug-ins are not loaded",
                    "(alter.config|create.topic).policy.class.name|kafka.metrics.reporters",
                    ""),
            matters(
                    "Metrics are served over HTTP, and Kafka's plug-ins are not loaded",
                    "metric.reporters",
                    "org.apache.kafka.common.metrics.JmxReporter"),
            matters(
                    "The object store is built in, and `remote.storage.url` names it",
                    "remote.log.storage.manager.class.(name|path)",
                    ""),
            matters(
                    "The object store is not throttled. Its thread pools limit what runs at once",
                    "remote.log.manager.(copy|fetch).max.bytes.per.second",
                    ""),
            matters("There is no two-phase commit", "transaction.two.phase.commit.enable", "false"),
            matters("There are no delegation tokens", "delegation.token.(secret|master).key", ""),
            matters("There are no unstable APIs or features", "unstable.*", "false"),
            matters(
                    "A transaction's partitions are always verified",
                    "transaction.partition.verification.enable",
                    "true"),
            matters(
                    "A group can always change its protocol, in both directions",
                    "group.consumer.migration.policy",
                    "bidirectional"),
            matters("Committed offsets are stored uncompressed", "offsets.topic.compression.codec", "0"),
            matters(
                    "A node waits for the quorum for as long as it takes",
                    "initial.broker.registration.timeout.ms|server.max.startup.time.ms",
                    Long.toString(Long.MAX_VALUE)),
            matters(
                    "A broker does not stop because it cannot report a failed log directory",
                    "log.dir.failure.timeout.ms",
                    ""),
            cannotMatter(
                    "They tune Kafka's tiering. Here uploads and deletions run when they are due, the quorum holds their"
                            + " metadata, and a new replica always leaves out what the store has",
                    "remote.log.*|follower.fetch.last.tiered.offset.enable"),
            cannotMatter(
                    "Share groups are always on, have one assignor, and keep their state in __consumer_offsets",
                    "(group.)?share.*"),
            cannotMatter("They tune streams groups, which are not there", "group.streams.*"),
            cannotMatter(
                    "They tune delegation tokens and OAuth assertions, which are not there",
                    "delegation.token.*|sasl.oauthbearer.assertion.*"),
            cannotMatter(
                    "They tune Kafka's metrics and client telemetry, which are not there",
                    "(kafka.)?metrics.*|telemetry.max.bytes|controller.performance.*"),
            cannotMatter(
                    "Kerberos tickets are renewed in memory, and no ACL reads a token's scope",
                    "sasl.kerberos.kinit.cmd|sasl.oauthbearer.scope.claim.name"),
            cannotMatter(
                    "Kafka 4.4 does not read them either",
                    "broker.id.generation.enable|reserved.broker.max.id|controlled.shutdown.*|inter.broker.protocol.version"
                            + "|leader.imbalance.per.broker.percentage|log.message.(downconversion.enable|format.version)"
                            + "|offsets.commit.required.acks"),
            cannotMatter(
                    "They size Kafka's thread pools, queues and buffers. Shards and the I/O pool do that work",
                    ".*.threads(.per.data.dir)?|num.replica.fetchers|queued.max.requests|.*.purgatory.*|.*.load.buffer.size"
                            + "|log.cleaner.io.buffer.*|group.coordinator.(append.linger.ms|cached.buffer.max.bytes)"
                            + "|group.consumer.assignor.offload.enable"),
            cannotMatter(
                    "Followers have one standing stream to each leader, which sends batches of any size as they come",
                    "replica.(fetch.*|socket.timeout.ms)"),
            cannotMatter(
                    "Ratis keeps the metadata log. `controller.quorum.fetch.timeout.ms` times its elections, and"
                            + " `metadata.log.max.entries.between.snapshots` bounds its size",
                    "controller.quorum.(append|election|fetch|request|retry).*|(internal.)?metadata.*"),
            cannotMatter(
                    "Calls between nodes have their own deadlines and retries, and the controller listener always opens first",
                    "request.timeout.ms|controller.socket.timeout.ms|socket.connection.setup.*|add.partitions.to.txn.*"
                            + "|early.start.listeners"),
            cannotMatter(
                    "Throttles hold their rates without sample windows",
                    "(alter.log.dirs.)?replication.quota.window.*"),
            cannotMatter(
                    "They time Kafka's periodic tasks. Here the work is done when it is due",
                    "log.flush.(start.)?offset.checkpoint.interval.ms|log.initial.task.delay.ms|unclean.leader.election.interval.ms"
                            + "|producer.id.expiration.check.interval.ms|transaction.abort.timed.out.*"
                            + "|group.consumer.((max.|min.)?assignment|regex.refresh).interval.ms"),
            cannotMatter(
                    "A segment's file grows as it is written, and its index thins itself and is never full",
                    "(log.)?preallocate|segment.index.bytes|log.index.size.max.bytes"));

    private static final Reason NOT_IMPLEMENTED = matters("It is not implemented", ".*", "");

    private static final Set<String> KEYS = Stream.concat(
                    NodeKeys.withoutEffect().stream(),
                    TopicSettings.all().stream()
                            .filter(setting -> !setting.hasEffect())
                            .flatMap(setting -> Stream.concat(Stream.of(setting.key()), setting.brokerKeys().stream())))
            .collect(Collectors.toUnmodifiableSet());

    private KeysWithoutEffect() {}

    /** The keys of nodes and of topics. */
    static Set<String> all() {
        return KEYS;
    }

    static boolean has(String key) {
        return KEYS.contains(key);
    }

    static Reason reasonFor(String key) {
        return REASONS.stream()
                .filter(reason -> reason.keys().matcher(key).matches())
                .findFirst()
                .orElse(NOT_IMPLEMENTED);
    }

    /** Whether Kafka would behave otherwise than Millrace does, in a way that matters, because of this line of a file. */
    static boolean wouldMatter(String key, String text) {
        Pattern harmless = has(key) ? reasonFor(key).harmlessValues() : null;
        NodeKey described = NodeKeys.find(key);
        return harmless != null
                && !text.isEmpty()
                && !harmless.matcher(text).matches()
                && !(described != null && text.equals(described.defaultText()));
    }

    /** Refuses a change at run time that would do nothing. Kafka's default, written out, asks for nothing. */
    static void checkChange(String key, String text, @Nullable String defaultText) {
        if (has(key) && !text.equals(Objects.requireNonNullElse(defaultText, ""))) {
            throw new InvalidSettingException(key + " has no effect here, so it cannot be updated dynamically. "
                    + reasonFor(key).text());
        }
    }

    private static Reason cannotMatter(String text, String keys) {
        return new Reason(text, Pattern.compile(keys), null);
    }

    private static Reason matters(String text, String keys, String harmlessValues) {
        return new Reason(text, Pattern.compile(keys), Pattern.compile(harmlessValues, Pattern.CASE_INSENSITIVE));
    }
}
