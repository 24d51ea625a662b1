package io.millrace.kafka.apis.records;

import io.millrace.core.metadata.TopicRef;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FetchRequest.FetchPartition;
import io.millrace.kafka.messages.FetchRequest.FetchTopic;
import io.millrace.kafka.messages.FetchRequest.ForgottenTopic;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A partition that a client fetches, and its fetch position. */
record FetchTarget(Key key, FetchPartition position) {
    record Key(TopicRef topic, int index) {}

    /** In the request's order. If a partition is named twice, the later position counts. */
    static Map<Key, FetchTarget> wantedBy(FetchRequest request, boolean usesTopicIds) {
        var targets = new LinkedHashMap<Key, FetchTarget>();
        for (FetchTopic topic : request.topics()) {
            var ref = new TopicRef(topic.topic(), topic.topicId(), usesTopicIds);
            for (FetchPartition position : topic.partitions()) {
                var key = new Key(ref, position.partition());
                targets.put(key, new FetchTarget(key, position));
            }
        }
        return targets;
    }

    static List<Key> forgottenBy(FetchRequest request, boolean usesTopicIds) {
        var keys = new ArrayList<Key>();
        for (ForgottenTopic topic : request.forgottenTopicsData()) {
            var ref = new TopicRef(topic.topic(), topic.topicId(), usesTopicIds);
            topic.partitions().forEach(index -> keys.add(new Key(ref, index)));
        }
        return keys;
    }
}
