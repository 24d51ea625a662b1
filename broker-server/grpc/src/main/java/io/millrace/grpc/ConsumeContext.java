package io.millrace.grpc;

import io.millrace.metadata.image.ClusterImage;
import java.util.function.Supplier;

/** What the parts of one Consume call share. All of them run on the call's loop. */
record ConsumeContext(
        Call call, ConsumeReplies replies, Supplier<ClusterImage> image, GroupErrands groups, Leaders leaders) {}
