package io.millrace.metadata.controller;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.image.BrokerRegistration;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.BrokerMessage;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.metadata.proto.HeartbeatAck;
import io.millrace.metadata.proto.Hello;
import io.millrace.metadata.proto.PartitionNews;
import io.millrace.metadata.proto.Rejection;
import io.millrace.metadata.proto.VoterSet;
import io.millrace.runtime.Pipe;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The controller's end of one broker's stream. */
final class BrokerSession {
    private static final int MAX_WAITING_NEWS = 1000;

    private final ActiveController active;
    private final Pipe<ControllerMessage> out;
    private final MetadataFeed feed;
    private final BrokerRegistration registration;
    private final NodeRelease release;
    private final long versionWhenOpened;
    private final long timeoutMs;
    private VoterSet votersSent = VoterSet.getDefaultInstance();
    private long lastMessageMs;
    private long imageVersion;
    private int waitingNews;
    private boolean sentConfig;
    private boolean closed;

    BrokerSession(ActiveController active, Pipe<ControllerMessage> out, MetadataFeed feed, Hello hello) {
        this.active = active;
        this.out = out;
        this.feed = feed;
        BrokerRegistration own = MetadataProtos.registration(hello.getRegistration());
        this.registration = own.defaultMinIsr() > 0
                ? own
                : own.withDefaultMinIsr(
                        ElectionConfigs.minIsrIn(active.settings().topicDefaults()));
        this.release = NodeRelease.of(hello.getAnnouncement());
        this.timeoutMs = Math.max(active.settings().sessionTimeoutMs(), hello.getSessionTimeoutMs());
        this.versionWhenOpened = active.image().version();
        this.lastMessageMs = active.nowMs();
        this.imageVersion = hello.getImageVersion();
    }

    BrokerRegistration registration() {
        return registration;
    }

    NodeRelease release() {
        return release;
    }

    /** Null unless the broker cannot run at the image's feature level. */
    @Nullable
    Rejection levelRejection(ClusterImage image) {
        return release.reasonToRefuse(
                        "broker " + registration.brokerId(), image.features().level())
                .map(RegistrationCheck::permanent)
                .orElse(null);
    }

    long silentMs() {
        return active.nowMs() - lastMessageMs;
    }

    boolean hasTimedOut() {
        return silentMs() > timeoutMs;
    }

    void resetTimeout() {
        lastMessageMs = active.nowMs();
    }

    /** How many metadata records the broker was behind at its last heartbeat. */
    long lag() {
        return active.image().version() - imageVersion;
    }

    /** Whether this stream is from the broker's registered incarnation. */
    boolean belongsTo(RegisteredBroker broker) {
        return broker.registration().incarnation().equals(registration.incarnation());
    }

    MetadataFeed feed() {
        return feed;
    }

    void reject(Rejection rejection) {
        out.send(ControllerMessage.newBuilder().setRejection(rejection).build());
        close();
    }

    boolean isClosed() {
        return closed;
    }

    void close() {
        if (!closed) {
            closed = true;
            feed.close();
            out.close();
            active.onClosed(this);
        }
    }

    void onMessage(BrokerMessage message) {
        if (closed) {
            return;
        }
        lastMessageMs = active.nowMs();
        RegisteredBroker broker = active.image().broker(registration.brokerId());
        if (message.hasHeartbeat()) {
            imageVersion = message.getHeartbeat().getImageVersion();
            feed.onConfirmed(imageVersion);
            acknowledge(broker != null && belongsTo(broker) ? active.voters() : votersSent);
        }
        if (broker == null || !belongsTo(broker)) {
            return;
        }
        switch (message.getKindCase()) {
            case HEARTBEAT -> {
                boolean caughtUp = feed.isCurrent() && imageVersion >= Math.max(versionWhenOpened, broker.epoch());
                active.heartbeats().onHeartbeat(broker, message.getHeartbeat(), caughtUp, timeoutMs);
            }
            case NEWS -> onPartitionNews(broker, message.getNews());
            case LOAD -> active.balancerDriver().onReport(broker.id(), message.getLoad());
            case CALL -> onCall(message.getCall());
            case HELLO, KIND_NOT_SET -> {}
        }
    }

    /** Must precede the image, or the broker would delete the logs that a recovered quorum does not know. */
    void announceIfRecovered(VoterSet known, VoterSet actual) {
        if (known.hasQuorumId() && !known.getQuorumId().equals(actual.getQuorumId())) {
            out.send(ControllerMessage.newBuilder()
                    .setHeartbeatAck(
                            HeartbeatAck.newBuilder().setMetadataPending(true).setVoters(actual))
                    .build());
        }
    }

    private void acknowledge(VoterSet voters) {
        var ack = HeartbeatAck.newBuilder().setMetadataPending(!feed.isCurrent());
        if (!sentConfig) {
            sentConfig = true;
            ack.getConfigBuilder()
                    .setSessionTimeoutMs(active.settings().sessionTimeoutMs())
                    .putAllTopicDefaults(active.settings().topicDefaults());
        }
        if (!voters.equals(votersSent)) {
            votersSent = voters;
            ack.setVoters(voters);
        }
        out.send(ControllerMessage.newBuilder().setHeartbeatAck(ack).build());
    }

    private void onPartitionNews(RegisteredBroker sender, PartitionNews news) {
        if (waitingNews >= MAX_WAITING_NEWS) {
            return; // The broker repeats it until the partition changes.
        }
        waitingNews++;
        active.decisions().submitUrgent(draft -> {
            news.getFaultsList().forEach(fault -> ReplicaFaultDecisions.decide(draft, sender, fault));
            news.getProposalsList().forEach(proposal -> IsrDecisions.decide(draft, sender, proposal));
            news.getReportsList().forEach(report -> active.uncleanRecovery().onLogReport(draft, sender, report));
            news.getRemoteLogsList().forEach(proposal -> RemoteDecisions.decide(draft, sender, proposal));
            return () -> waitingNews--;
        });
    }

    /** The response follows the call's change on the same stream, so the broker's image has the change by then. */
    private void onCall(Call call) {
        if (call.hasAddVoter() || call.hasRemoveVoter()) {
            active.changeVoters(call, outcome -> replyToVoterChange(call, outcome), this::close);
        } else if (CallDispatcher.needsVoterReleases(call)) {
            active.queryReleases(voters -> decide(call, voters));
        } else {
            decide(call, Map.of());
        }
    }

    private void decide(Call call, Map<Integer, NodeRelease> voters) {
        boolean queued = active.decisions().offer(draft -> {
            if (closed) {
                return () -> {}; // The broker repeats the call on its next stream.
            }
            CallReply reply = CallDispatcher.dispatch(draft, call, active, voters);
            return () -> {
                if (call.hasBalance()) {
                    replyWithPlan(call);
                } else {
                    reply(reply);
                }
            };
        });
        if (!queued) {
            reply(CallDispatcher.refusal(
                    call, ErrorCode.THROTTLING_QUOTA_EXCEEDED, "The controller has too many calls waiting."));
        }
    }

    private void replyToVoterChange(Call call, Outcome<Done> outcome) {
        if (!closed) {
            acknowledge(active.voters());
            reply(
                    outcome.isOk()
                            ? CallReply.newBuilder().setId(call.getId()).build()
                            : CallDispatcher.refusal(call, outcome.error(), outcome.message()));
        }
    }

    private void replyWithPlan(Call call) {
        active.balancerDriver()
                .preview(plan -> reply(
                        plan.isOk()
                                ? CallReply.newBuilder()
                                        .setId(call.getId())
                                        .setBalance(plan.value())
                                        .build()
                                : CallDispatcher.refusal(call, plan.error(), plan.message())));
    }

    private void reply(CallReply reply) {
        if (!feed.reply(reply)) {
            close(); // The broker repeats its calls on its next stream.
        }
    }
}
