package io.millrace.core.security;

import static io.millrace.metadata.access.AclOperation.ALTER;
import static io.millrace.metadata.access.AclOperation.ALTER_CONFIGS;
import static io.millrace.metadata.access.AclOperation.CLUSTER_ACTION;
import static io.millrace.metadata.access.AclOperation.CREATE;
import static io.millrace.metadata.access.AclOperation.DELETE;
import static io.millrace.metadata.access.AclOperation.DESCRIBE;
import static io.millrace.metadata.access.AclOperation.DESCRIBE_CONFIGS;
import static io.millrace.metadata.access.AclOperation.IDEMPOTENT_WRITE;
import static io.millrace.metadata.access.AclOperation.READ;
import static io.millrace.metadata.access.AclOperation.WRITE;
import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.audit.AuditLog;
import io.millrace.core.logging.RequestSource;
import io.millrace.core.metadata.TopicRef;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.Topic;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What one caller may do, by the ACLs in effect at each check. Each method is one rule, so this class and
 * {@link TopicAction} say which ACL every operation needs. Only core calls these methods; front ends just pass the
 * object on.
 *
 * <p>Check before looking a resource up, so that a denial does not reveal what exists. Methods that give an
 * {@link Outcome} write a denial to the audit log. Those that give a boolean are for filtering, and log nothing. Thread-safe.
 */
public final class Permissions {

    private static final Map<ResourceType, List<AclOperation>> OPERATIONS = Map.of(
            ResourceType.TOPIC,
            List.of(READ, WRITE, CREATE, DELETE, ALTER, DESCRIBE, DESCRIBE_CONFIGS, ALTER_CONFIGS),
            ResourceType.GROUP,
            List.of(READ, DELETE, DESCRIBE, DESCRIBE_CONFIGS, ALTER_CONFIGS),
            ResourceType.CLUSTER,
            List.of(CREATE, ALTER, DESCRIBE, CLUSTER_ACTION, DESCRIBE_CONFIGS, ALTER_CONFIGS, IDEMPOTENT_WRITE));

    private final Authorizer authorizer;
    private final Caller caller;
    private final Supplier<@Nullable AccessImage> access;
    private final boolean isLimited;
    private final RequestSource source;

    Permissions(Authorizer authorizer, Caller caller, Supplier<@Nullable AccessImage> access, RequestSource source) {
        this.source = source;
        this.authorizer = authorizer;
        this.caller = caller;
        this.access = access;
        this.isLimited = authorizer.limits(caller);
    }

    /** For code inside the broker's own process, such as an embedded cluster's set-up, to which no ACL applies. */
    public static Permissions unrestricted() {
        return Authorizer.DISABLED.permissionsOf(Caller.named(Caller.ANONYMOUS, ""), () -> null);
    }

    public Caller caller() {
        return caller;
    }

    /** The request that these permissions were given for. */
    public RequestSource source() {
        return source;
    }

    /** Begins the audit log's line for a change by this caller. Every operation that changes something needs one. */
    public AuditEvent audit(String operation, String resourceType, String resource) {
        return new AuditEvent(source, operation, resourceType, resource);
    }

    /** Like {@link #audit}, for a change of the cluster as a whole. */
    public AuditEvent auditOnCluster(String operation) {
        return audit(operation, "cluster", ResourceType.CLUSTER_NAME);
    }

    /** The caller, or null if no ACL can restrict it: it is a super user, or authorization is off. */
    public @Nullable Caller limitedCaller() {
        return isLimited ? caller : null;
    }

    private boolean may(AclOperation operation, ResourceType type, String name) {
        return !isLimited
                || authorizer.authorize(access.get(), caller, operation, type, name) != Authorizer.Verdict.DENIED;
    }

    private boolean mayOnCluster(AclOperation operation) {
        return may(operation, ResourceType.CLUSTER, ResourceType.CLUSTER_NAME);
    }

    /** Whether the caller may know that the topic exists. */
    public boolean seesTopic(String name) {
        return may(DESCRIBE, ResourceType.TOPIC, name);
    }

    public boolean seesGroup(String id) {
        return mayOnCluster(DESCRIBE) || may(DESCRIBE, ResourceType.GROUP, id);
    }

    public boolean seesTransaction(String id) {
        return may(DESCRIBE, ResourceType.TRANSACTIONAL_ID, id);
    }

    public boolean sees(ConfigResource resource) {
        return switch (resource.type()) {
            case TOPIC -> seesTopic(resource.name()) || may(DESCRIBE_CONFIGS, ResourceType.TOPIC, resource.name());
            case GROUP -> seesGroup(resource.name()) || may(DESCRIBE_CONFIGS, ResourceType.GROUP, resource.name());
            case BROKER -> true;
        };
    }

    public boolean maySeeConfigsOf(ConfigResource resource) {
        return switch (resource.type()) {
            case TOPIC -> may(DESCRIBE_CONFIGS, ResourceType.TOPIC, resource.name());
            case GROUP -> may(DESCRIBE_CONFIGS, ResourceType.GROUP, resource.name());
            case BROKER -> mayOnCluster(DESCRIBE_CONFIGS);
        };
    }

    private Outcome<Done> onTopic(AclOperation operation, String name) {
        return check(operation, ResourceType.TOPIC, name, ErrorCode.TOPIC_AUTHORIZATION_FAILED);
    }

    private Outcome<Done> onTopics(AclOperation operation, Collection<String> names) {
        return names.stream()
                .filter(name -> !may(operation, ResourceType.TOPIC, name))
                .findFirst()
                .map(name -> onTopic(operation, name))
                .orElse(Done.OK);
    }

    /** For a topic that the caller named by id. The refusal must not reveal the name. */
    private Outcome<Done> onUnnamedTopic(AclOperation operation, String name) {
        return onTopic(operation, name).isOk()
                ? Done.OK
                : Outcome.refused(ErrorCode.TOPIC_AUTHORIZATION_FAILED, refusal(operation, "this topic"));
    }

    private Outcome<Done> onGroup(AclOperation operation, String id) {
        return check(operation, ResourceType.GROUP, id, ErrorCode.GROUP_AUTHORIZATION_FAILED);
    }

    private Outcome<Done> onTransaction(AclOperation operation, String id) {
        return check(operation, ResourceType.TRANSACTIONAL_ID, id, ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
    }

    private Outcome<Done> onCluster(AclOperation operation) {
        return check(
                operation, ResourceType.CLUSTER, ResourceType.CLUSTER_NAME, ErrorCode.CLUSTER_AUTHORIZATION_FAILED);
    }

    private Outcome<Done> onConfigs(AclOperation operation, ConfigResource resource) {
        return switch (resource.type()) {
            case TOPIC -> onTopic(operation, resource.name());
            case GROUP -> onGroup(operation, resource.name());
            case BROKER -> onCluster(operation);
        };
    }

    public Outcome<Done> onTopic(TopicAction action, String name) {
        return onTopic(action.operation(), name);
    }

    /** Looks the topic up if the action is allowed. A denial by name does not reveal whether the topic exists. */
    public Outcome<Topic> findTopic(TopicAction action, TopicRef ref, ClusterImage image) {
        Outcome<Topic> found = ref.find(image);
        return ref.isById()
                ? found.flatMap(topic ->
                        onUnnamedTopic(action.operation(), topic.name()).and(found))
                : onTopic(action, ref.name()).and(found);
    }

    /** Refuses for the first topic that is denied. */
    public Outcome<Done> onTopics(TopicAction action, Collection<String> names) {
        return onTopics(action.operation(), names);
    }

    /** For the admin operations that read the state of the cluster as a whole, and for the metrics. */
    public Outcome<Done> toDescribeCluster() {
        return onCluster(DESCRIBE);
    }

    /** For the admin operations that change brokers, voters, replicas, leaders, ACLs or credentials. */
    public Outcome<Done> toAlterCluster() {
        return onCluster(ALTER);
    }

    /** For the requests that only brokers send in Kafka. */
    public Outcome<Done> toActAsBroker() {
        return onCluster(CLUSTER_ACTION);
    }

    public Outcome<Done> toDescribeConfigs(ConfigResource resource) {
        return onConfigs(DESCRIBE_CONFIGS, resource);
    }

    public Outcome<Done> toAlterConfigs(ConfigResource resource) {
        return onConfigs(ALTER_CONFIGS, resource);
    }

    /** To list config resources or client quotas. */
    public Outcome<Done> toDescribeClusterConfigs() {
        return onCluster(DESCRIBE_CONFIGS);
    }

    /** To change client quotas. */
    Outcome<Done> toAlterClusterConfigs() {
        return onCluster(ALTER_CONFIGS);
    }

    /** To join, heartbeat in, leave or commit for a group. Topics are checked apart. */
    public Outcome<Done> toUseGroup(String groupId) {
        return onGroup(READ, groupId);
    }

    /** To describe a group, find its coordinator or fetch its offsets. */
    public Outcome<Done> toDescribeGroup(String groupId) {
        return onGroup(DESCRIBE, groupId);
    }

    /** To delete a group or some of its offsets. */
    public Outcome<Done> toDeleteGroup(String groupId) {
        return onGroup(DELETE, groupId);
    }

    /** To initialize a producer under this id, and to write in or end its transactions. */
    public Outcome<Done> toUseTransaction(String transactionalId) {
        return onTransaction(WRITE, transactionalId);
    }

    /** To describe a transaction or find its coordinator. */
    public Outcome<Done> toDescribeTransaction(String transactionalId) {
        return onTransaction(DESCRIBE, transactionalId);
    }

    public Outcome<Done> toCreateTopic(String name) {
        return mayOnCluster(CREATE) ? Done.OK : onTopic(CREATE, name);
    }

    public Outcome<Done> toDeleteTopic(String name) {
        return mayOnCluster(DELETE) ? Done.OK : onTopic(DELETE, name);
    }

    /** A topic id that is not in this broker's image has no name to check, so it is reported as unknown. */
    public Outcome<Done> toDeleteTopic(UUID id, ClusterImage image) {
        if (mayOnCluster(DELETE)) {
            return Done.OK;
        }
        Topic topic = image.topic(id);
        return topic == null
                ? Outcome.refused(ErrorCode.UNKNOWN_TOPIC_ID, "No topic has this id.")
                : onUnnamedTopic(DELETE, topic.name());
    }

    /** To join in the consumer protocol (KIP-848), whose assignments reveal the subscribed topics. */
    public Outcome<Done> toJoin(String groupId, Collection<String> topics) {
        return onGroup(READ, groupId).flatMap(allowed -> onTopics(DESCRIBE, topics));
    }

    public Outcome<Done> toCommit(String groupId, Collection<String> topics) {
        return onGroup(READ, groupId).flatMap(allowed -> onTopics(READ, topics));
    }

    /** Like {@link #toUseTransaction}, but the empty id stands for no transaction. */
    public Outcome<Done> toWriteIn(String transactionalId) {
        return transactionalId.isEmpty() ? Done.OK : onTransaction(WRITE, transactionalId);
    }

    public Outcome<Done> toCommitInTransaction(String transactionalId, String groupId) {
        return onTransaction(WRITE, transactionalId).flatMap(allowed -> onGroup(READ, groupId));
    }

    /** To get a producer id outside transactions: WRITE on some topic, or IDEMPOTENT_WRITE on the cluster (KIP-679). */
    public Outcome<Done> toWriteIdempotently() {
        return !isLimited || authorizer.allowsSome(access.get(), caller, WRITE, ResourceType.TOPIC)
                ? Done.OK
                : onCluster(IDEMPOTENT_WRITE);
    }

    /** To abort a hanging transaction in one partition (KIP-664). */
    public Outcome<Done> toAbortInPartition() {
        return mayOnCluster(CLUSTER_ACTION) ? Done.OK : onCluster(ALTER);
    }

    /** The authorized operations of KIP-430: bit n is set if the operation with code n is allowed. */
    public int operationsOn(ResourceType type, String name) {
        return requireNonNull(OPERATIONS.get(type)).stream()
                .filter(operation -> may(operation, type, name))
                .mapToInt(operation -> 1 << operation.code())
                .sum();
    }

    public int operationsOnCluster() {
        return mayOnCluster(DESCRIBE) ? operationsOn(ResourceType.CLUSTER, ResourceType.CLUSTER_NAME) : 0;
    }

    private Outcome<Done> check(AclOperation operation, ResourceType type, String name, ErrorCode error) {
        if (may(operation, type, name)) {
            return Done.OK;
        }
        String resource = type == ResourceType.CLUSTER
                ? "the cluster"
                : type.name().toLowerCase(Locale.ROOT).replace('_', ' ') + " " + Text.quote(name);
        AuditLog.denied(source, operation.name(), type.name().toLowerCase(Locale.ROOT), name);
        return Outcome.refused(error, refusal(operation, resource));
    }

    private String refusal(AclOperation operation, String resource) {
        return "Not authorized: " + Text.quote(caller.principal()) + " lacks " + operation + " on " + resource + ".";
    }
}
