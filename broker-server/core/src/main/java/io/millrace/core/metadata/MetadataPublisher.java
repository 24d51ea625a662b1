package io.millrace.core.metadata;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.link.ControllerLink;
import io.millrace.metadata.link.RegistrationRejectedException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes images from the controller link, and publishes them in the {@link MetadataCache}. Listeners apply an image
 * before it is published, so a request that is routed by that image finds the shards and coordinators up to date.
 */
public final class MetadataPublisher implements MetadataCache, ControllerLink.Listener {
    private final int nodeId;
    private final String clusterId;
    private final BooleanSupplier hasControllerContact;
    private final Consumer<Throwable> onFatal;
    private final List<MetadataListener> listeners = new CopyOnWriteArrayList<>();
    private final List<Runnable> watchers = new CopyOnWriteArrayList<>();
    private final List<Runnable> registeredTasks = new CopyOnWriteArrayList<>();
    private final List<Runnable> startedTasks = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> started = new CompletableFuture<>();
    private volatile ClusterImage image = ClusterImage.EMPTY;
    private volatile int stuckShards;

    public MetadataPublisher(
            int nodeId, String clusterId, BooleanSupplier hasControllerContact, Consumer<Throwable> onFatal) {
        this.nodeId = nodeId;
        this.clusterId = clusterId;
        this.hasControllerContact = hasControllerContact;
        this.onFatal = onFatal;
    }

    /** Listeners run in the order in which they were added. */
    public void addListener(MetadataListener listener) {
        listeners.add(listener);
    }

    /** Runs the task once the first image, which holds this process's registration, has been published. */
    public void whenRegistered(Runnable task) {
        registeredTasks.add(task);
    }

    /** Runs the task when {@link #hasStarted} becomes true. */
    public void whenStarted(Runnable task) {
        startedTasks.add(task);
    }

    /** Completes when {@link #hasStarted} becomes true. */
    public CompletableFuture<Void> started() {
        return started.copy();
    }

    /** Whether an image with this process's registration has been published. */
    public boolean isRegistered() {
        return image.broker(nodeId) != null;
    }

    public void setStuckShards(int count) {
        stuckShards = count;
    }

    @Override
    public void onImage(ClusterImage newImage, @Nullable MetadataChange change) {
        boolean isFirst = !isRegistered();
        listeners.forEach(listener -> listener.onImage(newImage, change));
        image = newImage;
        watchers.forEach(Runnable::run);
        if (isFirst) {
            registeredTasks.forEach(Runnable::run);
        }
        if (newImage.isActive(nodeId) && started.complete(null)) {
            startedTasks.forEach(Runnable::run);
        }
    }

    @Override
    public void onRejected(RegistrationRejectedException rejection) {
        onFatal.accept(rejection);
    }

    @Override
    public int nodeId() {
        return nodeId;
    }

    @Override
    public String clusterId() {
        return clusterId;
    }

    @Override
    public ClusterImage image() {
        return image;
    }

    @Override
    public void watch(Runnable watcher) {
        watchers.add(watcher);
    }

    @Override
    public boolean isStale() {
        return !hasControllerContact.getAsBoolean();
    }

    @Override
    public boolean hasStarted() {
        return started.isDone();
    }

    @Override
    public boolean isReady() {
        return stuckShards == 0 && image.isActive(nodeId);
    }

    @Override
    public int stuckShards() {
        return stuckShards;
    }
}
