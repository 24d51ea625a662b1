package io.millrace.core.authorized;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.logging.RequestTimer;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.produce.ProduceService;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.TopicAction;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.runtime.Loop;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One Produce request. It checks the transactional id once, and each topic once. Use it on one thread. */
public final class AuthorizedProduce {
    /** The request's writes to one topic. */
    public final class TopicWriter {
        private final TopicRef ref;
        private final Outcome<Topic> topic;

        private TopicWriter(TopicRef ref, Outcome<Topic> topic) {
            this.ref = ref;
            this.topic = topic;
        }

        /**
         * See {@link ProduceService#append}.
         *
         * @param batch must stay valid and writable until the result is there
         * @param acks or the front end's own objection to this write, which counts only if the topic is found
         */
        public CompletableFuture<Outcome<Appended>> append(
                int partition, ByteBuffer batch, Outcome<Acks> acks, int timeoutMs) {
            if (!topic.isOk()) {
                if (topic.error() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                        || topic.error() == ErrorCode.UNKNOWN_TOPIC_ID) {
                    produce.noteUnroutable(ref.isById() ? Uuids.format(ref.id()) : ref.name(), partition, batch);
                }
                return completedFuture(topic.refusal());
            }
            return acks.isOk()
                    ? produce.append(
                            sender, loop, topic.value(), partition, batch, acks.value(), timeoutMs, transaction, timer)
                    : completedFuture(acks.refusal());
        }
    }

    private final ProduceService produce;
    private final MetadataCache metadata;
    private final Permissions permissions;
    private final Object sender;
    private final Loop loop;
    private final RequestTimer timer;
    private final ProduceService.@Nullable InTransaction transaction;
    private final Outcome<Done> allowed;

    AuthorizedProduce(
            ProduceService produce,
            MetadataCache metadata,
            Permissions permissions,
            Object sender,
            Loop loop,
            RequestTimer timer,
            ProduceService.@Nullable InTransaction transaction) {
        this.produce = produce;
        this.metadata = metadata;
        this.permissions = permissions;
        this.sender = sender;
        this.loop = loop;
        this.timer = timer;
        this.transaction = transaction;
        this.allowed = transaction == null ? Done.OK : permissions.toUseTransaction(transaction.transactionalId());
    }

    public TopicWriter to(TopicRef ref) {
        return new TopicWriter(
                ref,
                allowed.isOk() ? permissions.findTopic(TopicAction.PRODUCE, ref, metadata.image()) : allowed.refusal());
    }
}
