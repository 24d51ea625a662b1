package io.millrace.core.groups.assignors;

import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.Set;

/** A member as an assignor sees it: its subscribed topics, and its previous target assignment. */
public record MemberSubscription(List<Topic> topics, Set<PartitionId> previous) {}
