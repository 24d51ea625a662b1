package io.millrace.cli.operations;

import static java.util.Objects.requireNonNullElse;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.cli.operations.LinkReportText.LinkPlan;
import io.millrace.cli.operations.LinkReportText.LinkState;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.Links;
import io.millrace.v1.CreateLinkResponse;
import io.millrace.v1.LinkOptions;
import io.millrace.v1.LinkTopic;
import io.millrace.v1.PromoteLinkRequest;
import io.millrace.v1.PromoteLinkResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands for links, which copy topics from another cluster with their offsets. */
@Command(
        name = "link",
        description = "Copies topics from Kafka or another Millrace with their offsets, and takes them over.")
public final class LinkCommand {
    private static final String NAME = "The link's name.";

    record PromotionReport(boolean promoted, List<String> topics, List<String> obstacles, List<String> notCopied) {}

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Command(name = "create", description = "Starts to copy the source's topics, present and future.")
    int create(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin LinkSourceOptions source,
            @Option(names = "--dry-run", description = "Only list what would be copied, and what would not carry over.")
                    boolean dryRun,
            @Mixin JsonOption json) {
        LinkOptions options = source.readWithServers().build();
        try (Admin admin = cluster.admin()) {
            if (dryRun) {
                var plan = LinkPlan.of(name, admin.links().dryRun(name, options).join());
                return CommandResult.print(plan.problem() == null, json, plan, plan.lines("would copy"));
            }
            return printCreated(name, CommandErrors.awaitChange(admin.links().create(name, options)), json);
        }
    }

    @Command(
            name = "reverse",
            description =
                    "Makes this cluster the copy of one that has promoted its topics, and deletes the link there.")
    int reverse(
            @Parameters(paramLabel = "NAME", description = "The link's name on the other cluster, and then here.")
                    String name,
            @Mixin LinkSourceOptions source,
            @Option(names = "--truncate", description = "Delete the records here that never reached the other cluster.")
                    boolean truncates,
            @Mixin JsonOption json) {
        LinkOptions options = source.readWithServers().setTruncate(truncates).build();
        try (Admin admin = cluster.admin();
                Admin other = Admin.builder()
                        .properties(options.getSourceConfig().getPropertiesMap())
                        .bootstrapServers(options.getSourceBootstrapServers())
                        .build()) {
            return printCreated(
                    name, CommandErrors.awaitChange(admin.links().reverse(name, options, other.links())), json);
        }
    }

    @Command(name = "list", description = "Lists the links.")
    int list(@Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            List<LinkState> links =
                    admin.links().list().join().stream().map(LinkState::of).toList();
            return CommandResult.print(
                    true,
                    json,
                    links,
                    links.isEmpty()
                            ? List.of("There is no link.")
                            : links.stream().map(LinkState::summary).toList());
        }
    }

    @Command(name = "status", description = "Shows each topic's state, lag and problem.")
    int status(@Parameters(paramLabel = "NAME", description = NAME) String name, @Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            var link = LinkState.of(admin.links().describe(name).join());
            return CommandResult.print(true, json, link, link.lines());
        }
    }

    @Command(name = "alter", description = "Changes the source's address or credentials, the topics or the throttle.")
    int alter(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin LinkSourceOptions source,
            @Option(
                            names = "--truncate",
                            description = "Let a reversed link delete the records here that never reached its source.")
                    boolean truncates) {
        LinkOptions options = (truncates ? source.read().setTruncate(true) : source.read()).build();
        CommandFailure.require(!options.equals(LinkOptions.getDefaultInstance()), "Give at least one option to change");
        return change(links -> links.alter(name, options), "Altered link " + name + ".");
    }

    @Command(name = "pause", description = "Stops copying. Writes are still passed to the source.")
    int pause(@Parameters(paramLabel = "NAME", description = NAME) String name) {
        return change(links -> links.pause(name), "Paused link " + name + ".");
    }

    @Command(name = "resume", description = "Goes on copying.")
    int resume(@Parameters(paramLabel = "NAME", description = NAME) String name) {
        return change(links -> links.resume(name), "Resumed link " + name + ".");
    }

    @Command(name = "verify", description = "Compares both sides by checksum. Exits with 1 if they differ.")
    int verify(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(names = "--topic", paramLabel = "NAME", split = ",", description = "Compare only these topics.")
                    @Nullable
                    List<String> topics,
            @Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            var verification = LinkVerification.run(admin.links(), name, requireNonNullElse(topics, List.of()));
            return CommandResult.print(verification.equal(), json, verification, verification.lines());
        }
    }

    @Command(
            name = "promote",
            description = "Makes the link's topics this cluster's own. Exits with 1 if something stays in the way.")
    int promote(
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(names = "--topic", paramLabel = "NAME", split = ",", description = "Promote only these topics.")
                    @Nullable
                    List<String> topics,
            @Option(
                            names = "--force",
                            description =
                                    "Do without the source. What is not copied stays behind, and open transactions are aborted.")
                    boolean force,
            @Option(
                            names = "--quiet-ms",
                            paramLabel = "MS",
                            description =
                                    "For how long nobody must have written to the source directly. Default: 5000.")
                    @Nullable
                    Long quietMs,
            @Option(
                            names = "--timeout-ms",
                            paramLabel = "MS",
                            description = "How long to wait until nothing is in the way. Default: 30000.")
                    @Nullable
                    Long timeoutMs,
            @Mixin JsonOption json) {
        var request = PromoteLinkRequest.newBuilder()
                .setName(name)
                .addAllTopics(requireNonNullElse(topics, List.of()))
                .setForce(force);
        Optional.ofNullable(quietMs).ifPresent(request::setQuietMs);
        Optional.ofNullable(timeoutMs).ifPresent(request::setTimeoutMs);
        try (Admin admin = cluster.admin()) {
            PromoteLinkResponse result = CommandErrors.awaitChange(admin.links().promote(request.build()));
            var lines = new ArrayList<String>();
            lines.add(
                    result.getPromoted()
                            ? "Promoted " + ReportText.count(result.getTopicsCount(), "topic") + ": "
                                    + ReportText.names(result.getTopicsList(), result.getTopicsCount()) + "."
                            : "Nothing is promoted, and the link goes on copying. In the way:");
            result.getObstaclesList().forEach(obstacle -> lines.add("  " + obstacle));
            List<String> notCopied = topics != null || !result.getPromoted()
                    ? List.of()
                    : admin.links().describe(name).join().getTopicsList().stream()
                            .filter(topic -> topic.getState() == LinkTopic.State.STATE_NOT_COPIED)
                            .map(LinkTopic::getName)
                            .toList();
            if (!notCopied.isEmpty()) {
                lines.add("Not copied, and so not promoted: " + ReportText.names(notCopied, notCopied.size())
                        + ". For the cause, run: millrace link status " + name);
            }
            return CommandResult.print(
                    result.getPromoted(),
                    json,
                    new PromotionReport(
                            result.getPromoted(), result.getTopicsList(), result.getObstaclesList(), notCopied),
                    lines);
        }
    }

    @Command(name = "delete", description = "Deletes the link. Its topics stay, as after promote --force.")
    int delete(@Parameters(paramLabel = "NAME", description = NAME) String name) {
        try (Admin admin = cluster.admin()) {
            List<String> unpromoted = CommandErrors.awaitChange(admin.links().delete(name));
            Output.println("Deleted link " + name + "."
                    + (unpromoted.isEmpty()
                            ? ""
                            : " These topics no longer follow the source, and now keep their writes here: "
                                    + ReportText.names(unpromoted, unpromoted.size()) + "."));
            return 0;
        }
    }

    private int change(Function<Links, CompletableFuture<Void>> change, String result) {
        try (Admin admin = cluster.admin()) {
            CommandErrors.awaitChange(change.apply(admin.links()));
            Output.println(result);
            return 0;
        }
    }

    private static int printCreated(String name, CreateLinkResponse response, JsonOption json) {
        var plan = LinkPlan.of(name, response);
        var lines = new ArrayList<>(plan.lines("copies"));
        if (plan.problem() != null) {
            lines.add("The link is created, and keeps trying. To correct it, run: millrace link alter " + name);
        }
        return CommandResult.print(true, json, plan, lines);
    }
}
