package io.millrace.metadata.image;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Invariants;
import io.millrace.common.Outcome;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.image.MetadataRecord.BrokerChanged;
import io.millrace.metadata.image.MetadataRecord.BrokerRemoved;
import io.millrace.metadata.image.MetadataRecord.ConfigsChanged;
import io.millrace.metadata.image.MetadataRecord.ControllerElected;
import io.millrace.metadata.image.MetadataRecord.PartitionChanged;
import io.millrace.metadata.image.MetadataRecord.ProducerIdsReserved;
import io.millrace.metadata.image.MetadataRecord.RebalanceStateChanged;
import io.millrace.metadata.image.MetadataRecord.TopicCreated;
import io.millrace.metadata.image.MetadataRecord.TopicDeleted;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;
import org.pcollections.TreePSet;

/** The cluster's committed metadata. Immutable; successive images share what did not change. */
public final class ClusterImage {
    /** The {@link #historyId} that a controller of release 0.1.0 leaves. */
    public static final long UNKNOWN_HISTORY = 0;

    /** Remote segments may take a twelfth of the smallest heap, at 160 bytes each. */
    private static final int HEAP_BYTES_PER_REMOTE_SEGMENT = 12 * 160;

    /** Bounds the snapshot that every starting broker is sent. */
    private static final long MAX_REMOTE_SEGMENTS = 1_000_000;

    public static final ClusterImage EMPTY = new ClusterImage();

    // Assigned only on a fresh copy, before it is published. Each field must also be in copy() and toRecords(), which
    // MetadataCompletenessTest checks.
    private long version;
    private ControllerElected controller = new ControllerElected(-1, 0, UNKNOWN_HISTORY);
    private TreePMap<Integer, RegisteredBroker> brokers = TreePMap.empty();
    private TreePMap<String, Topic> topics = TreePMap.empty();
    private TreePMap<UUID, String> topicNames = TreePMap.empty();
    private TreePMap<String, String> collidingNames = TreePMap.empty(ClusterImage::compareWithDotsAsUnderscores);
    private TreePMap<Integer, Integer> replicaCounts = TreePMap.empty();
    private TreePMap<ConfigResource, ConfigsChanged> dynamicConfigs = TreePMap.empty();
    private TreePMap<Integer, RegisteredBroker> formerBrokers = TreePMap.empty();
    private TreePSet<PartitionId> reassigning = TreePSet.empty();
    private RebalanceState rebalanceState = RebalanceState.NONE;
    private AccessImage access = AccessImage.EMPTY;
    private RemoteImage remote = RemoteImage.EMPTY;
    private LinkImage links = LinkImage.EMPTY;
    private FinalizedFeatures features = FinalizedFeatures.UNSTORED;
    private int partitionCount;
    private long nextProducerId;

    private ClusterImage() {}

    /** How many records built this image. */
    public long version() {
        return version;
    }

    /** The node that last became the active controller. */
    public int controllerId() {
        return controller.nodeId();
    }

    public long controllerEpoch() {
        return controller.epoch();
    }

    /**
     * A random number that the last controller chose on becoming active. Two images with the same version and the same
     * known history id are equal. Versions and controller epochs alone repeat in a quorum that was restored from a copy or
     * founded again.
     */
    public long historyId() {
        return controller.historyId();
    }

    /** In order of id, including fenced brokers. */
    public Collection<RegisteredBroker> brokers() {
        return brokers.values();
    }

    public @Nullable RegisteredBroker broker(int id) {
        return brokers.get(id);
    }

    /** The broker's last state, even if it has been unregistered since. Not null for the broker of any replica. */
    public @Nullable RegisteredBroker lastKnownBroker(int id) {
        RegisteredBroker broker = brokers.get(id);
        return broker != null ? broker : formerBrokers.get(id);
    }

    public boolean isActive(int brokerId) {
        RegisteredBroker broker = brokers.get(brokerId);
        return broker != null && broker.isActive();
    }

    /** Whether the broker is registered under this broker epoch. */
    public boolean isCurrent(int brokerId, long brokerEpoch) {
        RegisteredBroker broker = brokers.get(brokerId);
        return broker != null && broker.epoch() == brokerEpoch;
    }

    /** In order of name. */
    public Collection<Topic> topics() {
        return topics.values();
    }

    public @Nullable Topic topic(String name) {
        return topics.get(name);
    }

    public @Nullable Topic topic(UUID id) {
        String name = topicNames.get(id);
        return name == null ? null : topics.get(name);
    }

    /** The name of the topic that has this name if '.' and '_' count as one. */
    public @Nullable String collidingName(String name) {
        return collidingNames.get(name);
    }

    /** How many partitions have a replica on the broker. */
    public int replicaCount(int brokerId) {
        return replicaCounts.getOrDefault(brokerId, 0);
    }

    public @Nullable Partition partition(PartitionId id) {
        Topic topic = topic(id.topicId());
        return topic == null ? null : topic.partition(id.index());
    }

    public int partitionCount() {
        return partitionCount;
    }

    /** The partitions that have a {@link PartitionReassignment}. */
    public Set<PartitionId> reassigning() {
        return reassigning;
    }

    public RebalanceState rebalanceState() {
        return rebalanceState;
    }

    public AccessImage access() {
        return access;
    }

    public RemoteImage remote() {
        return remote;
    }

    public LinkImage links() {
        return links;
    }

    /** Whether the metadata can take one more remote segment. Every broker holds all of it. */
    public Outcome<Done> checkRoomForRemoteSegment() {
        for (RegisteredBroker broker : brokers()) {
            long limit = broker.registration().heapBytes() / HEAP_BYTES_PER_REMOTE_SEGMENT;
            if (remote.segmentCount() >= MAX_REMOTE_SEGMENTS || (limit > 0 && remote.segmentCount() >= limit)) {
                return Outcome.refused(
                        ErrorCode.POLICY_VIOLATION,
                        "The cluster has " + remote.segmentCount() + " remote segments, the most that "
                                + (remote.segmentCount() >= MAX_REMOTE_SEGMENTS
                                        ? "it can have"
                                        : "the heap of broker " + broker.id() + " has room for")
                                + ". Lower retention, or raise segment.bytes.");
            }
        }
        return Done.OK;
    }

    public FinalizedFeatures features() {
        return features;
    }

    /** The configs that are set on the resource, without any defaults. */
    public Map<String, String> configs(ConfigResource resource) {
        if (resource.type() == ConfigResource.Type.TOPIC) {
            Topic topic = topic(resource.name());
            return topic == null ? Map.of() : topic.configs();
        }
        ConfigsChanged last = dynamicConfigs.get(resource);
        return last == null ? Map.of() : last.values();
    }

    /** The groups that have configs, in order of name. */
    public Set<ConfigResource> configuredGroups() {
        return dynamicConfigs.tailMap(ConfigResource.group(""), true).keySet();
    }

    /** The image version at which the resource's flush config last changed; 0 if it never has. */
    public long flushRuleVersion(ConfigResource resource) {
        ConfigsChanged last = dynamicConfigs.get(resource);
        return last == null ? 0 : last.flushRuleVersion();
    }

    public long nextProducerId() {
        return nextProducerId;
    }

    public boolean accepts(MetadataChange change) {
        return change.baseVersion() == version;
    }

    public ClusterImage apply(MetadataChange change) {
        Invariants.check(
                accepts(change),
                () -> "a change to version " + change.baseVersion() + " was applied to version " + version);
        var next = copy();
        next.replayAll(change.records());
        return next;
    }

    /** The records that rebuild this image from an empty one: the content of a snapshot. */
    List<MetadataRecord> toRecords() {
        // The level comes first, so that a node that is too old says so before it meets a record that it cannot read.
        var records = new ArrayList<>(MetadataRecord.allOf(features));
        records.addAll(List.of(controller, new ProducerIdsReserved(nextProducerId)));
        records.add(new RebalanceStateChanged(rebalanceState));
        brokers().forEach(broker -> records.add(new BrokerChanged(broker)));
        formerBrokers
                .values()
                .forEach(former -> records.addAll(List.of(new BrokerChanged(former), new BrokerRemoved(former.id()))));
        topics().forEach(topic -> addRecords(topic, records));
        records.addAll(dynamicConfigs.values());
        records.addAll(AccessRecord.allOf(access));
        records.addAll(remote.toRecords());
        records.addAll(links.toRecords());
        return records;
    }

    /** What a backup keeps: these topics, and all that belongs to no broker and to no object store. */
    public ClusterImage forBackup(Predicate<UUID> hasTopic) {
        var records = new ArrayList<>(MetadataRecord.allOf(features));
        records.add(new ProducerIdsReserved(nextProducerId));
        topics().stream().filter(topic -> hasTopic.test(topic.id())).forEach(topic -> addRecords(topic, records));
        dynamicConfigs.values().stream()
                .filter(each -> each.resource().type() == ConfigResource.Type.GROUP
                        || each.resource().equals(ConfigResource.CLUSTER))
                .forEach(records::add);
        records.addAll(AccessRecord.allOf(access));
        return fromRecords(version, records);
    }

    private static void addRecords(Topic topic, List<MetadataRecord> records) {
        records.add(new TopicCreated(topic.id(), topic.name(), topic.configs()));
        int index = 0;
        for (Partition partition : topic.partitions()) {
            records.add(new PartitionChanged(new PartitionId(topic.id(), index++), partition));
        }
    }

    static ClusterImage fromRecords(long version, List<MetadataRecord> records) {
        var image = new ClusterImage();
        image.replayAll(records);
        image.version = version;
        return image;
    }

    private ClusterImage copy() {
        var copy = new ClusterImage();
        copy.version = version;
        copy.controller = controller;
        copy.brokers = brokers;
        copy.topics = topics;
        copy.topicNames = topicNames;
        copy.collidingNames = collidingNames;
        copy.replicaCounts = replicaCounts;
        copy.dynamicConfigs = dynamicConfigs;
        copy.formerBrokers = formerBrokers;
        copy.reassigning = reassigning;
        copy.rebalanceState = rebalanceState;
        copy.access = access;
        copy.remote = remote;
        copy.links = links;
        copy.features = features;
        copy.partitionCount = partitionCount;
        copy.nextProducerId = nextProducerId;
        return copy;
    }

    private void replayAll(List<MetadataRecord> records) {
        var replayer = new Replayer();
        for (MetadataRecord record : records) {
            if (!(record instanceof PartitionChanged)) {
                replayer.storeEditedTopic();
            }
            record.accept(replayer);
        }
        replayer.storeEditedTopic();
        replayer.storeReplicaCounts();
        version += records.size();
    }

    private static int compareWithDotsAsUnderscores(String one, String other) {
        for (int i = 0; i < Math.min(one.length(), other.length()); i++) {
            int order = Character.compare(dotAsUnderscore(one.charAt(i)), dotAsUnderscore(other.charAt(i)));
            if (order != 0) {
                return order;
            }
        }
        return Integer.compare(one.length(), other.length());
    }

    private static char dotAsUnderscore(char letter) {
        return letter == '.' ? '_' : letter;
    }

    /** Applies records to the enclosing image, which must not have been published yet. */
    private final class Replayer implements MetadataRecord.Visitor {
        /** Collects a run of changes to one topic's partitions, so that {@code topics} is updated once for the run. */
        private @Nullable Topic editedTopic;

        private final Map<Integer, Integer> addedReplicas = new HashMap<>();

        void storeReplicaCounts() {
            addedReplicas.forEach((brokerId, added) -> {
                int count = replicaCount(brokerId) + added;
                replicaCounts = count == 0 ? replicaCounts.minus(brokerId) : replicaCounts.plus(brokerId, count);
            });
        }

        private void countReplicas(List<Integer> replicas, int step) {
            replicas.forEach(brokerId -> addedReplicas.merge(brokerId, step, Integer::sum));
        }

        void storeEditedTopic() {
            if (editedTopic != null) {
                partitionCount += editedTopic.partitionCount()
                        - requireNonNull(topic(editedTopic.name())).partitionCount();
                topics = topics.plus(editedTopic.name(), editedTopic);
                editedTopic = null;
            }
        }

        @Override
        public void visit(PartitionChanged changed) {
            PartitionId id = changed.id();
            Topic topic = editedTopic;
            if (topic == null || !topic.id().equals(id.topicId())) {
                storeEditedTopic();
                topic = requireNonNull(topic(id.topicId()));
            }
            Partition before = topic.partition(id.index());
            List<Integer> replicasBefore = before == null ? List.of() : before.replicas();
            if (!replicasBefore.equals(changed.partition().replicas())) {
                countReplicas(replicasBefore, -1);
                countReplicas(changed.partition().replicas(), 1);
            }
            editedTopic = topic.with(id.index(), changed.partition());
            reassigning = changed.partition().reassignment() == null ? reassigning.minus(id) : reassigning.plus(id);
        }

        @Override
        public void visit(ControllerElected elected) {
            controller = elected;
        }

        @Override
        public void visit(BrokerChanged changed) {
            brokers = brokers.plus(changed.broker().id(), changed.broker());
            formerBrokers = formerBrokers.minus(changed.broker().id());
        }

        @Override
        public void visit(BrokerRemoved removed) {
            formerBrokers = formerBrokers.plus(removed.id(), requireNonNull(broker(removed.id())));
            brokers = brokers.minus(removed.id());
        }

        @Override
        public void visit(RebalanceStateChanged changed) {
            rebalanceState = changed.rebalanceState();
        }

        @Override
        public void visit(TopicCreated created) {
            var topic = new Topic(created.id(), created.name(), created.configs(), List.of());
            topics = topics.plus(topic.name(), topic);
            topicNames = topicNames.plus(topic.id(), topic.name());
            collidingNames = collidingNames.plus(topic.name(), topic.name());
        }

        @Override
        public void visit(TopicDeleted deleted) {
            Topic topic = requireNonNull(topic(deleted.id()));
            topics = topics.minus(topic.name());
            topicNames = topicNames.minus(topic.id());
            collidingNames = collidingNames.minus(topic.name());
            topic.partitions().forEach(partition -> countReplicas(partition.replicas(), -1));
            dynamicConfigs = dynamicConfigs.minus(ConfigResource.topic(topic.name()));
            partitionCount -= topic.partitionCount();
            remote = remote.without(topic.id());
            links = links.without(topic.id());
            reassigning = reassigning.minusAll(
                    reassigning.subSet(new PartitionId(topic.id(), 0), new PartitionId(topic.id(), Integer.MAX_VALUE)));
        }

        @Override
        public void visit(ConfigsChanged changed) {
            ConfigResource resource = changed.resource();
            boolean isUnset = changed.values().isEmpty() && changed.flushRuleVersion() == 0;
            dynamicConfigs = isUnset ? dynamicConfigs.minus(resource) : dynamicConfigs.plus(resource, changed);
            if (resource.type() == ConfigResource.Type.TOPIC) {
                Topic topic = requireNonNull(topic(resource.name()));
                topics = topics.plus(
                        topic.name(), new Topic(topic.id(), topic.name(), changed.values(), topic.partitions()));
            }
        }

        @Override
        public void visit(ProducerIdsReserved reserved) {
            nextProducerId = reserved.nextProducerId();
        }

        @Override
        public void visit(MetadataRecord.LevelFinalized finalized) {
            features = features.withLevel(finalized.level());
        }

        @Override
        public void visit(MetadataRecord.FeatureChanged changed) {
            features = features.with(changed.feature(), changed.level());
        }

        @Override
        public void visit(AccessRecord.AclChanged changed) {
            access = changed.applyTo(access);
        }

        @Override
        public void visit(AccessRecord.CredentialChanged changed) {
            access = changed.applyTo(access);
        }

        @Override
        public void visit(AccessRecord.QuotaChanged changed) {
            access = changed.applyTo(access);
        }

        @Override
        public void visit(RemoteRecord.RemoteLogChanged changed) {
            remote = remote.with(changed);
        }

        @Override
        public void visit(RemoteRecord.StoreClaimChanged changed) {
            remote = remote.with(changed.claim());
        }

        @Override
        public void visit(RemoteRecord.BackupsChanged changed) {
            remote = remote.with(changed.backups());
        }

        @Override
        public void visit(RemoteRecord.RestoreChanged changed) {
            remote = remote.with(changed.restore());
        }

        @Override
        public void visit(LinkRecord changed) {
            links = changed.applyTo(links);
        }
    }
}
