package io.millrace.metadata.controller;

import io.millrace.metadata.Address;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.Protos;
import io.millrace.metadata.proto.BrokerMessage;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.metadata.proto.Redirect;
import io.millrace.metadata.runtime.Loop;
import io.millrace.metadata.runtime.Pipe;
import io.millrace.metadata.runtime.Prober;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A voter's controller: in office while its node leads the quorum, and a signpost to the leader otherwise. */
public final class Controller implements MetadataLog.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Controller.class);
    private static final long RESUME_DELAY_MS = 100;
    private static final long NOT_LEADER = -1;

    private final ControllerSettings settings;
    private final Loop loop;
    private final MetadataLog log;
    private final Prober prober;
    private final Executor planner;
    private volatile ClusterImage image = ClusterImage.EMPTY;
    private long term = NOT_LEADER;
    private @Nullable Office office;

    /** The {@code planner} runs the balancer, which can take a second. */
    public Controller(ControllerSettings settings, Loop loop, MetadataLog log, Prober prober, Executor planner) {
        this.planner = planner;
        this.settings = settings;
        this.loop = loop;
        this.log = log;
        this.prober = prober;
    }

    @Override
    public void onImage(ClusterImage newImage, @Nullable MetadataChange change) {
        loop.execute(() -> {
            image = newImage;
            if (change == null) {
                leaveOffice(); // Only followers are sent snapshots.
            } else if (office != null) {
                office.onChange(newImage, change);
            }
        });
    }

    @Override
    public void onElected(long newTerm) {
        loop.execute(() -> {
            leaveOffice();
            term = newTerm;
            takeOffice();
        });
    }

    @Override
    public void onDeposed() {
        loop.execute(() -> {
            term = NOT_LEADER;
            leaveOffice();
        });
    }

    /** What this node has applied of the log. May be called on any thread. */
    public ClusterImage image() {
        return image;
    }

    /** Serves one broker's stream. May be called on any thread. */
    public Pipe<BrokerMessage> accept(Pipe<ControllerMessage> out) {
        var visitor = new Visitor(out);
        return Pipe.into(loop, visitor::onMessage, visitor::onClose);
    }

    private void takeOffice() {
        if (office == null && term != NOT_LEADER) {
            office = new Office(settings, loop, log, prober, planner, image, this::onCommitFailure);
            office.open(term);
        }
    }

    private void leaveOffice() {
        if (office != null) {
            office.close();
            office = null;
        }
    }

    /** The entry may yet commit. Starting afresh makes brokers repeat their calls, knowing that. */
    private void onCommitFailure(Throwable failure) {
        LOG.info("A metadata change did not commit: {}", failure.getMessage());
        leaveOffice();
        loop.schedule(RESUME_DELAY_MS, this::takeOffice);
    }

    /** A stream from its first message on. */
    private final class Visitor {
        private final Pipe<ControllerMessage> out;
        private @Nullable BrokerStream stream;
        private boolean turnedAway;

        Visitor(Pipe<ControllerMessage> out) {
            this.out = out;
        }

        void onMessage(BrokerMessage message) {
            if (stream != null) {
                stream.onMessage(message);
            } else if (office != null && message.hasHello() && !turnedAway) {
                stream = office.greet(message.getHello(), out);
            } else if (!turnedAway) {
                redirect();
            }
        }

        void onClose() {
            if (stream != null) {
                stream.close();
            } else {
                out.close();
            }
        }

        private void redirect() {
            turnedAway = true;
            var redirect = Redirect.newBuilder();
            Address leader = log.leaderAddress();
            if (leader != null) {
                redirect.setLeader(Protos.of(leader));
            }
            out.send(ControllerMessage.newBuilder().setRedirect(redirect).build());
            out.close();
        }
    }
}
