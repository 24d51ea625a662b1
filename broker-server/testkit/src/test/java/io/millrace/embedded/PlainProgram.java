package io.millrace.embedded;

import java.util.List;
import java.util.Set;

/** Uses a cluster, fails to start another, and prints the threads that outlive both. */
final class PlainProgram {
    /** The JDK and Ratis keep these for the whole JVM. They are daemons, and do not grow with each cluster. */
    private static final String SHARED = "CompletableFutureDelayScheduler|ForkJoinPool\\.commonPool.*|timer\\d+";

    private PlainProgram() {}

    public static void main(String[] args) throws InterruptedException {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        try (var cluster = EmbeddedCluster.start(3)) {
            cluster.restartNode(1);
            int taken = Integer.parseInt(cluster.address(1).replaceFirst(".*:", ""));
            try (var second = EmbeddedCluster.builder().port(taken).start()) {
                throw new AssertionError("Two clusters share " + second.bootstrapServers());
            } catch (IllegalStateException refused) {
                System.out.println(refused.getMessage());
            }
        }
        for (int i = 0; i < 200 && !newThreads(before).isEmpty(); i++) {
            Thread.sleep(100);
        }
        System.out.println("Threads left: " + newThreads(before));
    }

    private static List<String> newThreads(Set<Thread> before) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !before.contains(thread))
                .filter(thread -> !(thread.isDaemon() && thread.getName().matches(SHARED)))
                .map(thread -> thread.getName() + (thread.isDaemon() ? " (daemon)" : ""))
                .toList();
    }
}
