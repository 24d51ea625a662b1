package io.millrace.metadata.controller;

import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Broker;
import io.millrace.metadata.image.Protos;
import io.millrace.metadata.image.Registration;
import io.millrace.metadata.proto.BrokerMessage;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.metadata.proto.HeartbeatAck;
import io.millrace.metadata.proto.Hello;
import io.millrace.metadata.proto.PartitionNews;
import io.millrace.metadata.proto.Rejection;
import io.millrace.metadata.proto.VoterSet;
import io.millrace.metadata.runtime.Pipe;

/** The controller's end of one broker's stream. */
final class BrokerStream {
    private static final int MAX_WAITING_NEWS = 1000;

    private final Office office;
    private final Pipe<ControllerMessage> out;
    private final Registration registration;
    private final long versionWhenOpened;
    private final long timeoutMs;
    private VoterSet votersSent = VoterSet.getDefaultInstance();
    private long heardMs;
    private long imageVersion;
    private int waitingNews;
    private boolean sentConfig;
    private boolean closed;

    BrokerStream(Office office, Pipe<ControllerMessage> out, Hello hello) {
        this.office = office;
        this.out = out;
        Registration own = Protos.registration(hello.getRegistration());
        this.registration = own.defaultMinIsr() > 0
                ? own
                : own.withDefaultMinIsr(TopicPolicy.minIsrIn(office.settings().topicDefaults()));
        this.timeoutMs = Math.max(office.settings().sessionTimeoutMs(), hello.getSessionTimeoutMs());
        this.versionWhenOpened = office.image().version();
        this.heardMs = office.nowMs();
        this.imageVersion = hello.getImageVersion();
    }

    Registration registration() {
        return registration;
    }

    long silentMs() {
        return office.nowMs() - heardMs;
    }

    boolean hasTimedOut() {
        return silentMs() > timeoutMs;
    }

    void grantFreshTimeout() {
        heardMs = office.nowMs();
    }

    /** How many records of the image it had yet to see at its last heartbeat. */
    long lag() {
        return office.image().version() - imageVersion;
    }

    /** Whether this is the stream of that very process. */
    boolean belongsTo(Broker broker) {
        return broker.registration().incarnation().equals(registration.incarnation());
    }

    void send(ControllerMessage message) {
        out.send(message);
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
            out.close();
            office.onClosed(this);
        }
    }

    void onMessage(BrokerMessage message) {
        if (closed) {
            return;
        }
        heardMs = office.nowMs();
        Broker broker = office.image().broker(registration.brokerId());
        if (message.hasHeartbeat()) {
            imageVersion = message.getHeartbeat().getImageVersion();
            acknowledge(broker != null && belongsTo(broker) ? office.voters() : votersSent);
        }
        if (broker == null || !belongsTo(broker)) {
            return;
        }
        switch (message.getKindCase()) {
            case HEARTBEAT -> {
                boolean caughtUp = imageVersion >= Math.max(versionWhenOpened, broker.epoch());
                office.liveness().onHeartbeat(broker, message.getHeartbeat(), caughtUp, timeoutMs);
            }
            case NEWS -> onNews(broker, message.getNews());
            case LOAD -> office.steward().onReport(broker.id(), message.getLoad());
            case CALL -> onCall(message.getCall());
            case HELLO, KIND_NOT_SET -> {}
        }
    }

    private void acknowledge(VoterSet voters) {
        var ack = HeartbeatAck.newBuilder();
        if (!sentConfig) {
            sentConfig = true;
            ack.getConfigBuilder()
                    .setSessionTimeoutMs(office.settings().sessionTimeoutMs())
                    .putAllTopicDefaults(office.settings().topicDefaults());
        }
        if (!voters.equals(votersSent)) {
            votersSent = voters;
            ack.setVoters(voters);
        }
        out.send(ControllerMessage.newBuilder().setHeartbeatAck(ack).build());
    }

    private void onNews(Broker sender, PartitionNews news) {
        if (waitingNews >= MAX_WAITING_NEWS) {
            return; // The broker will repeat it.
        }
        waitingNews++;
        office.decisions().submitUrgent(draft -> {
            news.getFaultsList().forEach(fault -> FaultDecisions.decide(draft, sender, fault));
            news.getProposalsList().forEach(proposal -> IsrDecisions.decide(draft, sender, proposal));
            news.getReportsList().forEach(report -> office.logComparison().consider(draft, sender, report));
            return () -> waitingNews--;
        });
    }

    /** The reply follows the change down the same stream, so the broker's image shows it by then. */
    private void onCall(Call call) {
        if (call.hasAddVoter() || call.hasRemoveVoter()) {
            office.changeVoters(call, outcome -> replyToVoterChange(call, outcome), this::close);
            return;
        }
        boolean queued = office.decisions().offer(draft -> {
            if (closed) {
                return () -> {}; // The broker repeats it on its next stream.
            }
            CallReply reply = Calls.answer(draft, call, office);
            return () -> {
                if (call.hasBalance()) {
                    replyWithPlan(call);
                } else {
                    reply(reply);
                }
            };
        });
        if (!queued) {
            reply(Calls.refusal(
                    call, ErrorCode.THROTTLING_QUOTA_EXCEEDED, "The controller has too many calls waiting."));
        }
    }

    private void replyToVoterChange(Call call, Outcome<Boolean> outcome) {
        if (!closed) {
            acknowledge(office.voters());
            reply(
                    outcome.isOk()
                            ? CallReply.newBuilder().setId(call.getId()).build()
                            : Calls.refusal(call, outcome.error(), outcome.message()));
        }
    }

    private void replyWithPlan(Call call) {
        office.steward()
                .preview(plan -> reply(
                        plan.isOk()
                                ? CallReply.newBuilder()
                                        .setId(call.getId())
                                        .setBalance(plan.value())
                                        .build()
                                : Calls.refusal(call, plan.error(), plan.message())));
    }

    private void reply(CallReply reply) {
        out.send(ControllerMessage.newBuilder().setReply(reply).build());
    }
}
