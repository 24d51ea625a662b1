package io.millrace.grpc;

import io.millrace.metadata.image.ClusterImage;
import java.util.function.Supplier;

/** What the parts of one Consume call share. All of them run on the call's loop. */
record ConsumeContext(
        CallContext call,
        ConsumeResponses replies,
        Supplier<ClusterImage> image,
        RoutedGroups groups,
        LeaderRouter leaders) {}
