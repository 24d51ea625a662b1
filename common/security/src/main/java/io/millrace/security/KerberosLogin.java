package io.millrace.security;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import javax.security.auth.RefreshFailedException;
import javax.security.auth.Subject;
import javax.security.auth.kerberos.KerberosTicket;
import javax.security.sasl.Sasl;
import javax.security.sasl.SaslClient;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** Authenticates by SASL/GSSAPI (RFC 4752), and keeps its ticket-granting ticket (TGT) valid. */
public final class KerberosLogin extends SaslLogin {
    private static final String SERVICE_NAME = "sasl.kerberos.service.name";

    private final KerberosModule module;
    private final String serviceName;
    private final CredentialCache<Subject> tickets;
    private final AtomicBoolean isRenewing = new AtomicBoolean();

    /** Asks the KDC for service tickets. */
    private final Executor initiator = SaslFutures.newPool("millrace-kerberos", 2);

    KerberosLogin(SecurityProperties properties, KerberosModule module) {
        this.module = module;
        serviceName = requireNonNullElse(properties.find(SERVICE_NAME), requireNonNullElse(module.serviceName(), ""));
        if (serviceName.isEmpty()) {
            throw properties.invalid(
                    SERVICE_NAME, "must give the first part of the brokers' Kerberos principals, such as kafka");
        }
        tickets = new CredentialCache<>(
                this::login,
                KerberosLogin::expiryMsOf,
                RefreshWindow.ofTickets(properties),
                RetryBackoff.of(properties, "sasl.login"));
    }

    @Override
    public SaslMechanism mechanism() {
        return SaslMechanism.GSSAPI;
    }

    @Override
    public void prefetch() {
        tickets.newest();
    }

    public String principal() {
        return module.principal();
    }

    @Override
    public SaslClientExchange newExchange(String host) {
        return new Exchange(host);
    }

    /** A keytab gives a new TGT. A ticket cache gives the same one until {@code kinit} runs, so that one is renewed. */
    private Subject login() throws SaslException {
        Subject old = tickets.current();
        if (old != null && module.usesTicketCache() && renew(old)) {
            return old;
        }
        Subject subject = module.loginAsInitiator();
        if (module.usesTicketCache() && isRenewing.compareAndSet(false, true)) {
            keepRenewed(new WeakReference<>(tickets), RefreshWindow.MIN_DELAY_MS);
        }
        return subject;
    }

    /** An expired TGT cannot be renewed, so this does not wait for the next connection. It ends when the login is garbage. */
    private static void keepRenewed(WeakReference<CredentialCache<Subject>> reference, long delayMs) {
        CompletableFuture.delayedExecutor(delayMs, MILLISECONDS, Runnable::run).execute(() -> {
            CredentialCache<Subject> cache = reference.get();
            if (cache != null) {
                cache.newest().whenComplete((subject, failure) -> keepRenewed(reference, cache.msUntilDue()));
            }
        });
    }

    private static boolean renew(Subject subject) {
        long expiryMs = expiryMsOf(subject);
        try {
            for (KerberosTicket ticket : tgtsOf(subject).toList()) {
                ticket.refresh();
            }
        } catch (RefreshFailedException notRenewable) {
            return false;
        }
        return expiryMsOf(subject) > expiryMs;
    }

    private static long expiryMsOf(Subject subject) {
        return tgtsOf(subject)
                .flatMap(ticket -> Stream.ofNullable(ticket.getEndTime()))
                .mapToLong(end -> end.toInstant().toEpochMilli())
                .max()
                .orElse(0);
    }

    private static Stream<KerberosTicket> tgtsOf(Subject subject) {
        return subject.getPrivateCredentials(KerberosTicket.class).stream()
                .filter(ticket -> String.valueOf(ticket.getServer()).startsWith("krbtgt/"));
    }

    /** As in Kafka, an IP address stands for the name that a reverse lookup gives. Blocks. */
    private static String nameOf(String host) {
        try {
            return InetAddress.getByName(host).getHostName();
        } catch (UnknownHostException e) {
            return host;
        }
    }

    /** Only the first step can call the KDC. The later ones decrypt a few bytes. */
    private final class Exchange implements SaslClientExchange {
        private final String host;
        private volatile @Nullable SaslClient client;

        Exchange(String host) {
            this.host = host;
        }

        @Override
        public CompletableFuture<byte[]> initialResponse() {
            return tickets.valid()
                    .thenCompose(subject -> SaslFutures.on(
                            initiator,
                            () -> KerberosModule.callAs(subject, () -> {
                                SaslClient started = Sasl.createSaslClient(
                                        new String[] {"GSSAPI"},
                                        null,
                                        serviceName,
                                        nameOf(host),
                                        Map.of(Sasl.SERVER_AUTH, "true"),
                                        null);
                                client = started;
                                return started.evaluateChallenge(new byte[0]);
                            })));
        }

        @Override
        public boolean isChallenge(byte[] message) {
            return !requireNonNull(client).isComplete();
        }

        @Override
        public byte[] evaluateChallenge(byte[] challenge) throws SaslException {
            return SaslFutures.resultOf(SaslFutures.now(
                    () -> requireNonNullElse(requireNonNull(client).evaluateChallenge(challenge), new byte[0])));
        }

        @Override
        public void verifyFinalMessage(byte[] token) throws SaslException {
            if (!requireNonNull(client).isComplete()) {
                throw new SaslException(
                        "Authentication failed: the broker has not proved that it has its Kerberos key");
            }
        }
    }
}
