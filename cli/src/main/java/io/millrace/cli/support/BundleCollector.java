package io.millrace.cli.support;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import io.grpc.Deadline;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.client.admin.Admin;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.common.Futures;
import io.millrace.v1.CollectDiagnosticsResponse;
import io.millrace.v1.DescribeClusterResponse;
import io.millrace.v1.DiagnosticFile;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Asks the bootstrap servers, then the brokers that those know of, and then, through a broker that has answered, the voters
 * that are still missing. No step needs a quorum.
 */
final class BundleCollector {
    /** Bounds the responses in memory, and keeps within what one broker forwards at once. */
    private static final int MAX_CALLS_AT_ONCE = 4;

    private static final Duration MAX_CALL_TIME = Duration.ofSeconds(10);

    /** So that a node that is frozen, and is asked in all three steps, leaves time for the others. */
    private static final int MIN_CALLS_IN_TIMEOUT = 4;

    private static final int MAX_LISTED = 10_000;

    /** A node's names become paths when the archive is unpacked. */
    private static final Pattern FILE_NAME = Pattern.compile("\\w[\\w.-]*");

    private final Admin admin;
    private final BundleArchive archive;
    private final Duration callTime;
    private final Deadline deadline;
    private final BundleSummary summary = new BundleSummary();

    /** A broker without the listener that the command uses has no address. */
    private final Map<Integer, Optional<String>> brokers = new TreeMap<>();

    private final Set<Integer> voters = new TreeSet<>();
    private final Map<String, String> failuresByAddress = new LinkedHashMap<>();
    private final Set<String> asked = new HashSet<>();
    private @Nullable String answeringBroker;
    private @Nullable String clusterId;

    BundleCollector(Admin admin, BundleArchive archive, Duration timeout) {
        this.admin = admin;
        this.archive = archive;
        this.callTime = Collections.min(List.of(MAX_CALL_TIME, timeout.dividedBy(MIN_CALLS_IN_TIMEOUT)));
        this.deadline = Deadline.after(timeout.toMillis(), MILLISECONDS);
    }

    BundleSummary collect(List<String> bootstrapServers) throws IOException {
        CompletableFuture<DescribeClusterResponse> described = admin.cluster().describe();
        Map<String, CompletableFuture<? extends List<? extends Message>>> views = askAboutTheCluster(described);
        askBrokers(bootstrapServers);
        // A broker of the previous release has no diagnostics, but names the others.
        described
                .thenApply(DescribeClusterResponse::getBrokersList)
                .exceptionally(failure -> List.of())
                .completeOnTimeout(
                        List.of(), answeringBroker == null ? timeLeft().toMillis() : 0, MILLISECONDS)
                .join()
                .forEach(broker -> brokers.putIfAbsent(
                        broker.getId(), Optional.of(new BrokerAddress(broker.getHost(), broker.getPort()).toString())));
        askBrokers(missingBrokers());
        // Only now may a broker have answered that knows the rest.
        askBrokers(missingBrokers());
        askVoters();
        noteMissingBrokers();
        for (var view : views.entrySet()) {
            addView("cluster/" + view.getKey(), view.getValue());
        }
        return summary;
    }

    private Map<String, CompletableFuture<? extends List<? extends Message>>> askAboutTheCluster(
            CompletableFuture<DescribeClusterResponse> described) {
        var views = new LinkedHashMap<String, CompletableFuture<? extends List<? extends Message>>>();
        views.put("brokers.txt", described.thenApply(List::of));
        views.put("health.txt", admin.operations().describeHealth().thenApply(List::of));
        views.put("quorum.txt", admin.cluster().describeQuorum().thenApply(List::of));
        views.put("balance.txt", admin.operations().describeBalance().thenApply(List::of));
        views.put("groups.txt", admin.groups().list());
        views.put("transactions.txt", admin.transactions().list());
        views.values().forEach(view -> view.orTimeout(timeLeft().toMillis(), MILLISECONDS));
        return views;
    }

    private List<String> missingBrokers() {
        return brokers.entrySet().stream()
                .filter(broker -> !summary.hasNode(broker.getKey()))
                .flatMap(broker -> broker.getValue().stream())
                .toList();
    }

    private void askBrokers(List<String> addresses) throws IOException {
        askEach(
                addresses.stream().filter(asked::add).toList(),
                address -> admin.operations().collectDiagnostics(address, timeLeft()),
                address -> answeringBroker = Objects.requireNonNullElse(answeringBroker, address),
                failuresByAddress::put);
    }

    private void askVoters() throws IOException {
        String through = answeringBroker;
        if (through != null) {
            askEach(
                    voters.stream().filter(id -> !summary.hasNode(id)).toList(),
                    id -> admin.operations().collectVoterDiagnostics(through, id, timeLeft()),
                    id -> {},
                    (id, reason) -> summary.addGap("Voter " + id, reason));
        }
    }

    private <T> void askEach(
            List<T> targets,
            Function<T, CompletableFuture<CollectDiagnosticsResponse>> ask,
            Consumer<T> onAdded,
            BiConsumer<T, String> onFailure)
            throws IOException {
        for (int first = 0; first < targets.size(); first += MAX_CALLS_AT_ONCE) {
            var calls = new LinkedHashMap<T, CompletableFuture<CollectDiagnosticsResponse>>();
            targets.stream()
                    .skip(first)
                    .limit(MAX_CALLS_AT_ONCE)
                    .forEach(target -> calls.put(target, Futures.guarded(() -> ask.apply(target))));
            for (var call : calls.entrySet()) {
                try {
                    addNode(call.getValue().join());
                    onAdded.accept(call.getKey());
                } catch (CompletionException | CommandFailure e) {
                    onFailure.accept(call.getKey(), reasonFor(e));
                }
            }
        }
    }

    private void addNode(CollectDiagnosticsResponse node) throws IOException {
        clusterId = Objects.requireNonNullElse(clusterId, node.getClusterId());
        CommandFailure.require(
                clusterId.equals(node.getClusterId()), "It is a node of another cluster, " + node.getClusterId());
        node.getBrokersList()
                .forEach(broker -> brokers.putIfAbsent(
                        broker.getId(), Optional.of(broker.getAddress()).filter(address -> broker.hasAddress())));
        voters.addAll(node.getVoterIdsList());
        if (summary.hasNode(node.getNodeId())) {
            return;
        }
        summary.addNode(node.getNodeId(), node.getVersion());
        for (DiagnosticFile file : node.getFilesList()) {
            String path = "node-" + node.getNodeId() + "/" + file.getName();
            if (!FILE_NAME.matcher(file.getName()).matches()) {
                summary.addGap(path, "That is not the name of a file");
                continue;
            }
            if (file.hasOmission()) {
                summary.addGap(path, file.getOmission());
            }
            if (!file.getContent().isEmpty()) {
                archive.add(path, file.getContent());
            }
        }
    }

    private void noteMissingBrokers() {
        brokers.forEach((id, address) -> {
            String failure = address.map(failuresByAddress::remove).orElse(null);
            if (!summary.hasNode(id)) {
                summary.addGap(
                        "Broker " + id,
                        Objects.requireNonNullElse(
                                failure,
                                address.isPresent()
                                        ? "Another node answers at " + address.get()
                                        : "It does not have the listener of --bootstrap-server"));
            } else if (failure != null) {
                summary.addGap("The listener of broker " + id + ", whose files came another way", failure);
            }
        });
        failuresByAddress.forEach((address, failure) -> summary.addGap("The broker at " + address, failure));
    }

    private void addView(String path, CompletableFuture<? extends List<? extends Message>> view) throws IOException {
        try {
            List<? extends Message> messages = view.join();
            if (messages.size() > MAX_LISTED) {
                summary.addGap(path, "Cut short at " + MAX_LISTED + " of " + messages.size());
            }
            archive.add(
                    path,
                    ByteString.copyFromUtf8(messages.stream()
                            .limit(MAX_LISTED)
                            .map(TextFormat.printer()::printToString)
                            .collect(Collectors.joining("\n"))));
        } catch (CompletionException e) {
            summary.addGap(path, reasonFor(e));
        }
    }

    /** For one call. */
    private Duration timeLeft() {
        return Duration.ofMillis(Math.max(0, Math.min(callTime.toMillis(), deadline.timeRemaining(MILLISECONDS))));
    }

    private static String reasonFor(Exception thrown) {
        Throwable failure = CommandErrors.unwrap(thrown);
        String message = String.valueOf(failure.getMessage());
        if (failure instanceof TimeoutException) {
            return "No answer in time";
        }
        // gRPC's own text for a method that the server does not have.
        return message.contains("Method not found") ? "Its release has no diagnostics" : message;
    }
}
