package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RegisteredBroker;
import java.util.Map;
import java.util.stream.Stream;

/** Limits what clients store in the metadata. Every broker holds the whole image, so it must fit the smallest heap. */
final class MetadataHeapLimits {
    private static final int HEAP_PARTS = 12;

    /** This much of a topic's configs is covered by the heap that is allowed for its replicas. */
    private static final int FREE_CONFIG_CHARS = 1024;

    private static final int HEAP_BYTES_PER_ENTRY = 400;

    /** An ACL with three names of the maximum length. */
    private static final int MAX_HEAP_BYTES_PER_ENTRY = HEAP_BYTES_PER_ENTRY + 3000;

    private MetadataHeapLimits() {}

    /** For a topic whose configs are to change from {@code before} to {@code after}. */
    static Outcome<Done> checkTopicConfigs(ClusterImage image, Map<String, String> before, Map<String, String> after) {
        long moreBytes = bytesOf(after) - bytesOf(before);
        return moreBytes <= 0
                ? Done.OK
                : check(
                        image,
                        "Long topic configs",
                        moreBytes
                                + image.topics().stream()
                                        .mapToLong(topic -> bytesOf(topic.configs()))
                                        .sum());
    }

    static Outcome<Done> checkAccess(ClusterImage image, AccessImage after) {
        long entries = entriesOf(after);
        // Summing the names visits every entry, so it is skipped if even the worst case fits.
        if (entries <= entriesOf(image.access())
                || check(image, "", entries * MAX_HEAP_BYTES_PER_ENTRY).isOk()) {
            return Done.OK;
        }
        long chars = after.acls()
                        .all()
                        .mapToLong(acl -> (long) acl.pattern().name().length()
                                + acl.principal().length()
                                + acl.host().length())
                        .sum()
                + after.credentials().keySet().stream()
                        .mapToLong(user -> user.name().length())
                        .sum()
                + after.quotas().keySet().stream()
                        .flatMap(entity -> Stream.of(entity.user(), entity.clientId(), entity.ip()))
                        .mapToLong(part -> requireNonNullElse(part.name(), "").length())
                        .sum();
        return check(image, "ACLs, credentials and quotas", entries * HEAP_BYTES_PER_ENTRY + chars);
    }

    private static long entriesOf(AccessImage access) {
        return (long) access.acls().size()
                + access.credentials().size()
                + access.quotas().size();
    }

    private static long bytesOf(Map<String, String> configs) {
        return Math.max(0, configs.values().stream().mapToLong(String::length).sum() - FREE_CONFIG_CHARS);
    }

    private static Outcome<Done> check(ClusterImage image, String what, long bytes) {
        for (RegisteredBroker broker : image.brokers()) {
            long limit = broker.registration().heapBytes() / HEAP_PARTS;
            if (limit > 0 && bytes > limit) {
                return Outcome.refused(
                        ErrorCode.POLICY_VIOLATION,
                        what + " would take " + bytes + " bytes, and the heap of broker " + broker.id()
                                + " has room for " + limit + ". Delete some, or raise -Xmx in KAFKA_HEAP_OPTS.");
            }
        }
        return Done.OK;
    }
}
