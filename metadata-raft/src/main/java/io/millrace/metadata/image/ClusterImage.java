package io.millrace.metadata.image;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.access.Access;
import io.millrace.metadata.image.MetadataRecord.BrokerChanged;
import io.millrace.metadata.image.MetadataRecord.BrokerRemoved;
import io.millrace.metadata.image.MetadataRecord.ConfigsChanged;
import io.millrace.metadata.image.MetadataRecord.ControllerElected;
import io.millrace.metadata.image.MetadataRecord.EveningChanged;
import io.millrace.metadata.image.MetadataRecord.PartitionChanged;
import io.millrace.metadata.image.MetadataRecord.ProducerIdsReserved;
import io.millrace.metadata.image.MetadataRecord.TopicCreated;
import io.millrace.metadata.image.MetadataRecord.TopicDeleted;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;
import org.pcollections.TreePSet;

/** All that the cluster has agreed on. Immutable; successive images share what did not change. */
public final class ClusterImage {
    public static final ClusterImage EMPTY = new ClusterImage();

    // Assigned only on a fresh copy, before anyone else can see it.
    private long version;
    private ControllerElected controller = new ControllerElected(-1, 0);
    private TreePMap<Integer, Broker> brokers = TreePMap.empty();
    private TreePMap<String, Topic> topics = TreePMap.empty();
    private TreePMap<UUID, String> topicNames = TreePMap.empty();
    private TreePMap<ConfigResource, ConfigsChanged> altered = TreePMap.empty();
    private TreePMap<Integer, Broker> formerBrokers = TreePMap.empty();
    private TreePSet<PartitionId> moving = TreePSet.empty();
    private Evening evening = Evening.NONE;
    private Access access = Access.EMPTY;
    private int partitionCount;
    private long nextProducerId;

    private ClusterImage() {}

    /** How many records built this image. */
    public long version() {
        return version;
    }

    /** The node that last took office as controller. */
    public int controllerId() {
        return controller.nodeId();
    }

    public long controllerEpoch() {
        return controller.epoch();
    }

    /** In order of id, fenced ones too. */
    public Collection<Broker> brokers() {
        return brokers.values();
    }

    public @Nullable Broker broker(int id) {
        return brokers.get(id);
    }

    /** What it last was, even if it has been unregistered since. Every replica has one. */
    public @Nullable Broker lastKnownBroker(int id) {
        Broker broker = brokers.get(id);
        return broker != null ? broker : formerBrokers.get(id);
    }

    public boolean isActive(int brokerId) {
        Broker broker = brokers.get(brokerId);
        return broker != null && broker.isActive();
    }

    /** Whether that very process is the registered one. */
    public boolean isCurrent(int brokerId, long brokerEpoch) {
        Broker broker = brokers.get(brokerId);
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

    public @Nullable Partition partition(PartitionId id) {
        Topic topic = topic(id.topicId());
        return topic == null ? null : topic.partition(id.index());
    }

    public int partitionCount() {
        return partitionCount;
    }

    /** The partitions that have a {@link Move}. */
    public Set<PartitionId> moving() {
        return moving;
    }

    public Evening evening() {
        return evening;
    }

    public Access access() {
        return access;
    }

    /** The configs that are set on it, without any defaults. */
    public Map<String, String> configs(ConfigResource resource) {
        if (resource.type() == ConfigResource.Type.TOPIC) {
            Topic topic = topic(resource.name());
            return topic == null ? Map.of() : topic.configs();
        }
        ConfigsChanged last = altered.get(resource);
        return last == null ? Map.of() : last.values();
    }

    /** The groups that have configs, in order of name. */
    public Set<ConfigResource> configuredGroups() {
        return altered.tailMap(ConfigResource.group(""), true).keySet();
    }

    /** The version at which the resource's rule for when to fsync last changed; 0 if it never has. */
    public long flushRuleVersion(ConfigResource resource) {
        ConfigsChanged last = altered.get(resource);
        return last == null ? 0 : last.flushRuleVersion();
    }

    public long nextProducerId() {
        return nextProducerId;
    }

    public boolean accepts(MetadataChange change) {
        return change.baseVersion() == version;
    }

    public ClusterImage apply(MetadataChange change) {
        if (!accepts(change)) {
            throw new IllegalStateException("A change to version " + change.baseVersion() + " met version " + version);
        }
        var next = copy();
        next.absorbAll(change.records());
        return next;
    }

    /** The records that build this image from nothing. */
    List<MetadataRecord> toRecords() {
        var records = new ArrayList<MetadataRecord>(List.of(controller, new ProducerIdsReserved(nextProducerId)));
        records.add(new EveningChanged(evening));
        brokers().forEach(broker -> records.add(new BrokerChanged(broker)));
        formerBrokers
                .values()
                .forEach(former -> records.addAll(List.of(new BrokerChanged(former), new BrokerRemoved(former.id()))));
        for (Topic topic : topics()) {
            records.add(new TopicCreated(topic.id(), topic.name(), topic.configs()));
            int index = 0;
            for (Partition partition : topic.partitions()) {
                records.add(new PartitionChanged(new PartitionId(topic.id(), index++), partition));
            }
        }
        records.addAll(altered.values());
        records.addAll(AccessRecord.allOf(access));
        return records;
    }

    static ClusterImage fromRecords(long version, List<MetadataRecord> records) {
        var image = new ClusterImage();
        image.absorbAll(records);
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
        copy.altered = altered;
        copy.formerBrokers = formerBrokers;
        copy.moving = moving;
        copy.evening = evening;
        copy.access = access;
        copy.partitionCount = partitionCount;
        copy.nextProducerId = nextProducerId;
        return copy;
    }

    private void absorbAll(List<MetadataRecord> records) {
        for (int next = 0; next < records.size(); ) {
            if (records.get(next) instanceof PartitionChanged changed) {
                next = absorbPartitions(requireNonNull(topic(changed.id().topicId())), records, next);
            } else {
                absorb(records.get(next++));
            }
        }
        version += records.size();
    }

    /** Takes a run of one topic's partitions, so that the topic is replaced once. Returns where the run ends. */
    private int absorbPartitions(Topic before, List<MetadataRecord> records, int from) {
        Topic after = before;
        int next = from;
        while (next < records.size()
                && records.get(next) instanceof PartitionChanged changed
                && changed.id().topicId().equals(before.id())) {
            after = after.with(changed.id().index(), changed.partition());
            moving = changed.partition().move() == null ? moving.minus(changed.id()) : moving.plus(changed.id());
            next++;
        }
        topics = topics.plus(after.name(), after);
        partitionCount += after.partitionCount() - before.partitionCount();
        return next;
    }

    private void absorb(MetadataRecord record) {
        if (record instanceof BrokerChanged changed) {
            brokers = brokers.plus(changed.broker().id(), changed.broker());
            formerBrokers = formerBrokers.minus(changed.broker().id());
        } else if (record instanceof BrokerRemoved removed) {
            formerBrokers = formerBrokers.plus(removed.id(), requireNonNull(broker(removed.id())));
            brokers = brokers.minus(removed.id());
        } else if (record instanceof EveningChanged changed) {
            evening = changed.evening();
        } else if (record instanceof TopicCreated created) {
            var topic = new Topic(created.id(), created.name(), created.configs(), List.of());
            topics = topics.plus(topic.name(), topic);
            topicNames = topicNames.plus(topic.id(), topic.name());
        } else if (record instanceof TopicDeleted deleted) {
            Topic topic = requireNonNull(topic(deleted.id()));
            topics = topics.minus(topic.name());
            topicNames = topicNames.minus(topic.id());
            altered = altered.minus(ConfigResource.topic(topic.name()));
            partitionCount -= topic.partitionCount();
            moving = moving.minusAll(
                    moving.subSet(new PartitionId(topic.id(), 0), new PartitionId(topic.id(), Integer.MAX_VALUE)));
        } else if (record instanceof ConfigsChanged changed) {
            absorbConfigs(changed);
        } else if (record instanceof ProducerIdsReserved reserved) {
            nextProducerId = reserved.nextProducerId();
        } else if (record instanceof AccessRecord changed) {
            access = changed.applyTo(access);
        } else {
            controller = (ControllerElected) record;
        }
    }

    private void absorbConfigs(ConfigsChanged changed) {
        ConfigResource resource = changed.resource();
        boolean leavesNoTrace = changed.values().isEmpty() && changed.flushRuleVersion() == 0;
        altered = leavesNoTrace ? altered.minus(resource) : altered.plus(resource, changed);
        if (resource.type() == ConfigResource.Type.TOPIC) {
            Topic topic = requireNonNull(topic(resource.name()));
            topics = topics.plus(
                    topic.name(), new Topic(topic.id(), topic.name(), changed.values(), topic.partitions()));
        }
    }
}
