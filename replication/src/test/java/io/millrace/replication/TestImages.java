package io.millrace.replication;

import io.millrace.common.Address;
import io.millrace.metadata.image.BrokerRegistration;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** Images with the active brokers 1 to 4 and the topic "orders". */
public final class TestImages {
    public static final UUID TOPIC_ID = new UUID(1, 1);
    public static final TopicPartition NAME = new TopicPartition("orders", 0);

    private TestImages() {}

    public static ClusterImage withBrokers() {
        ClusterImage image = ClusterImage.EMPTY;
        for (int id = 1; id <= 4; id++) {
            var registration = new BrokerRegistration(
                    id,
                    new UUID(0, id),
                    Set.of(),
                    null,
                    Map.of("A", new Address("::1", 9000 + id)),
                    "A",
                    1,
                    0,
                    false,
                    0);
            image = with(
                    image,
                    new MetadataRecord.BrokerChanged(
                            new RegisteredBroker(registration, id, RegisteredBroker.State.ACTIVE, false, false)));
        }
        return image;
    }

    public static ClusterImage withTopic(Map<String, String> configs, Partition... partitions) {
        ClusterImage image = with(withBrokers(), new MetadataRecord.TopicCreated(TOPIC_ID, NAME.topic(), configs));
        for (int index = 0; index < partitions.length; index++) {
            image = with(
                    image, new MetadataRecord.PartitionChanged(new PartitionId(TOPIC_ID, index), partitions[index]));
        }
        return image;
    }

    public static ClusterImage with(ClusterImage image, MetadataRecord record) {
        return image.apply(new MetadataChange(image.version(), List.of(record)));
    }
}
