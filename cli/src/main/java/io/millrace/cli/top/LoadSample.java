package io.millrace.cli.top;

import com.google.gson.annotations.SerializedName;
import io.millrace.v1.DescribeLoadResponse;
import org.jspecify.annotations.Nullable;

/**
 * One broker's counters at one moment.
 *
 * @param load null unless the state is {@link State#UP}
 * @param failure why there is no load
 */
record LoadSample(
        int brokerId,
        State state,
        @Nullable DescribeLoadResponse load,
        @Nullable String failure) {
    enum State {
        @SerializedName("up")
        UP,
        /** The controller has fenced it. */
        @SerializedName("down")
        DOWN,
        @SerializedName("no_answer")
        NO_ANSWER,
        /** Its release lacks DescribeLoad. */
        @SerializedName("old_release")
        OLD_RELEASE
    }
}
