package io.millrace.kafka.apis.records;

import io.millrace.core.authorized.AuthorizedFetch.PartitionRef;
import io.millrace.core.authorized.AuthorizedFetch.Target;
import io.millrace.core.metadata.TopicRef;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FetchRequest.FetchPartition;
import io.millrace.kafka.messages.FetchRequest.FetchTopic;
import io.millrace.kafka.messages.FetchRequest.ForgottenTopic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;

/** Reads the partitions that a Fetch request names. */
final class FetchTargets {
    private FetchTargets() {}

    /** In the request's order. If a partition is named twice, the later position counts. */
    static Collection<Target> wantedBy(FetchRequest request, boolean usesTopicIds) {
        var targets = new LinkedHashMap<PartitionRef, Target>();
        for (FetchTopic topic : request.topics()) {
            var ref = new TopicRef(topic.topic(), topic.topicId(), usesTopicIds);
            for (FetchPartition wanted : topic.partitions()) {
                var key = new PartitionRef(ref, wanted.partition());
                targets.put(
                        key,
                        new Target(
                                key,
                                wanted.currentLeaderEpoch(),
                                wanted.fetchOffset(),
                                wanted.lastFetchedEpoch(),
                                wanted.partitionMaxBytes()));
            }
        }
        return targets.values();
    }

    static List<PartitionRef> forgottenBy(FetchRequest request, boolean usesTopicIds) {
        var keys = new ArrayList<PartitionRef>();
        for (ForgottenTopic topic : request.forgottenTopicsData()) {
            var ref = new TopicRef(topic.topic(), topic.topicId(), usesTopicIds);
            topic.partitions().forEach(index -> keys.add(new PartitionRef(ref, index)));
        }
        return keys;
    }
}
