package io.millrace.metadata.controller;

import com.google.protobuf.ByteString;
import io.millrace.common.Address;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.proto.BrokerMessage;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.metadata.proto.Redirect;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import io.millrace.runtime.Prober;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node's controller. It has an {@link ActiveController} while the node leads the quorum, and otherwise redirects
 * brokers to the leader.
 */
public final class Controller implements MetadataLog.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Controller.class);
    private static final long RESUME_DELAY_MS = 100;
    private static final long NOT_LEADER = -1;

    private final ControllerSettings settings;
    private final Loop loop;
    private final MetadataLog log;
    private final Prober prober;
    private final Executor planner;
    private final MetadataFeeds feeds;
    private volatile ClusterImage image = ClusterImage.EMPTY;
    private long term = NOT_LEADER;
    private @Nullable ActiveController active;

    /** The {@code planner} runs the balancer, which can take a second. */
    public Controller(
            ControllerSettings settings,
            Loop loop,
            MetadataLog log,
            Prober prober,
            Executor planner,
            MetadataFeeds feeds) {
        this.feeds = feeds;
        this.planner = planner;
        this.settings = settings;
        this.loop = loop;
        this.log = log;
        this.prober = prober;
    }

    @Override
    public void onSnapshot(ClusterImage newImage) {
        loop.execute(() -> {
            image = newImage;
            resign(); // Only followers are sent snapshots.
            feeds.onSnapshot(newImage);
        });
    }

    @Override
    public void onChange(ClusterImage newImage, MetadataChange change, ByteString encoded) {
        loop.execute(() -> {
            image = newImage;
            feeds.onChange(newImage, encoded);
            if (active != null) {
                active.onChange(newImage, change);
            }
        });
    }

    @Override
    public void onElected(long newTerm) {
        loop.execute(() -> {
            resign();
            term = newTerm;
            activate();
        });
    }

    @Override
    public void onLeadershipLost() {
        loop.execute(() -> {
            term = NOT_LEADER;
            resign();
        });
    }

    /** The image as far as this node has applied the log. May be called on any thread. */
    public ClusterImage image() {
        return image;
    }

    /** Serves one broker's stream. May be called on any thread. */
    public Pipe<BrokerMessage> accept(Pipe<ControllerMessage> out) {
        var incoming = new IncomingStream(out);
        return Pipe.into(loop, incoming::onMessage, incoming::onClose);
    }

    private void activate() {
        if (active == null && term != NOT_LEADER) {
            active = new ActiveController(settings, loop, log, prober, planner, feeds, image, this::onCommitFailure);
            active.open(term);
        }
    }

    private void resign() {
        if (active != null) {
            active.close();
            active = null;
        }
    }

    /** The entry may still commit. Resigning closes the streams, so brokers resend their calls marked as repeated. */
    private void onCommitFailure(Throwable failure) {
        LOG.info("A metadata change did not commit: {}", failure.getMessage());
        resign();
        loop.schedule(RESUME_DELAY_MS, this::activate);
    }

    /** A broker's stream, which gets a {@link BrokerSession} with its Hello if this controller is active. */
    private final class IncomingStream {
        private final Pipe<ControllerMessage> out;
        private @Nullable BrokerSession stream;
        private boolean redirected;

        IncomingStream(Pipe<ControllerMessage> out) {
            this.out = out;
        }

        void onMessage(BrokerMessage message) {
            if (stream != null) {
                stream.onMessage(message);
            } else if (active != null && message.hasHello() && !redirected) {
                stream = active.onHello(message.getHello(), out);
            } else if (!redirected) {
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
            redirected = true;
            var redirect = Redirect.newBuilder();
            Address leader = log.leaderAddress();
            if (leader != null) {
                redirect.setLeader(MetadataProtos.of(leader));
            }
            out.send(ControllerMessage.newBuilder().setRedirect(redirect).build());
            out.close();
        }
    }
}
