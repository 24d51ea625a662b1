package io.millrace.node;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Address;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.metadata.proto.VoterSet;
import io.millrace.metadata.ratis.MetadataDirectory;
import io.millrace.node.startup.ConfiguredVoters;
import io.millrace.node.startup.StartupException;
import io.millrace.node.storage.QuorumStateFile;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides, before a node connects to anything, whether it uses the configured voters or those that it has stored. A
 * copy of a node's directories has the original's voters stored, and would take the original's place among them.
 */
final class QuorumAddresses {
    private static final Logger LOG = LoggerFactory.getLogger(QuorumAddresses.class);

    private final NodeConfig config;
    private final @Nullable MetadataDirectory metadataDirectory;
    private final QuorumStateFile stateFile;
    private final QuorumStateFile.Content stored;

    /** The configured controllers, other than this node. */
    private final List<Address> configuredPeers;

    /** The configured controllers, including this node if it is one. */
    private final List<Address> configured;

    private final Map<Integer, Address> remembered = new TreeMap<>();
    private VoterSet voters;
    private boolean ignoresSettings;

    private QuorumAddresses(
            NodeConfig config, @Nullable MetadataDirectory metadataDirectory, QuorumStateFile stateFile) {
        this.config = config;
        this.metadataDirectory = metadataDirectory;
        this.stateFile = stateFile;
        stored = stateFile.read();
        voters = stored.voters();
        configuredPeers = ConfiguredVoters.peersIn(config);
        configured = new ArrayList<>(configuredPeers);
        if (metadataDirectory != null) {
            configured.add(ConfiguredVoters.configuredAddress(config));
            remembered.putAll(metadataDirectory.loggedVoters());
        }
        remembered.putAll(VoterSets.addresses(voters));
    }

    /**
     * Decides, and stores the result.
     *
     * @param metadataDirectory null on a node that is only a broker
     * @throws StartupException if the configured and the stored voters share no node, and there is no choice
     */
    static QuorumAddresses settle(
            NodeConfig config,
            @Nullable MetadataDirectory metadataDirectory,
            QuorumStateFile stateFile,
            VoterChoice choice) {
        var addresses = new QuorumAddresses(config, metadataDirectory, stateFile);
        try {
            addresses.settle(choice);
            return addresses;
        } catch (IOException e) {
            throw new StartupException("Cannot store the voters' new addresses", e);
        }
    }

    KnownVoters knownVoters() {
        var toAsk = new LinkedHashSet<>(ignoresSettings ? rememberedPeers() : configuredPeers);
        if (metadataDirectory != null) {
            toAsk.addAll(ignoresSettings ? List.of() : founders().values());
            toAsk.add(ownAddress());
        }
        return new KnownVoters(List.copyOf(toAsk), voters, config.isBroker(), stateFile::write);
    }

    /** For a controller: the initial voters, at the addresses to use. */
    Map<Integer, Address> founders() {
        var founders = new TreeMap<>(ConfiguredVoters.founders(config, requireNonNull(metadataDirectory)));
        if (!overlap(configuredPeers, rememberedPeers(), QuorumAddresses::spelling)) {
            founders.replaceAll(
                    (id, address) -> id == config.nodeId() ? address : remembered.getOrDefault(id, address));
        }
        return founders;
    }

    Address ownAddress() {
        return founders().getOrDefault(config.nodeId(), ConfiguredVoters.configuredAddress(config));
    }

    private void settle(VoterChoice choice) throws IOException {
        List<Address> imposed = stored.imposed();
        // A --use-voters flag that stays in a service's command line must not undo later changes of the voters.
        if (choice == VoterChoice.CONFIGURED && !rememberedPeers().isEmpty() && !configured.equals(imposed)) {
            useConfigured();
            imposed = configured;
        } else if (rememberedPeers().isEmpty()) {
            moveIfOnlyVoter();
        } else if (!namesRememberedQuorum()) {
            if (choice != VoterChoice.REMEMBERED) {
                throw mismatch();
            }
            ignoresSettings = true;
        }
        stateFile.start(stored, new QuorumStateFile.Content(voters, configured, imposed));
    }

    /** Settings that led to this quorum at the last start still do, even if all the voters have been replaced. */
    private boolean namesRememberedQuorum() {
        // This node's own address counts only if no other is configured: it says nothing of the other voters.
        List<Address> named = configuredPeers.isEmpty() ? configured : configuredPeers;
        return overlap(named, stored.configured(), QuorumAddresses::spelling) || isSameNode(named, remembered.values());
    }

    private void useConfigured() throws IOException {
        Map<Integer, Address> named = ConfiguredVoters.addresses(config.quorumVoters());
        if (metadataDirectory != null) {
            // A voter that was removed may have learnt of that only as an observer, and not through its log.
            boolean isRemoved = voters.getAddressesCount() > 0 && !voters.containsAddresses(config.nodeId());
            if (named.isEmpty() && metadataDirectory.isVoter() && !isRemoved) {
                throw new StartupException("--use-voters configured needs the voters' ids on a voter: add --override"
                        + " controller.quorum.voters=ID@HOST:PORT,... with the new addresses of "
                        + remembered.keySet());
            }
            metadataDirectory.replaceVoters(named);
        }
        LOG.warn(
                "Node {} forgets the voters {}, and uses {}",
                config.nodeId(),
                VoterSets.format(remembered),
                configured);
        remember(named);
    }

    /** A sole voter takes its configured address. The original of which it is a copy may be at the old one. */
    private void moveIfOnlyVoter() throws IOException {
        if (metadataDirectory != null && !remembered.isEmpty()) {
            Address own = ownAddress();
            if (!isSameNode(List.of(own), remembered.values())) {
                metadataDirectory.recordAddressChange();
            }
            remember(Map.of(config.nodeId(), own));
        }
    }

    private void remember(Map<Integer, Address> named) {
        remembered.clear();
        remembered.putAll(named);
        if (voters.hasQuorumId()) {
            voters = VoterSets.of(MetadataProtos.uuid(voters.getQuorumId()), named);
        }
    }

    private List<Address> rememberedPeers() {
        return remembered.entrySet().stream()
                .filter(voter -> metadataDirectory == null || voter.getKey() != config.nodeId())
                .map(Map.Entry::getValue)
                .toList();
    }

    private StartupException mismatch() {
        return new StartupException("The settings name the controllers " + configured + ", but this node remembers the"
                + " voters " + VoterSets.format(remembered) + ". For a restored copy or a cluster that has moved, start"
                + " it once with --use-voters configured; to join the remembered ones, with --use-voters remembered");
    }

    private static boolean isSameNode(Collection<Address> some, Collection<Address> others) {
        return overlap(some, others, QuorumAddresses::spelling) || overlap(some, others, QuorumAddresses::resolve);
    }

    private static <T> boolean overlap(
            Collection<Address> some, Collection<Address> others, Function<Address, Stream<T>> forms) {
        Set<T> theirs = others.stream().flatMap(forms).collect(Collectors.toSet());
        return some.stream().flatMap(forms).anyMatch(theirs::contains);
    }

    private static Stream<Address> spelling(Address address) {
        return Stream.of(new Address(address.host().toLowerCase(Locale.ROOT).replaceFirst("\\.$", ""), address.port()));
    }

    private static Stream<InetSocketAddress> resolve(Address address) {
        try {
            return Stream.of(InetAddress.getAllByName(address.host()))
                    .map(host -> new InetSocketAddress(host, address.port()));
        } catch (UnknownHostException | IllegalArgumentException e) {
            return Stream.empty();
        }
    }
}
