package io.millrace.core.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.access.Access;
import io.millrace.metadata.access.ScramUser;
import io.millrace.security.Login;
import io.millrace.security.Mechanism;
import io.millrace.security.Scram;
import io.millrace.security.ScramCredential;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Those who can sign in on one listener. Thread-safe. */
final class Users {
    static final String WRONG_PASSWORD = "Authentication failed: Invalid username or password";

    private static final Scram SHA_256 = new Scram(Mechanism.SCRAM_SHA_256);
    private static final int MAX_REMEMBERED = 10_000;

    /** Salting runs on a shard, so it gets a tenth of one's time, and may save up half a second. */
    private static final int SALTING_SHARE = 10;

    private static final long MAX_SALTING_DEBT_NS = TimeUnit.SECONDS.toNanos(5);

    private final ListenerSasl settings;
    private final Supplier<@Nullable Access> access;
    private final @Nullable Proof own;
    private final byte[] secret = Scram.randomBytes();

    /** The passwords that were right, by a keyed hash, so that a call with one costs no salting. */
    private final Map<String, Proof> remembered = new ConcurrentHashMap<>();

    private final AtomicLong saltingPaidNs = new AtomicLong(System.nanoTime());

    /** @param knowsOwnLogin for the quorum, which cannot wait for the credentials that it is there to agree on */
    Users(ListenerSasl settings, Supplier<@Nullable Access> access, boolean knowsOwnLogin) {
        this.settings = settings;
        this.access = access;
        Login login = settings.login();
        // The same salt on every controller lets a caller salt its password once for all of them.
        own = knowsOwnLogin && login != null && login.mechanism().isScram()
                ? new Proof(
                        login.user(),
                        login.mechanism(),
                        login.credential(SHA_256.hash(login.user().getBytes(UTF_8))))
                : null;
    }

    /** Until then, a right SCRAM password would be taken for a wrong one. */
    boolean areKnown() {
        return access.get() != null || settings.mechanisms().stream().noneMatch(Mechanism::isScram);
    }

    boolean exists(String user) {
        return settings.plainPassword(user) != null
                || settings.mechanisms().stream().anyMatch(each -> credential(new ScramUser(user, each)) != null);
    }

    SaslExchange begin(Mechanism mechanism) {
        return mechanism.isScram() ? new ScramExchange(this, mechanism) : new PlainExchange(this);
    }

    boolean isCurrent(Proof proof) {
        return proof.credential() == null
                || proof.credential().equals(credential(new ScramUser(proof.user(), proof.mechanism())));
    }

    @Nullable
    Proof checkPlain(String user, String password) {
        String expected = settings.plainPassword(user);
        boolean matches = MessageDigest.isEqual(
                SHA_256.sign(secret, password), SHA_256.sign(secret, requireNonNullElse(expected, "")));
        return matches && !password.isEmpty() ? new Proof(user, Mechanism.PLAIN, null) : null;
    }

    /** Tries a password against each mechanism that the listener has. */
    Outcome<Proof> checkPassword(String user, String password) {
        Proof plain = checkPlain(user, password);
        if (plain != null) {
            return Outcome.ok(plain);
        }
        String digest = Scram.encode(SHA_256.sign(secret, user + ":" + password));
        Proof known = remembered.get(digest);
        if (known != null && isCurrent(known)) {
            return Outcome.ok(known);
        }
        for (Mechanism mechanism : settings.mechanisms()) {
            if (!mechanism.isScram() || password.isEmpty()) {
                continue;
            }
            if (saltingPaidNs.get() - System.nanoTime() > MAX_SALTING_DEBT_NS) {
                return Outcome.refused(
                        ErrorCode.THROTTLING_QUOTA_EXCEEDED, "Too many passwords are being tried; try again shortly");
            }
            Proof proof = checkScram(new ScramUser(user, mechanism), password);
            if (proof != null) {
                if (remembered.size() >= MAX_REMEMBERED) {
                    remembered.clear();
                }
                remembered.put(digest, proof);
                return Outcome.ok(proof);
            }
        }
        return Outcome.refused(ErrorCode.SASL_AUTHENTICATION_FAILED, WRONG_PASSWORD);
    }

    /** A decoy has the same salt each time, and no password opens it. */
    ScramCredential credentialOrDecoy(ScramUser user) {
        ScramCredential real = credential(user);
        if (real != null) {
            return real;
        }
        var scram = new Scram(user.mechanism());
        byte[] salt = Arrays.copyOf(scram.sign(secret, "salt of " + user.name()), secret.length);
        byte[] key = scram.hash(Scram.randomBytes());
        return new ScramCredential(salt, Scram.MIN_ITERATIONS, key, key);
    }

    private @Nullable Proof checkScram(ScramUser user, String password) {
        long startNs = System.nanoTime();
        ScramCredential expected = credentialOrDecoy(user);
        ScramCredential given =
                new Scram(user.mechanism()).credential(password, expected.salt(), expected.iterations());
        long costNs = SALTING_SHARE * (System.nanoTime() - startNs);
        saltingPaidNs.updateAndGet(paidNs -> (paidNs - startNs > 0 ? paidNs : startNs) + costNs);
        return given.equals(expected) ? new Proof(user.name(), user.mechanism(), expected) : null;
    }

    private @Nullable ScramCredential credential(ScramUser user) {
        if (own != null && user.equals(new ScramUser(own.user(), own.mechanism()))) {
            return own.credential();
        }
        Access now = access.get();
        return now == null ? null : now.credentials().get(user);
    }
}
