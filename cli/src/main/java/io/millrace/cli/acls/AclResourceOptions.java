package io.millrace.cli.acls;

import io.millrace.cli.common.CommandFailure;
import io.millrace.v1.AclPatternType;
import io.millrace.v1.AclResourceType;
import io.millrace.v1.AclSelector;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The options that name the resources of ACLs. */
final class AclResourceOptions {
    private static final String CLUSTER_NAME = "kafka-cluster";

    @Option(names = "--topic", paramLabel = "NAME", description = "A topic, or * for all.")
    private List<String> topics = new ArrayList<>();

    @Option(names = "--group", paramLabel = "ID", description = "A group, or * for all.")
    private List<String> groups = new ArrayList<>();

    @Option(names = "--transactional-id", paramLabel = "ID", description = "A transactional id, or * for all.")
    private List<String> transactionalIds = new ArrayList<>();

    @Option(names = "--cluster", description = "The cluster itself.")
    private boolean cluster;

    @Option(names = "--delegation-token", hidden = true)
    private List<String> tokens = new ArrayList<>();

    @Option(names = "--user-principal", hidden = true)
    private List<String> users = new ArrayList<>();

    @Option(
            names = "--resource-pattern-type",
            paramLabel = "TYPE",
            description =
                    "literal (the default) or prefixed; to list or remove also any, or match for all that apply to the name.")
    private String patternType = "literal";

    static AclSelector theCluster() {
        return selector(
                AclResourceType.ACL_RESOURCE_TYPE_CLUSTER, CLUSTER_NAME, AclPatternType.ACL_PATTERN_TYPE_LITERAL);
    }

    boolean isSpecific() {
        return pattern() == AclPatternType.ACL_PATTERN_TYPE_LITERAL
                || pattern() == AclPatternType.ACL_PATTERN_TYPE_PREFIXED;
    }

    List<AclSelector> selectors() {
        return Stream.of(
                        named(AclResourceType.ACL_RESOURCE_TYPE_TOPIC, topics),
                        named(AclResourceType.ACL_RESOURCE_TYPE_GROUP, groups),
                        cluster ? Stream.of(theCluster()) : Stream.<AclSelector>empty(),
                        named(AclResourceType.ACL_RESOURCE_TYPE_TRANSACTIONAL_ID, transactionalIds),
                        named(AclResourceType.ACL_RESOURCE_TYPE_DELEGATION_TOKEN, tokens),
                        named(AclResourceType.ACL_RESOURCE_TYPE_USER, users))
                .flatMap(each -> each)
                .distinct()
                .toList();
    }

    private Stream<AclSelector> named(AclResourceType type, List<String> names) {
        return names.stream().map(name -> selector(type, name.strip(), pattern()));
    }

    private AclPatternType pattern() {
        return switch (patternType.toLowerCase(Locale.ROOT)) {
            case "literal" -> AclPatternType.ACL_PATTERN_TYPE_LITERAL;
            case "prefixed" -> AclPatternType.ACL_PATTERN_TYPE_PREFIXED;
            case "match" -> AclPatternType.ACL_PATTERN_TYPE_MATCH;
            case "any" -> AclPatternType.ACL_PATTERN_TYPE_UNSPECIFIED;
            default ->
                throw new CommandFailure(
                        "--resource-pattern-type must be literal, prefixed, match or any, not '" + patternType + "'");
        };
    }

    private static AclSelector selector(AclResourceType type, String name, AclPatternType pattern) {
        return AclSelector.newBuilder()
                .setResourceType(type)
                .setResourceName(name)
                .setPatternType(pattern)
                .build();
    }
}
