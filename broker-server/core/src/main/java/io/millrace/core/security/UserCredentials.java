package io.millrace.core.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.ScramUser;
import io.millrace.security.PasswordLogin;
import io.millrace.security.SaslMechanism;
import io.millrace.security.Scram;
import io.millrace.security.ScramCredential;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks the passwords of one listener's users: PLAIN from its JAAS config, and SCRAM from the image. Thread-safe. */
final class UserCredentials {
    static final String WRONG_PASSWORD = "Authentication failed: Invalid username or password";

    private static final Scram SHA_256 = new Scram(SaslMechanism.SCRAM_SHA_256);
    private static final int MAX_REMEMBERED = 10_000;

    private static final int MAX_WAITING = 256;
    /** Salting is slow on purpose, so it is kept off the shards. The thread exists only while there is work. */
    private static final Executor SALTING = new ThreadPoolExecutor(
            0,
            1,
            5,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(MAX_WAITING),
            new DefaultThreadFactory("millrace-passwords", true));

    private final ListenerSasl settings;
    private final Supplier<@Nullable AccessImage> access;
    private final @Nullable Authentication own;
    private final byte[] secret = Scram.randomBytes();

    /** Verified passwords, by a keyed hash, so that later calls with the same password need no salting. */
    private final Map<String, Authentication> remembered = new ConcurrentHashMap<>();

    /**
     * @param knowsOwnLogin true for the controller listener: voters must authenticate before any credential is loaded
     */
    UserCredentials(ListenerSasl settings, Supplier<@Nullable AccessImage> access, boolean knowsOwnLogin) {
        this.settings = settings;
        this.access = access;

        // The same salt on every controller lets a caller salt its password once for all of them.
        own = knowsOwnLogin
                        && settings.login() instanceof PasswordLogin login
                        && login.mechanism().isScram()
                ? new Authentication(
                        login.user(),
                        login.mechanism(),
                        login.credential(SHA_256.hash(login.user().getBytes(UTF_8))))
                : null;
    }

    /** Whether the SCRAM credentials are loaded. Until then a correct password would be rejected. */
    boolean areKnown() {
        return access.get() != null || settings.mechanisms().stream().noneMatch(SaslMechanism::isScram);
    }

    boolean exists(String user) {
        return settings.plainPassword(user) != null
                || settings.mechanisms().stream().anyMatch(each -> credential(new ScramUser(user, each)) != null);
    }

    SaslExchange begin(SaslMechanism mechanism) {
        return switch (mechanism) {
            case PLAIN -> new PlainExchange(this);
            case SCRAM_SHA_256, SCRAM_SHA_512 -> new ScramExchange(this, mechanism);
            case OAUTHBEARER -> new OAuthExchange(requireNonNull(settings.tokens()));
            case GSSAPI -> requireNonNull(settings.kerberos()).begin();
        };
    }

    boolean isCurrent(Authentication authentication) {
        return authentication.credential() == null
                || authentication
                        .credential()
                        .equals(credential(new ScramUser(authentication.user(), authentication.mechanism())));
    }

    @Nullable
    Authentication checkPlain(String user, String password) {
        String expected = settings.plainPassword(user);
        boolean matches = MessageDigest.isEqual(
                SHA_256.sign(secret, password), SHA_256.sign(secret, requireNonNullElse(expected, "")));
        return matches && !password.isEmpty() ? new Authentication(user, SaslMechanism.PLAIN, null) : null;
    }

    /** Tries a password against each of the listener's mechanisms. One that was verified before completes at once. */
    CompletableFuture<Outcome<Authentication>> checkPassword(String user, String password) {
        Authentication plain = checkPlain(user, password);
        Authentication known = plain == null ? recall(user, password) : plain;
        if (known != null) {
            return CompletableFuture.completedFuture(Outcome.ok(known));
        }
        try {
            return CompletableFuture.supplyAsync(() -> checkBySalting(user, password), SALTING);
        } catch (RejectedExecutionException full) {
            return CompletableFuture.completedFuture(Outcome.refused(
                    ErrorCode.THROTTLING_QUOTA_EXCEEDED, "Too many passwords are being tried; try again shortly"));
        }
    }

    /**
     * An unknown user gets a decoy, with a stable salt and no matching password, which hides whether the user exists.
     */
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

    private Outcome<Authentication> checkBySalting(String user, String password) {
        // An earlier check in the queue may have verified the same password.
        Authentication authentication = recall(user, password);
        for (SaslMechanism mechanism : settings.mechanisms()) {
            if (authentication == null && mechanism.isScram() && !password.isEmpty()) {
                authentication = checkScram(new ScramUser(user, mechanism), password);
            }
        }
        if (authentication == null) {
            return Outcome.refused(ErrorCode.SASL_AUTHENTICATION_FAILED, WRONG_PASSWORD);
        }
        if (remembered.size() >= MAX_REMEMBERED) {
            remembered.clear();
        }
        remembered.put(digestOf(user, password), authentication);
        return Outcome.ok(authentication);
    }

    private @Nullable Authentication recall(String user, String password) {
        Authentication known = remembered.get(digestOf(user, password));
        return known != null && isCurrent(known) ? known : null;
    }

    private String digestOf(String user, String password) {
        return Scram.encode(SHA_256.sign(secret, user + ":" + password));
    }

    private @Nullable Authentication checkScram(ScramUser user, String password) {
        ScramCredential expected = credentialOrDecoy(user);
        ScramCredential given =
                new Scram(user.mechanism()).credential(password, expected.salt(), expected.iterations());

        return given.equals(expected) ? new Authentication(user.name(), user.mechanism(), expected) : null;
    }

    private @Nullable ScramCredential credential(ScramUser user) {
        if (own != null && user.equals(new ScramUser(own.user(), own.mechanism()))) {
            return own.credential();
        }
        AccessImage now = access.get();
        return now == null ? null : now.credentials().get(user);
    }
}
