package io.millrace.core.query;

import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.groups.share.ShareGroupDescription;
import io.millrace.core.survey.proto.Place;
import io.millrace.core.survey.proto.Span;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.storage.TopicPartition;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a group stands in one partition.
 *
 * @param offset a committed offset, or a share group's start offset
 * @param finishedCount a share group's finished offsets above that; null for other groups
 */
record GroupPosition(
        UUID topicId,
        TopicPartition name,
        long offset,
        @Nullable Long finishedCount) {
    static GroupPosition of(CommittedOffset committed) {
        return new GroupPosition(committed.topicId(), committed.name(), committed.offset(), null);
    }

    /** Leaves out negative offsets, which mean none, and a share group's deleted topics. */
    static List<GroupPosition> allOf(
            Collection<CommittedOffset> committed, @Nullable GroupDescription group, ClusterImage image) {
        Stream<GroupPosition> positions = group instanceof ShareGroupDescription share
                ? share.offsets().stream()
                        .flatMap(offset -> Stream.ofNullable(
                                        image.topic(offset.partition().topicId()))
                                .map(topic -> new GroupPosition(
                                        topic.id(),
                                        new TopicPartition(
                                                topic.name(), offset.partition().index()),
                                        offset.startOffset(),
                                        offset.finishedCount())))
                : committed.stream().map(GroupPosition::of);
        return positions.filter(position -> position.offset() >= 0).toList();
    }

    @Nullable
    Long lag(@Nullable Span span) {
        return PartitionLag.of(toPlace(), span);
    }

    Place toPlace() {
        Place.Builder place = at(offset).toBuilder();
        return (finishedCount == null ? place : place.setFinishedCount(finishedCount)).build();
    }

    /** Another offset of the same partition. */
    Place at(long other) {
        return Place.newBuilder()
                .setTopic(name.topic())
                .setPartition(name.partition())
                .setOffset(other)
                .build();
    }
}
