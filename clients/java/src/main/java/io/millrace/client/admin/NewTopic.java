package io.millrace.client.admin;

import io.millrace.v1.CreateTopicRequest;
import java.util.List;

/** A topic to create. Whatever is not set takes the broker's default. Immutable. */
public final class NewTopic {
    private final CreateTopicRequest request;

    private NewTopic(CreateTopicRequest.Builder request) {
        this.request = request.build();
    }

    public static NewTopic named(String name) {
        return new NewTopic(CreateTopicRequest.newBuilder().setName(name));
    }

    public NewTopic partitions(int count) {
        return new NewTopic(request.toBuilder().setPartitionCount(count));
    }

    public NewTopic replicationFactor(int replicas) {
        return new NewTopic(request.toBuilder().setReplicationFactor(replicas));
    }

    /**
     * Assigns the replicas of partitions 0, 1, ... in place of a count and a factor. The first is the preferred leader.
     */
    public NewTopic replicas(List<List<Integer>> brokerIds) {
        return new NewTopic(request.toBuilder().clearAssignments().addAllAssignments(Topics.assignments(brokerIds)));
    }

    public NewTopic config(String name, String value) {
        return new NewTopic(request.toBuilder().putConfigs(name, value));
    }

    CreateTopicRequest request() {
        return request;
    }
}
