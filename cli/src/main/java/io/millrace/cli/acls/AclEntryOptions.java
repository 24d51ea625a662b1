package io.millrace.cli.acls;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.Map.entry;

import io.millrace.v1.AclEntry;
import io.millrace.v1.AclOperation;
import io.millrace.v1.AclPermission;
import io.millrace.v1.AclResourceType;
import io.millrace.v1.AclSelector;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The options that name the principals, hosts and operations of ACL entries. */
final class AclEntryOptions {
    @Option(names = "--allow-principal", paramLabel = "User:NAME", description = "Whom to allow; User:* for all.")
    private List<String> allowed = new ArrayList<>();

    @Option(names = "--deny-principal", paramLabel = "User:NAME", description = "Whom to deny, whatever else allows.")
    private List<String> denied = new ArrayList<>();

    @Option(
            names = "--allow-host",
            paramLabel = "ADDRESS",
            description = "From where: an IP address or a range. Default: *.")
    private List<String> allowedHosts = new ArrayList<>();

    @Option(names = "--deny-host", paramLabel = "ADDRESS", description = "The same for --deny-principal.")
    private List<String> deniedHosts = new ArrayList<>();

    @Option(
            names = "--operation",
            paramLabel = "NAME",
            description =
                    "Read, Write, Create, Delete, Alter, Describe, DescribeConfigs, AlterConfigs, ClusterAction, IdempotentWrite or All, the default.")
    private List<String> operations = new ArrayList<>();

    @Option(names = "--producer", description = "What a producer needs on --topic and --transactional-id.")
    private boolean producer;

    @Option(names = "--consumer", description = "What a consumer needs on --topic and --group.")
    private boolean consumer;

    @Option(names = "--idempotent", description = "With --producer: also IdempotentWrite on the cluster.")
    private boolean idempotent;

    static String principal(String text) {
        require(text.contains(":"), "A principal has a type and a name, as in User:alice, unlike '" + text + "'");
        return text.strip();
    }

    boolean namesPrincipals() {
        return !allowed.isEmpty() || !denied.isEmpty();
    }

    boolean isEmpty() {
        return !namesPrincipals() && !narrows();
    }

    /** The ACLs for each resource; none if no principal is named. */
    Map<AclSelector, List<AclEntry>> aclsFor(List<AclSelector> resources) {
        check(resources.stream().map(AclSelector::getResourceType).toList());
        var acls = new LinkedHashMap<AclSelector, List<AclEntry>>();
        resources.forEach(resource -> acls.put(resource, entries(resource, operationsOn(resource.getResourceType()))));
        if (idempotent) {
            acls.put(
                    AclResourceOptions.theCluster(),
                    entries(AclResourceOptions.theCluster(), List.of(AclOperation.ACL_OPERATION_IDEMPOTENT_WRITE)));
        }
        acls.values().removeIf(own -> own.isEmpty() && namesPrincipals());
        return acls;
    }

    private boolean narrows() {
        return !allowedHosts.isEmpty()
                || !deniedHosts.isEmpty()
                || !operations.isEmpty()
                || producer
                || consumer
                || idempotent;
    }

    private void check(List<AclResourceType> types) {
        boolean hasTopic = types.contains(AclResourceType.ACL_RESOURCE_TYPE_TOPIC);
        require(!types.isEmpty(), "Name a resource: --topic, --group, --transactional-id or --cluster");
        // Kafka's tool ignores these options, and so removes more ACLs than were asked for.
        require(namesPrincipals() || !narrows(), "Say whose ACLs, with --allow-principal or --deny-principal");
        require(allowedHosts.isEmpty() || !allowed.isEmpty(), "--allow-host needs --allow-principal");
        require(deniedHosts.isEmpty() || !denied.isEmpty(), "--deny-host needs --deny-principal");
        require(
                !(producer || consumer) || (operations.isEmpty() && denied.isEmpty()),
                "--producer and --consumer go with neither --operation nor --deny-principal");
        require(!producer || hasTopic, "--producer needs --topic");
        require(
                !consumer || (hasTopic && types.contains(AclResourceType.ACL_RESOURCE_TYPE_GROUP)),
                "--consumer needs --topic and --group");
        require(!idempotent || producer, "--idempotent needs --producer");
    }

    private List<AclOperation> operationsOn(AclResourceType type) {
        if (producer || consumer) {
            return Stream.concat(
                            AclOperations.ofProducer(type).stream().filter(any -> producer),
                            AclOperations.ofConsumer(type).stream().filter(any -> consumer))
                    .toList();
        }
        return operations.isEmpty()
                ? List.of(AclOperation.ACL_OPERATION_ALL)
                : operations.stream()
                        .map(name -> AclOperations.parse(name, type))
                        .toList();
    }

    private List<AclEntry> entries(AclSelector resource, List<AclOperation> chosen) {
        var entries = new LinkedHashSet<AclEntry>();
        for (AclOperation operation : chosen) {
            var entry = AclEntry.newBuilder()
                    .setResourceType(resource.getResourceType())
                    .setResourceName(resource.getResourceName())
                    .setPatternType(resource.getPatternType())
                    .setOperation(operation);
            entries.addAll(forEach(entry.setPermission(AclPermission.ACL_PERMISSION_ALLOW), allowed, allowedHosts));
            entries.addAll(forEach(entry.setPermission(AclPermission.ACL_PERMISSION_DENY), denied, deniedHosts));
        }
        return List.copyOf(entries);
    }

    private static List<AclEntry> forEach(AclEntry.Builder entry, List<String> principals, List<String> hosts) {
        return principals.stream()
                .flatMap(principal -> (hosts.isEmpty() ? Stream.of("*") : hosts.stream())
                        .map(host -> entry.setPrincipal(principal(principal))
                                .setHost(host.strip())
                                .build()))
                .toList();
    }
}
