package io.millrace.metadata.controller;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.RemoteCodec;
import io.millrace.metadata.image.RemoteRecord.RestoreChanged;
import io.millrace.metadata.image.RestoreState;
import io.millrace.metadata.proto.BeginRestore;
import io.millrace.metadata.proto.CreateTopic;
import io.millrace.metadata.proto.EndRestore;
import io.millrace.metadata.proto.StoredTopic;
import java.util.ArrayList;
import java.util.UUID;

/** Begins and ends a restore. */
final class RestoreDecisions {
    private RestoreDecisions() {}

    /** Creates all the topics, or none. */
    static Outcome<Done> begin(MetadataDraft draft, BeginRestore request) {
        RestoreState wanted = RemoteCodec.load(request.getRestore());
        RestoreState current = draft.image().remote().restore();
        if (current.exists() && current.id() == wanted.id()) {
            return Done.OK;
        }
        if (current.isRunning()) {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST,
                    "Another restore is under way, from " + current.url()
                            + ". Wait for it, or run: millrace restore --cancel");
        }
        return draft.atomically(trial -> createTopics(trial, wanted, request));
    }

    private static Outcome<Done> createTopics(MetadataDraft trial, RestoreState wanted, BeginRestore request) {
        var topicIds = new ArrayList<UUID>();
        for (CreateTopic topic : request.getTopicsList()) {
            Outcome<StoredTopic> created = TopicDecisions.create(trial, topic);
            if (!created.isOk()) {
                return Outcome.refused(
                        created.error(),
                        "Nothing is restored, because of topic '"
                                + topic.getTopic().getName() + "'. " + created.message());
            }
            topicIds.add(MetadataProtos.uuid(created.value().getId()));
        }
        long shift = trial.image().nextProducerId();
        trial.add(new MetadataRecord.ProducerIdsReserved(shift + request.getProducerIds()));
        trial.add(new RestoreChanged(wanted.begun(shift, topicIds)));

        return Done.OK;
    }

    /** Does nothing for a restore that has ended already. */
    static void end(MetadataDraft draft, EndRestore request) {
        RestoreState current = draft.image().remote().restore();
        if (!current.exists() || current.id() != request.getId()) {
            return;
        }
        if (request.getCompletes()) {
            draft.add(new RestoreChanged(current.done()));
            return;
        }
        // A topic that is partly restored must never be served.
        current.topicIds().stream()
                .filter(id -> current.isRunning() && draft.image().topic(id) != null)
                .forEach(id -> draft.add(new MetadataRecord.TopicDeleted(id)));
        draft.add(new RestoreChanged(RestoreState.NONE));
    }
}
