package io.millrace.replication.tiering;

import java.util.ArrayDeque;
import java.util.Deque;

/** How far a leader's log is due in the object store, and since when. */
final class UploadGoal {
    private static final int MAX_STEPS = 64;

    private record Step(long offset, long sinceMs) {}

    private final Deque<Step> steps = new ArrayDeque<>(0);

    /** 0 while nothing is due. */
    long offset() {
        return steps.isEmpty() ? 0 : steps.getLast().offset();
    }

    void raiseTo(long offset, long nowMs) {
        if (offset > offset()) {
            long sinceMs = steps.size() == MAX_STEPS ? steps.removeLast().sinceMs() : nowMs;
            steps.add(new Step(offset, sinceMs));
        }
    }

    void onUploaded(long endOffset) {
        while (!steps.isEmpty() && steps.getFirst().offset() <= endOffset) {
            steps.removeFirst();
        }
    }

    long ageMs(long nowMs) {
        return steps.isEmpty() ? 0 : nowMs - steps.getFirst().sinceMs();
    }
}
