package io.millrace.cli.acls;

import io.millrace.cli.common.CommandFailure;
import io.millrace.v1.AclOperation;
import io.millrace.v1.AclResourceType;
import java.util.List;
import java.util.stream.Stream;

/** The ACL operations that each resource type supports. */
final class AclOperations {
    private AclOperations() {}

    /** Takes Kafka's two spellings, DescribeConfigs and DESCRIBE_CONFIGS, in any case. */
    static AclOperation parse(String name, AclResourceType type) {
        List<AclOperation> possible = named(
                switch (type) {
                    case ACL_RESOURCE_TYPE_TOPIC ->
                        "READ WRITE CREATE DELETE ALTER DESCRIBE DESCRIBE_CONFIGS ALTER_CONFIGS ALL";
                    case ACL_RESOURCE_TYPE_GROUP -> "READ DELETE DESCRIBE DESCRIBE_CONFIGS ALTER_CONFIGS ALL";
                    case ACL_RESOURCE_TYPE_CLUSTER ->
                        "CREATE ALTER DESCRIBE CLUSTER_ACTION DESCRIBE_CONFIGS ALTER_CONFIGS IDEMPOTENT_WRITE ALL";
                    case ACL_RESOURCE_TYPE_TRANSACTIONAL_ID -> "WRITE DESCRIBE TWO_PHASE_COMMIT ALL";
                    case ACL_RESOURCE_TYPE_USER -> "CREATE_TOKENS DESCRIBE_TOKENS ALL";
                    default -> "DESCRIBE ALL";
                });
        return possible.stream()
                .filter(each -> AclText.word(each)
                        .replace("_", "")
                        .equalsIgnoreCase(name.strip().replace("_", "")))
                .findAny()
                .orElseThrow(
                        () -> new CommandFailure("ResourceType " + AclText.word(type) + " only supports operations "
                                + possible.stream().map(AclText::word).toList() + ", not '" + name + "'"));
    }

    static List<AclOperation> ofProducer(AclResourceType type) {
        return switch (type) {
            case ACL_RESOURCE_TYPE_TOPIC -> named("WRITE DESCRIBE CREATE");
            case ACL_RESOURCE_TYPE_TRANSACTIONAL_ID -> named("WRITE DESCRIBE");
            default -> List.of();
        };
    }

    static List<AclOperation> ofConsumer(AclResourceType type) {
        return switch (type) {
            case ACL_RESOURCE_TYPE_TOPIC -> named("READ DESCRIBE");
            case ACL_RESOURCE_TYPE_GROUP -> named("READ");
            default -> List.of();
        };
    }

    private static List<AclOperation> named(String words) {
        return Stream.of(words.split(" "))
                .map(word -> AclOperation.valueOf("ACL_OPERATION_" + word))
                .toList();
    }
}
