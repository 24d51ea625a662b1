package io.millrace.metadata.image;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The cluster's backups. A cut's id is the time at which it was begun, in ms since 1970, and ids only rise.
 *
 * @param isEnabled whether every topic is uploaded. It is here so that all leaders go by one broker's setting
 * @param isCutting whether the cut {@code lastBegunId} is under way. It may come to refer to any remote segment that the
 *     metadata has had since, so no such segment is deleted
 * @param requestedId a cut with this id or a later one is wanted now
 * @param problem why the last cut failed; empty if it did not
 * @param cuts oldest first. The objects that they refer to are kept
 */
public record BackupState(
        boolean isEnabled, long lastBegunId, boolean isCutting, long requestedId, String problem, List<Cut> cuts) {
    public static final BackupState NONE = new BackupState(false, 0, false, 0, "", List.of());

    /** It is complete once its manifest has been written, which is what a restore looks for. */
    public record Cut(long id, int topics, long segments, long sizeBytes, boolean isComplete) {}

    public Optional<Cut> latest() {
        return cuts.stream().filter(Cut::isComplete).reduce((older, newer) -> newer);
    }

    public boolean isCutting(long id) {
        return isCutting && lastBegunId == id;
    }

    public BackupState withEnabled(boolean enabled) {
        return new BackupState(enabled, lastBegunId, false, requestedId, "", cuts);
    }

    public BackupState withRequest() {
        return new BackupState(isEnabled, lastBegunId, isCutting, lastBegunId + 1, "", cuts);
    }

    public BackupState withCutBegun(long id) {
        return new BackupState(isEnabled, id, true, requestedId, problem, cuts);
    }

    public BackupState withCutEnded(String newProblem) {
        return new BackupState(isEnabled, lastBegunId, false, requestedId, newProblem, cuts);
    }

    /** Adds the newest cut, or replaces it. */
    public BackupState with(Cut cut) {
        return withCuts(Stream.concat(cuts.stream().filter(each -> each.id() != cut.id()), Stream.of(cut))
                .toList());
    }

    public BackupState withCuts(List<Cut> kept) {
        return new BackupState(isEnabled, lastBegunId, isCutting, requestedId, problem, kept);
    }
}
