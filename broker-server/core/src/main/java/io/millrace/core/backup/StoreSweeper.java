package io.millrace.core.backup;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.settings.RemoteSettings;
import io.millrace.metadata.image.BackupState;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteRecord.RemoteLogChanged;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.remote.SegmentName;
import io.millrace.runtime.DeadlineTimer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * On the broker that is in charge, deletes the objects that nothing refers to. Without backups those are the segments that
 * the metadata has just dropped; an {@link OrphanSearch} now and then finds all others. An orphan never stops being one,
 * so an old image or a second sweeper harms nothing. It runs on one loop.
 */
public final class StoreSweeper {
    private static final Logger LOG = LoggerFactory.getLogger(StoreSweeper.class);
    private static final long RETRY_MS = 5000;

    private final BackupContext context;
    private final DeadlineTimer timer;
    private final List<SegmentName> dropped = new ArrayList<>();

    /** By topic, the version of an image that is later than its deletion. A topic that an image lacks may be a new one. */
    private final Map<UUID, Long> deletedTopics = new HashMap<>();

    private ClusterImage image = ClusterImage.EMPTY;

    /** The latest image in which no cut is under way. */
    private ClusterImage quietImage = ClusterImage.EMPTY;

    private boolean needsListing = true;
    private long listedMs;
    private boolean isRunning;
    private boolean hasFailed;

    public StoreSweeper(BackupContext context) {
        this.context = context;
        this.timer = new DeadlineTimer(context.loop(), this::sweep);
    }

    /** Call it on any one thread. */
    public void onImage(ClusterImage newImage, @Nullable MetadataChange change) {
        context.loop().execute(() -> {
            ClusterImage before = image;
            image = newImage;
            quietImage = newImage.remote().backups().isCutting() ? quietImage : newImage;
            if (change == null || !context.isInCharge(newImage)) {
                needsListing = true;
                dropped.clear();
                deletedTopics.clear();
            } else {
                change.records().forEach(record -> collectDropped(before, record));
            }
            setTimer();
        });
    }

    public void close() {
        context.loop().execute(timer::close);
    }

    private void collectDropped(ClusterImage before, MetadataRecord record) {
        if (record instanceof RemoteLogChanged changed) {
            collect(changed.id(), before.remote().log(changed.id()).droppedBy(changed));
        } else if (record instanceof MetadataRecord.TopicDeleted deleted) {
            before.remote().logsOf(deleted.id()).forEach((id, log) -> {
                deletedTopics.put(deleted.id(), image.version());
                collect(id, log.segments());
            });
        }
    }

    private void collect(PartitionId id, Collection<RemoteSegment> segments) {
        if (hasCuts(image)) {
            return;
        }
        if (dropped.size() + segments.size() > OrphanSearch.MAX_ORPHANS) {
            needsListing = true;
        } else {
            segments.forEach(segment -> dropped.add(SegmentName.of(id, segment)));
        }
    }

    private static boolean hasCuts(ClusterImage current) {
        BackupState backups = current.remote().backups();
        return backups.isEnabled() || backups.isCutting() || !backups.cuts().isEmpty();
    }

    private boolean maySweep() {
        return !isRunning && quietImage.remote().claim().isConfirmed() && context.isInCharge(image);
    }

    private long msUntilListing() {
        long intervalMs = context.config().get().get(RemoteSettings.SWEEP_INTERVAL_MS);
        return needsListing ? 0 : intervalMs - (context.loop().nowMs() - listedMs);
    }

    private void setTimer() {
        if (maySweep()) {
            timer.checkWithin(hasFailed ? RETRY_MS : dropped.isEmpty() ? msUntilListing() : 0);
        }
    }

    private void sweep() {
        if (!maySweep()) {
            return;
        }
        isRunning = true;
        ClusterImage known = quietImage;
        Set<UUID> deleted = deletedTopics.entrySet().stream()
                .filter(topic -> topic.getValue() <= known.version())
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
        List<SegmentName> names = hasCuts(known) ? List.of() : List.copyOf(dropped);
        dropped.clear();
        context.follow(msUntilListing() <= 0 ? list(known, deleted) : delete(names, known, deleted), outcome -> {
            if (!outcome.isOk() && !hasFailed) {
                LOG.warn("Cannot delete from the object store yet: {}", outcome.message());
            }
            isRunning = false;
            hasFailed = !outcome.isOk();
            needsListing |= hasFailed;
            setTimer();
        });
    }

    private CompletableFuture<Outcome<Done>> delete(List<SegmentName> names, ClusterImage known, Set<UUID> deleted) {
        return context.onStore(() -> {
            context.storage()
                    .delete(
                            known.remote().claim(),
                            names.stream()
                                    .filter(name -> OrphanSearch.isOrphan(name, known, deleted))
                                    .map(context.storage().keys()::of)
                                    .toList());
            return Done.DONE;
        });
    }

    private CompletableFuture<Outcome<Done>> list(ClusterImage known, Set<UUID> deleted) {
        needsListing = false;
        listedMs = context.loop().nowMs();
        var search = new OrphanSearch(context, known, deleted);
        return context.then(context.onStore(search::run), hasMore -> {
            needsListing |= hasMore;
            deletedTopics.keySet().removeIf(id -> deleted.contains(id) && !search.unknownTopics.contains(id));
            search.unknownTopics.removeAll(deletedTopics.keySet());
            return search.unknownTopics.isEmpty() ? completedFuture(Done.OK) : findDeleted(search.unknownTopics);
        });
    }

    /** A topic that had objects before, and that the controller lacks now, has been deleted. */
    private CompletableFuture<Outcome<Done>> findDeleted(Set<UUID> topicIds) {
        return context.then(context.controller().provenImage(0), proven -> {
            for (UUID id : topicIds) {
                if (proven.topic(id) == null) {
                    deletedTopics.put(id, proven.version());
                    needsListing = true;
                }
            }
            return completedFuture(Done.OK);
        });
    }
}
