package io.millrace.http.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.core.metadata.MetadataPublisher;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** A view from its parameters to its JSON. */
class ReplicaViewsTest {
    private final AtomicBoolean hasController = new AtomicBoolean(true);
    private final MetadataPublisher metadata = new MetadataPublisher(1, "cluster", hasController::get, failure -> {});

    @Test
    void theJsonHasTheKeysThatThePageReads() {
        create("orders", 1, List.of(1));

        assertThat(new String(ConsoleJson.of(map(Map.of()).partitions()), UTF_8))
                .isEqualTo("""
                {"rows":[{"topic":"orders","partition":0,"health":"UNDER_REPLICATED","leader":1,"replicas":[1,2],"isr":[1],\
                "adding":[],"removing":[]}],"skipped":0,"total":1,"pageSize":200}""");
    }

    @Test
    void theSearchBoxAndTheHealthFilterChoosePartitions() {
        create("orders", 1, List.of(1, 2));
        create("payments", 1, List.of(1));

        assertThat(map(Map.of("find", List.of("ORD"))).partitions().rows())
                .extracting(PartitionPlacement::topic)
                .containsExactly("orders");
        assertThat(map(Map.of("troubled", List.of(""))).partitions().rows())
                .extracting(PartitionPlacement::topic)
                .containsExactly("payments");
    }

    @Test
    void aStaleImageMakesHealthUnknownAndIsSentAsNull() {
        create("orders", 1, List.of(1, 2));
        hasController.set(false);

        assertThat(new String(ConsoleJson.of(map(Map.of())), UTF_8))
                .contains("\"health\":\"UNKNOWN\"", "{\"id\":1,\"active\":null}");
    }

    @Test
    void skippingPastTheEndShowsTheLastPage() {
        create("orders", 201, List.of(1, 2));

        assertThat(map(Map.of("skip", List.of("1000"))).partitions().rows())
                .extracting(PartitionPlacement::partition)
                .containsExactly(200);
    }

    @Test
    void aMalformedNumberNamesItsParameter() {
        assertThatThrownBy(() -> map(Map.of("skip", List.of("-1"))))
                .isInstanceOf(ViewRequest.BadParameterException.class)
                .hasMessageStartingWith("skip must be a whole number");
    }

    private ReplicaViews.ReplicaMap map(Map<String, List<String>> parameters) {
        return new ReplicaViews(metadata)
                .map(new ViewRequest(parameters, Permissions.unrestricted(), "CLIENTS", Runnable::run))
                .join()
                .value();
    }

    private void create(String topic, int partitions, List<Integer> isr) {
        var id = new UUID(1, topic.hashCode());
        var records = new ArrayList<MetadataRecord>();
        records.add(new MetadataRecord.TopicCreated(id, topic, Map.of()));
        for (int index = 0; index < partitions; index++) {
            records.add(new MetadataRecord.PartitionChanged(
                    new PartitionId(id, index),
                    new Partition(List.of(1, 2), isr, List.of(), List.of(), 1, 0, 0, 1, false, null)));
        }
        var change = new MetadataChange(metadata.image().version(), records);
        metadata.onImage(metadata.image().apply(change), change);
    }
}
